package builtin

import (
	"cmp"
	"math"

	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (r *registry) addDatetimeComparisons() {
	for _, name := range []string{"date", "time", "timestamp", "timestamptz"} {
		args := "(" + name + "," + name + ")"
		r.addSixComparisons(name+"_", args, wordComparison)
		r.add(name+"_cmp"+args, total2(func(a, b int64) int64 { return int64(cmp.Compare(a, b)) }))
	}
	addDatetimeOrder(r, "interval_", "(interval,interval)", inUTC, func(*datetime.Zone) func(a, b []byte) int {
		return func(a, b []byte) int {
			return datetime.CompareIntervals(datetime.LoadInterval(a), datetime.LoadInterval(b))
		}
	})
	r.addWideningOrder("date", "timestamp", widenings[[2]types.Kind{types.Date, types.Timestamp}])
	r.addWideningOrder("date", "timestamptz", widenings[[2]types.Kind{types.Date, types.TimestampTZ}])
	r.addWideningOrder("timestamp", "timestamptz", widenings[[2]types.Kind{types.Timestamp, types.TimestampTZ}])
}

// zoneBinder gives a function the zone that it works in.
type zoneBinder func(choose func(*datetime.Zone) Function) Function

func inUTC(choose func(*datetime.Zone) Function) Function { return choose(datetime.UTC()) }

// widening is the cast that comes before two kinds of moment are compared.
type widening struct {
	inZone zoneBinder
	cast   func(*datetime.Zone, int64) (int64, error)
}

var widenings = map[[2]types.Kind]widening{
	{types.Date, types.Timestamp}:        {inUTC, (*datetime.Zone).DateToTimestampTZ},
	{types.Date, types.TimestampTZ}:      {inCheckedZone, (*datetime.Zone).DateToTimestampTZ},
	{types.Timestamp, types.TimestampTZ}: {inCheckedZone, (*datetime.Zone).ToTimestampTZ},
}

// place puts a value that the wide type cannot hold between its finite values and an infinity.
func (w widening) place(zone *datetime.Zone, v int64) int64 {
	switch widened, err := w.cast(zone, v); {
	case err == nil:
		return widened
	case v < 0:
		return math.MinInt64 + 1
	}
	return math.MaxInt64 - 1
}

// Widened returns what a comparison with a wider kind of moment makes of a narrower one. It is good only as a key.
func Widened(narrow, wide types.Kind) (Function, bool) {
	w, found := widenings[[2]types.Kind{narrow, wide}]
	if !found {
		return Function{}, false
	}
	return w.inZone(func(zone *datetime.Zone) Function { return total1(func(v int64) int64 { return w.place(zone, v) }) }), true
}

// addWideningOrder adds the comparisons of two types, in both directions.
func (r *registry) addWideningOrder(narrow, wide string, w widening) {
	compare := func(zone *datetime.Zone, a, b int64) int { return cmp.Compare(w.place(zone, a), b) }
	addDatetimeOrder(r, narrow+"_", "_"+wide+"("+narrow+","+wide+")", w.inZone, func(zone *datetime.Zone) func(a, b int64) int {
		return func(a, b int64) int { return compare(zone, a, b) }
	})
	addDatetimeOrder(r, wide+"_", "_"+narrow+"("+wide+","+narrow+")", w.inZone, func(zone *datetime.Zone) func(a, b int64) int {
		return func(a, b int64) int { return -compare(zone, b, a) }
	})
}

// addDatetimeOrder adds the six operators and cmp, from an order that gives -1, 0 or 1.
func addDatetimeOrder[T scalar](r *registry, prefix, suffix string, inZone zoneBinder, order func(*datetime.Zone) func(a, b T) int) {
	for _, op := range comparisonNames {
		r.add(prefix+op.name+suffix, inZone(func(zone *datetime.Zone) Function {
			compare := order(zone)
			return total2(func(a, b T) bool { return op.outcomes.include(compare(a, b)) })
		}))
	}
	r.add(prefix+"cmp"+suffix, inZone(func(zone *datetime.Zone) Function {
		compare := order(zone)
		return total2(func(a, b T) int64 { return int64(compare(a, b)) })
	}))
}
