package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// fromInOrder is from for a query that wants only the first rows in some order. It reports whether they come in it.
func (p *planner) fromInOrder(items []*logical.From, conditions []*expr.Expr, wanted []int, orders []wantedOrder) (r rows, sorted bool) {
	if len(items) == 0 || len(orders) != 1 || orders[0].limit == NoLimit && p.EnableSort || orders[0].skipNulls {
		return p.from(items, conditions, wanted), false
	}
	j := p.newJoiner(items, conditions, wanted)
	inOrder := j.clone()
	whole := j.cheapestOrder()
	all, order := whole.Estimate(), orders[0]
	if p.err != nil {
		return whole, false
	}
	share := 1.0
	if order.limit != NoLimit {
		share = min(float64(order.limit)/max(all.Rows, 1), 1)
	}
	given := inOrder.lead(order.keys, share)
	if given == 0 {
		return whole, false
	}
	first := inOrder.joinAll((*joiner).nextInOrder)
	switch {
	case p.EnableSort && orderMargin*first.Estimate().Cost >= all.Cost+all.Rows*sortRowCost, inOrder.loopsUnwanted:
		return whole, false
	case given == len(order.keys):
		return first, true
	case order.limit == NoLimit:
		return whole, false
	}
	// Rows that tie with the last are left for the sort.
	first = p.narrow(first, wanted)
	enough := &Limit{Step: *first.Estimate(), Input: first.Node, Count: order.limit, Types: expr.Types(p.columns(wanted))}
	for _, key := range order.keys[:given] {
		enough.Ties = append(enough.Ties, p.sortKey(slices.Index(wanted, slotOf(key.Expr)), key))
	}
	return rows{enough, wanted}, false
}

// lead puts last among the parts a scan of an index that gives an order, if there is one and the other units
// can run for each of its rows. share is how much of it will be read. It returns how many of the order's first keys that gives.
func (j *joiner) lead(keys []expr.SortKey, share float64) (given int) {
	units := j.unitsOf(j.own(keys[0].Expr))
	at := slices.IndexFunc(j.parts, func(p *part) bool { return p.units == units })
	if at < 0 || !j.isRepeatable() {
		return 0
	}
	alone := j.parts[at]
	if f := alone.unit.table(); f == nil || !alone.isFree() || len(f.Computed) > 0 {
		return 0
	}
	if other := slices.IndexFunc(keys, func(key expr.SortKey) bool { return j.unitsOf(j.own(key.Expr))&^units != 0 }); other >= 0 {
		// All rows that tie with the last are read too.
		keys, share = keys[:other], min(share+1/cmp.Or(j.distinctValues(keys[0].Expr), defaultDistinct), 1)
	}
	first, given := j.unlimited().scanInOrder(alone, j.stillRead(), keys, share)
	if given > 0 {
		scan, _ := first.Node.(*Scan)
		j.leader = leader{keys[0], scan, share}
		j.parts = append(slices.Delete(j.parts, at, at+1), &part{rows: first, units: units})
	}
	return given
}

// scanInOrder plans a table so that it can give all its rows in the order of the first given keys. The estimates are for a share of them.
func (p *planner) scanInOrder(alone *part, read []int, keys []expr.SortKey, share float64) (r rows, given int) {
	u, whole := alone.unit, alone.Estimate()
	wanted, _ := slice.Partition(read, u.has)
	scan, slots := p.scan(u.table(), u.local, wanted, []wantedOrder{{keys: slices.Clone(keys), limit: int64(math.Ceil(share * whole.Rows))}})
	if !scan.isInOrder() {
		return r, 0
	}
	ordered := scan.Leaves[0].Ordered
	given = len(keys)
	if ordered.Ties != nil {
		given = len(ordered.Ties.Keys)
	}
	ordered.Limit, ordered.Ties = NoLimit, nil
	return rows{scan, slots}, given
}

// isInOrder reports whether a scan gives the order that was asked of it, or its start. One with run-time keys may choose another way.
func (s *Scan) isInOrder() bool {
	return len(s.Leaves) == 1 && s.Leaves[0].keepsOrder() && (s.Keys == nil || s.Keys.fixed != nil)
}

// isRepeatable reports whether every unit gives the same rows each time that it runs.
func (j *joiner) isRepeatable() bool {
	return !slices.ContainsFunc(j.pending, func(c condition) bool { return c.test.IsVolatile() }) &&
		!slices.ContainsFunc(j.units, func(u *unit) bool { return !u.isRepeatable() })
}

// nextInOrder joins one more unit to the last part, whose order it keeps. It prefers one that a condition ties to it.
func (j *joiner) nextInOrder() (next *candidate) {
	left := j.parts[len(j.parts)-1]
	for _, right := range j.parts[:len(j.parts)-1] {
		if right.unit.requires&^left.units != 0 {
			continue
		}
		if c := j.pair(left, right); next == nil || len(next.conditions) == 0 && len(c.conditions) > 0 {
			next = c
		}
	}
	next.looped = true
	if j.EnableMergeJoin {
		j.considerMerge(next)
	}
	j.loopsUnwanted = j.loopsUnwanted || next.looped && !j.EnableNestLoop
	return next
}
