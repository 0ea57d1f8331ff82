package rewrite

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// aggregateEarly groups a table's rows before they are joined, if that leaves few and the joins would have kept most.
//
//	SELECT d.name, count(*), sum(f.x) FROM f JOIN d ON d.id = f.d GROUP BY d.name
//	=>
//	SELECT d.name, sum(f.n), sum(f.s) FROM (SELECT d, count(*) AS n, sum(x) AS s FROM f GROUP BY d) f JOIN d ON d.id = f.d GROUP BY d.name
//
// The aggregates must read only that table, and be exact in any order. It is grouped by all that anything else reads of it.
func (r *rewriter) aggregateEarly(q *logical.Select) bool {
	if len(q.Aggregates) == 0 || q.From[0].Join == nil || !slice.All(q.Aggregates, isDivisible) {
		return false
	}
	s, found := aggregatedTable(q)
	if !found || r.Off&Costing == 0 && estimatedRows(s.from()) < leastEarlyRows {
		return false
	}
	finishJoins(q.From...)
	table := s.from()
	if (&logical.From{Query: q}).Finish().Volatile || s.nullable && !slice.All(q.Aggregates, func(e *expr.Expr) bool { return skipsPadding(e, table) }) {
		return false
	}
	whole, aggregates := *s.filter, q.Aggregates
	local, rest := slice.Partition(whole.Conjuncts(), func(e *expr.Expr) bool { return readsOnly(e, table, q) && isMovable(e) })
	*s.filter, q.Aggregates = and(rest), nil
	slots := columnsRead(q, table)
	*s.filter, q.Aggregates = whole, aggregates
	e := &earlyGroups{rewriter: r, db: table.Relation.Database(), padded: s.nullable}
	e.lower = &logical.Select{From: []*logical.From{table}, Where: and(local), Grouped: true}
	for _, slot := range slots {
		e.lower.GroupBy = append(e.lower.GroupBy, r.Column(slot))
	}
	e.lower.KeySlots, e.lower.Targets = slots, slices.Clone(e.lower.GroupBy)
	if len(slots) == 0 || !slice.All(e.lower.GroupBy, logical.EqualIsIdentical) || !r.paysEarly(q, e.lower) {
		return false
	}
	results := e.divide(q)
	if e.err != nil {
		return false
	}
	*s.filter, q.Aggregates = and(rest), nil
	substitute(q, r.columnsOf(e.item, slots))
	*s.item, q.Aggregates, q.ResultSlots = e.item, e.upper.Aggregates, e.upper.ResultSlots
	q.Targets = slice.Map(q.Targets, func(e *expr.Expr) *expr.Expr { return e.Substitute(results) })
	if q.Having != nil {
		q.Having = q.Having.Substitute(results)
	}
	return true
}

// leastEarlyRows is the size of table below which no time is worth the estimates.
const leastEarlyRows = 10_000

// isDivisible reports whether an aggregate can be put together from its results over parts of its rows, whichever those are.
func isDivisible(result *expr.Expr) bool {
	a := result.Aggregate
	switch {
	case a.Distinct || a.Order != nil || slices.ContainsFunc(inputsOf(a), mayFail):
		return false
	case a.Function.Is("sum", "avg"):
		return logical.IsInteger(a.Args[0].Type) || a.Args[0].Type.Kind == types.Numeric
	case a.Function.Is("min", "max"):
		return logical.EqualIsIdentical(a.Args[0]) && a.Args[0].Type == a.Result
	}
	return a.Function.Is("count")
}

// skipsPadding reports whether the row that a left join makes up counts for an aggregate as NULL, or as one row.
func skipsPadding(result *expr.Expr, table *logical.From) bool {
	a := result.Aggregate
	return a.Filter == nil && (len(a.Args) == 0 || logical.BecomesNull(a.Args[0], table.Has))
}

// aggregatedTable returns the largest table that has all the columns which the aggregates read, and whose rows reach them.
func aggregatedTable(q *logical.Select) (best site, found bool) {
	var inputs []*expr.Expr
	for _, result := range q.Aggregates {
		inputs = append(inputs, inputsOf(result.Aggregate)...)
	}
	slots := expr.Slots(inputs...)
	consider := func(s site) {
		f := s.from()
		if f.Relation != nil && len(f.Computed) == 0 && slice.All(slots, f.Has) && (!found || estimatedRows(f) > estimatedRows(best.from())) {
			best, found = s, true
		}
	}
	root(q).walk(func(s site) {
		if s.filter != &q.Where {
			return
		}
		consider(s)
		if s.join(logical.LeftJoin) != nil {
			_, right := s.sides()
			consider(right)
		}
	})
	return best, found
}

func estimatedRows(table *logical.From) (rows float64) {
	for _, member := range table.Members {
		rows += max(member.EstimatedRows, 0)
	}
	return rows
}

