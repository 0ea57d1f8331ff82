package rewrite

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// pruneColumns stops subqueries from computing what nobody reads. A NULL keeps the column's place.
//
//	SELECT v.k FROM t, (SELECT k, sum(x) AS s FROM a GROUP BY k) v
//	=>
//	SELECT v.k FROM t, (SELECT k, NULL AS s FROM a GROUP BY k) v
func (r *rewriter) pruneColumns(q *logical.Select) (changed bool) {
	var used map[int]int
	for _, f := range logical.Leaves(q.From...) {
		if f.Query == nil && f.Set == nil {
			continue
		}
		if used == nil {
			used = uses(q)
		}
		changed = pruneOutputs(f, used) || changed
	}
	return changed
}

// pruneOutputs adds to the uses those of the item's columns that it makes itself.
func pruneOutputs(f *logical.From, used map[int]int) (changed bool) {
	count := counting(used)
	for slot, value := range f.Computed {
		if used[slot] > 0 {
			count(value)
		}
	}
	if q := f.Query; q != nil {
		for i := 0; i < len(q.Names) && !q.Distinct; i++ {
			target := q.Targets[i]
			if used[f.Outputs+i] == 0 && !isSortKey(q, i) && !target.Has(expr.SetCall) && !target.IsVolatile() {
				q.Targets[i], changed = null(target), true
			}
		}
		pruneAggregates(q)
		return changed
	}
	set := f.Set
	if set.Kind != logical.Union || !set.All || set.Recursion != nil {
		return false
	}
	for side, columns := range set.Columns {
		for i, column := range columns {
			if used[f.Outputs+i] == 0 {
				columns[i] = null(column)
			}
			count(columns[i])
		}
		changed = pruneOutputs(set.Arms[side], used) || changed
	}
	return changed
}

// pruneAggregates drops those whose results a query no longer reads.
func pruneAggregates(q *logical.Select) {
	if len(q.Aggregates) == 0 {
		return
	}
	read := expr.Slots(slices.Concat(q.Targets, q.Having.Conjuncts())...)
	aggregates, slots := q.Aggregates, q.ResultSlots
	q.Aggregates, q.ResultSlots = nil, nil
	for i, slot := range slots {
		if _, found := slices.BinarySearch(read, slot); found {
			q.Aggregates, q.ResultSlots = append(q.Aggregates, aggregates[i]), append(q.ResultSlots, slot)
		}
	}
}

// pruneDistinct drops a DISTINCT whose columns include a key that has no NULL.
//
//	SELECT DISTINCT id, name FROM t
//	=>
//	SELECT id, name FROM t
func (r *rewriter) pruneDistinct(q *logical.Select) bool {
	if !q.Distinct || q.Grouped || q.HasSets() {
		return false
	}
	var slots []int
	for _, target := range q.Targets {
		if logical.HasPlainEquality(target) && r.facts.NeverNull(target, q.From...) {
			slots = append(slots, logical.ColumnOf(target))
		}
	}
	q.Distinct = !r.facts.IsUnique(q.From[0], slots)
	return !q.Distinct
}
