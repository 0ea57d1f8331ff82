package btree

import (
	"cmp"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Everything in this file is in scan order, which folds together DESC, NULLS
// FIRST and a backward scan.

// rank orders what is not a value against the values.
type rank int8

const (
	// truncated is a column that a pivot leaves out, which counts as minus infinity.
	truncated rank = iota
	nullsBefore
	beforeValues
	isValue
	afterValues
	nullsAfter
)

// mark is a value, NULL, or one end of the values.
type mark struct {
	rank  rank
	value types.Datum
}

// cut is the place just before a mark, or just after it.
type cut struct {
	mark
	after bool
}

// stretch is the marks between two cuts.
type stretch struct{ from, to cut }

// axis is one column of a search.
type axis struct {
	*Column
	wanted keyset.Set
	// stretches is wanted, in scan order.
	stretches []stretch
	reversed  bool
	null      rank
	// byWord is set if the values are integers, which compare inline and have successors.
	byWord bool
	// near is the stretch that stretchFor last found.
	near int
	// only is what stretches was made from, if that was one range of integers. No such range is zero.
	only wordRange
}

type wordRange struct {
	lowSide, highSide keyset.Side
	low, high         int64
}

func (a *axis) prepare(column *Column, wanted keyset.Set, backward bool) {
	reversed, null := column.Descending != backward, nullsAfter
	if column.NullsFirst != backward {
		null = nullsBefore
	}
	a.Column, a.wanted, a.byWord, a.near = column, wanted, column.Type.Kind.OrderedByWord(), 0
	// Partitions are searched one after another for the same range. It is compared by value, since a rescan reuses its memory.
	var only wordRange
	if a.byWord && len(wanted.Ranges) == 1 && !wanted.Null {
		r := &wanted.Ranges[0]
		only = wordRange{r.Low.Side, r.High.Side, r.Low.Value.Word, r.High.Value.Word}
		if only == a.only && reversed == a.reversed && null == a.null {
			return
		}
	}
	a.only, a.stretches, a.reversed, a.null = only, slices.Grow(a.stretches[:0], len(wanted.Ranges)), reversed, null
	for _, r := range wanted.Ranges {
		low, high := a.cutAt(r.Low), a.cutAt(r.High)
		if a.reversed {
			low, high = high, low
		}
		a.stretches = append(a.stretches, stretch{low, high})
	}
	if a.reversed {
		slices.Reverse(a.stretches)
	}
	if wanted.Null {
		at, null := len(a.stretches), mark{rank: a.null}
		if a.null == nullsBefore {
			at = 0
		}
		a.stretches = slices.Insert(a.stretches, at, stretch{cut{null, false}, cut{null, true}})
	}
}

func (a *axis) cutAt(e keyset.Edge) cut {
	later := (e.Side > 0) != a.reversed
	switch {
	case e.IsFinite():
		return cut{mark{isValue, e.Value}, later}
	case later:
		return cut{mark: mark{rank: afterValues}}
	}
	return cut{mark: mark{rank: beforeValues}}
}

func (a *axis) compare(x, y *mark) int {
	if x.rank != isValue || y.rank != isValue {
		return int(x.rank - y.rank)
	}
	if a.reversed {
		x, y = y, x
	}
	if a.byWord {
		return cmp.Compare(x.value.Word, y.value.Word)
	}
	return a.Compare(x.value, y.value)
}

func (a *axis) precedes(m *mark, c *cut) bool {
	if a.byWord && m.rank == isValue && c.rank == isValue {
		if m.value.Word == c.value.Word {
			return c.after
		}
		return m.value.Word < c.value.Word != a.reversed
	}
	order := a.compare(m, &c.mark)
	return order < 0 || order == 0 && c.after
}

// stretchFor returns the first stretch that does not lie wholly before m, or nil. It searches outwards from the last that it found.
func (a *axis) stretchFor(m *mark) *stretch {
	low, end := 0, len(a.stretches)
	for i, stride := min(a.near, end-1), 1; low < end; stride *= 2 {
		if a.precedes(m, &a.stretches[i].to) {
			end, i = i, i-stride
		} else {
			low, i = i+1, i+stride
		}
		if i < low || i >= end {
			i = (low + end) / 2
		}
	}
	a.near = end
	if end == len(a.stretches) {
		return nil
	}
	return &a.stretches[end]
}

// goal is a place between entries: just before all those that start with its
// marks, or just after them.
type goal struct {
	marks []mark
	after bool
}

// aim sets the goal to a cut in the column that follows prefix.
func (g *goal) aim(prefix []mark, m *mark, after bool) {
	g.marks = g.marks[:0]
	for i := range prefix {
		g.narrow(&prefix[i], false)
	}
	g.narrow(m, after)
}

// narrow adds a cut in the next column, for which marks has room.
func (g *goal) narrow(m *mark, after bool) {
	n := len(g.marks)
	g.marks, g.after = g.marks[:n+1], after
	// A mark was just written field by field, so a copy of it whole would stall.
	to := &g.marks[n]
	to.rank, to.value.Word, to.value.Bytes = m.rank, m.value.Word, m.value.Bytes
}

// outlook is what lies between a key and the goal that aimPast sets.
type outlook int8

const (
	allMatch outlook = iota
	noneMatch
	// noneLeft sets no goal: neither the key nor any after it matches.
	noneLeft
)

// aimPast sets the goal to the end of the run of matches that a key starts or, if it does not match, to where the next match could be.
func (g *goal) aimPast(axes []axis, key []mark) outlook {
	var wanted *stretch
	for i := range axes {
		wanted = axes[i].stretchFor(&key[i])
		if wanted == nil {
			return g.leavePrefix(axes, key[:i])
		}
		if axes[i].precedes(&key[i], &wanted.from) {
			g.aimAtMatch(axes, key[:i], &wanted.from.mark, wanted.from.after)
			return noneMatch
		}
	}
	if wanted == nil {
		g.marks, g.after = g.marks[:0], true
	} else {
		g.aim(key[:len(axes)-1], &wanted.to.mark, wanted.to.after)
	}
	return allMatch
}

// leavePrefix aims past the entries that start with a prefix, unless its columns have no later value that is wanted.
func (g *goal) leavePrefix(axes []axis, prefix []mark) outlook {
	for n := len(prefix) - 1; n >= 0; n-- {
		a := &axes[n]
		if last := &a.stretches[len(a.stretches)-1].to; a.compare(&prefix[n], &last.mark) < 0 {
			g.aimAtMatch(axes, prefix[:n], &prefix[n], true)
			return noneMatch
		}
	}
	return noneLeft
}

// aimAtMatch is aim, moved on to where the later columns' conditions start.
func (g *goal) aimAtMatch(axes []axis, prefix []mark, m *mark, after bool) {
	g.aim(prefix, m, after)
	for n := len(prefix); ; n++ {
		if g.after {
			g.preferSuccessor(&axes[n])
		}
		if g.after || n+1 == len(axes) {
			return
		}
		from := &axes[n+1].stretches[0].from
		g.narrow(&from.mark, from.after)
	}
}

// preferSuccessor rewrites "after n" in the last column as "before n+1", which is the same
// place but lets the next column narrow the jump. That halves a skip scan's descents.
func (g *goal) preferSuccessor(a *axis) {
	m := &g.marks[len(g.marks)-1]
	if !a.byWord || m.rank != isValue || m.value.Word == math.MaxInt64 || m.value.Word == math.MinInt64 {
		return
	}
	g.after = false
	if a.reversed {
		m.value.Word--
	} else {
		m.value.Word++
	}
}
