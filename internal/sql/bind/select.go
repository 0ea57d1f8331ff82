package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// maxTargets is PostgreSQL's limit on a select list.
const maxTargets = 1664

// Select is a bound query. Where, GroupBy and the aggregates' arguments read the
// slots of From.Columns. If the query is Grouped, Having and Targets read
// GroupBy followed by Aggregates; otherwise they read From.Columns too.
type Select struct {
	From  From
	Where *expr.Expr

	Grouped    bool
	GroupBy    []*expr.Expr
	Aggregates []*expr.Expr
	Having     *expr.Expr

	// Targets has a result column for each of Names, and then what only ORDER BY needs.
	Targets  []*expr.Expr
	Names    []string
	Distinct bool
	OrderBy  []Ordering
	// Limit and Offset may be nil.
	Limit, Offset *expr.Expr

	// DefaultCollation orders what has no collation of its own, such as the strings in jsonb.
	DefaultCollation *collation.Collation
}

// Ordering is a term of ORDER BY.
type Ordering struct {
	Target                 int
	Descending, NullsFirst bool
}

// Statement is a bound statement.
type Statement struct {
	Query  *Select
	Params []*types.Type
	// Moment is the value of now() that the statement holds, or 0 if it holds none.
	Moment int64
}

// Origin returns which column of a table a result column is, or zeros.
func (s *Statement) Origin(target int) (types.OID, int) {
	if e := s.Query.Targets[target]; e.Op == expr.Column && !s.Query.Grouped && s.Query.From.Relation != nil {
		return s.Query.From.Relation.OID, s.Query.From.Columns[e.Slot].Number
	}
	return 0, 0
}

// Query binds a SELECT. See query.Prepare for params.
func Query(env Env, n *pg.SelectStmt, params []*types.Type) (*Statement, error) {
	b, err := newBinder(env)
	if err != nil {
		return nil, err
	}
	b.params = slices.Clone(params)
	s, err := b.query(n)
	if err != nil {
		return nil, err
	}
	return &Statement{s, b.params, b.moment}, b.checkParameters()
}

func (b *binder) query(n *pg.SelectStmt) (_ *Select, err error) {
	if err := checkBuilt(n); err != nil {
		return nil, err
	}
	if b.from, err = b.bindFrom(n.GetFromClause()); err != nil {
		return nil, err
	}
	s := &Select{Distinct: len(n.GetDistinctClause()) > 0, DefaultCollation: b.defaultCollation}
	for _, clause := range []func(*Select, *pg.SelectStmt) error{b.targets, b.conditions, b.orderBy, b.groupBy, checkDistinct, b.limits} {
		if err := clause(s, n); err != nil {
			return nil, err
		}
	}
	s.From, s.Aggregates = b.from.From, b.aggregates
	if s.Grouped = len(n.GetGroupClause())+len(s.Aggregates) > 0 || s.Having != nil; s.Grouped {
		b.filterEarly(s)
		err = b.regroup(s)
	}
	return s, err
}

func checkBuilt(n *pg.SelectStmt) error {
	for _, clause := range []struct {
		name    string
		present bool
	}{
		{"WITH", n.GetWithClause() != nil},
		{"VALUES", n.GetValuesLists() != nil},
		{"UNION", n.GetOp() == pg.SetOperation_SETOP_UNION},
		{"INTERSECT", n.GetOp() == pg.SetOperation_SETOP_INTERSECT},
		{"EXCEPT", n.GetOp() == pg.SetOperation_SETOP_EXCEPT},
		{"WINDOW", n.GetWindowClause() != nil},
		{"DISTINCT ON", len(n.GetDistinctClause()) > 0 && n.GetDistinctClause()[0].GetNode() != nil},
		{"WITH TIES", n.GetLimitOption() == pg.LimitOption_LIMIT_OPTION_WITH_TIES},
	} {
		if clause.present {
			return sqlstate.Unsupported("%s", clause.name)
		}
	}
	if n.GetIntoClause() != nil {
		return ReadOnly("SELECT INTO")
	}
	if n.GetLockingClause() != nil {
		return ReadOnly("SELECT FOR UPDATE or FOR SHARE")
	}
	return nil
}

