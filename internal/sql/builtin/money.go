package builtin

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/memctx"
)

var (
	errMoneyRange  = sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "money out of range")
	errMoneyByZero = sqlstate.Errorf(sqlstate.DivisionByZero, "division by zero")
)

func (r *registry) addMoney() {
	r.add("cash_pl(money,money)", exactMoney(numeric.Number.Add))
	r.add("cash_mi(money,money)", exactMoney(numeric.Number.Sub))
	for _, integer := range []string{"int2", "int4", "int8"} {
		r.add("cash_mul_"+integer+"(money,"+integer+")", exactMoney(numeric.Number.Mul))
		r.add(integer+"_mul_cash("+integer+",money)", exactMoney(numeric.Number.Mul))
		r.add("cash_div_"+integer+"(money,"+integer+")", fn2(func(cents, n int64) (int64, error) {
			switch {
			case n == 0:
				return 0, errMoneyByZero
			case n == -1 && cents == math.MinInt64:
				return 0, errMoneyRange
			}
			return cents / n, nil
		}))
	}
	for name, float := range map[string]string{"flt4": "float4", "flt8": "float8"} {
		r.add("cash_mul_"+name+"(money,"+float+")", fn2(func(cents int64, f float64) (int64, error) { return roundedMoney(float64(cents) * f) }))
		r.add(name+"_mul_cash("+float+",money)", fn2(func(f float64, cents int64) (int64, error) { return roundedMoney(float64(cents) * f) }))
		r.add("cash_div_"+name+"(money,"+float+")", fn2(func(cents int64, f float64) (int64, error) {
			if f == 0 {
				return 0, errMoneyByZero
			}
			return roundedMoney(float64(cents) / f)
		}))
	}
	r.add("cash_div_cash(money,money)", fn2(func(a, b int64) (float64, error) {
		if b == 0 {
			return 0, errMoneyByZero
		}
		return float64(a) / float64(b), nil
	}))

	r.add("numeric(money)", inCents(build1(func(dst []byte, cents int64) ([]byte, error) { return numeric.Decimal(cents, 2).AppendStored(dst) })))
	r.add("money(numeric)", inCents(fn1(func(stored []byte) (int64, error) { return centsOf(numeric.Load(stored)) })))
	fromInteger := inCents(fn1(func(n int64) (int64, error) { return centsOf(numeric.Int(n)) }))
	r.add("money(int4)", fromInteger)
	r.add("money(int8)", fromInteger)

	// Whether a sum overflows on its way depends on the order.
	r.addAggregate("sum(money)", Aggregate{Mergeable: neverMergeable, Prepare: func(_ *Site, mem *memctx.Context) (Accumulator, error) {
		return &moneySum{wordResults: wordResults{groupState: groupState{mem: mem}}}, nil
	}})
}

// inCents is for a function that needs to know how many of the smallest units make a whole one.
func inCents(f Function) Function {
	return withSite(func(site *Site) (Function, error) { return f, site.Style.CheckMonetary() })
}

func centsOf(amount numeric.Number) (int64, error) {
	if !amount.IsFinite() {
		return 0, sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot convert NaN or infinity to money")
	}
	return wholeMoney(amount.Mul(numeric.Int(100)))
}

func wholeMoney(n numeric.Number) (int64, error) {
	cents, fits := n.Int64()
	if !fits {
		return 0, errMoneyRange
	}
	return cents, nil
}

func exactMoney(combine func(a, b numeric.Number) numeric.Number) Function {
	return fn2(func(a, b int64) (int64, error) { return wholeMoney(combine(numeric.Int(a), numeric.Int(b))) })
}

func roundedMoney(cents float64) (int64, error) {
	cents = math.RoundToEven(cents)
	if cents >= math.MinInt64 && cents < -math.MinInt64 {
		return int64(cents), nil
	}
	return 0, errMoneyRange
}

type moneySum struct {
	wordResults
	orderedInput
}

func (a *moneySum) Add(args []*batch.Vector, rows batch.Rows, groups []int32) (err error) {
	for _, row := range a.notNull(args[0], rows) {
		group := groupOf(groups, row)
		if a.words[group], err = wholeMoney(numeric.Int(a.words[group]).Add(numeric.Int(args[0].Words[row]))); err != nil {
			return err
		}
		a.seen[group] = true
	}
	return nil
}
