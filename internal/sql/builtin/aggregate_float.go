package builtin

import (
	"cmp"
	"math"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func (r *registry) addFloatStatistics() {
	for _, s := range statistics {
		aggregate := Aggregate{
			Prepare: func(site *Site, mem *memctx.Context) (Accumulator, error) {
				if s != sumStatistic && s.name != "avg" && floatMoments.isIn(site) {
					return nil, floatMoments.refusal(site)
				}
				return &floatAccumulator{groupState: groupState{mem: mem}, statistic: s, narrow: site.Result.Kind == types.Float4}, nil
			},
			Mergeable: neverMergeable,
		}
		r.addAggregate(s.name+"(float4)", aggregate)
		r.addAggregate(s.name+"(float8)", aggregate)
	}
}

// floatAccumulator rounds at the same steps as PostgreSQL's serial plan, so its digits are the same.
type floatAccumulator struct {
	groupState
	orderedInput
	statistic statistic
	// narrow is set for sum(float4), the only one that computes in 32 bits.
	narrow bool
	counts []int64
	sums   []float64
	// deviations are sums of squared distances from the mean. Even avg
	// needs them, since it fails when they overflow.
	deviations []float64
}

func (a *floatAccumulator) Grow(n int) error {
	if a.statistic != sumStatistic {
		if err := growTo(a.mem, &a.deviations, n); err != nil {
			return err
		}
	}
	return cmp.Or(growTo(a.mem, &a.counts, n), growTo(a.mem, &a.sums, n))
}

func (a *floatAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	rows = a.notNull(args[0], rows)
	switch {
	case a.statistic != sumStatistic:
		return a.addMoments(args[0].Words, rows, groups)
	case a.narrow:
		return addFloatSums[float32](a, args[0].Words, rows, groups)
	}
	return addFloatSums[float64](a, args[0].Words, rows, groups)
}

func addFloatSums[F floatWidth](a *floatAccumulator, words []int64, rows batch.Rows, groups []int32) error {
	counts, sums := a.counts, a.sums
	if groups == nil && counts[0] > 0 {
		sum := F(sums[0])
		for _, row := range rows {
			sum += F(wordFloat(words[row]))
		}
		// A finite sum has never overflowed. Any other is done again, with the checks.
		if total := float64(sum); !infinite(total) && !math.IsNaN(total) {
			sums[0] = total
			counts[0] += int64(len(rows))
			return nil
		}
	}
	for _, row := range rows {
		group, x := groupOf(groups, row), wordFloat(words[row])
		sum := float64(F(sums[group]) + F(x))
		switch {
		case counts[group] == 0:
			// Adding to zero would lose the sign of -0.
			sum = x
		case infinite(sum) && !infinite(sums[group]) && !infinite(x):
			return errFloatOverflow
		}
		sums[group] = sum
		counts[group]++
	}
	return nil
}

// addMoments is the update of Youngs and Cramer.
func (a *floatAccumulator) addMoments(words []int64, rows batch.Rows, groups []int32) error {
	counts, sums, deviations := a.counts, a.sums, a.deviations
	for _, row := range rows {
		group, x := groupOf(groups, row), wordFloat(words[row])
		before := float64(counts[group])
		count, sum := before+1, sums[group]+x
		// For the first value this is 0, or NaN if the value is not finite.
		deviation := x * 0
		if before > 0 {
			// The conversion keeps arm64 from fusing the product into the subtraction.
			distance := float64(x*count) - sum
			deviation = deviations[group] + distance*distance/(count*before)
			if infinite(sum) || infinite(deviation) {
				if !infinite(sums[group]) && !infinite(x) {
					return errFloatOverflow
				}
				deviation = math.NaN()
			}
		}
		sums[group], deviations[group] = sum, math.Abs(deviation)
		counts[group]++
	}
	return nil
}

func (a *floatAccumulator) Results(first, n int, out *batch.Vector, _ *memctx.Context) error {
	for i := range n {
		divisor, result := float64(a.statistic.divisor(a.counts[first+i])), a.sums[first+i]
		switch {
		case divisor <= 0:
			out.SetNull(uint16(i))
		case a.statistic.root:
			result = math.Sqrt(a.deviations[first+i] / divisor)
		case a.statistic.spread:
			result = a.deviations[first+i] / divisor
		case a.statistic != sumStatistic:
			result /= divisor
		}
		out.Words[i] = floatWord(result)
	}
	return nil
}
