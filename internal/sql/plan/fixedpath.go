package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/stats"
	"github.com/pgsift/pgsift/internal/value/types"
)

// fixedPath is leaves in which other run-time values change nothing but the keys that one B-tree is searched for.
// Putting those in costs far less than choosing again.
type fixedPath struct {
	leaves []*Leaf
	points []point
}

// point is a key column in which a leaf's search allows one value only.
type point struct {
	leaf, column int
	// value is a position in RuntimeKeys.Values.
	value int
	// outliers has the values that so many rows have that another path may be better.
	outliers []types.Element
}

func (p *point) isOutlier(value types.Element) bool {
	for i := range p.outliers {
		if p.outliers[i].Identical(value) {
			return true
		}
	}
	return false
}

// fixedPath returns nil if other values may need other leaves than these.
func (s *Scan) fixedPath(leaves []*Leaf) *fixedPath {
	if len(s.Members) != 1 || len(leaves) == 0 {
		return nil
	}
	f := &fixedPath{leaves: leaves}
	for i, leaf := range leaves {
		var serves bool
		switch {
		case leaf.Ordered != nil:
			serves = f.findPoints(s, i, leaf.Ordered.Index)
		case leaf.Bitmap != nil:
			serves = leaf.Bitmap.BTree != nil && f.findPoints(s, i, leaf.Bitmap.Index)
		default:
			serves = !leaf.ByTID && leaf.Cost < rescanCost
		}
		if !serves {
			return nil
		}
	}
	return f
}

// searched returns what a leaf that reads one B-tree wants of each of its key columns.
func (l *Leaf) searched() []keyset.Set {
	if l.Ordered != nil {
		return l.Ordered.Search.Keys
	}
	return l.Bitmap.Keys
}

// findPoints reports whether each condition with a run-time value either leaves an index's columns
// alone, or is the only one on a column and equates it. There must be one of those.
func (f *fixedPath) findPoints(s *Scan, position int, index *catalog.Index) bool {
	if index.Partial {
		return false
	}
	leaf, before := f.leaves[position], len(f.points)
	for i, key := range index.Keys {
		if key.Column == 0 {
			return false
		}
		slot := slices.Index(leaf.Columns, key.Column)
		tests, _ := slice.Partition(s.Keys.template, func(e *expr.Expr) bool { return slices.Contains(expr.Slots(e), slot) })
		if slice.All(tests, func(e *expr.Expr) bool { return !e.Has(expr.Argument) }) {
			continue
		}
		wanted := leaf.searched()[i]
		if len(tests) != 1 || !isEquality(tests[0]) || len(wanted.Ranges) != 1 || wanted.Null || !wanted.Ranges[0].Low.IsFinite() {
			return false
		}
		column, value := tests[0].Args[0], tests[0].Args[1]
		if column.Op == expr.Argument {
			column, value = value, column
		}
		if slotOf(column) != slot || value.Op != expr.Argument || family(column.Type.Kind) != family(value.Type.Kind) {
			return false
		}
		f.points = append(f.points, point{position, i, value.Slot, stats.Over(s.Members, s.Columns[slot]).Outliers()})
	}
	return len(f.points) > before
}

// clone returns a path whose keys may be changed. It returns nil for nil.
func (f *fixedPath) clone() *fixedPath {
	if f == nil {
		return nil
	}
	own := &fixedPath{make([]*Leaf, len(f.leaves)), f.points}
	for i, leaf := range f.leaves {
		leaf = new(*leaf)
		if leaf.Ordered != nil {
			leaf.Ordered = new(*leaf.Ordered)
			leaf.Ordered.Search.Keys = slices.Clone(leaf.Ordered.Search.Keys)
		} else if leaf.Bitmap != nil {
			leaf.Bitmap = new(*leaf.Bitmap)
			leaf.Bitmap.Keys = slices.Clone(leaf.Bitmap.Keys)
		}
		own.leaves[i] = leaf
	}
	for _, p := range own.points {
		wanted := &own.leaves[p.leaf].searched()[p.column]
		wanted.Ranges = slices.Clone(wanted.Ranges)
	}
	return own
}

// at puts in some values, and reports whether the path serves them. One that gives an order fails to only
// if a key cannot be computed, and then no row passes: so the steps above may count on that order.
func (f *fixedPath) at(values KeyValues) (leaves []*Leaf, serves bool) {
	for _, p := range f.points {
		leaf := f.leaves[p.leaf]
		value, err := values.Value(p.value)
		switch {
		case err != nil:
			return nil, false
		case value.Null:
			return nil, true
		case leaf.Ordered == nil && p.isOutlier(value):
			return nil, false
		}
		key := &leaf.searched()[p.column].Ranges[0]
		key.Low.Value, key.High.Value = value.Datum, value.Datum
	}
	return f.leaves, true
}
