package plan

import (
	"slices"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Subplan is the plan of a subquery in an expression.
type Subplan struct {
	Number int
	Root   Node
	Types  []*types.Type
	// Keys is set if the subquery's Test is only that some values equal its columns.
	Keys []JoinKey
}

// Label implements expr.Query.
func (s *Subplan) Label() string { return "SubPlan " + strconv.Itoa(s.Number) }

// subplan returns a subquery with a Subplan as its Query, and a Test that reads that by position.
func (s *statement) subplan(nested *expr.Nested) *expr.Nested {
	f, _ := nested.Query.(*logical.From)
	if planned := s.subplans[nested]; planned != nil {
		return planned
	}
	if s.subplans == nil {
		s.subplans = map[*expr.Nested]*expr.Nested{}
	}
	planned, sub := new(*nested), &Subplan{Number: len(s.subplans) + 1}
	planned.Query, s.subplans[nested] = sub, planned
	q, slots := *f.Query, outputSlots(f)
	// One row shows that there are any, and two that there are too many.
	if enough := map[expr.SubqueryKind]int64{expr.Exists: 1, expr.Scalar: 2}[nested.Kind]; enough > 0 && q.Limit == nil {
		q.Limit = s.count(enough)
	}
	if nested.Kind == expr.Exists {
		slots = nil
	}
	sub.Types = expr.Types(s.columns(slots))
	sub.Root = within(s, nested.Params[:nested.Correlated], func() Node {
		plain := s.query(&q)
		if nested.Kind == expr.Exists && nested.Correlated > 0 && !nested.Volatile && s.isSelfContained(f) {
			return s.hashedInstead(plain, f)
		}
		return plain
	})
	if nested.Test == nil {
		return planned
	}
	defer func(outer []int) { s.params = outer }(s.params)
	s.params = nested.Params
	test := s.folded(nested.Test)
	planned.Test = s.local(test, slots)
	for _, condition := range test.Conjuncts() {
		key, usable := joinKey(condition, s.isParam, f.Has)
		if !usable || nested.Correlated > 0 || nested.Single {
			sub.Keys = nil
			break
		}
		key.Sides = [2]*expr.Expr(s.localAll(key.Sides[:], slots))
		sub.Keys = append(sub.Keys, key)
	}
	return planned
}

// fewestRuns is how often a correlated subquery is taken to run, at least.
const fewestRuns = 10

// hashedInstead returns a plan for a correlated EXISTS that hashes its rows once and then looks up each
// run's values, if they fit in memory and the plain plan would read much of them every time.
func (s *statement) hashedInstead(plain Node, f *logical.From) Node {
	const rowBytes = 40
	on, local := slice.Partition(s.conditions(f.Query.Where), func(e *expr.Expr) bool { return slices.ContainsFunc(expr.Slots(e), s.isParam) })
	if len(on) == 0 || !s.EnableHashJoin {
		return plain
	}
	built := s.unlimited().from(f.Query.From, local, s.own(on...))
	c := &candidate{kind: semiUnit, conditions: on, sides: [2]*part{{rows: rows{Node: oneRow()}}, {rows: built}}}
	s.estimateHash(c, s.isParam, f.Query.Has)
	once := built.Estimate()
	if len(c.keys) == 0 || once.Rows*rowBytes > float64(hashMemoryFactor*s.WorkMem) || once.Cost+once.Rows*buildRowCost > fewestRuns*plain.Estimate().Cost {
		return plain
	}
	c.build = 1
	return s.hashJoin(c, nil).Node
}

// isSelfContained reports whether a subquery has rows exactly when its FROM and WHERE do, and only WHERE reads from outside.
func (s *statement) isSelfContained(f *logical.From) bool {
	q := f.Query
	if slices.ContainsFunc(q.From, func(item *logical.From) bool { return !slice.All(item.Free, q.Has) }) {
		return false
	}
	limit := s.folded(q.Limit)
	keepsOne := limit == nil || limit.IsConst() && limit.Value.Word > 0
	return len(q.From) > 0 && !q.Grouped && q.Offset == nil && keepsOne && !hasSets(q.Targets)
}
