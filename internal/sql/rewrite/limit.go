package rewrite

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// maxPushedLimit is the most rows that are worth sorting twice.
const maxPushedLimit = 1 << 16

// rowCount returns the value of LIMIT or OFFSET, or -1 if there is none or it is not known.
func (r *rewriter) rowCount(e *expr.Expr) int64 {
	if e == nil {
		return -1
	}
	e = r.Fold(e)
	if !e.IsConst() {
		return -1
	}
	return max(e.Value.Word, -1)
}

// rowsWanted returns how many rows OFFSET and LIMIT take together, or -1 if that is not known to be few.
func (r *rewriter) rowsWanted(q *logical.Select) int64 {
	limit, offset := r.rowCount(q.Limit), int64(0)
	if q.Offset != nil {
		offset = r.rowCount(q.Offset)
	}
	if q.WithTies || min(limit, offset) < 0 || max(limit, offset) > maxPushedLimit {
		return -1
	}
	return limit + offset
}

func (r *rewriter) count(n int64) *expr.Expr { return word(expr.New(expr.Const, r.Int8), n) }

// pushLimit repeats ORDER BY and LIMIT where an index may give the first rows, or less is done for
// the others: in a subquery, in the arms of UNION ALL, and on the kept side of left joins.
//
//	SELECT * FROM a LEFT JOIN b ON b.k = a.k ORDER BY a.x LIMIT 3 OFFSET 6
//	=>
//	SELECT * FROM (SELECT * FROM a ORDER BY x LIMIT 9) a LEFT JOIN b ON b.k = a.k ORDER BY a.x LIMIT 3 OFFSET 6
func (r *rewriter) pushLimit(q *logical.Select) bool {
	if q.Limit == nil || !onlyPicks(q) || q.From[0].Relation != nil {
		return false
	}
	wanted := r.rowsWanted(q)
	keys := make([]*expr.Expr, len(q.OrderBy))
	for i, term := range q.OrderBy {
		keys[i] = q.Targets[term.Target]
	}
	switch {
	case wanted < 0:
		return false
	case q.From[0].Join != nil:
		return len(keys) > 0 && r.limitKeptSide(q, keys, r.count(wanted))
	}
	return q.Where == nil && limitItem(q.From[0], q.OrderBy, keys, r.count(wanted))
}

// limitItem makes an item give only its first rows, in the order of some terms whose values are keys.
func limitItem(f *logical.From, order []logical.Ordering, keys []*expr.Expr, limit *expr.Expr) bool {
	if !slice.All(keys, func(key *expr.Expr) bool {
		return key.Op == expr.Column && f.Has(key.Slot) && f.Computed[key.Slot] == nil
	}) {
		return false
	}
	if set := f.Set; set != nil && set.Kind == logical.Union && set.All && set.Recursion == nil {
		changed := false
		for side, arm := range set.Arms {
			own := slice.Map(keys, func(key *expr.Expr) *expr.Expr { return overOutputs(key, f, set.Columns[side]) })
			sortsAlike := slices.EqualFunc(own, keys, func(a, b *expr.Expr) bool { return a.Type == b.Type && a.Collation == b.Collation })
			changed = sortsAlike && limitItem(arm, order, own, limit) || changed
		}
		return changed
	}
	q := f.Query
	if q == nil || isLimited(q) || len(order) > 0 && len(q.OrderBy) > 0 {
		return false
	}
	for i, term := range order {
		term.Target = keys[i].Slot - f.Outputs
		q.OrderBy = append(q.OrderBy, term)
	}
	q.Limit = limit
	return true
}

// limitKeptSide cuts the rows beneath those left joins that have no say in the order, or in which rows pass.
func (r *rewriter) limitKeptSide(q *logical.Select, keys []*expr.Expr, limit *expr.Expr) bool {
	deciding := slices.Concat(keys, q.Where.Conjuncts())
	s := root(q)
	for join := s.join(logical.LeftJoin); join != nil; join = s.join(logical.LeftJoin) {
		if slices.ContainsFunc(deciding, func(e *expr.Expr) bool { return logical.Reads(e, join.Right.Has) }) {
			break
		}
		s, _ = s.sides()
	}
	kept := s.from()
	if kept == q.From[0] || !slice.All(keys, isMovable) || q.Where != nil && q.Where.IsVolatile() {
		return false
	}
	first := &logical.Select{From: []*logical.From{kept}, Where: q.Where, Limit: limit}
	q.Where = nil
	// What the kept side reads of itself stays within it.
	*s.item = &logical.From{}
	slots := columnsRead(q, kept)
	for _, slot := range slots {
		first.Targets = append(first.Targets, r.Column(slot))
	}
	for i, term := range q.OrderBy {
		term.Target = expr.Intern(&first.Targets, keys[i])
		first.OrderBy = append(first.OrderBy, term)
	}
	f := r.derived(first, len(slots))
	substitute(q, r.columnsOf(f, slots))
	*s.item = f
	return true
}

// columnsOf returns an item's first columns, each by the slot that it stands for.
func (r *rewriter) columnsOf(f *logical.From, slots []int) map[int]*expr.Expr {
	columns := make(map[int]*expr.Expr, len(slots))
	for i, slot := range slots {
		columns[slot] = r.Column(f.Outputs + i)
	}
	return columns
}
