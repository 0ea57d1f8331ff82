package builtin

import (
	"math"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// The floats of one group's moments: a count, two sums, and three sums of products of distances from the means.
const (
	momentN = iota
	momentX
	momentY
	momentXX
	momentYY
	momentXY
	momentCount
)

type moments [momentCount]float64

// regression returns a statistic of at least one pair, and false for NULL.
type regression func(m *moments) (float64, bool)

func (r *registry) addRegressions() {
	for name, statistic := range map[string]regression{
		"regr_count": nil,
		"regr_sxx":   func(m *moments) (float64, bool) { return m[momentXX], true },
		"regr_syy":   func(m *moments) (float64, bool) { return m[momentYY], true },
		"regr_sxy":   func(m *moments) (float64, bool) { return m[momentXY], true },
		"regr_avgx":  func(m *moments) (float64, bool) { return m[momentX] / m[momentN], true },
		"regr_avgy":  func(m *moments) (float64, bool) { return m[momentY] / m[momentN], true },
		"covar_pop":  func(m *moments) (float64, bool) { return m[momentXY] / m[momentN], true },
		"covar_samp": func(m *moments) (float64, bool) { return m[momentXY] / (m[momentN] - 1), m[momentN] > 1 },
		"regr_slope": func(m *moments) (float64, bool) { return m[momentXY] / m[momentXX], m[momentXX] != 0 },
		"regr_intercept": func(m *moments) (float64, bool) {
			return (m[momentY] - m[momentX]*m[momentXY]/m[momentXX]) / m[momentN], m[momentXX] != 0
		},
		"corr": func(m *moments) (float64, bool) {
			return m[momentXY] / math.Sqrt(m[momentXX]*m[momentYY]), m[momentXX] != 0 && m[momentYY] != 0
		},
		"regr_r2": func(m *moments) (float64, bool) {
			if m[momentYY] == 0 {
				return 1, m[momentXX] != 0
			}
			return m[momentXY] * m[momentXY] / (m[momentXX] * m[momentYY]), m[momentXX] != 0
		},
	} {
		r.addAggregate(name+"(float8,float8)", Aggregate{Mergeable: neverMergeable, Prepare: func(site *Site, mem *memctx.Context) (Accumulator, error) {
			if statistic != nil && floatMoments.isIn(site) {
				return nil, floatMoments.refusal(site)
			}
			return &regressionAccumulator{mem: mem, statistic: statistic}, nil
		}})
	}
}

// regressionAccumulator rounds at the same steps as PostgreSQL's serial plan. With no statistic, it counts.
type regressionAccumulator struct {
	orderedInput
	mem       *memctx.Context
	statistic regression
	floats    []float64
}

func (a *regressionAccumulator) Grow(n int) error { return growTo(a.mem, &a.floats, n*momentCount) }

func (a *regressionAccumulator) group(n int) *moments { return (*moments)(a.floats[n*momentCount:]) }

func (a *regressionAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	for _, row := range rows {
		switch m := a.group(int(groupOf(groups, row))); {
		case args[0].IsNull(row) || args[1].IsNull(row):
		case a.statistic == nil:
			m[momentN]++
		case !m.add(wordFloat(args[1].Words[row]), wordFloat(args[0].Words[row])):
			return errFloatOverflow
		}
	}
	return nil
}

// add is the update of Youngs and Cramer. It reports false if finite values overflow.
// The conversions keep arm64 from fusing a product into a sum.
func (m *moments) add(x, y float64) bool {
	before, finiteX, finiteY := m[momentN], !infinite(x) && !infinite(m[momentX]), !infinite(y) && !infinite(m[momentY])
	m[momentN], m[momentX], m[momentY] = before+1, m[momentX]+x, m[momentY]+y
	if before == 0 {
		// These are 0, or NaN for a value that is not finite.
		m[momentXX], m[momentYY], m[momentXY] = math.Abs(x*0), math.Abs(y*0), math.Abs(x*0*y)
		return true
	}
	dx, dy, weight := float64(x*m[momentN])-m[momentX], float64(y*m[momentN])-m[momentY], 1/(m[momentN]*before)
	m[momentXX] += float64(dx * dx * weight)
	m[momentYY] += float64(dy * dy * weight)
	m[momentXY] += float64(dx * dy * weight)
	if finiteX && (infinite(m[momentX]) || infinite(m[momentXX])) || finiteY && (infinite(m[momentY]) || infinite(m[momentYY])) ||
		finiteX && finiteY && infinite(m[momentXY]) {
		return false
	}
	for i := momentXX; i < momentCount; i++ {
		if infinite(m[i]) {
			m[i] = math.NaN()
		}
	}
	return true
}

func (a *regressionAccumulator) Results(first, n int, out *batch.Vector, _ *memctx.Context) error {
	for _, row := range batch.First(n) {
		m := a.group(first + int(row))
		if a.statistic == nil {
			out.Words[row] = int64(m[momentN])
		} else if result, defined := a.statistic(m); defined && m[momentN] > 0 {
			out.Words[row] = floatWord(result)
		} else {
			out.SetNull(row)
		}
	}
	return nil
}
