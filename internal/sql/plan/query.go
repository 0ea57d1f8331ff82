package plan

import (
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/grouping"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
)

// planner plans one query level, or a part of one.
type planner struct {
	*statement
	// offset and limit apply to the rows being planned, perhaps after a sort.
	offset, limit int64
	// stopsEarly is set if the first rows to come meet the limit, with no sort or grouping between.
	stopsEarly bool
	// needsHeapOrder is set if an aggregate's result depends on the order of its input.
	needsHeapOrder bool
	// anyOrder is set if all the rows go to an aggregate whose result does not.
	anyOrder bool
	// required is nil unless the steps above the source count on an order.
	required *requiredOrder
	// mustFollowIndex is set if a scan is of no use unless an index gives its order.
	mustFollowIndex bool
	restrictions    map[restrictionKey]restriction
	// joined has the keys of the joins that a condition searches for.
	joined []joinedKeys
}

// unlimited returns a planner for rows that are all wanted.
func (s *statement) unlimited() *planner { return &planner{statement: s, limit: NoLimit} }

// mayPlanMore counts a query level, and reports whether planning goes on.
func (s *statement) mayPlanMore() bool {
	s.queries++
	if s.queries > logical.MaxQueries {
		s.fail(logical.ErrTooManyQueries)
	}
	s.fail(s.ctx.Err())
	return s.err == nil
}

// query plans a query level. The node's first columns are its targets.
func (s *statement) query(q *logical.Select) Node {
	if !s.mayPlanMore() {
		return oneRow()
	}
	p := s.unlimited()
	offset, count := s.folded(q.Offset), s.folded(q.Limit)
	if offset != nil && !isConstant(offset) || count != nil && !isConstant(count) || q.WithTies {
		node := p.level(q)
		late := &Limit{Step: *node.Estimate(), Input: node, Count: NoLimit}
		for i, e := range []*expr.Expr{offset, count} {
			if e != nil {
				late.Counts[i] = s.local(e, nil)
			}
		}
		for i := 0; q.WithTies && i < len(q.OrderBy); i++ {
			target := q.OrderBy[i].Target
			late.Types, late.Ties = expr.Types(q.Targets), append(late.Ties, s.sortKey(target, expr.SortKey{Expr: q.Targets[target]}))
		}
		return late
	}
	var err error
	if p.offset, p.limit, err = RowCounts(valueOf(offset), valueOf(count)); err != nil {
		s.fail(err)
	}
	if p.limit > math.MaxInt64-p.offset {
		p.limit = NoLimit
	}
	return p.level(q)
}

func (p *planner) level(q *logical.Select) Node { return p.streamedInstead(q, p.blocking(q)) }

// blocking plans a query level whose grouping, DISTINCT and windows each read all of their input first.
func (p *planner) blocking(q *logical.Select) Node {
	targets := slice.Map(q.Targets, p.folded)
	windows, sets := slices.ContainsFunc(targets, func(e *expr.Expr) bool { return e.Has(expr.Windowed) }), hasSets(targets)
	var input rows
	var sorted bool
	switch {
	case q.Grouped:
		input = p.unlimited().grouped(q, p.own(targets...))
	case windows || sets || q.Distinct || q.DistinctOn > 0:
		input, _ = p.unlimited().source(q, p.own(targets...), nil)
	default:
		p.stopsEarly = p.limit != NoLimit && len(q.OrderBy) == 0
		input, sorted = p.source(q, p.own(targets...), p.wantedOrder(sortKeys(q, targets)))
	}
	if windows {
		input, targets = p.windows(input, targets, false)
	}
	if sets {
		// As in PostgreSQL, sets are expanded after the sort if it does not need them, and so keep their own order.
		keys := sortKeys(q, targets)
		sorted = !q.Distinct && !slices.ContainsFunc(keys, func(k expr.SortKey) bool { return k.Expr.Has(expr.SetCall) })
		if sorted && len(keys) > 0 {
			input = p.unlimited().sortRows(input, p.own(targets...), keys, q.DistinctOn)
		}
		input, targets = p.sets(input, targets)
	} else if !sorted && p.limit != NoLimit && shouldSortFirst(q, targets) {
		sorter := p.unlimited()
		if q.DistinctOn == 0 {
			sorter.limit = p.enough()
		}
		input, sorted = sorter.sortRows(input, p.own(targets...), sortKeys(q, targets), q.DistinctOn), true
	}
	return p.finish(q, input, targets, sorted)
}

// shouldSortFirst reports whether a query with a LIMIT shows a correlated subquery that the sort does not
// need, and that should run only for the rows that are kept. The keys are computed again for those.
func shouldSortFirst(q *logical.Select, targets []*expr.Expr) (should bool) {
	for i := 0; i < len(q.Names) && len(q.OrderBy) > 0 && !q.Distinct; i++ {
		if !slices.ContainsFunc(q.OrderBy, func(o logical.Ordering) bool { return o.Target == i }) {
			should = should || targets[i].IsCorrelated()
		} else if targets[i].IsVolatile() {
			return false
		}
	}
	return should
}

