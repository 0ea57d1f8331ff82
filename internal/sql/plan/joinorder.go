package plan

import (
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// candidate is a join that could be made next. Its second side is the one that its kind describes.
type candidate struct {
	Step
	kind       unitKind
	sides      [2]*part
	conditions []*expr.Expr

	// keys and residual are the conditions as a hash join tests them. build is the side that it keeps in memory.
	keys     []JoinKey
	residual []*expr.Expr
	build    int

	// looped is set if the second side runs again for each row of the first. Its plan may be left for later.
	looped bool
	// merged is set instead if both sides are in the order of the only key.
	merged bool
	inner  rows
}

// isFree reports whether a part may be joined to any other, on either side.
func (p *part) isFree() bool {
	return p.unit == nil || p.unit.kind == innerUnit && len(p.unit.lateral) == 0
}

func mayJoin(left, right *part) bool {
	return left.isFree() && (right.isFree() || right.unit.requires&^left.units == 0)
}

// cheapestJoin chooses greedily: the join that costs least, counting what its rows will cost the next one.
// A product is the last resort, however small: the estimate behind it is often far too low.
func (j *joiner) cheapestJoin() *candidate {
	if best := j.cheapestAmong(func(left, right *part) bool { return !right.isFree() || j.areLinked(left, right) }); best != nil {
		return best
	}
	return j.cheapestAmong(func(_, _ *part) bool { return true })
}

func (j *joiner) cheapestAmong(isWorthTrying func(left, right *part) bool) (best *candidate) {
	if j.considered == nil {
		j.considered = map[[2]*part]*candidate{}
	}
	bestScore := math.Inf(1)
	for _, left := range j.parts {
		for _, right := range j.parts {
			if left == right || !mayJoin(left, right) || !isWorthTrying(left, right) {
				continue
			}
			c := j.considered[[2]*part{left, right}]
			if c == nil {
				c = j.consider(left, right)
				j.considered[c.sides] = c
			}
			score := c.Cost - left.Estimate().Cost + c.Rows*joinRowCost
			if right.Node != nil {
				score -= right.Estimate().Cost
			}
			if best == nil || score < bestScore {
				best, bestScore = c, score
			}
		}
	}
	return best
}

// links reports whether a condition reads both of two parts, and nothing else.
func (c condition) links(left, right *part) bool {
	return c.reads&^(left.units|right.units) == 0 && c.reads&left.units != 0 && c.reads&right.units != 0
}

func (j *joiner) areLinked(left, right *part) bool {
	return slices.ContainsFunc(j.pending, func(c condition) bool { return c.links(left, right) })
}

// reader returns a test of whether a slot is one of a part's.
func (j *joiner) reader(p *part) func(int) bool {
	if p.unit != nil {
		return p.unit.has
	}
	return func(slot int) bool { return j.unitsOf([]int{slot})&p.units != 0 }
}

// pair returns the join of two parts, with its conditions but no method.
func (j *joiner) pair(left, right *part) *candidate {
	c := &candidate{sides: [2]*part{left, right}}
	if right.unit != nil && right.unit.kind != innerUnit {
		c.kind, c.conditions = right.unit.kind, right.unit.on
		return c
	}
	var classes []int
	for _, pending := range j.pending {
		if pending.links(left, right) && (pending.class == 0 || !slices.Contains(classes, pending.class)) {
			c.conditions, classes = append(c.conditions, pending.test), append(classes, pending.class)
		}
	}
	return c
}

func (j *joiner) consider(left, right *part) *candidate {
	c, outer := j.pair(left, right), left.Estimate()
	if right.Node == nil {
		c.looped, c.Step = true, Step{outer.Rows * defaultSetRows, outer.Cost + outer.Rows*rescanCost}
		return c
	}
	j.estimateHash(c, j.reader(left), j.reader(right))
	share := 1.0
	if j.stopsEarly {
		share = min(float64(j.enough())/max(c.Rows, 1), 1)
	}
	if right.unit == nil || len(c.conditions) == 0 || !right.unit.isRepeatable() || !slice.All(c.conditions, isRepeatable) {
		return c
	}
	if right.unit.table() == nil {
		j.considerNarrowed(c)
		return c
	}
	// Rescanning a table pays for few rows, or where there is no key to hash.
	if j.EnableHashJoin && (!j.EnableNestLoop || len(c.keys) > 0 && share == 1) {
		// An index may still serve a range beside the keys, several keys together, or one that is no plain column.
		if len(c.conditions) > 1 || slices.ContainsFunc(c.keys, func(key JoinKey) bool { return slotOf(key.Sides[1]) < 0 }) {
			j.considerNarrowed(c)
		}
		return c
	}
	inner := j.innerOf(c)
	// Without an index, too low an estimate of the outer rows would cost a scan for each.
	const narrowing = 10
	if len(c.keys) > 0 && j.EnableHashJoin && narrowing*inner.Estimate().Cost > right.Estimate().Cost {
		return c
	}
	cost := share * (outer.Cost + outer.Rows*(rescanCost+inner.Estimate().Cost))
	if built := c.sides[c.build].Estimate().Cost; cost < built+share*(c.Cost-built) || !j.EnableHashJoin {
		c.looped, c.inner, c.Cost = true, inner, cost
	}
	return c
}

// maxTrials bounds how often parts of a statement are planned a second way, which doubles with their depth.
const maxTrials = 100

// considerNarrowed makes a candidate a loop if its conditions spare its second side nearly all of its work.
// The margins are wide, since the outer side may have far more rows than is thought.
func (j *joiner) considerNarrowed(c *candidate) {
	const narrowing, margin = 50, 4
	outer, whole := c.sides[0].Estimate(), c.sides[1].Estimate()
	if !j.EnableNestLoop || j.trials >= maxTrials || narrowing*rescanCost > whole.Cost || margin*max(outer.Rows, narrowing)*rescanCost > c.Cost-outer.Cost {
		return
	}
	j.trials++
	inner := j.innerOf(c)
	each := rescanCost + inner.Estimate().Cost
	if narrowing*each < whole.Cost && margin*outer.Rows*each < c.Cost-outer.Cost {
		c.looped, c.inner, c.Cost = true, inner, outer.Cost+outer.Rows*each
	}
}

func isRepeatable(e *expr.Expr) bool { return !e.IsVolatile() }

func loopStep(kind unitKind, outer, inner *Step) Step {
	each := [...]float64{innerUnit: inner.Rows, leftUnit: max(inner.Rows, 1), semiUnit: min(inner.Rows, 1), antiUnit: 1}[kind]
	return Step{min(max(outer.Rows*each, 1), maxRows), outer.Cost + outer.Rows*(rescanCost+inner.Cost)}
}

// loopParams returns the slots of a loop's outer side that its inner one reads.
func (j *joiner) loopParams(c *candidate) []int {
	return slices.DeleteFunc(union(j.own(c.conditions...), c.sides[1].unit.lateral), c.sides[1].unit.has)
}

// innerOf plans a loop's inner side, which tests the join's conditions itself.
func (j *joiner) innerOf(c *candidate) rows {
	// The loop runs again even if it reads nothing from outside.
	params := slices.Concat(j.params, j.loopParams(c), []int{noSlot})
	return within(j.statement, params, func() rows {
		u := c.sides[1].unit
		conditions := slices.Concat(u.local, c.conditions)
		if f := u.table(); f != nil && (c.kind == semiUnit || c.kind == antiUnit) && len(f.Computed) == 0 {
			// Any one row decides, and an index can give that without finding the others.
			scan, slots := j.unlimited().scan(f, conditions, nil, []wantedOrder{{limit: 1}})
			return rows{scan, slots}
		}
		return j.planUnit(u, c.conditions)
	})
}

// join makes a candidate's two parts one.
func (j *joiner) join(c *candidate) {
	left, right := c.sides[0], c.sides[1]
	joined := &part{units: left.units | right.units}
	expands := c.looped && c.kind == innerUnit && isPlainFunction(right.unit.items[0])
	if c.looped && c.inner.Node == nil && !expands {
		c.inner = j.innerOf(c)
		c.Step = loopStep(c.kind, left.Estimate(), c.inner.Estimate())
	}
	var above []*expr.Expr
	j.pending = slices.DeleteFunc(j.pending, func(pending condition) bool {
		testable := pending.reads&^joined.units == 0
		if testable && (c.kind != innerUnit || expands) {
			above = append(above, pending.test)
		}
		return testable
	})
	j.dropEquivalents(joined.units)
	j.parts = slices.DeleteFunc(j.parts, func(p *part) bool { return p == left || p == right })
	if expands {
		above = append(above, right.unit.local...)
	}
	wanted := union(j.stillRead(), j.own(above...))
	switch {
	case expands:
		joined.rows = j.functionRows(left.rows, present(wanted, left.rows), right.unit.items[0])
	case c.merged:
		joined.rows = j.mergeJoin(c, wanted)
	case c.looped:
		joined.rows = j.loop(c, wanted)
	default:
		joined.rows = j.hashJoin(c, wanted)
	}
	joined.rows = j.filter(joined.rows, above)
	j.parts = append(j.parts, joined)
}

func isPlainFunction(f *logical.From) bool { return f.Calls != nil && len(f.Computed) == 0 }

// present returns those of some slots that an input has.
func present(slots []int, input rows) []int {
	found, _ := slice.Partition(slots, func(slot int) bool { return slices.Contains(input.slots, slot) })
	return found
}

func (j *joiner) loop(c *candidate, wanted []int) rows {
	params := j.loopParams(c)
	outer := j.narrow(c.sides[0].rows, union(present(wanted, c.sides[0].rows), params))
	inner := j.narrow(c.inner, present(wanted, c.inner))
	node := &Loop{Step: c.Step, Kind: joinKinds[c.kind][1], Outer: outer.Node, Inner: inner.Node, Params: map[int]int{}}
	for _, slot := range params {
		node.Params[slot] = slices.Index(outer.slots, slot)
	}
	slots := slices.Concat(outer.slots, inner.slots)
	node.Types = expr.Types(j.columns(slots))
	return rows{node, slots}
}