// ReadOnly returns the error for a command that would write.
func ReadOnly(command string) error {
	return sqlstate.Errorf(sqlstate.ReadOnlySQLTransaction, "cannot execute %s: pgsift only reads", command).
		WithHint("Select the rows, for example with --format copy, and load them into a server.")
}

func (b *binder) targets(s *Select, n *pg.SelectStmt) error {
	for _, item := range n.GetTargetList() {
		target := item.GetResTarget()
		var err error
		if fields := target.GetVal().GetColumnRef().GetFields(); len(fields) > 0 && fields[len(fields)-1].GetAStar() != nil {
			err = b.star(s, words(fields[:len(fields)-1]))
		} else {
			err = b.target(s, target)
		}
		if err == nil && len(s.Targets) > maxTargets {
			err = sqlstate.Errorf(sqlstate.TooManyColumns, "target lists can have at most %d entries", maxTargets)
		}
		if err != nil {
			return at(positionOf(target.GetLocation()), err)
		}
	}
	return nil
}

func (b *binder) star(s *Select, qualifier []string) error {
	if err := b.checkQualifier(qualifier); err != nil {
		return err
	}
	if b.from.name == "" {
		return sqlstate.Errorf(sqlstate.SyntaxError, "SELECT * with no tables specified is not valid")
	}
	columns := b.from.visible
	for i, c := range columns {
		e, err := b.column(c)
		if err != nil {
			return err
		}
		s.Targets, s.Names = append(s.Targets, e), append(s.Names, b.from.names[i])
	}
	return nil
}

func (b *binder) target(s *Select, target *pg.ResTarget) error {
	e, err := b.whole(target.GetVal())
	if err == nil {
		e, err = b.settle(e)
	}
	name := target.GetName()
	if name == "" {
		name, _ = columnName(target.GetVal())
	}
	s.Targets, s.Names = append(s.Targets, e), append(s.Names, name)
	return err
}

func (b *binder) conditions(s *Select, n *pg.SelectStmt) (err error) {
	if s.Where, err = b.filter("WHERE", n.GetWhereClause()); err != nil || n.GetHavingClause() == nil {
		return err
	}
	having, err := b.requireAll("HAVING", n.GetHavingClause())
	if err == nil {
		s.Having = having[0]
	}
	return err
}

// outputColumn returns the result column that a number or a bare name in ORDER BY or GROUP BY means, or nil.
func (s *Select) outputColumn(clause string, node *pg.Node) (found *expr.Expr, err error) {
	if literal := node.GetAConst(); literal != nil {
		number := int(literal.GetIval().GetIval())
		switch {
		case literal.GetIval() == nil:
			err = sqlstate.Errorf(sqlstate.SyntaxError, "non-integer constant in %s", clause)
		case number < 1 || number > len(s.Names):
			err = sqlstate.Errorf(sqlstate.InvalidColumnReference, "%s position %d is not in select list", clause, number)
		default:
			found = s.Targets[number-1]
		}
		return found, at(positionOf(literal.GetLocation()), err)
	}
	name := words(node.GetColumnRef().GetFields())
	for i := range s.Names {
		if slices.Equal(name, s.Names[i:i+1]) {
			if found != nil && !expr.Equal(found, s.Targets[i]) {
				return nil, at(positionOf(node.GetColumnRef().GetLocation()), sqlstate.Errorf(sqlstate.AmbiguousColumn, "%s %q is ambiguous", clause, name[0]))
			}
			found = s.Targets[i]
		}
	}
	return found, nil
}

func (b *binder) sortKey(term *pg.SortBy, bind func(*pg.Node) (*expr.Expr, error)) (key expr.SortKey, err error) {
	if term.GetSortbyDir() == pg.SortByDir_SORTBY_USING {
		return key, at(positionOf(term.GetLocation()), sqlstate.Unsupported("ORDER BY ... USING"))
	}
	key.Descending = term.GetSortbyDir() == pg.SortByDir_SORTBY_DESC
	key.NullsFirst = key.Descending
	if nulls := term.GetSortbyNulls(); nulls != pg.SortByNulls_SORTBY_NULLS_DEFAULT {
		key.NullsFirst = nulls == pg.SortByNulls_SORTBY_NULLS_FIRST
	}
	if key.Expr, err = bind(term.GetNode()); err == nil {
		key.Expr, err = b.settle(key.Expr)
	}
	if err != nil {
		return key, err
	}
	return key, checkKey(key.Expr, true)
}

