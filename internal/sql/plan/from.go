package plan

import (
	"math/bits"
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// maxUnits is how many tables one query level may join: as many as a unitSet has bits.
const maxUnits = 64

type unitSet uint64

// unitKind says how a unit's rows meet the rest.
type unitKind uint8

const (
	innerUnit unitKind = iota
	leftUnit           // it is the side of a left join that may be NULL
	semiUnit
	antiUnit
	fullUnit
)

// unit is what the join order moves as one. Inner units may be joined in any order.
// Any other is joined, on its own conditions, to a part that has all it requires.
type unit struct {
	kind  unitKind
	items []*logical.From
	has   func(slot int) bool
	// local has the conditions that read only the unit, and on those that join it.
	local, on []*expr.Expr
	// lateral has the slots of other units that its items read.
	lateral  []int
	requires unitSet
}

// table returns the unit's item if that is one table, of which it reads every row. Otherwise it returns nil.
func (u *unit) table() *logical.From {
	if len(u.items) != 1 || u.items[0].Relation == nil || u.items[0].Sample != nil {
		return nil
	}
	return u.items[0]
}

func (u *unit) isRepeatable() bool {
	return slice.All(slices.Concat(u.local, u.on), isRepeatable) && !slices.ContainsFunc(u.items, func(f *logical.From) bool { return f.Volatile })
}

// joiner plans the joins of one query level.
type joiner struct {
	*planner
	units []*unit
	// pending has the conditions that read several units, and have yet to be tested.
	pending []condition
	wanted  []int
	// parts are the results so far. Each unit is in one.
	parts []*part
	// last has the conditions that are tested once all units are joined.
	last []*expr.Expr
	// considered remembers each pair's best join, which holds for as long as both are parts.
	considered map[[2]*part]*candidate
	// leader is set once the joins are to keep the order of one scan.
	leader leader
	// loopsUnwanted is set if that has taken a loop, although a setting is against them.
	loopsUnwanted bool
}

// condition is a test, and the units that it reads.
type condition struct {
	test  *expr.Expr
	reads unitSet
	// class is 0, or is shared by the equalities of some columns with one another.
	class int
}

// part is the join of some units.
type part struct {
	rows
	units unitSet
	// unit is set if it is one unit alone. A lateral one has no rows until it is joined.
	unit *unit
}

// from plans the join of some items under some conditions.
func (p *planner) from(items []*logical.From, conditions []*expr.Expr, wanted []int) rows {
	if len(items) == 0 {
		return p.filter(rows{Node: oneRow()}, conditions)
	}
	return p.newJoiner(items, conditions, wanted).cheapestOrder()
}

// newJoiner divides some items into units, and plans those that can run alone.
func (p *planner) newJoiner(items []*logical.From, conditions []*expr.Expr, wanted []int) *joiner {
	j, conditions := &joiner{planner: p, wanted: wanted}, slices.Clip(conditions)
	for _, item := range items {
		conditions = j.flatten(item, conditions)
	}
	if len(j.units) > maxUnits {
		p.fail(sqlstate.Errorf(sqlstate.StatementTooComplex, "the query joins more than %d tables", maxUnits).WithHint("Move some of them into a subquery."))
		return j
	}
	j.distribute(conditions)
	j.addEquivalences()
	j.wanted = union(wanted, p.own(j.last...))
	for i, u := range j.units {
		j.parts = append(j.parts, &part{units: 1 << i, unit: u})
	}
	for _, alone := range j.parts {
		if len(alone.unit.lateral) == 0 {
			alone.rows = j.planUnit(alone.unit, nil)
		}
	}
	return j
}

// clone returns a joiner that can join the same parts in another way.
func (j *joiner) clone() *joiner {
	other := *j
	other.parts, other.pending, other.considered = slices.Clone(j.parts), slices.Clone(j.pending), nil
	return &other
}

// joinAll makes the joins that next chooses, until one part is left.
func (j *joiner) joinAll(next func(*joiner) *candidate) rows {
	for len(j.parts) > 1 && j.err == nil {
		j.join(next(j))
		j.fail(j.ctx.Err())
	}
	if j.err != nil {
		return rows{Node: oneRow()}
	}
	return j.filter(j.parts[0].rows, j.last)
}

var unitKinds = map[logical.JoinKind]unitKind{logical.LeftJoin: leftUnit, logical.SemiJoin: semiUnit, logical.AntiJoin: antiUnit}

// flatten adds an item's units, and returns the conditions with those of its inner joins.
func (j *joiner) flatten(f *logical.From, conditions []*expr.Expr) []*expr.Expr {
	join := f.Join
	switch {
	case join == nil || join.Kind == logical.FullJoin:
		j.units = append(j.units, &unit{items: []*logical.From{f}, has: f.Has})
		return conditions
	case join.Kind == logical.InnerJoin:
		return j.flatten(join.Right, j.flatten(join.Left, append(conditions, j.conditions(join.On)...)))
	}
	conditions = j.flatten(join.Left, conditions)
	j.units = append(j.units, &unit{kind: unitKinds[join.Kind], items: []*logical.From{join.Right}, has: join.Right.Has, on: j.conditions(join.On)})
	return conditions
}

// unitsOf returns the units whose columns some slots are. Those of a semi or anti join show none.
func (j *joiner) unitsOf(slots []int) (set unitSet) {
	for i, u := range j.units {
		if u.kind <= leftUnit && slices.ContainsFunc(slots, u.has) {
			set |= 1 << i
		}
	}
	return set
}

// distribute gives each condition to the first place that can test it.
func (j *joiner) distribute(conditions []*expr.Expr) {
	for _, u := range j.units {
		for _, item := range u.items {
			u.lateral = union(u.lateral, slices.DeleteFunc(slices.Clone(item.Free), func(slot int) bool { return j.isParam(slot) || u.has(slot) }))
		}
		u.local, u.on = slice.Partition(u.on, func(e *expr.Expr) bool { return slice.All(j.own(e), u.has) && !e.IsVolatile() })
		u.requires = j.unitsOf(slices.DeleteFunc(union(j.own(u.on...), u.lateral), u.has))
	}
	for _, e := range conditions {
		reads := j.unitsOf(j.own(e))
		if reads == 0 && !e.IsVolatile() {
			reads = 1
		}
		switch {
		case reads == 0:
			j.last = append(j.last, e)
		case bits.OnesCount64(uint64(reads)) == 1 && j.units[bits.TrailingZeros64(uint64(reads))].kind == innerUnit:
			u := j.units[bits.TrailingZeros64(uint64(reads))]
			u.local = append(u.local, e)
		default:
			j.pending = append(j.pending, condition{test: e, reads: reads})
		}
	}
}

// stillRead returns the slots that the query, or a join that is still to come, reads.
func (j *joiner) stillRead() []int {
	slots := slices.Clone(j.wanted)
	for _, c := range j.pending {
		slots = append(slots, j.own(c.test)...)
	}
	for _, p := range j.parts {
		if p.unit != nil {
			slots = append(append(slots, j.own(p.unit.on...)...), p.unit.lateral...)
		}
	}
	return union(slots)
}

// planUnit plans a unit under its own conditions, and any more.
func (j *joiner) planUnit(u *unit, more []*expr.Expr) rows {
	wanted, _ := slice.Partition(j.stillRead(), u.has)
	conditions, p := slices.Concat(u.local, more), j.planner
	if len(j.units) > 1 {
		p = j.unlimited()
		p.anyOrder = j.anyOrder
	}
	if u.kind == innerUnit {
		return p.item(u.items[0], conditions, wanted)
	}
	return p.from(u.items, conditions, wanted)
}

// fullJoin plans a join that keeps the rows of both sides, and so cannot be reordered.
func (p *planner) fullJoin(join *logical.Join, wanted []int) rows {
	on := p.conditions(join.On)
	c := &candidate{kind: fullUnit, conditions: on}
	for i, side := range []*logical.From{join.Left, join.Right} {
		slots, _ := slice.Partition(union(wanted, p.own(on...)), side.Has)
		c.sides[i] = &part{rows: p.unlimited().from([]*logical.From{side}, nil, slots)}
	}
	p.estimateHash(c, join.Left.Has, join.Right.Has)
	return p.hashJoin(c, wanted)
}
