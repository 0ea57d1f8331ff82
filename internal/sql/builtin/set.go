package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

var errZeroStep = sqlstate.Errorf(sqlstate.InvalidParameterValue, "step size cannot equal zero")

func (r *registry) addSets() {
	for _, args := range [...]string{"(int4,int4)", "(int4,int4,int4)", "(int8,int8)", "(int8,int8,int8)"} {
		r.addSet("generate_series"+args, countingSet(func(_ *Site, s *integerSeries, args []types.Element) error {
			if len(args) == 2 {
				return s.span(args[0].Word, args[1].Word, 1)
			}
			return s.span(args[0].Word, args[1].Word, args[2].Word)
		}))
	}
	r.addSet("generate_series(numeric,numeric)", SetFunction{numericSeries})
	r.addSet("generate_series(numeric,numeric,numeric)", SetFunction{numericSeries})
	r.addSet("generate_series(timestamp,timestamp,interval)", SetFunction{timestampSeries})
	r.addSet("generate_series(timestamptz,timestamptz,interval)", SetFunction{timestampSeries})
	r.addSet("generate_series(timestamptz,timestamptz,interval,text)", SetFunction{timestampSeries})
	r.addSet("generate_subscripts(anyarray,int4)", countingSet(startSubscripts))
	r.addSet("generate_subscripts(anyarray,int4,bool)", countingSet(startSubscripts))
	r.addSet("unnest(anyarray)", SetFunction{unnest})
	r.addJSONSets()
}

// stepwise is a Generator that makes one row at a time.
type stepwise struct {
	start func(args []types.Element) error
	// step stores a row and reports true, or reports false from the end on.
	step func(out []*batch.Vector, row uint16, mem *memctx.Context) (bool, error)
}

func (g stepwise) Start(args []types.Element) error { return g.start(args) }

func (g stepwise) Next(out []*batch.Vector, first, limit int, mem *memctx.Context) (n int, _ error) {
	for ; n < limit; n++ {
		if made, err := g.step(out, uint16(first+n), mem); !made || err != nil {
			return n, err
		}
	}
	return n, nil
}

// integerSeries gives next, and then so many more values. The count cannot overflow as the values can.
type integerSeries struct {
	start      func(args []types.Element) error
	next, step int64
	more       uint64
	done       bool
}

func countingSet(start func(*Site, *integerSeries, []types.Element) error) SetFunction {
	return SetFunction{Prepare: func(site *Site) (Generator, error) {
		s := new(integerSeries)
		s.start = func(args []types.Element) error { return start(site, s, args) }
		return s, nil
	}}
}

func (s *integerSeries) span(first, last, step int64) error {
	s.next, s.step = first, step
	switch {
	case step > 0:
		s.more, s.done = uint64(last-first)/uint64(step), first > last
	case step < 0:
		s.more, s.done = uint64(first-last)/uint64(-step), first < last
	default:
		return errZeroStep
	}
	return nil
}

func (s *integerSeries) Start(args []types.Element) error { return s.start(args) }

func (s *integerSeries) Next(out []*batch.Vector, first, limit int, _ *memctx.Context) (int, error) {
	if s.done {
		return 0, nil
	}
	s.done = s.more < uint64(limit)
	if s.done {
		limit = int(s.more) + 1
	}
	words, next := out[0].Words[first:first+limit], s.next
	for i := range words {
		words[i] = next
		next += s.step
	}
	s.next, s.more = next, s.more-uint64(limit)
	return limit, nil
}

func startSubscripts(site *Site, s *integerSeries, args []types.Element) error {
	var reader types.ArrayReader
	if err := reader.Open(site.Args[0], args[0].Bytes); err != nil {
		return err
	}
	dims, n := reader.Dimensions(), args[1].Word
	switch {
	case n < 1 || n > int64(len(dims)):
		return s.span(1, 0, 1)
	case len(args) > 2 && args[2].Word != 0:
		return s.span(dims[n-1].Upper(), int64(dims[n-1].Lower), -1)
	}
	return s.span(int64(dims[n-1].Lower), dims[n-1].Upper(), 1)
}

func numericSeries(*Site) (Generator, error) {
	var next, last, step numeric.Number
	var stored []byte
	return stepwise{
		start: func(args []types.Element) error {
			values := [...]numeric.Number{2: numeric.Int(1)}
			for i, arg := range args {
				values[i] = numeric.Load(arg.Bytes)
				if !values[i].IsFinite() {
					return sqlstate.Errorf(sqlstate.InvalidParameterValue, "%s cannot be %s",
						[...]string{"start value", "stop value", "step size"}[i], [...]string{"infinity", "NaN"}[boolWord(values[i].IsNaN())])
				}
			}
			next, last, step = values[0], values[1], values[2]
			if step.Sign() == 0 {
				return errZeroStep
			}
			return nil
		},
		step: func(out []*batch.Vector, row uint16, mem *memctx.Context) (_ bool, err error) {
			if next.Sub(last).Sign() == step.Sign() {
				return false, nil
			}
			if stored, err = next.AppendStored(stored[:0]); err != nil {
				return false, err
			}
			next = next.Add(step)
			out[0].Bytes[row], err = mem.Clone(stored)
			return true, err
		},
	}, nil
}

func timestampSeries(site *Site) (Generator, error) {
	zone, lookup := datetime.UTC(), compiledOnce(site.Style.Datetime.LookupZone)
	if site.Args[0].Kind == types.TimestampTZ {
		zone = site.Style.Datetime.Zone()
	}
	var next, last int64
	var step datetime.Interval
	var direction int
	return stepwise{
		start: func(args []types.Element) error {
			if len(args) > 3 {
				named, err := lookup(args[3].Bytes)
				if err != nil {
					return err
				}
				zone = named.Whole()
			}
			next, last, step = args[0].Word, args[1].Word, datetime.LoadInterval(args[2].Bytes)
			direction = datetime.CompareIntervals(step, datetime.Interval{})
			switch {
			case direction == 0:
				return errZeroStep
			case !step.Finite():
				return sqlstate.Errorf(sqlstate.InvalidParameterValue, "step size cannot be infinite")
			}
			return nil
		},
		step: func(out []*batch.Vector, row uint16, _ *memctx.Context) (_ bool, err error) {
			if direction > 0 && next > last || direction < 0 && next < last {
				return false, nil
			}
			out[0].Words[row] = next
			next, err = zone.Add(next, step)
			return true, err
		},
	}, nil
}

func unnest(site *Site) (Generator, error) {
	if site.Args[0].Kind != types.Array {
		return nil, sqlstate.Unsupported("unnest of type %s", site.Args[0])
	}
	var reader types.ArrayReader
	return stepwise{
		start: func(args []types.Element) error { return reader.Open(site.Args[0], args[0].Bytes) },
		step: func(out []*batch.Vector, row uint16, _ *memctx.Context) (bool, error) {
			if !reader.Next() {
				return false, reader.Err()
			}
			out[0].Store(row, reader.Element)
			return true, nil
		},
	}, nil
}
