package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Reaim points leaves from Aim at other values, where those can change nothing but the keys that one
// B-tree is searched for. That costs far less than choosing again.
type Reaim struct {
	Leaves []*Leaf
	points []latePoint
}

// latePoint is the one value that a search allows in a key column, and which of Late.Values it is.
type latePoint struct {
	keys  *keyset.Range
	value int
}

// Reaim returns a Reaim that owns some leaves, or nil if other values may need other leaves.
func (s *Scan) Reaim(leaves []*Leaf) *Reaim {
	if s.Late.Passing != nil {
		return nil
	}
	return s.reaim(leaves, s.Late.template)
}

// reaim is given the scan's conditions with an Argument for each value that may change.
func (s *Scan) reaim(leaves []*Leaf, template []*expr.Expr) *Reaim {
	if len(s.Members) != 1 || len(leaves) == 0 {
		return nil
	}
	r := &Reaim{Leaves: leaves}
	for _, leaf := range leaves {
		var reusable bool
		switch {
		case leaf.Ordered != nil:
			reusable = r.findPoints(template, leaf, leaf.Ordered.Index, leaf.Ordered.Search.Keys)
		case leaf.Bitmap != nil:
			reusable = leaf.Bitmap.BTree != nil && r.findPoints(template, leaf, leaf.Bitmap.Index, leaf.Bitmap.Keys)
		default:
			reusable = !leaf.ByTID && leaf.Cost < rescanCost
		}
		if !reusable {
			return nil
		}
	}
	return r
}

// findPoints reports whether each late condition either leaves an index's columns alone, or is the only one on a column and equates it.
func (r *Reaim) findPoints(template []*expr.Expr, leaf *Leaf, index *catalog.Index, keys []keyset.Set) bool {
	if index.Partial {
		return false
	}
	before := len(r.points)
	for i, key := range index.Keys {
		if key.Column == 0 {
			return false
		}
		slot := slices.Index(leaf.Columns, key.Column)
		tests, _ := split(template, func(e *expr.Expr) bool { return slices.Contains(expr.Slots(e), slot) })
		if all(tests, func(e *expr.Expr) bool { return !e.Has(expr.Argument) }) {
			continue
		}
		if len(tests) != 1 || !isEquality(tests[0]) || len(keys[i].Ranges) != 1 || keys[i].Null {
			return false
		}
		column, value, point := tests[0].Args[0], tests[0].Args[1], &keys[i].Ranges[0]
		if column.Op == expr.Argument {
			column, value = value, column
		}
		if slotOf(column) != slot || value.Op != expr.Argument || family(column.Type.Kind) != family(value.Type.Kind) || !point.Low.IsFinite() {
			return false
		}
		r.points = append(r.points, latePoint{point, value.Slot})
	}
	return len(r.points) > before
}

// At reports whether the leaves now serve some values, whose bytes they keep.
func (r *Reaim) At(values []types.Element) bool {
	for _, point := range r.points {
		if values == nil || values[point.value].Null {
			return false
		}
		point.keys.Low.Value, point.keys.High.Value = values[point.value].Datum, values[point.value].Datum
	}
	return true
}
