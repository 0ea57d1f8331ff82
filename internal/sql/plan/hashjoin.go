package plan

import (
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/hashjoin"
	"github.com/pgsift/pgsift/internal/value/types"
)

// JoinKey is an equality that holds exactly when its two sides have the same hash key.
type JoinKey struct {
	Sides [2]*expr.Expr
	Test  *expr.Expr
}

func isEquality(e *expr.Expr) bool {
	return e.Op == expr.Function && len(e.Args) == 2 && e.Call.Outcomes() == builtin.Equal
}

// joinKey returns a condition as a key, if it equates something of the first side with something of the second.
func joinKey(e *expr.Expr, first, second func(slot int) bool) (key JoinKey, usable bool) {
	if !isEquality(e) || e.IsVolatile() {
		return key, false
	}
	readsOnly := func(e *expr.Expr, side, other func(int) bool) bool {
		slots := expr.Slots(e)
		return slices.ContainsFunc(slots, side) && !slices.ContainsFunc(slots, other)
	}
	a, b := e.Args[0], e.Args[1]
	if !readsOnly(a, first, second) {
		a, b = b, a
	}
	if !readsOnly(a, first, second) || !readsOnly(b, second, first) {
		return key, false
	}
	switch kind := family(a.Type.Kind); {
	case a.Type.Base() == b.Type.Base() || kind == types.Int8 && family(b.Type.Kind) == kind:
	case (kind == types.Text || kind == types.Float8) && family(b.Type.Kind) == kind:
		b = expr.New(expr.Relabel, a.Type, b)
	default:
		if wide := widened(e, a, b.Type); wide != nil {
			a = wide
		} else if b = widened(e, b, a.Type); b == nil {
			return key, false
		}
	}
	_, err := a.Type.Keyer(e.Call.Collation)
	return JoinKey{[2]*expr.Expr{a, b}, e}, err == nil
}

// widened returns a date or timestamp as a test compares it with a wider type, or nil if it is no such pair.
func widened(test, side *expr.Expr, wide *types.Type) *expr.Expr {
	convert, found := builtin.Widened(side.Type.Kind, wide.Kind)
	if !found {
		return nil
	}
	e := expr.New(expr.Function, wide, side)
	e.Call = &expr.Call{Function: test.Call.Function, Implementation: convert}
	return e
}

// hashMemoryFactor is how many times work_mem a join's table may take, as by default in PostgreSQL.
const hashMemoryFactor = 2

// joinKinds has each unit's kind of hash join, by the side that is built.
var joinKinds = [...][2]hashjoin.Kind{
	innerUnit: {hashjoin.Inner, hashjoin.Inner},
	leftUnit:  {hashjoin.Right, hashjoin.Left},
	semiUnit:  {hashjoin.RightSemi, hashjoin.Semi},
	antiUnit:  {hashjoin.RightAnti, hashjoin.Anti},
	fullUnit:  {hashjoin.Full, hashjoin.Full},
}

// KeepsProbeRows reports whether a join gives the probe side's rows that have no match.
func KeepsProbeRows(kind hashjoin.Kind) bool {
	return kind == hashjoin.Left || kind == hashjoin.Anti || kind == hashjoin.Full
}

// residualCost is what it costs to test one pair of rows.
func residualCost(condition *expr.Expr) float64 {
	if slices.ContainsFunc(condition.Args, func(arg *expr.Expr) bool { return arg.Type.Kind == types.JSONB || arg.Type.Kind == types.Array }) {
		return containerCallCost
	}
	return callCost
}

// estimateHash divides a candidate's conditions, chooses the side to build, and estimates the join.
func (s *statement) estimateHash(c *candidate, first, second func(slot int) bool) {
	left, right := c.sides[0].Estimate(), c.sides[1].Estimate()
	pairCost := hashKeyCost
	// alone has, for each key, the share of the pairs that agree in that one.
	var alone []float64
	for _, condition := range c.conditions {
		key, usable := joinKey(condition, first, second)
		if !usable {
			c.residual, pairCost = append(c.residual, condition), pairCost+residualCost(condition)
			continue
		}
		// A side without statistics is taken to be a foreign key to the smaller one.
		values := max(s.distinctValues(key.Sides[0]), s.distinctValues(key.Sides[1]))
		if values == 0 {
			values = min(left.Rows, right.Rows)
		}
		c.keys, alone = append(c.keys, key), append(alone, 1/max(values, 1))
	}
	pairs := min(left.Rows*right.Rows*s.matchShare(c.keys, alone), maxRows)
	matches := pairs * math.Pow(defaultSelectivity, float64(min(len(c.residual), 2)))
	c.Rows = max([...]float64{
		innerUnit: matches, leftUnit: max(matches, left.Rows), fullUnit: max(matches, left.Rows, right.Rows),
		semiUnit: min(matches, left.Rows), antiUnit: max(left.Rows-matches, left.Rows*defaultSelectivity),
	}[c.kind], 1)
	c.Cost = math.Inf(1)
	for build, side := range c.sides {
		built, probed := *side.Estimate(), *c.sides[1-build].Estimate()
		for i, key := range c.keys {
			found := min(built.Rows*alone[i], 1) * c.sides[1-build].Estimate().Rows
			searched := built.Rows*keySearchCost + found*scatteredPageCost
			if searched < probed.Cost && !KeepsProbeRows(joinKinds[c.kind][build]) && s.isSearchable(c.sides[1-build].rows, key.Sides[1-build]) {
				probed = Step{found, searched}
			}
		}
		cost := built.Cost + built.Rows*buildRowCost + probed.Cost + probed.Rows*hashKeyCost + pairs*pairCost
		if cost < c.Cost {
			c.Cost, c.build = cost, build
		}
	}
}

func (s *statement) hashJoin(c *candidate, wanted []int) rows {
	node := &HashJoin{Step: c.Step}
	node.Config = hashjoin.Config{Kind: joinKinds[c.kind][c.build], WorkMem: hashMemoryFactor * s.WorkMem, Temp: s.Temp}
	for _, key := range c.keys {
		node.Keys = append(node.Keys, key.Test)
		node.Config.Keys = append(node.Config.Keys, hashjoin.Key{Collation: key.Test.Call.Collation})
	}
	wanted = union(wanted, s.own(c.residual...))
	var slots []int
	input := func(side int) (Node, []*types.Type, []bool) {
		var columns []*expr.Expr
		for _, key := range c.keys {
			columns, slots = append(columns, key.Sides[side]), append(slots, noSlot)
		}
		carried := present(wanted, c.sides[side].rows)
		columns, slots = append(columns, s.columns(carried)...), append(slots, carried...)
		used := slices.Concat(make([]bool, len(c.keys)), slices.Repeat([]bool{true}, len(carried)))
		return s.compute(c.sides[side].rows, columns), expr.Types(columns), used
	}
	node.Probe, node.Config.Probe, node.Config.ProbeUsed = input(1 - c.build)
	node.Build, node.Config.Build, node.Config.BuildUsed = input(c.build)
	node.Config.BuildRows = node.Build.Estimate().Rows
	node.Residual = cheapestFirst(s.localAll(c.residual, slots))
	return rows{node, slots}
}
