package plan

import (
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// fromInOrder is from for a query that wants only the first rows in some order. It reports whether they come in it.
func (p *planner) fromInOrder(items []*logical.From, conditions []*expr.Expr, wanted []int, orders []wantedOrder) (r rows, sorted bool) {
	if len(items) == 0 || len(orders) != 1 || orders[0].limit == NoLimit || orders[0].skipNulls || !p.EnableNestLoop {
		return p.from(items, conditions, wanted), false
	}
	j := p.newJoiner(items, conditions, wanted)
	inOrder := *j
	inOrder.parts, inOrder.pending = slices.Clone(j.parts), slices.Clone(j.pending)
	whole := j.cheapestOrder()
	// The rows that pass may all lie late in the order, so the gain must be clear.
	const margin = 3
	all, order := whole.Estimate(), orders[0]
	if p.err != nil {
		return whole, false
	}
	given := inOrder.lead(order, min(float64(order.limit)/max(all.Rows, 1), 1))
	if given == 0 {
		return whole, false
	}
	first := inOrder.joinAll((*joiner).nextLoop)
	switch {
	case margin*first.Estimate().Cost >= all.Cost+all.Rows*sortRowCost:
		return whole, false
	case given == len(order.keys):
		return first, true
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
func (j *joiner) lead(order wantedOrder, share float64) (given int) {
	keys := make([]*expr.Expr, len(order.keys))
	for i, key := range order.keys {
		keys[i] = key.Expr
	}
	units := j.unitsOf(j.own(keys...))
	at := slices.IndexFunc(j.parts, func(p *part) bool { return p.units == units })
	if at < 0 || !j.isRepeatable() {
		return 0
	}
	alone := j.parts[at]
	f := alone.unit.table()
	if f == nil || !alone.isFree() || len(f.Computed) > 0 {
		return 0
	}
	wanted, _ := split(j.stillRead(), f.Has)
	order.keys, order.limit = slices.Clone(order.keys), int64(math.Ceil(share*alone.Estimate().Rows))
	scan, slots := j.unlimited().scan(f, alone.unit.local, wanted, []wantedOrder{order})
	if !scan.isInOrder() {
		return 0
	}
	ordered := scan.Leaves[0].Ordered
	if given = len(keys); ordered.Ties != nil {
		given = len(ordered.Ties.Keys)
	}
	ordered.Limit, ordered.Ties = NoLimit, nil
	j.parts = append(slices.Delete(j.parts, at, at+1), &part{rows: rows{scan, slots}, units: units})
	return given
}

// isInOrder reports whether a scan gives the order that was asked of it, or its start. One with run-time keys may choose another way.
func (s *Scan) isInOrder() bool {
	return len(s.Leaves) == 1 && s.Leaves[0].Ordered != nil && (s.Keys == nil || s.Keys.fixed != nil)
}

// isRepeatable reports whether every unit gives the same rows each time that it runs.
func (j *joiner) isRepeatable() bool {
	return !slices.ContainsFunc(j.pending, func(c condition) bool { return c.test.IsVolatile() }) &&
		!slices.ContainsFunc(j.units, func(u *unit) bool { return !u.isRepeatable() })
}

// nextLoop joins one more unit to the last part, whose order it keeps. It prefers one that a condition ties to it.
func (j *joiner) nextLoop() (next *candidate) {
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
	return next
}
