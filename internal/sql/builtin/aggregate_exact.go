package builtin

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// statistic is what an aggregate over numbers reports.
type statistic struct {
	name string
	// The rest are for the variance family.
	spread, sample, root bool
}

var (
	sumStatistic = statistic{name: "sum"}
	statistics   = [...]statistic{
		sumStatistic,
		{name: "avg"},
		{name: "var_pop", spread: true},
		{name: "var_samp", spread: true, sample: true},
		{name: "variance", spread: true, sample: true},
		{name: "stddev_pop", spread: true, root: true},
		{name: "stddev_samp", spread: true, sample: true, root: true},
		{name: "stddev", spread: true, sample: true, root: true},
	}
)

// divisor returns the count that the statistic divides by. Unless that is positive, the result is NULL.
func (s statistic) divisor(count int64) int64 { return count - boolWord(s.sample) }

func (r *registry) addExactStatistics() {
	for _, s := range statistics {
		aggregate := Aggregate{
			Prepare: func(site *Site, mem *memctx.Context) (Accumulator, error) {
				empty := exactSums{mem: mem}
				return &exactAccumulator{counter: newCounter(mem), statistic: s, input: site.Args[0].Kind, sums: empty, squares: empty}, nil
			},
			Mergeable: alwaysMergeable,
		}
		for _, args := range [...]string{"(int2)", "(int4)", "(int8)", "(numeric)"} {
			r.addAggregate(s.name+args, aggregate)
		}
	}
}

// exactSums holds a sum for each group: a 64-bit coefficient with a scale, and
// for the few that outgrow it or are not finite, a packed Number as well.
type exactSums struct {
	coefficients []int64
	scales       []int32
	spilled      groupStrings

	mem    *memctx.Context
	buffer []byte
	// err is the first failure to spill. It is kept so that the loops that add need no check.
	err error
}

func (s *exactSums) grow(n int) error {
	return cmp.Or(growTo(s.mem, &s.coefficients, n), growTo(s.mem, &s.scales, n))
}

// addCoefficient adds at the group's own scale, unless that overflows.
func (s *exactSums) addCoefficient(group int32, v int64) bool {
	old := s.coefficients[group]
	sum := old + v
	if (sum^old)&(sum^v) < 0 {
		return false
	}
	s.coefficients[group] = sum
	return true
}

func (s *exactSums) add(group int32, n numeric.Number) {
	if v, scale, ok := n.Parts(); ok && scale == s.scales[group] && s.addCoefficient(group, v) {
		return
	}
	sum := numeric.Decimal(s.coefficients[group], s.scales[group]).Add(n)
	v, scale, ok := sum.Parts()
	if !ok {
		s.buffer = numeric.Unpack(s.spilled.get(group)).Add(sum).AppendPacked(s.buffer[:0])
		s.err = cmp.Or(s.err, s.spilled.write(s.mem, group, 0, s.buffer))
		v, scale = 0, 0
	}
	s.coefficients[group], s.scales[group] = v, scale
}

func (s *exactSums) total(group int) numeric.Number {
	return numeric.Decimal(s.coefficients[group], s.scales[group]).Add(numeric.Unpack(s.spilled.get(int32(group))))
}

// exactAccumulator computes the statistics of integers and numerics.
type exactAccumulator struct {
	counter
	statistic     statistic
	input         types.Kind
	sums, squares exactSums
}

func (a *exactAccumulator) Grow(n int) error {
	if a.statistic.spread {
		if err := a.squares.grow(n); err != nil {
			return err
		}
	}
	return cmp.Or(a.counter.Grow(n), a.sums.grow(n))
}

func (a *exactAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	v := args[0]
	rows = a.notNull(v, rows)
	a.count(rows, groups)
	switch {
	case a.statistic.spread:
		a.addWithSquares(v, rows, groups)
	case a.input == types.Numeric:
		for _, row := range rows {
			a.sums.add(groupOf(groups, row), numeric.Load(v.Bytes[row]))
		}
	case groups != nil:
		for _, row := range rows {
			if !a.sums.addCoefficient(groups[row], v.Words[row]) {
				a.sums.add(groups[row], numeric.Int(v.Words[row]))
			}
		}
	default:
		low, high := sumHalves(v.Words, rows)
		a.sums.add(0, numeric.Int(high).Mul(numeric.Int(1<<32)).Add(numeric.Int(low)))
	}
	return cmp.Or(a.sums.err, a.squares.err)
}

// sumHalves returns a batch's sum as low + high<<32. Neither part can overflow.
func sumHalves(words []int64, rows batch.Rows) (low, high int64) {
	// A full-size array and a mask spare the loop its bounds check.
	all := (*[batch.Capacity]int64)(words)
	var wrapped int64
	for _, row := range rows {
		v := all[row%batch.Capacity]
		wrapped += v
		high += v >> 32
	}
	return wrapped - high<<32, high
}

func (a *exactAccumulator) addWithSquares(v *batch.Vector, rows batch.Rows, groups []int32) {
	for _, row := range rows {
		var n numeric.Number
		if a.input == types.Numeric {
			n = numeric.Load(v.Bytes[row])
		} else {
			n = numeric.Int(v.Words[row])
		}
		group := groupOf(groups, row)
		a.sums.add(group, n)
		a.squares.add(group, n.MulExact(n))
	}
}

func (a *exactAccumulator) Merge(other Accumulator, first int, groups []int32) error {
	from := other.(*exactAccumulator)
	for i, group := range groups {
		a.sums.add(group, from.sums.total(first+i))
		if a.statistic.spread {
			a.squares.add(group, from.squares.total(first+i))
		}
	}
	return cmp.Or(a.sums.err, a.squares.err, a.counter.Merge(&from.counter, first, groups))
}

func (a *exactAccumulator) Results(first, n int, out *batch.Vector, mem *memctx.Context) error {
	var stored []byte
	for i := range n {
		if a.statistic.divisor(a.counts[first+i]) <= 0 {
			out.SetNull(uint16(i))
			continue
		}
		result, err := a.result(first + i)
		if out.Words != nil {
			// The sum of narrow integers is a bigint.
			var fits bool
			if out.Words[i], fits = result.Int64(); !fits {
				return int8Width.outOfRange
			}
			continue
		}
		if stored, err = appendNumber(stored[:0], result, err); err != nil {
			return err
		}
		if out.Bytes[i], err = mem.Clone(stored); err != nil {
			return err
		}
	}
	return nil
}

func (a *exactAccumulator) result(group int) (numeric.Number, error) {
	sum, count := a.sums.total(group), numeric.Int(a.counts[group])
	switch {
	case a.statistic == sumStatistic:
		return sum, nil
	case !a.statistic.spread:
		return sum.Div(count)
	}
	// An infinite input makes this NaN.
	deviation := count.MulExact(a.squares.total(group)).Sub(sum.MulExact(sum))
	switch {
	case deviation.IsNaN():
		return deviation, nil
	case deviation.Sign() == 0:
		return numeric.Int(0), nil
	}
	variance, err := deviation.Div(count.MulExact(numeric.Int(a.statistic.divisor(a.counts[group]))))
	if err != nil || !a.statistic.root {
		return variance, err
	}
	return variance.SqrtAt(variance.Scale()), nil
}
