package bind

import (
	"cmp"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// maxTargets is PostgreSQL's limit on a select list.
const maxTargets = 1664

// queryRole says what a query is a part of, where that matters.
type queryRole struct {
	// arm is set for a side of a set operation, whose literals take their types from the other side.
	arm bool
	// named is set for the body of a WITH query.
	named *namedQuery
	// view has the columns of the view that it defines.
	view []*catalog.Column
}

// query binds a SELECT, VALUES or set operation as a level of its own.
func (b *binder) query(n *pg.SelectStmt, role queryRole) (s *logical.Select, err error) {
	if err := cmp.Or(checkBuilt(n), checkLists(n)); err != nil {
		return nil, err
	}
	defer b.enterLevel()()
	if err := b.with(n.GetWithClause()); err != nil {
		return nil, err
	}
	isSet := n.GetOp() > pg.SetOperation_SETOP_NONE
	switch {
	case isSet:
		s, err = b.selectAll(func(f *logical.From) (*entry, error) { return b.setOperation(f, n, role.named) })
	case n.GetValuesLists() != nil:
		s, err = b.selectAll(func(f *logical.From) (*entry, error) { return b.values(f, n.GetValuesLists()) })
	default:
		s, err = b.selectList(n, role)
	}
	if err != nil {
		return nil, err
	}
	for _, clause := range []func(*logical.Select, *pg.SelectStmt) error{b.conditions, b.orderBy, b.groupBy, b.distinct, b.limits} {
		if err := clause(s, n); err != nil {
			return nil, err
		}
	}
	if isSet && len(s.Targets) > len(s.Names) {
		return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
			WithDetail("Only result column names can be used, not expressions or functions.")
	}
	return s, b.finishLevel(s, len(n.GetGroupClause()) > 0)
}

// enterLevel begins a query level, and returns what ends it.
func (b *binder) enterLevel() (leave func()) {
	outer := b.scope
	b.scope = &scope{outer: outer, first: len(b.Slots), volatiles: b.volatiles}
	return func() { b.scope = outer }
}

// finishLevel completes a query whose clauses are all bound.
func (b *binder) finishLevel(s *logical.Select, hasGroupBy bool) error {
	if err := checkCalls(s.Targets); err != nil {
		return err
	}
	s.Aggregates = b.scope.aggregates
	s.Grouped = hasGroupBy || len(s.Aggregates) > 0 || s.Having != nil || b.scope.hasMasks
	if !s.Grouped {
		return nil
	}
	if len(s.Aggregates) > 0 && slices.ContainsFunc(logical.Leaves(s.From...), func(f *logical.From) bool { return f.Work != nil }) {
		return sqlstate.Errorf(sqlstate.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term")
	}
	if err := checkFractions(s); err != nil {
		return err
	}
	return b.Regroup(s, b.DB)
}

func checkBuilt(n *pg.SelectStmt) error {
	switch {
	case n.GetIntoClause() != nil:
		return ReadOnly("SELECT INTO")
	case n.GetLockingClause() != nil:
		return ReadOnly("SELECT FOR UPDATE or FOR SHARE")
	}
	return nil
}

// ReadOnly returns the error for a command that would write.
func ReadOnly(command string) error {
	return sqlstate.Errorf(sqlstate.ReadOnlySQLTransaction, "cannot execute %s: pgsift only reads", command).
		WithHint("Select the rows, for example with --format copy, and load them into a server.")
}

func numbered(prefix string, n int) string { return prefix + strconv.Itoa(n) }

func checkTargets(count int) error {
	if count > maxTargets {
		return sqlstate.Errorf(sqlstate.TooManyColumns, "target lists can have at most %d entries", maxTargets)
	}
	return nil
}

// selectList binds FROM and the result columns.
func (b *binder) selectList(n *pg.SelectStmt, role queryRole) (_ *logical.Select, err error) {
	s := &logical.Select{}
	if s.From, err = b.fromClause(n.GetFromClause()); err != nil {
		return nil, err
	}
	if err := b.namedWindows(n.GetWindowClause()); err != nil {
		return nil, err
	}
	b.scope.matchesKeys = n.GetGroupClause() != nil || n.GetDistinctClause() != nil
	if len(s.From) > 0 {
		b.reserveSpare()
	}
	for _, item := range n.GetTargetList() {
		target := item.GetResTarget()
		columns, names, isStar, err := b.star(target.GetVal())
		if !isStar {
			columns = make([]*expr.Expr, 1)
			columns[0], err = b.target(target.GetVal(), role.arm && n.GetDistinctClause() == nil)
			name, _ := b.columnName(target.GetVal())
			names = []string{cmp.Or(target.GetName(), name)}
		}
		s.Targets, s.Names = append(s.Targets, columns...), append(s.Names, names...)
		if err = cmp.Or(err, checkTargets(len(s.Targets))); err != nil {
			return nil, at(positionOf(target.GetLocation()), err)
		}
	}
	return s, nil
}

func (b *binder) target(node *pg.Node, mayLackType bool) (*expr.Expr, error) {
	e, err := b.whole(node)
	if err != nil || mayLackType {
		return e, err
	}
	return b.settle(e)
}

func (b *binder) conditions(s *logical.Select, n *pg.SelectStmt) (err error) {
	if s.Where, err = b.filter("WHERE", n.GetWhereClause()); err != nil || n.GetHavingClause() == nil {
		return err
	}
	having, err := b.requireAll("HAVING", n.GetHavingClause())
	if err != nil {
		return err
	}
	s.Having = having[0]
	return checkPlain(s.Having, "HAVING")
}

// checkPlain fails if e has a window function, or one that returns a set.
func checkPlain(e *expr.Expr, place string) error {
	if e.Has(expr.Windowed) {
		return at(e.Position, sqlstate.Errorf(sqlstate.WindowingError, "window functions are not allowed in %s", place))
	}
	return setNotAllowed(e, place)
}

func (b *binder) limits(s *logical.Select, n *pg.SelectStmt) (err error) {
	s.WithTies = n.GetLimitOption() == pg.LimitOption_LIMIT_OPTION_WITH_TIES
	if s.WithTies && n.GetLimitCount().GetAConst().GetIsnull() {
		return sqlstate.Errorf(sqlstate.InvalidRowCountInLimit, "row count cannot be null in FETCH FIRST ... WITH TIES clause")
	}
	if s.Offset, err = b.rowCount("OFFSET", n.GetLimitOffset()); err == nil {
		s.Limit, err = b.rowCount("LIMIT", n.GetLimitCount())
	}
	return err
}

func (b *binder) rowCount(clause string, node *pg.Node) (*expr.Expr, error) {
	if node == nil {
		return nil, nil
	}
	e, err := b.fixedValue(clause, node)
	if err != nil {
		return nil, err
	}
	return b.require(clause, e, b.int8Type)
}

// fixedValue binds what must be the same for all rows of this level.
func (b *binder) fixedValue(clause string, node *pg.Node) (*expr.Expr, error) {
	e, err := b.withoutAggregates(clause, node)
	if err == nil && slices.ContainsFunc(expr.Slots(e), b.scope.owns) {
		return nil, at(e.Position, sqlstate.Errorf(sqlstate.InvalidColumnReference, "argument of %s must not contain variables", clause))
	}
	return e, err
}