func (b *binder) orderBy(s *Select, n *pg.SelectStmt) error {
	for _, term := range n.GetSortClause() {
		key, err := b.sortKey(term.GetSortBy(), func(node *pg.Node) (*expr.Expr, error) {
			if e, err := s.outputColumn("ORDER BY", node); e != nil || err != nil {
				return e, err
			}
			return b.whole(node)
		})
		if err != nil {
			return err
		}
		target := expr.Intern(&s.Targets, key.Expr)
		if s.Distinct && target >= len(s.Names) {
			return at(key.Expr.Position, sqlstate.Errorf(sqlstate.InvalidColumnReference,
				"for SELECT DISTINCT, ORDER BY expressions must appear in select list"))
		}
		if len(s.Targets) > 2*maxTargets {
			return sqlstate.Errorf(sqlstate.TooManyColumns, "ORDER BY can have at most %d entries", maxTargets)
		}
		if !slices.ContainsFunc(s.OrderBy, func(o Ordering) bool { return o.Target == target }) {
			s.OrderBy = append(s.OrderBy, Ordering{target, key.Descending, key.NullsFirst})
		}
	}
	return nil
}

func (b *binder) groupBy(s *Select, n *pg.SelectStmt) error {
	for terms := n.GetGroupClause(); len(terms) > 0; {
		term := terms[0]
		// Brackets around several keys mean nothing.
		if row := term.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
			terms = slices.Concat(row.GetArgs(), terms[1:])
			continue
		}
		terms = terms[1:]
		if term.GetGroupingSet().GetKind() == pg.GroupingSetKind_GROUPING_SET_EMPTY {
			continue
		}
		key, err := b.groupKey(s, term)
		if err != nil {
			return err
		}
		if expr.Intern(&s.GroupBy, key) >= maxTargets {
			return sqlstate.Errorf(sqlstate.TooManyColumns, "GROUP BY can have at most %d entries", maxTargets)
		}
	}
	return nil
}

// groupKey binds a term of GROUP BY. Unlike in ORDER BY, a table's column hides a result column.
func (b *binder) groupKey(s *Select, term *pg.Node) (key *expr.Expr, err error) {
	hidden := false
	if name := words(term.GetColumnRef().GetFields()); len(name) == 1 {
		c, err := b.from.find(name[0])
		if hidden = c != nil; err != nil {
			return nil, err
		}
	}
	if !hidden {
		if key, err = s.outputColumn("GROUP BY", term); err != nil {
			return nil, err
		}
	}
	if key == nil {
		if key, err = b.withoutAggregates("GROUP BY", term); err != nil {
			return nil, err
		}
	}
	if key.Has(expr.Result) {
		return nil, at(key.Position, aggregateNotAllowed("GROUP BY"))
	}
	if key, err = b.settle(key); err != nil {
		return nil, err
	}
	return key, checkKey(key, false)
}

func checkDistinct(s *Select, _ *pg.SelectStmt) error {
	for i := 0; s.Distinct && i < len(s.Targets); i++ {
		if err := checkKey(s.Targets[i], false); err != nil {
			return err
		}
	}
	return nil
}

func (b *binder) limits(s *Select, n *pg.SelectStmt) (err error) {
	if s.Offset, err = b.rowCount("OFFSET", n.GetLimitOffset()); err == nil {
		s.Limit, err = b.rowCount("LIMIT", n.GetLimitCount())
	}
	return err
}

func (b *binder) rowCount(clause string, node *pg.Node) (*expr.Expr, error) {
	if node == nil {
		return nil, nil
	}
	e, err := b.withoutAggregates(clause, node)
	if err != nil {
		return nil, err
	}
	if e.Has(expr.Column) {
		return nil, at(e.Position, sqlstate.Errorf(sqlstate.InvalidColumnReference, "argument of %s must not contain variables", clause))
	}
	return b.require(clause, e, b.int8Type)
}

// Bind binds a SELECT that has no parameters.
func Bind(env Env, n *pg.SelectStmt) (*Select, error) {
	s, err := Query(env, n, nil)
	if err != nil {
		return nil, err
	}
	return s.Query, nil
}
