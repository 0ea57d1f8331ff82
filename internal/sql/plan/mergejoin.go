package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/stats"
)

// mostMergedRows bounds the inner rows that a merge join expects to have one key, since it cannot spill them.
const mostMergedRows = 10_000

// leader is the scan whose order some joins keep.
type leader struct {
	key  expr.SortKey
	scan *Scan
	// share is how much of it will be read.
	share float64
}

// considerMerge makes a candidate a merge join, if it equates the leader's key with a column that an index
// has in the same order, and reading that alongside costs less than searching it for each row.
func (j *joiner) considerMerge(c *candidate) {
	right := c.sides[1]
	f := right.unit.table()
	if f == nil || right.Node == nil || len(f.Computed) > 0 || c.kind != innerUnit && len(c.conditions) > 1 {
		return
	}
	for i, condition := range c.conditions {
		key, usable := joinKey(condition, j.reader(c.sides[0]), f.Has)
		if !usable || !expr.Equal(key.Sides[0], j.leader.key.Expr) || key.Sides[1].Op != expr.Column || !sortsAsItEquates(key) {
			continue
		}
		inner := j.mergedInner(right, key.Sides[1])
		if inner.Node == nil {
			continue
		}
		c.inner = j.innerOf(c)
		c.Step = loopStep(c.kind, c.sides[0].Estimate(), c.inner.Estimate())
		cost := c.sides[0].Estimate().Cost + inner.Estimate().Cost + c.Rows*joinRowCost
		if cost < c.Cost || !j.EnableNestLoop {
			c.looped, c.merged, c.inner, c.Cost = false, true, inner, cost
			c.keys, c.residual = []JoinKey{key}, slices.Delete(slices.Clone(c.conditions), i, i+1)
		}
		return
	}
}

// sortsAsItEquates reports whether both sides of a key have no collation, or the one that compares them.
func sortsAsItEquates(key JoinKey) bool {
	own := key.Sides[0].Collation
	return own == key.Sides[1].Collation && (own == nil || own == key.Test.Call.Collation)
}

// mergedInner plans a table in the leader's order of one of its columns. It has no Node if no index gives that.
func (j *joiner) mergedInner(alone *part, column *expr.Expr) rows {
	f := alone.unit.table()
	if f.Columns[column.Slot] == nil {
		return rows{}
	}
	values := stats.Over(f.Members, f.Columns[column.Slot])
	if !values.IsKnown() || values.Commonest(false)*values.Rows > mostMergedRows {
		return rows{}
	}
	order := j.leader.key
	order.Expr = column
	// The order is worth having whatever a sort would cost.
	inner := j.unlimited()
	inner.mustFollowIndex = true
	r, given := inner.scanInOrder(alone, j.stillRead(), []expr.SortKey{order}, min(j.leader.share+j.skippedShare(values, column), 1))
	if given == 0 {
		return rows{}
	}
	return r
}

// skippedShare returns how much of a column lies before the leader's first key, and so is read in vain. In doubt that is all.
func (j *joiner) skippedShare(values stats.Column, column *expr.Expr) float64 {
	from, led := j.sourceOf(j.leader.key.Expr)
	if led == nil || len(j.leader.scan.Leaves[0].Ordered.Conditions) > 0 {
		return 1
	}
	found := stats.Over(from.Members, led).Found
	compare, err := column.Type.Comparer(column.Collation)
	if found == nil || len(found.Histogram) == 0 || err != nil {
		return 1
	}
	before := keyset.UpTo(keyset.Edge{Side: keyset.Below, Value: found.Histogram[0].Datum})
	if j.leader.key.Descending {
		before = keyset.From(keyset.Edge{Side: keyset.Above, Value: found.Histogram[len(found.Histogram)-1].Datum})
	}
	before.Null = j.leader.key.NullsFirst
	return values.Share(before, column.Type.Kind, compare)
}

func (j *joiner) mergeJoin(c *candidate, wanted []int) rows {
	wanted = union(wanted, j.own(c.residual...))
	node := &MergeJoin{Step: c.Step, Kind: joinKinds[c.kind][1], Key: c.keys[0].Test, Order: j.sortKey(0, j.leader.key)}
	var slots []int
	input := func(side int, from rows) Node {
		carried := present(wanted, from)
		columns := append([]*expr.Expr{c.keys[0].Sides[side]}, j.columns(carried)...)
		slots, node.Types = slices.Concat(slots, []int{noSlot}, carried), append(node.Types, expr.Types(columns)...)
		return j.compute(from, columns)
	}
	node.Outer = input(0, c.sides[0].rows)
	node.Inner = input(1, c.inner)
	return j.filter(rows{node, slots}, c.residual)
}
