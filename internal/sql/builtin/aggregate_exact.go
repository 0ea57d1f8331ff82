package builtin

import (
	"cmp"
	"slices"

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
			Mergeable:     alwaysMergeable,
			ReadsDecimals: true,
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

// addCoefficient adds, unless the sum overflows or either side must be rescaled.
func (s *exactSums) addCoefficient(group int32, v int64, scale int32) bool {
	old := s.coefficients[group]
	sum := old + v
	if (sum^old)&(sum^v) < 0 || s.scales[group] != scale && (old != 0 || s.scales[group] > scale) {
		return false
	}
	s.coefficients[group], s.scales[group] = sum, scale
	return true
}

func (s *exactSums) add(group int32, n numeric.Number) {
	if v, scale, ok := n.Parts(); ok && s.addCoefficient(group, v, scale) {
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
	sum := numeric.Decimal(s.coefficients[group], s.scales[group])
	if spilled := s.spilled.get(int32(group)); len(spilled) > 0 {
		return sum.Add(numeric.Unpack(spilled))
	}
	return sum
}

// exactAccumulator computes the statistics of integers and numerics.
type exactAccumulator struct {
	counter
	statistic     statistic
	input         types.Kind
	sums, squares exactSums
	// read and squared are scratch, and made by the first batch.
	read, squared *numeric.Decimals
	stored        []byte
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
	return a.add(args[0], rows, groups, 0)
}

func (a *exactAccumulator) AddToGroup(args []*batch.Vector, rows batch.Rows, group int32) error {
	return a.add(args[0], rows, nil, group)
}

// add puts all rows in the group only, if groups is nil.
func (a *exactAccumulator) add(v *batch.Vector, rows batch.Rows, groups []int32, only int32) error {
	rows = a.notNull(v, rows)
	if len(rows) == 0 {
		return nil
	}
	if groups == nil {
		a.counts[only] += int64(len(rows))
	} else {
		a.count(rows, groups)
	}
	if a.input != types.Numeric && !a.statistic.spread {
		a.sums.addAll(v.Words, 0, rows, groups, only)
		return a.sums.err
	}
	d, err := a.decimalsOf(v, rows)
	switch {
	case err != nil:
		return err
	case d != nil && !a.statistic.spread:
		a.sums.addAll(d.Coefficients, d.Scale, rows, groups, only)
	case d != nil && a.squared.Product(d, d, rows):
		a.sums.addAll(d.Coefficients, d.Scale, rows, groups, only)
		a.squares.addAll(a.squared.Coefficients, a.squared.Scale, rows, groups, only)
	default:
		a.addNumbers(v, rows, groups, only)
	}
	return cmp.Or(a.sums.err, a.squares.err)
}

// decimalsOf returns nil if some rows do not fit that form.
func (a *exactAccumulator) decimalsOf(v *batch.Vector, rows batch.Rows) (_ *numeric.Decimals, err error) {
	if size := max(len(v.Words), len(v.Bytes)); a.read == nil || len(a.read.Coefficients) < size {
		if a.read, err = batch.NewDecimals(a.sums.mem, size); err == nil && a.statistic.spread {
			a.squared, err = batch.NewDecimals(a.sums.mem, size)
		}
	}
	if err != nil {
		return nil, err
	}
	return v.Decimals(rows, a.read), nil
}

// addAll adds some coefficients of one scale.
func (s *exactSums) addAll(coefficients []int64, scale int, rows batch.Rows, groups []int32, only int32) {
	if groups == nil {
		low, high := sumHalves(coefficients, rows)
		if high>>30 != high>>63 || !s.addCoefficient(only, high<<32+low, int32(scale)) {
			s.add(only, numeric.Decimal(high, int32(scale)).Mul(numeric.Int(1<<32)).Add(numeric.Decimal(low, int32(scale))))
		}
		return
	}
	for len(rows) > 0 {
		rows = s.addEvident(coefficients, int32(scale), rows, groups)
		if len(rows) > 0 {
			s.add(groups[rows[0]], numeric.Decimal(coefficients[rows[0]], int32(scale)))
			rows = rows[1:]
		}
	}
}

// addEvident is addAll for as long as addCoefficient serves. It returns the rows that are left, and calls nothing.
func (s *exactSums) addEvident(coefficients []int64, scale int32, rows batch.Rows, groups []int32) batch.Rows {
	for i, row := range rows {
		if !s.addCoefficient(groups[row], coefficients[row], scale) {
			return rows[i:]
		}
	}
	return nil
}

// sumHalves returns a batch's sum as low + high<<32. Neither part can overflow.
func sumHalves(words []int64, rows batch.Rows) (low, high int64) {
	var wrapped int64
	for _, row := range rows {
		v := words[row]
		wrapped += v
		high += v >> 32
	}
	return wrapped - high<<32, high
}

// addNumbers adds a row at a time. A run of rows of one group is summed first.
func (a *exactAccumulator) addNumbers(v *batch.Vector, rows batch.Rows, groups []int32, only int32) {
	for len(rows) > 0 {
		group, sum := groupOf(groups, rows[0]), numeric.Number{}
		for ; len(rows) > 0 && groupOf(groups, rows[0]) == group; rows = rows[1:] {
			n := v.Number(rows[0])
			sum = sum.Add(n)
			if a.statistic.spread {
				a.squares.add(only+group, n.MulExact(n))
			}
		}
		a.sums.add(only+group, sum)
	}
}

func (a *exactAccumulator) Merge(other Accumulator, from, into []int32) error {
	source := other.(*exactAccumulator)
	a.sums.merge(&source.sums, from, into)
	if a.statistic.spread {
		a.squares.merge(&source.squares, from, into)
	}
	return cmp.Or(a.sums.err, a.squares.err, a.counter.Merge(&source.counter, from, into))
}

func (s *exactSums) merge(source *exactSums, from, into []int32) {
	for i, group := range into {
		if len(source.spilled.places) > 0 || !s.addCoefficient(group, source.coefficients[from[i]], source.scales[from[i]]) {
			s.add(group, source.total(int(from[i])))
		}
	}
}

func (a *exactAccumulator) Results(first, n int, out *batch.Vector, mem *memctx.Context) error {
	if out.Words == nil {
		if d := a.plainSums(first, n); d != nil {
			return a.storeSums(d, first, n, out, mem)
		}
	}
	for i := range n {
		if a.statistic.divisor(a.counts[first+i]) <= 0 {
			out.SetNull(uint16(i))
			continue
		}
		result, err := a.result(first + i)
		if out.Words != nil {
			// The sum of narrow integers is a bigint.
			var fits bool
			out.Words[i], fits = result.Int64()
			if !fits {
				return int8Width.outOfRange
			}
			continue
		}
		if a.stored, err = appendNumber(a.stored[:0], result, err); err != nil {
			return err
		}
		if out.Bytes[i], err = mem.Clone(a.stored); err != nil {
			return err
		}
	}
	return nil
}

// plainSums returns some groups' results if they are sums that fit that form, and else nil.
func (a *exactAccumulator) plainSums(first, n int) *numeric.Decimals {
	if a.statistic != sumStatistic || n < 2 {
		return nil
	}
	s := &a.sums
	d := &numeric.Decimals{Coefficients: s.coefficients[first : first+n], Scale: int(slices.Max(s.scales[first : first+n]))}
	for i := range n {
		if a.counts[first+i] > 0 && int(s.scales[first+i]) != d.Scale || len(s.spilled.get(int32(first+i))) > 0 {
			return nil
		}
	}
	if !d.Measure(batch.First(n)) {
		return nil
	}
	return d
}

func (a *exactAccumulator) storeSums(d *numeric.Decimals, first, n int, out *batch.Vector, mem *memctx.Context) error {
	for i, count := range a.counts[first : first+n] {
		if count == 0 {
			out.SetNull(uint16(i))
		}
	}
	return out.StoreDecimals(d, batch.First(n), mem)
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
