package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// maxLentAggregates is how often a level's subqueries may call an aggregate of its columns.
const maxLentAggregates = 16

var errNestedAggregates = sqlstate.Errorf(sqlstate.GroupingError, "aggregate function calls cannot be nested")

func aggregateNotAllowed(clause string) error {
	return sqlstate.Errorf(sqlstate.GroupingError, "aggregate functions are not allowed in %s", clause)
}

// withoutAggregates binds a clause in which aggregates are not allowed.
func (b *binder) withoutAggregates(clause string, node *pg.Node) (*expr.Expr, error) {
	list, err := b.plainly(clause, func() ([]*expr.Expr, error) {
		e, err := b.whole(node)
		return []*expr.Expr{e}, err
	})
	return list[0], err
}

// plainList is withoutAggregates for a list, in which stars are expanded.
func (b *binder) plainList(clause string, nodes []*pg.Node) ([]*expr.Expr, error) {
	return b.plainly(clause, func() ([]*expr.Expr, error) { return b.expandAll(nodes) })
}

func (b *binder) plainly(clause string, bind func() ([]*expr.Expr, error)) ([]*expr.Expr, error) {
	defer func(level *scope, outer string) { level.noAggregates = outer }(b.scope, b.scope.noAggregates)
	b.scope.noAggregates = clause
	list, err := bind()
	for i := 0; err == nil && i < len(list); i++ {
		err = checkPlain(list[i], clause)
	}
	return list, err
}

// filter binds WHERE or FILTER, which may be absent.
func (b *binder) filter(clause string, node *pg.Node) (*expr.Expr, error) {
	if node == nil {
		return nil, nil
	}
	e, err := b.withoutAggregates(clause, node)
	if err != nil {
		return nil, err
	}
	return b.require(clause, e, b.boolType)
}

// aggregate binds a call whose arguments have been converted to the types that f takes.
func (b *binder) aggregate(n *pg.FuncCall, f *catalog.Function, result *types.Type, args, unconverted []*expr.Expr) (*expr.Expr, error) {
	nested := slices.IndexFunc(args, func(arg *expr.Expr) bool { return arg.Has(expr.Result) || arg.Has(expr.Grouping) })
	switch {
	case slices.ContainsFunc(args, func(arg *expr.Expr) bool { return arg.Has(expr.Windowed) }):
		return nil, sqlstate.Errorf(sqlstate.GroupingError, "aggregate function calls cannot contain window function calls")
	case slices.ContainsFunc(args, func(arg *expr.Expr) bool { return arg.Has(expr.SetCall) }):
		return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported, "aggregate function calls cannot contain set-returning function calls")
	case nested >= 0:
		return nil, at(args[nested].Position, errNestedAggregates)
	}
	err := checkOrderedSet(n, f)
	if err == nil && isHypothetical(f) {
		args, err = b.hypotheticalArguments(unconverted)
	}
	if err != nil {
		return nil, err
	}
	a, err := b.newAggregate(f, result, args)
	if err != nil {
		return nil, err
	}
	a.Distinct = n.GetAggDistinct()
	if a.Filter, err = b.filter("FILTER", n.GetAggFilter()); err != nil {
		return nil, err
	}
	if a.Order, err = b.aggregateOrder(a, unconverted, n.GetAggOrder()); err != nil {
		return nil, err
	}
	return b.finishAggregate(a, n.GetAggWithinGroup())
}

// newAggregate returns a call that lacks DISTINCT, FILTER and ORDER BY so far.
func (b *binder) newAggregate(f *catalog.Function, result *types.Type, args []*expr.Expr) (a *expr.Aggregate, err error) {
	a = &expr.Aggregate{Function: f, Args: args, Result: result}
	if isHypothetical(f) {
		return a, nil
	}
	if a.Implementation, err = b.aggregateImplementation(f, args, result); err != nil {
		return nil, err
	}
	a.Collation, err = b.inputCollation(args...)
	return a, err
}

// finishAggregate returns the value of a complete call.
func (b *binder) finishAggregate(a *expr.Aggregate, withinGroup bool) (*expr.Expr, error) {
	f, args, result := a.Function, a.Args, a.Result
	if isHypothetical(f) {
		if err := b.hypothesize(a); err != nil {
			return nil, err
		}
	} else if withinGroup {
		a.Order[0].Expr = args[len(args)-1]
	}
	if f.Is("min", "max") {
		b.noteOrder(a.Collation, args[0].Type)
	}
	for i := 0; a.Distinct && i < len(args); i++ {
		if err := b.checkKey(args[i], true); err != nil {
			return nil, err
		}
	}
	placed, err := b.placeAggregate(a, withinGroup)
	if err != nil || !isPercentile(f) || args[0].Type.Kind == types.Array {
		return placed, err
	}
	// An aggregate that gets no row never sees its fraction, which is checked all the same.
	empty, err := b.applySyntax(&expr.Call{Function: f, Implementation: builtin.EmptyPercentile}, result, args[0])
	if err != nil {
		return nil, err
	}
	return b.node(expr.Coalesce, result, placed, empty)
}

func isPercentile(f *catalog.Function) bool { return f.Is("percentile_cont", "percentile_disc") }

// reserveSpare lets the subqueries of this level, whose FROM is bound, call aggregates of its columns.
func (b *binder) reserveSpare() {
	for range maxLentAggregates {
		b.scope.spare = append(b.scope.spare, b.Reserve(1))
	}
}

