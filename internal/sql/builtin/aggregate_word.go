package builtin

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// wordFold is a way to combine two words whose order and grouping do not matter.
type wordFold uint8

const (
	foldMin wordFold = iota
	foldMax
	foldAnd
	foldOr
	foldXor
)

func (f wordFold) combine(a, b int64) int64 {
	switch f {
	case foldMin:
		return min(a, b)
	case foldMax:
		return max(a, b)
	case foldAnd:
		return a & b
	case foldOr:
		return a | b
	default:
		return a ^ b
	}
}

func (r *registry) addWordFolds() {
	for _, name := range [...]string{"int2", "int4", "int8", "oid", "tid", "date", "time", "timestamp", "timestamptz", "anyenum"} {
		r.addAggregate("min("+name+")", foldMin.aggregate())
		r.addAggregate("max("+name+")", foldMax.aggregate())
	}
	for _, w := range integerWidths {
		r.addAggregate("bit_and("+w.name+")", foldAnd.aggregate())
		r.addAggregate("bit_or("+w.name+")", foldOr.aggregate())
		r.addAggregate("bit_xor("+w.name+")", foldXor.aggregate())
	}
	r.addAggregate("bool_and(bool)", foldAnd.aggregate())
	r.addAggregate("every(bool)", foldAnd.aggregate())
	r.addAggregate("bool_or(bool)", foldOr.aggregate())
}

func (f wordFold) aggregate() Aggregate {
	return Aggregate{
		Prepare: func(_ *Site, mem *memctx.Context) (Accumulator, error) {
			return &foldAccumulator{wordResults: wordResults{groupState: groupState{mem: mem}}, fold: f}, nil
		},
		Mergeable: alwaysMergeable,
	}
}

// wordResults holds a word for each group that has had a value.
type wordResults struct {
	groupState
	words []int64
	seen  []bool
}

func (a *wordResults) Grow(n int) error {
	return cmp.Or(growTo(a.mem, &a.words, n), growTo(a.mem, &a.seen, n))
}

func (a *wordResults) Results(first, n int, out *batch.Vector, _ *memctx.Context) error {
	copy(out.Words, a.words[first:first+n])
	for i, seen := range a.seen[first : first+n] {
		if !seen {
			out.SetNull(uint16(i))
		}
	}
	return nil
}

type foldAccumulator struct {
	wordResults
	fold wordFold
}

func (a *foldAccumulator) take(group int32, word int64) {
	if a.seen[group] {
		word = a.fold.combine(a.words[group], word)
	}
	a.words[group], a.seen[group] = word, true
}

func (a *foldAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	words, fold := args[0].Words, a.fold
	rows = a.notNull(args[0], rows)
	if groups != nil || len(rows) == 0 {
		for _, row := range rows {
			a.take(groups[row], words[row])
		}
		return nil
	}
	folded := words[rows[0]]
	for _, row := range rows[1:] {
		folded = fold.combine(folded, words[row])
	}
	a.take(0, folded)
	return nil
}

func (a *foldAccumulator) Merge(other Accumulator, from, into []int32) error {
	source := other.(*foldAccumulator)
	for i, group := range into {
		if source.seen[from[i]] {
			a.take(group, source.words[from[i]])
		}
	}
	return nil
}