// finish plans DISTINCT, ORDER BY and LIMIT.
func (p *planner) finish(q *logical.Select, input rows, written []*expr.Expr, sorted bool) Node {
	node, targets := input.Node, p.localAll(written, input.slots)
	keys := sortKeys(q, targets)
	if (len(keys) == 0 || sorted) && !q.Distinct {
		// Limiting first keeps a row that is never shown from failing the query.
		return project(p.limited(node), targets)
	}
	if q.DistinctOn > 0 {
		sort := p.unlimited().sort(project(node, targets), targets, keys)
		return p.limited(p.unique(sort, targets, keys[:q.DistinctOn], sortKeys(q, written)))
	}
	if !q.Distinct {
		if deferred := p.sortThenFetch(node, targets, keys); deferred != nil {
			return deferred
		}
		return p.sort(project(node, targets), targets, keys)
	}
	node = p.aggregate(project(node, targets), written, grouping.Config{Columns: expr.Types(targets)})
	if len(keys) > 0 {
		return p.sort(node, targets, keys)
	}
	return p.limited(node)
}

// source plans FROM and WHERE for the slots that are read of them. It reports
// whether the rows come in the wanted order.
func (p *planner) source(q *logical.Select, wanted []int, orders []wantedOrder) (r rows, sorted bool) {
	conditions := p.conditions(q.Where)
	if p.required != nil {
		return p.sourceInOrder(q.From, conditions, wanted), true
	}
	if len(q.From) != 1 || q.From[0].Relation == nil || len(q.From[0].Computed) > 0 {
		return p.fromInOrder(q.From, conditions, wanted, orders)
	}
	scan, slots := p.scan(q.From[0], conditions, wanted, orders)
	return rows{scan, slots}, len(orders) == 1 && scan.isInOrder() && scan.Leaves[0].Ordered.Ties == nil
}

// enough returns how many rows OFFSET and LIMIT take together, or NoLimit.
func (p *planner) enough() int64 {
	if p.limit == NoLimit {
		return NoLimit
	}
	return p.offset + p.limit
}

func (p *planner) limited(input Node) Node {
	if p.offset == 0 && p.limit == NoLimit {
		return input
	}
	if p.limit != NoLimit {
		p.streamDistinct(input)
	}
	limit := &Limit{Step: Step{p.rowsAfterLimit(input), input.Estimate().Cost}, Input: input, Offset: p.offset, Count: p.limit}
	if skipOffset(input, p.offset) {
		limit.Offset = 0
	}
	return limit
}

func (p *planner) rowsAfterLimit(input Node) float64 {
	count := max(input.Estimate().Rows-float64(p.offset), 1)
	if p.limit != NoLimit {
		count = min(count, float64(p.limit))
	}
	return count
}

// orderCollation returns the collation by which an expression's values are ordered, or nil if it is ambiguous.
func (s *statement) orderCollation(e *expr.Expr) *collation.Collation {
	if e.Strength == expr.NotCollatable {
		return s.bound.DefaultCollation
	}
	return e.Collation
}

func (s *statement) sortKey(column int, key expr.SortKey) tuplesort.Key {
	return tuplesort.Key{Column: column, Descending: key.Descending, NullsFirst: key.NullsFirst, Collation: s.orderCollation(key.Expr)}
}

func sortKeys(q *logical.Select, targets []*expr.Expr) (keys []expr.SortKey) {
	for _, o := range q.OrderBy {
		keys = append(keys, expr.SortKey{Expr: targets[o.Target], Descending: o.Descending, NullsFirst: o.NullsFirst})
	}
	return keys
}

// sort orders the columns of its input by keys, which are among them.
func (p *planner) sort(input Node, columns []*expr.Expr, keys []expr.SortKey) *Sort {
	s := &Sort{Keys: keys}
	s.Config = tuplesort.Config{Columns: expr.Types(columns), Offset: p.offset, Limit: p.limit, WorkMem: p.WorkMem, Temp: p.Temp}
	for _, key := range keys {
		s.Config.Keys = append(s.Config.Keys, p.sortKey(slices.Index(columns, key.Expr), key))
	}
	below := input.Estimate()
	s.Step = Step{p.rowsAfterLimit(input), below.Cost + below.Rows*sortRowCost}
	s.Input = input
	return s
}

// sortRows sorts an input, and keeps some of its slots. Rows that agree on the first distinct keys become one.
func (p *planner) sortRows(input rows, carried []int, keys []expr.SortKey, distinct int) rows {
	columns, slots, placed := p.withKeys(input, carried, keys)
	return rows{p.unique(p.sort(columns, columns.Exprs, placed), columns.Exprs, placed[:distinct], keys), slots}
}

// withKeys returns some of an input's slots and then some keys' values, the slots of those columns, and the keys as they are among them.
func (s *statement) withKeys(input rows, carried []int, keys []expr.SortKey) (*Project, []int, []expr.SortKey) {
	columns, slots := s.columns(carried), slices.Clone(carried)
	for _, key := range keys {
		columns, slots = append(columns, key.Expr), append(slots, noSlot)
	}
	projection := s.compute(input, columns)
	keys = slices.Clone(keys)
	for i := range keys {
		keys[i].Expr = projection.Exprs[len(carried)+i]
	}
	return projection, slots, keys
}

// unique keeps the first of each run of rows that agree on some keys, if that is any. Those are among the input's columns.
// written starts with the same keys as they read slots, for the estimate.
func (s *statement) unique(input Node, columns []*expr.Expr, keys, written []expr.SortKey) Node {
	if len(keys) == 0 {
		return input
	}
	below := input.Estimate()
	u := &Unique{Step: Step{below.Rows, below.Cost + below.Rows*hashKeyCost}, Input: input, Types: expr.Types(columns)}
	values := make([]*expr.Expr, len(keys))
	for i, key := range keys {
		u.Keys, values[i] = append(u.Keys, s.sortKey(slices.Index(columns, key.Expr), key)), written[i].Expr
	}
	u.Rows = s.groupCount(values, below.Rows)
	return u
}