// placeAggregate gives a call to the innermost level whose columns it reads, and returns its result as this level sees it.
func (b *binder) placeAggregate(a *expr.Aggregate, withinGroup bool) (*expr.Expr, error) {
	inputs := slices.Concat(a.Args, a.Filter.Conjuncts())
	for _, key := range a.Order {
		inputs = append(inputs, key.Expr)
	}
	slots := expr.Slots(inputs...)
	level := b.scope.owner(slots)
	switch {
	case level.noAggregates != "":
		return nil, aggregateNotAllowed(level.noAggregates)
	case slices.ContainsFunc(slots, func(slot int) bool { return level.lent[slot] != nil }):
		return nil, errNestedAggregates
	case level != b.scope && (withinGroup || len(level.spare) == 0):
		return nil, sqlstate.Unsupported("this aggregate of only an outer query's columns").WithHint("Compute it in that query.")
	}
	result, err := b.resultAt(level, a)
	if err != nil || level == b.scope {
		return result, err
	}
	slot := level.spare[0]
	level.spare = level.spare[1:]
	if level.lent == nil {
		level.lent = map[int]*expr.Expr{}
	}
	level.lent[slot] = result
	return b.Define(slot, result), nil
}

func (b *binder) resultAt(level *scope, a *expr.Aggregate) (*expr.Expr, error) {
	if i := slices.IndexFunc(level.aggregates, func(other *expr.Expr) bool { return sameAggregate(a, other.Aggregate) }); i >= 0 {
		return level.aggregates[i], nil
	}
	if len(level.aggregates) == maxAggregates {
		return nil, sqlstate.Errorf(sqlstate.StatementTooComplex, "the statement has more than %d different aggregates", maxAggregates).WithHint("Split it into several.")
	}
	e, err := b.node(expr.Result, a.Result, a.Args...)
	if err != nil {
		return nil, err
	}
	b.size.finished += e.Size
	e = e.WithArgs(nil)
	e.Aggregate = a
	level.aggregates = append(level.aggregates, e)
	return e, nil
}

// checkOrderedSet makes sure that WITHIN GROUP is used with the aggregates that take it, and only those.
func checkOrderedSet(n *pg.FuncCall, f *catalog.Function) error {
	switch takes := f.Is("mode") || isPercentile(f) || isHypothetical(f); {
	case takes && !n.GetAggWithinGroup():
		return sqlstate.Errorf(sqlstate.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", f.Name)
	case !takes && n.GetAggWithinGroup() && !f.Own:
		return sqlstate.Unsupported("WITHIN GROUP for the user-defined aggregate %s", f.Name)
	case !takes && n.GetAggWithinGroup():
		return sqlstate.Errorf(sqlstate.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", f.Name)
	case isHypothetical(f) && len(n.GetArgs()) != 2*len(n.GetAggOrder()):
		return sqlstate.Errorf(sqlstate.UndefinedFunction, "%s must have as many direct arguments as ordering columns", f.Name)
	case takes && !isHypothetical(f) && len(n.GetAggOrder()) != 1:
		return sqlstate.Unsupported("%s with more than one key", f.Name)
	}
	return nil
}

// checkFractions makes sure that each percentile has one fraction in a group, and each hypothetical-set aggregate one row.
func checkFractions(s *logical.Select) error {
	isKey := func(slot int) bool {
		return s.Sets == nil && slices.ContainsFunc(s.GroupBy, func(key *expr.Expr) bool { return key.Op == expr.Column && key.Slot == slot })
	}
	for _, result := range s.Aggregates {
		a := result.Aggregate
		if !isPercentile(a.Function) && !isHypothetical(a.Function) {
			continue
		}
		if slices.ContainsFunc(expr.Slots(a.Args[:len(a.Args)/2]...), func(slot int) bool { return s.Has(slot) && !isKey(slot) }) {
			return sqlstate.Unsupported("%s with a direct argument that reads other columns than those of a plain GROUP BY", a.Function.Name)
		}
	}
	return nil
}

func (b *binder) aggregateOrder(a *expr.Aggregate, unconverted []*expr.Expr, terms []*pg.Node) (keys []expr.SortKey, err error) {
	for _, term := range terms {
		key, err := b.sortKey(term.GetSortBy(), func(node *pg.Node) (*expr.Expr, error) {
			return b.withoutAggregates("an aggregate's ORDER BY", node)
		})
		if err != nil {
			return nil, err
		}
		// A key that is an argument sorts as the aggregate takes it: citext as text.
		if i := expr.Index(unconverted, key.Expr); i >= 0 && (a.Distinct || a.Args[i].Op == expr.Relabel) {
			key.Expr = a.Args[i]
		} else if a.Distinct {
			return nil, sqlstate.Errorf(sqlstate.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func sameAggregate(a, b *expr.Aggregate) bool {
	return a.Function == b.Function && !slices.ContainsFunc(a.Args, (*expr.Expr).IsVolatile) && a.Distinct == b.Distinct && expr.Equal(a.Filter, b.Filter) &&
		slices.EqualFunc(a.Args, b.Args, expr.Equal) &&
		slices.EqualFunc(a.Order, b.Order, func(x, y expr.SortKey) bool {
			return x.Descending == y.Descending && x.NullsFirst == y.NullsFirst && expr.Equal(x.Expr, y.Expr)
		})
}
