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
	// isPlainDate is set if the cast of a finite date is a multiplication.
	isPlainDate bool
}

var widenings = map[[2]types.Kind]widening{
	{types.Date, types.Timestamp}:        {inUTC, (*datetime.Zone).DateToTimestampTZ, true},
	{types.Date, types.TimestampTZ}:      {inCheckedZone, (*datetime.Zone).DateToTimestampTZ, false},
	{types.Timestamp, types.TimestampTZ}: {inCheckedZone, (*datetime.Zone).ToTimestampTZ, false},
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
	forward, backward := "_"+wide+"("+narrow+","+wide+")", "_"+narrow+"("+wide+","+narrow+")"
	for _, op := range comparisonNames {
		r.add(narrow+"_"+op.name+forward, w.comparison(0, func(less, greater bool) int64 { return op.outcomes.Word(less, greater) }))
		r.add(wide+"_"+op.name+backward, w.comparison(1, func(less, greater bool) int64 { return op.outcomes.Word(greater, less) }))
	}
	r.add(narrow+"_cmp"+forward, w.comparison(0, func(less, greater bool) int64 { return boolWord(greater) - boolWord(less) }))
	r.add(wide+"_cmp"+backward, w.comparison(1, func(less, greater bool) int64 { return boolWord(less) - boolWord(greater) }))
}

// comparison compares the argument at narrow with the other. It widens a value only once for a run of rows that have it.
func (w widening) comparison(narrow int, result func(less, greater bool) int64) Function {
	results := [4]int64{result(false, false), result(true, false), result(false, true)}
	return w.inZone(func(zone *datetime.Zone) Function {
		return fromKernel(func(c *Call) error {
			narrows, wides, out := c.Args[narrow].Words, c.Args[1-narrow].Words, c.Out.Words
			var last, placed int64
			for i, row := range c.Rows {
				if v := narrows[row]; w.isPlainDate && v == int64(int16(v)) {
					placed, last = v*datetime.MicrosecondsPerDay, v
				} else if i == 0 || v != last {
					placed, last = w.place(zone, v), v
				}
				out[row] = results[(boolWord(placed < wides[row])|boolWord(placed > wides[row])<<1)&3]
			}
			return nil
		})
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
