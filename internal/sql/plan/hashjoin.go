package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/hashjoin"
	"github.com/pgsift/pgsift/internal/sql/stats"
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

// distinctValues estimates how many values an expression has in its table, or returns 0.
func (s *statement) distinctValues(e *expr.Expr) float64 {
	for e.Op == expr.Relabel {
		e = e.Args[0]
	}
	from, column := s.bound.Source(e)
	if column == nil {
		return 0
	}
	d := stats.Over(from.Members, column)
	if !d.IsKnown() {
		return 0
	}
	// A partition key has other values in each partition.
	return max(d.Distinct(), float64(len(from.Members)))
}

// primaryKeyShare returns the share of all pairs that match, if several keys are on one side a table's primary key. Otherwise it returns 0.
func (s *statement) primaryKeyShare(keys []JoinKey) float64 {
	for side := 0; side < 2 && len(keys) > 1; side++ {
		columns := make([]*expr.Expr, len(keys))
		for i, key := range keys {
			columns[i] = key.Sides[side]
		}
		if from, _ := s.bound.Source(columns[0]); from != nil && from.Relation.EstimatedRows >= 1 {
			if unique, _ := from.IsUniqueKey(columns); unique && all(columns, func(e *expr.Expr) bool { return from.Has(slotOf(e)) }) {
				return 1 / from.Relation.EstimatedRows
			}
		}
	}
	return 0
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
	least, product, pairCost := 1.0, 1.0, hashKeyCost
	// found has, for each key, how many pairs agree in that one.
	var found []float64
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
		c.keys, least, product = append(c.keys, key), min(least, 1/max(values, 1)), product/max(values, 1)
		found = append(found, left.Rows*right.Rows/max(values, 1))
	}
	// Further keys may be independent of the first, or parts of one foreign key with it. This lies between.
	share := cmp.Or(s.primaryKeyShare(c.keys), math.Sqrt(least*product))
	pairs := min(left.Rows*right.Rows*share, maxRows)
	matches := pairs * math.Pow(defaultSelectivity, float64(min(len(c.residual), 2)))
	c.Rows = max([...]float64{
		innerUnit: matches, leftUnit: max(matches, left.Rows), fullUnit: max(matches, left.Rows, right.Rows),
		semiUnit: min(matches, left.Rows), antiUnit: max(left.Rows-matches, left.Rows*defaultSelectivity),
	}[c.kind], 1)
	c.Cost = math.Inf(1)
	for build, side := range c.sides {
		built, probed := *side.Estimate(), *c.sides[1-build].Estimate()
		for i, key := range c.keys {
			searched := built.Rows*keySearchCost + min(found[i], c.sides[1-build].Estimate().Rows)*scatteredPageCost
			if searched < probed.Cost && !KeepsProbeRows(joinKinds[c.kind][build]) && s.isSearchable(c.sides[1-build].rows, key.Sides[1-build]) {
				probed = Step{min(found[i], c.sides[1-build].Estimate().Rows), searched}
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
	node.Residual = cheapestFirst(s.localAll(c.residual, slots))
	return rows{node, slots}
}
