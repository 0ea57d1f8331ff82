package builtin

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// addOrderedSets adds the aggregates of WITHIN GROUP. They must be given their rows in
// its order, with the direct argument, which is the same in each row of a group, first.
func (r *registry) addOrderedSets() {
	for _, fractions := range [...]string{"float8", "_float8"} {
		r.addAggregate("percentile_disc("+fractions+",anyelement)", percentileAggregate(discretePercentile))
		r.addAggregate("percentile_cont("+fractions+",float8)", percentileAggregate(continuousPercentile(floatBetween)))
		r.addAggregate("percentile_cont("+fractions+",interval)", percentileAggregate(continuousPercentile(intervalPartWay)))
	}
	r.addAggregate("mode(anyelement)", Aggregate{Mergeable: neverMergeable, Prepare: func(site *Site, mem *memctx.Context) (Accumulator, error) {
		compare, err := site.Args[0].Comparer(site.Collation)
		return newSortedAccumulator(site, mem, func(_ types.Element, values valueLog) (types.Element, error) { return mostCommon(values, compare), nil }), err
	}})
}

// sortedAccumulator keeps a log for each group: its direct argument, if there is one, and its values that are not NULL.
type sortedAccumulator struct {
	logAccumulator
	finish func(direct types.Element, values valueLog) (types.Element, error)
}

func newSortedAccumulator(site *Site, mem *memctx.Context, finish func(types.Element, valueLog) (types.Element, error)) Accumulator {
	return &sortedAccumulator{newLogAccumulator(site, mem), finish}
}

func (a *sortedAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) (err error) {
	values := args[len(args)-1]
	for _, row := range rows {
		group := groupOf(groups, row)
		if len(args) > 1 && a.values.get(group) == nil {
			err = a.log(group, args[0], row)
		}
		if err == nil && !values.IsNull(row) {
			err = a.log(group, values, row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *sortedAccumulator) Results(first, n int, out *batch.Vector, mem *memctx.Context) error {
	for _, row := range batch.First(n) {
		values, direct := a.logOf(first+int(row)), types.Element{Null: true}
		if len(a.site.Args) > 1 && len(values.entries) > 0 {
			direct = values.next()
			values.inWord = a.site.Args[1].Kind.InWord()
		}
		result, err := a.finish(direct, values)
		if err == nil && !result.Null && out.Words == nil {
			result.Bytes, err = mem.Clone(result.Bytes)
		}
		if err != nil {
			return err
		}
		out.Store(row, result)
	}
	return nil
}

func mostCommon(values valueLog, compare types.Comparer) types.Element {
	best, bestCount := types.Element{Null: true}, 0
	var current types.Element
	for count := 0; len(values.entries) > 0; {
		if value := values.next(); count == 0 || compare(value.Datum, current.Datum) != 0 {
			current, count = value, 0
		}
		count++
		if count > bestCount {
			best, bestCount = current, count
		}
	}
	return best
}

// percentile finds the value at a fraction of the way through count values, of which there is at least one.
type percentile func(values valueLog, count int, fraction float64) (types.Element, error)

func discretePercentile(values valueLog, count int, fraction float64) (types.Element, error) {
	values.skip(int(math.Ceil(fraction*float64(count))) - 1)
	return values.next(), nil
}

func continuousPercentile(between func(low, high types.Datum, part float64) (types.Datum, error)) percentile {
	return func(values valueLog, count int, fraction float64) (result types.Element, err error) {
		whole, part := math.Modf(fraction * float64(count-1))
		values.skip(int(whole))
		result = values.next()
		if part > 0 {
			result.Datum, err = between(result.Datum, values.next().Datum, part)
		}
		return result, err
	}
}

func floatBetween(low, high types.Datum, part float64) (types.Datum, error) {
	return types.FloatDatum(low.Float() + float64(part*(high.Float()-low.Float()))), nil
}

func intervalPartWay(low, high types.Datum, part float64) (types.Datum, error) {
	from := datetime.LoadInterval(low.Bytes)
	v, err := datetime.LoadInterval(high.Bytes).Subtract(from)
	if err == nil {
		v, err = v.Multiply(part)
	}
	if err == nil {
		v, err = v.Add(from)
	}
	return types.Datum{Bytes: v.AppendStored(nil)}, err
}

func percentileAggregate(find percentile) Aggregate {
	return Aggregate{Mergeable: neverMergeable, Prepare: func(site *Site, mem *memctx.Context) (Accumulator, error) {
		return newSortedAccumulator(site, mem, func(direct types.Element, values valueLog) (result types.Element, err error) {
			count := values.count()
			if direct.Null || site.Args[0].Kind != types.Array {
				return find.at(values, count, direct)
			}
			dims, items, err := site.Args[0].ChargedUnpack(direct.Bytes, nil, nil, site.Style.Pool)
			for i := 0; i < len(items) && count > 0 && err == nil; i++ {
				items[i], err = find.at(values, count, items[i])
			}
			result.Null = count == 0
			if err == nil && count > 0 {
				result.Bytes, err = site.Result.AppendArray(nil, dims, items, site.Style.Pool)
			}
			return result, err
		}), nil
	}}
}

// EmptyPercentile is the percentile of no rows: NULL, or an error if the fraction is out of range.
var EmptyPercentile = Function{Prepare: func(*Site) (Kernel, error) {
	return func(call *Call) error {
		for _, row := range call.Rows {
			if err := checkFraction(call.Args[0].Element(row)); err != nil {
				return err
			}
			call.Out.SetNull(row)
		}
		return nil
	}, nil
}}

func checkFraction(fraction types.Element) error {
	if f := fraction.Float(); !fraction.Null && (f < 0 || f > 1 || math.IsNaN(f)) {
		return sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", f)
	}
	return nil
}

func (find percentile) at(values valueLog, count int, fraction types.Element) (types.Element, error) {
	if err := checkFraction(fraction); err != nil || fraction.Null || count == 0 {
		return types.Element{Null: true}, err
	}
	return find(values, count, fraction.Float())
}
