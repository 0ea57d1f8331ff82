package builtin

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// addExtremes adds min and max for the types that are not ordered by their word.
func (r *registry) addExtremes() {
	for _, extreme := range [...]struct {
		name   string
		better Outcomes
	}{{"min", Less}, {"max", Greater}} {
		// Of equal values, such as 1.0 and 1.00, PostgreSQL keeps the last; of bpchars, the first.
		orLater := extreme.better | Equal
		r.addAggregate(extreme.name+"(float4)", floatExtreme(orLater))
		r.addAggregate(extreme.name+"(float8)", floatExtreme(orLater))
		for _, args := range [...]string{"(numeric)", "(interval)", "(anyarray)", "(text)"} {
			r.addAggregate(extreme.name+args, bytesExtreme(orLater))
		}
		for _, args := range [...]string{"(bytea)", "(bpchar)"} {
			r.addAggregate(extreme.name+args, bytesExtreme(extreme.better))
		}
	}
}

// equalMeansIdentical reports whether equal values of a type always print alike.
func equalMeansIdentical(t *types.Type, c *collation.Collation) bool {
	if t.Kind == types.Array {
		return equalMeansIdentical(t.Element, c)
	}
	return t.IsOwnKey(c)
}

type floatExtremeAccumulator struct {
	wordResults
	orderedInput
	// replaces holds the outcomes for which a new value takes the kept one's place.
	replaces Outcomes
}

func floatExtreme(replaces Outcomes) Aggregate {
	return Aggregate{
		Prepare: func(_ *Site, mem *memctx.Context) (Accumulator, error) {
			return &floatExtremeAccumulator{wordResults: wordResults{groupState: groupState{mem: mem}}, replaces: replaces}, nil
		},
		Mergeable: neverMergeable,
	}
}

func (a *floatExtremeAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	words := args[0].Words
	for _, row := range a.notNull(args[0], rows) {
		group := groupOf(groups, row)
		if !a.seen[group] || a.replaces.Word(orderFloats(words[row], a.words[group])) != 0 {
			a.words[group], a.seen[group] = words[row], true
		}
	}
	return nil
}

// bytesResults holds a string in mem for each group. It is nil until the group has had a value.
type bytesResults struct {
	groupState
	values groupStrings
}

// Grow takes the memory at once, so that it counts towards work_mem before any group has a value.
func (a *bytesResults) Grow(n int) error { return growTo(a.mem, &a.values.places, n*placeSize) }

func (a *bytesResults) write(group int32, offset int, data []byte) error {
	return a.values.write(a.mem, group, offset, data)
}

func (a *bytesResults) Results(first, n int, out *batch.Vector, mem *memctx.Context) (err error) {
	for i := range n {
		if value := a.values.get(int32(first + i)); value == nil {
			out.SetNull(uint16(i))
		} else if out.Bytes[i], err = mem.Clone(value); err != nil {
			return err
		}
	}
	return nil
}

type bytesExtremeAccumulator struct {
	bytesResults
	compare  types.Comparer
	replaces Outcomes
	// bounds has, for numerics, the rank of a coefficient at scale that each group's value is no worse than. The best is the highest.
	bounds []uint64
	scale  int
}

func bytesExtreme(replaces Outcomes) Aggregate {
	return Aggregate{
		Prepare: func(site *Site, mem *memctx.Context) (Accumulator, error) {
			compare, err := site.Result.Comparer(site.Collation)
			if err != nil {
				return nil, err
			}
			return &bytesExtremeAccumulator{bytesResults: bytesResults{groupState: groupState{mem: mem}}, compare: compare, replaces: replaces}, nil
		},
		Mergeable: func(site *Site) bool { return equalMeansIdentical(site.Result, site.Collation) },
	}
}

func (a *bytesExtremeAccumulator) take(group int32, value []byte) error {
	kept := a.values.get(group)
	if kept != nil && !a.replaces.include(a.compare(types.Datum{Bytes: value}, types.Datum{Bytes: kept})) {
		return nil
	}
	return a.write(group, 0, value)
}

func (a *bytesExtremeAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	rows = a.notNull(args[0], rows)
	if d := args[0].HeldDecimals(); d != nil && (a.bounds == nil || d.Scale == a.scale) {
		return a.addDecimals(args[0], d, rows, groups)
	}
	for _, row := range rows {
		if err := a.take(groupOf(groups, row), args[0].Bytes[row]); err != nil {
			return err
		}
	}
	return nil
}

// addDecimals compares the stored forms only of the few rows that reach their group's bound.
func (a *bytesExtremeAccumulator) addDecimals(v *batch.Vector, d *numeric.Decimals, rows batch.Rows, groups []int32) error {
	if err := growTo(a.mem, &a.bounds, len(a.values.places)/placeSize); err != nil {
		return err
	}
	flip := uint64(1 << 63)
	a.scale = d.Scale
	if a.replaces&Less != 0 {
		flip = ^flip
	}
	for _, row := range rows {
		if group, rank := groupOf(groups, row), uint64(d.Coefficients[row])^flip; rank >= a.bounds[group] {
			if err := a.take(group, v.Bytes[row]); err != nil {
				return err
			}
			a.bounds[group] = rank
		}
	}
	return nil
}

func (a *bytesExtremeAccumulator) Merge(other Accumulator, from, into []int32) error {
	source := other.(*bytesExtremeAccumulator)
	for i := range into {
		value := source.values.get(from[i])
		if value == nil {
			continue
		}
		if err := a.take(into[i], value); err != nil {
			return err
		}
	}
	return nil
}