// paysEarly compares numbers of rows: each that is grouped early costs about what a join and the later grouping would.
func (r *rewriter) paysEarly(q, lower *logical.Select) bool {
	const leastReduction, leastKept = 4, 0.5
	if r.Off&Costing != 0 {
		return true
	}
	table := lower.From[0]
	lacksStatistics := func(slot int) bool { return !hasStatistics(table, table.Columns[slot]) }
	if slices.ContainsFunc(lower.KeySlots, lacksStatistics) {
		return false
	}
	read, _ := r.estimate(&logical.Select{From: lower.From, Where: lower.Where})
	groups, known := r.estimate(lower)
	if !known || read.Rows < leastEarlyRows || groups.Rows*leastReduction > read.Rows {
		return false
	}
	joined, _ := r.estimate(&logical.Select{From: q.From, Where: q.Where})
	return joined.Rows >= leastKept*read.Rows
}

func hasStatistics(table *logical.From, column *catalog.Column) bool {
	return slices.ContainsFunc(table.Members, func(member *catalog.Relation) bool {
		own, err := member.Column(column.Name)
		return err == nil && own != nil && member.Statistics(own) != nil
	})
}

// The functions that put aggregates together, by pg_proc.oid.
const (
	countAny      types.OID = 2147
	sumInt2       types.OID = 2109
	sumInt4       types.OID = 2108
	sumInt8       types.OID = 2107
	sumNumeric    types.OID = 2114
	numericDiv    types.OID = 1727
	numericToInt8 types.OID = 1779
)

var sumByKind = map[types.Kind]types.OID{types.Int2: sumInt2, types.Int4: sumInt4, types.Int8: sumInt8, types.Numeric: sumNumeric}

// earlyGroups divides a query's aggregates between two groupings.
type earlyGroups struct {
	*rewriter
	db *catalog.Database
	// lower groups the table, and item has its rows. Of upper, only the aggregates are used.
	lower *logical.Select
	item  *logical.From
	upper logical.Select
	// padded is set if a left join may give NULLs for item.
	padded bool
	// err says that the catalog lacks a function. The query then stays as it is.
	err error
}

// divide makes the item and the upper aggregates, and returns what stands for each of a query's results, by slot.
func (e *earlyGroups) divide(q *logical.Select) map[int]*expr.Expr {
	parts := make([][]int, len(q.Aggregates))
	for i, result := range q.Aggregates {
		calls := []*expr.Expr{result}
		if a := result.Aggregate; a.Function.Is("avg") {
			calls = []*expr.Expr{e.aggregate(sumByKind[a.Args[0].Type.Kind], a.Args[0], a.Filter), e.aggregate(countAny, a.Args[0], a.Filter)}
		}
		for _, call := range calls {
			parts[i] = append(parts[i], len(e.lower.Targets))
			e.lower.Targets = append(e.lower.Targets, e.add(e.lower, call))
		}
	}
	e.item = e.derived(e.lower, len(e.lower.Targets))
	results := map[int]*expr.Expr{}
	for i, result := range q.Aggregates {
		if e.err == nil {
			results[q.ResultSlots[i]] = e.combine(result, parts[i])
		}
	}
	return results
}

// combine returns an aggregate's result, from the columns of item at some positions.
func (e *earlyGroups) combine(result *expr.Expr, parts []int) *expr.Expr {
	a, part := result.Aggregate, e.Column(e.item.Outputs+parts[0])
	total := func(column *expr.Expr) *expr.Expr {
		return e.add(&e.upper, e.aggregate(sumByKind[column.Type.Kind], column, nil))
	}
	switch {
	case a.Function.Is("count"):
		if e.padded && len(a.Args) == 0 {
			part = orElse(part, 1)
		}
		return orElse(e.call(numericToInt8, total(part)), 0)
	case a.Function.Is("avg"):
		// The count is 0 only where the sum is NULL.
		return e.call(numericDiv, total(part), total(e.Column(e.item.Outputs+parts[1])))
	case a.Function.Is("sum"):
		if a.Result.Kind == types.Int8 {
			return e.call(numericToInt8, total(part))
		}
		return total(part)
	}
	again, call := *result, *a
	call.Args, call.Filter, again.Aggregate = []*expr.Expr{part}, nil, &call
	return e.add(&e.upper, &again)
}

// add gives a query one more aggregate, and returns its result.
func (e *earlyGroups) add(q *logical.Select, call *expr.Expr) *expr.Expr {
	result := e.NewSlot(call)
	q.Aggregates, q.ResultSlots = append(q.Aggregates, call), append(q.ResultSlots, result.Slot)
	return result
}

// aggregate returns a call of one of PostgreSQL's aggregates. After a failure it returns its argument.
func (e *earlyGroups) aggregate(oid types.OID, arg, filter *expr.Expr) *expr.Expr {
	f, err := e.db.Function(oid)
	if err != nil {
		e.err = err
		return arg
	}
	implementation, _ := builtin.LookupAggregate(f.Signature)
	result := expr.New(expr.Result, f.Result)
	result.Aggregate = &expr.Aggregate{Function: f, Implementation: implementation, Args: []*expr.Expr{arg}, Result: f.Result, Filter: filter}
	return result
}

// call is aggregate for a function.
func (e *earlyGroups) call(oid types.OID, args ...*expr.Expr) *expr.Expr {
	f, err := e.db.Function(oid)
	if err != nil {
		e.err = err
		return args[0]
	}
	implementation, _ := builtin.LookupFunction(f.Signature)
	result := expr.New(expr.Function, f.Result, args...)
	result.Call = &expr.Call{Function: f, Implementation: implementation}
	return result
}
