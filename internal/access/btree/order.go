package btree

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Everything in this file is in scan order, which folds together DESC, NULLS
// FIRST and a backward scan.

// rank orders what is not a value against the values.
type rank int8

const (
	nullsBefore rank = iota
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
	a.Column, a.wanted, a.byWord = column, wanted, column.Type.Kind.OrderedByWord()
	// Partitions are searched one after another for the same range. It is compared by value, since a rescan reuses its memory.
	var only wordRange
	if a.byWord && len(wanted.Ranges) == 1 && !wanted.Null {
		r := &wanted.Ranges[0]
		if only = (wordRange{r.Low.Side, r.High.Side, r.Low.Value.Word, r.High.Value.Word}); only == a.only && reversed == a.reversed && null == a.null {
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
	order := a.compare(m, &c.mark)
	return order < 0 || order == 0 && c.after
}

// stretchFor returns the first stretch that does not lie wholly before m, or nil.
func (a *axis) stretchFor(m *mark) *stretch {
	i := sort.Search(len(a.stretches), func(i int) bool { return a.precedes(m, &a.stretches[i].to) })
	if i == len(a.stretches) {
		return nil
	}
	return &a.stretches[i]
}

// goal is a place between entries: just before all those that start with its
// marks, or just after them.
type goal struct {
	marks []mark
	after bool
}

// aim sets the goal to a cut in the column that follows prefix.
func (g *goal) aim(prefix []mark, c *cut) {
	g.marks, g.after = append(append(g.marks[:0], prefix...), c.mark), c.after
}

// aimAtMatch is aim, moved on to where the later columns' conditions start.
func (g *goal) aimAtMatch(axes []axis, prefix []mark, c *cut) {
	g.aim(prefix, c)
	g.preferSuccessor(&axes[len(prefix)])
	for n := len(g.marks); !g.after && n < len(axes); n++ {
		g.aim(g.marks, &axes[n].stretches[0].from)
		g.preferSuccessor(&axes[n])
	}
}

// preferSuccessor rewrites "after n" in the last column as "before n+1", which is the same
// place but lets the next column narrow the jump. That halves a skip scan's descents.
func (g *goal) preferSuccessor(a *axis) {
	m := &g.marks[len(g.marks)-1]
	if !a.byWord || !g.after || m.rank != isValue || m.value.Word == math.MaxInt64 || m.value.Word == math.MinInt64 {
		return
	}
	if g.after = false; a.reversed {
		m.value.Word--
	} else {
		m.value.Word++
	}
}
