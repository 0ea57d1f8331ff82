package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

func aggregateNotAllowed(clause string) error {
	return sqlstate.Errorf(sqlstate.GroupingError, "aggregate functions are not allowed in %s", clause)
}

// withoutAggregates binds a clause in which aggregates are not allowed.
func (b *binder) withoutAggregates(clause string, node *pg.Node) (*expr.Expr, error) {
	defer func(outer string) { b.noAggregates = outer }(b.noAggregates)
	b.noAggregates = clause
	return b.whole(node)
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
	implementation, built := builtin.LookupAggregate(f.Signature)
	nested := slices.IndexFunc(args, func(arg *expr.Expr) bool { return arg.Has(expr.Result) })
	switch {
	case b.noAggregates != "":
		return nil, aggregateNotAllowed(b.noAggregates)
	case nested >= 0:
		return nil, at(args[nested].Position, sqlstate.Errorf(sqlstate.GroupingError, "aggregate function calls cannot be nested"))
	case len(args) == 0 && !n.GetAggStar():
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", f.Name)
	case !built || !catalog.IsBuiltin(f.OID):
		return nil, notBuilt(f, "")
	}
	a := &expr.Aggregate{Function: f, Implementation: implementation, Args: args, Result: result, Distinct: n.GetAggDistinct()}
	var err error
	if a.Collation, err = b.inputCollation(args...); err != nil {
		return nil, err
	}
	if a.Filter, err = b.filter("FILTER", n.GetAggFilter()); err != nil {
		return nil, err
	}
	if a.Order, err = b.aggregateOrder(a, unconverted, n.GetAggOrder()); err != nil {
		return nil, err
	}
	for i := 0; a.Distinct && i < len(args); i++ {
		if err := checkKey(args[i], true); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(b.aggregates, func(other *expr.Expr) bool { return sameAggregate(a, other.Aggregate) }); i >= 0 {
		return b.aggregates[i], nil
	}
	if len(b.aggregates) == maxAggregates {
		return nil, sqlstate.Errorf(sqlstate.StatementTooComplex, "the statement has more than %d different aggregates", maxAggregates).WithHint("Split it into several.")
	}
	e, err := b.node(expr.Result, result, args...)
	if err != nil {
		return nil, err
	}
	b.size.finished += e.Size
	e = e.WithArgs(nil)
	e.Aggregate = a
	b.aggregates = append(b.aggregates, e)
	return e, nil
}

func (b *binder) aggregateOrder(a *expr.Aggregate, unconverted []*expr.Expr, terms []*pg.Node) (keys []expr.SortKey, err error) {
	for _, term := range terms {
		key, err := b.sortKey(term.GetSortBy(), func(node *pg.Node) (*expr.Expr, error) {
			return b.withoutAggregates("an aggregate's ORDER BY", node)
		})
		if err != nil {
			return nil, err
		}
		if a.Distinct {
			i := expr.Index(unconverted, key.Expr)
			if i < 0 {
				return nil, sqlstate.Errorf(sqlstate.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
			}
			key.Expr = a.Args[i]
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func sameAggregate(a, b *expr.Aggregate) bool {
	return a.Function == b.Function && a.Distinct == b.Distinct && expr.Equal(a.Filter, b.Filter) &&
		slices.EqualFunc(a.Args, b.Args, expr.Equal) &&
		slices.EqualFunc(a.Order, b.Order, func(x, y expr.SortKey) bool {
			return x.Descending == y.Descending && x.NullsFirst == y.NullsFirst && expr.Equal(x.Expr, y.Expr)
		})
}

// filterEarly adds to WHERE those conditions of HAVING that need no aggregate. PostgreSQL
// does too, which shows when they tell equal keys apart, or shield an aggregate from a bad row.
func (b *binder) filterEarly(s *Select) {
	early := slices.DeleteFunc(s.Having.Conjuncts(), func(e *expr.Expr) bool { return e.Has(expr.Result) })
	if len(early) > 0 && len(s.GroupBy) > 0 {
		s.Where = b.condition(expr.And, append(s.Where.Conjuncts(), early...)...)
	}
}

// regroup rewrites the expressions that are computed after grouping, to read its output.
func (b *binder) regroup(s *Select) error {
	grouped := len(s.GroupBy)
	var overKeys, overResults func(e *expr.Expr) (*expr.Expr, error)
	overKeys = func(e *expr.Expr) (*expr.Expr, error) {
		if i := expr.Index(s.GroupBy[:grouped], e); i >= 0 {
			return e.AsColumn(i), nil
		}
		if e.Op == expr.Column {
			return b.dependentColumn(s, grouped, e)
		}
		args, err := expr.Map(e.Args, overKeys)
		if err != nil {
			return nil, err
		}
		return e.WithArgs(args), nil
	}
	// Results follow the keys, whose number is known only after the first pass.
	overResults = func(e *expr.Expr) (*expr.Expr, error) {
		if e.Op == expr.Result {
			return e.AsColumn(len(s.GroupBy) + expr.Index(s.Aggregates, e)), nil
		}
		args, err := expr.Map(e.Args, overResults)
		return e.WithArgs(args), err
	}
	for _, pass := range []func(*expr.Expr) (*expr.Expr, error){overKeys, overResults} {
		var err error
		if s.Targets, err = expr.Map(s.Targets, pass); err != nil {
			return err
		}
		if s.Having != nil {
			if s.Having, err = pass(s.Having); err != nil {
				return err
			}
		}
	}
	return nil
}

// dependentColumn lets a column be used ungrouped if the primary key is grouped.
// It has one value in each group, so it becomes one more key.
func (b *binder) dependentColumn(s *Select, grouped int, column *expr.Expr) (*expr.Expr, error) {
	determined, err := b.from.isUniqueKey(s.GroupBy[:grouped])
	if err != nil {
		return nil, err
	}
	if !determined {
		return nil, at(column.Position, sqlstate.Errorf(sqlstate.GroupingError,
			"column %q must appear in the GROUP BY clause or be used in an aggregate function", b.from.name+"."+column.Name))
	}
	if column.Type.Kind.InWord() {
		return column.AsColumn(expr.Intern(&s.GroupBy, column)), nil
	}
	// As plain bytes it needs no equality of its own, which json lacks.
	bytea, err := b.DB.Type(types.ByteaOID)
	if err != nil {
		return nil, err
	}
	key := expr.New(expr.Relabel, bytea, column)
	return column.AsColumn(expr.Intern(&s.GroupBy, key)), nil
}
