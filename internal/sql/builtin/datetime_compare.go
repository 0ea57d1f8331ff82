package builtin

import (
	"cmp"
	"math"

	"github.com/pgsift/pgsift/internal/value/datetime"
)

func (r *registry) addDatetimeComparisons() {
	for _, name := range []string{"date", "time", "timestamp", "timestamptz"} {
		args := "(" + name + "," + name + ")"
		r.addSixComparisons(name+"_", args, wordComparison)
		r.add(name+"_cmp"+args, total2(func(a, b int64) int64 { return int64(cmp.Compare(a, b)) }))
	}
	addDatetimeOrder(r, "interval_", "(interval,interval)", func(*datetime.Zone) func(a, b []byte) int {
		return func(a, b []byte) int {
			return datetime.CompareIntervals(datetime.LoadInterval(a), datetime.LoadInterval(b))
		}
	})
	r.addWideningOrder("date", "timestamp", func(_ *datetime.Zone, date int64) (int64, error) { return datetime.DateToTimestamp(date) })
	r.addWideningOrder("date", "timestamptz", (*datetime.Zone).DateToTimestampTZ)
	r.addWideningOrder("timestamp", "timestamptz", (*datetime.Zone).ToTimestampTZ)
}

// addWideningOrder adds the comparisons of two types, in both directions. A value
// that the wide type cannot hold lies between its finite values and an infinity.
func (r *registry) addWideningOrder(narrow, wide string, widen func(*datetime.Zone, int64) (int64, error)) {
	compare := func(zone *datetime.Zone, a, b int64) int {
		widened, err := widen(zone, a)
		switch {
		case err != nil && a < 0:
			widened = math.MinInt64 + 1
		case err != nil:
			widened = math.MaxInt64 - 1
		}
		return cmp.Compare(widened, b)
	}
	addDatetimeOrder(r, narrow+"_", "_"+wide+"("+narrow+","+wide+")", func(zone *datetime.Zone) func(a, b int64) int {
		return func(a, b int64) int { return compare(zone, a, b) }
	})
	addDatetimeOrder(r, wide+"_", "_"+narrow+"("+wide+","+narrow+")", func(zone *datetime.Zone) func(a, b int64) int {
		return func(a, b int64) int { return -compare(zone, b, a) }
	})
}

// addDatetimeOrder adds the six operators and cmp, from an order that gives -1, 0 or 1.
func addDatetimeOrder[T scalar](r *registry, prefix, suffix string, order func(*datetime.Zone) func(a, b T) int) {
	for _, op := range comparisonNames {
		r.add(prefix+op.name+suffix, inSessionZone(func(zone *datetime.Zone) Function {
			compare := order(zone)
			return total2(func(a, b T) bool { return op.outcomes.include(compare(a, b)) })
		}))
	}
	r.add(prefix+"cmp"+suffix, inSessionZone(func(zone *datetime.Zone) Function {
		compare := order(zone)
		return total2(func(a, b T) int64 { return int64(compare(a, b)) })
	}))
}
