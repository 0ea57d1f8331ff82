package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// targetList has the TARGETENTRY nodes of a query or an aggregate, and the values of those that are bound.
// Sorting and grouping refer to them. The shown ones come first, and the others serve only as keys.
type targetList struct {
	entries []tree
	values  []*expr.Expr
}

func newTargetList(list tree) *targetList {
	return &targetList{list.Items, make([]*expr.Expr, len(list.Items))}
}

func (l *targetList) shown() []tree {
	if end := slices.IndexFunc(l.entries, func(target tree) bool { return target.Field("resjunk").IsTrue() }); end >= 0 {
		return l.entries[:end]
	}
	return l.entries
}

// key returns the value of the target that a clause refers to.
func (r *treeReader) key(targets *targetList, reference int) (_ *expr.Expr, err error) {
	i := slices.IndexFunc(targets.entries, func(target tree) bool { return intOf(target, "ressortgroupref") == reference })
	if i < 0 {
		return nil, nodetree.ErrMalformed
	}
	if targets.values[i] == nil {
		targets.values[i], err = r.value(targets.entries[i].Field("expr"))
	}
	return targets.values[i], err
}

// value binds a result column.
func (r *treeReader) value(n tree) (*expr.Expr, error) {
	if n.IsNil() {
		return nil, nodetree.ErrMalformed
	}
	return r.whole(n)
}

func (r *treeReader) sortKeys(clauses tree, targets *targetList) ([]expr.SortKey, error) {
	return mapped(clauses.Items, func(clause tree) (expr.SortKey, error) {
		value, err := r.key(targets, intOf(clause, "tleSortGroupRef"))
		if err != nil {
			return expr.SortKey{}, err
		}
		operator, err := r.b.DB.Operator(oidOf(clause, "sortop"))
		if err != nil {
			return expr.SortKey{}, err
		}
		key, err := r.b.sortKeyBy(operator, value)
		key.NullsFirst = clause.Field("nulls_first").IsTrue()
		return key, err
	})
}

// equalityKeys binds the terms of GROUP BY, PARTITION BY or DISTINCT.
func (r *treeReader) equalityKeys(clauses tree) ([]*expr.Expr, error) {
	return mapped(clauses.Items, func(clause tree) (*expr.Expr, error) {
		value, err := r.key(r.level.targets, intOf(clause, "tleSortGroupRef"))
		if err != nil {
			return nil, err
		}
		operator, err := r.b.DB.Operator(oidOf(clause, "eqop"))
		if err != nil {
			return nil, err
		}
		equality, err := r.b.DB.Comparison(operator)
		if err == nil && !equality.Native {
			err = sqlstate.Unsupported("grouping by the user-defined operator %s", operator.Name)
		}
		return value, err
	})
}

// subqueryItem returns what makes an item the rows of a QUERY that lies within the current level.
func (r *treeReader) subqueryItem(n tree, role queryRole) itemBinder {
	return r.b.queryItem(r.queryOf(n, role))
}

func (r *treeReader) queryOf(n tree, role queryRole) queryBinder {
	outer := r.level
	return func() (*logical.Select, error) {
		defer func(level *treeLevel) { r.level = level }(r.level)
		r.level = outer
		return r.query(n, role)
	}
}

// writingCommands names the values of CmdType that write.
var writingCommands = map[pg.CmdType]string{
	pg.CmdType_CMD_INSERT: "INSERT", pg.CmdType_CMD_UPDATE: "UPDATE", pg.CmdType_CMD_DELETE: "DELETE", pg.CmdType_CMD_MERGE: "MERGE",
}

// query binds a QUERY as a level of its own.
func (r *treeReader) query(n tree, role queryRole) (s *logical.Select, err error) {
	b, command := r.b, enumOf[pg.CmdType](n, "commandType")
	switch {
	case n.Word != "QUERY":
		return nil, nodetree.ErrMalformed
	case command != pg.CmdType_CMD_SELECT:
		return nil, ReadOnly(cmp.Or(writingCommands[command], "a stored command"))
	case !n.Field("rowMarks").IsNil():
		return nil, ReadOnly("SELECT FOR UPDATE or FOR SHARE")
	}
	defer b.ascend()
	if err := b.descend(); err != nil {
		return nil, err
	}
	defer b.enterLevel()()
	defer func(outer *treeLevel) { r.level = outer }(r.level)
	r.level = &treeLevel{
		outer: r.level, query: n, scope: b.scope,
		tables: make([]columnReader, len(n.Field("rtable").Items)), joins: map[int]*logical.From{},
	}
	if err := r.with(n); err != nil {
		return nil, err
	}
	r.level.targets = newTargetList(n.Field("targetList"))
	if operation := n.Field("setOperations"); operation.IsNil() {
		s, err = r.selection(n, role)
	} else {
		s, err = b.selectAll(r.setOperation(operation, role.named))
	}
	if err != nil {
		return nil, err
	}
	copy(r.level.targets.values, s.Targets)
	for _, clause := range []func(*logical.Select, tree) error{r.orderBy, r.groupBy, r.distinct, r.limits} {
		if err := clause(s, n); err != nil {
			return nil, err
		}
	}
	return s, b.finishLevel(s, !n.Field("groupClause").IsNil() || !n.Field("groupingSets").IsNil())
}

func (r *treeReader) with(n tree) (err error) {
	var queries []*namedQuery
	for _, cte := range n.Field("cteList").Items {
		q := r.b.newNamedQuery(cte.Field("ctename").Text(), texts(cte.Field("aliascolnames")), enumOf[pg.CTEMaterialize](cte, "ctematerialized"))
		q.traversal, err = r.traversal(cte.Field("search_clause"), cte.Field("cycle_clause"))
		if err != nil {
			return err
		}
		q.bind = r.subqueryItem(cte.Field("ctequery"), queryRole{named: q})
		queries = append(queries, q)
	}
	r.b.scope.withs = queries
	for _, q := range queries {
		if err := r.b.bindNamed(q); err != nil {
			return err
		}
	}
	return nil
}

// selection binds FROM, WHERE, the result columns and HAVING.
func (r *treeReader) selection(n tree, role queryRole) (s *logical.Select, err error) {
	s = &logical.Select{}
	joins := n.Field("jointree")
	s.From, err = mapped(joins.Field("fromlist").Items, r.fromItem)
	if err != nil {
		return nil, err
	}
	s.Where, err = r.clause(joins.Field("quals"), r.b.boolType)
	if err != nil {
		return nil, err
	}
	r.level.matchesKeys = !n.Field("groupClause").IsNil()
	if n.Field("hasAggs").IsTrue() && n.Field("hasSubLinks").IsTrue() {
		r.b.reserveSpare()
	}
	for i, target := range r.level.targets.shown() {
		value, err := r.target(i, role)
		if err != nil {
			return nil, err
		}
		s.Targets, s.Names = append(s.Targets, value), append(s.Names, cmp.Or(target.Field("resname").Text(), "?column?"))
	}
	s.Having, err = r.clause(n.Field("havingQual"), r.b.boolType)
	return s, cmp.Or(err, checkTargets(len(s.Targets)))
}

// target binds a shown target, unless a window has needed it before.
func (r *treeReader) target(i int, role queryRole) (value *expr.Expr, err error) {
	targets := r.level.targets
	value = targets.values[i]
	if value == nil {
		value, err = r.value(targets.entries[i].Field("expr"))
	}
	if err == nil && !role.arm {
		value, err = r.b.settle(value)
	}
	// A call that returns a set has a say in the other columns' rows.
	if i < len(role.view) && sqlstate.Is(err, sqlstate.FeatureNotSupported) && !r.level.query.Field("hasTargetSRFs").IsTrue() {
		value, err = r.b.deferFailure(role.view[i], err), nil
	}
	targets.values[i] = value
	return value, err
}

// setOperation returns what makes an item the rows of a SETOPERATIONSTMT.
func (r *treeReader) setOperation(n tree, named *namedQuery) itemBinder {
	return func(f *logical.From) (*entry, error) {
		kind := enumOf[pg.SetOperation](n, "op")
		if kind < pg.SetOperation_SETOP_UNION || kind > pg.SetOperation_SETOP_EXCEPT {
			return nil, nodetree.ErrMalformed
		}
		return r.b.combine(f, kind, n.Field("all").IsTrue(), [2]queryBinder{r.arm(n.Field("larg")), r.arm(n.Field("rarg"))}, named)
	}
}

func (r *treeReader) arm(n tree) queryBinder {
	if n.Word == "RANGETBLREF" {
		return r.queryOf(r.level.entry(intOf(n, "rtindex")).Field("subquery"), queryRole{arm: true})
	}
	return func() (*logical.Select, error) {
		defer r.b.enterLevel()()
		return r.b.selectAll(r.setOperation(n, nil))
	}
}

func (r *treeReader) orderBy(s *logical.Select, n tree) error {
	keys, err := r.sortKeys(n.Field("sortClause"), r.level.targets)
	for i := 0; err == nil && i < len(keys); i++ {
		err = addOrdering(s, keys[i])
	}
	return err
}

func (r *treeReader) distinct(s *logical.Select, n tree) error {
	keys, err := r.equalityKeys(n.Field("distinctClause"))
	switch {
	case err != nil || len(keys) == 0:
		return err
	case n.Field("hasDistinctOn").IsTrue():
		return r.b.distinctOn(s, keys)
	}
	return r.b.distinctRows(s)
}

func (r *treeReader) groupBy(s *logical.Select, n tree) error {
	clauses := n.Field("groupClause")
	keys, err := r.equalityKeys(clauses)
	if err != nil {
		return err
	}
	positions := map[int]int{}
	for i, key := range keys {
		positions[intOf(clauses.Items[i], "tleSortGroupRef")], err = r.b.addGroupKey(s, key)
		if err != nil {
			return err
		}
	}
	var expand func(set tree) ([][]int, error)
	expand = func(set tree) ([][]int, error) {
		kind, content := enumOf[pg.GroupingSetKind](set, "kind"), set.Field("content").Items
		if kind != pg.GroupingSetKind_GROUPING_SET_SIMPLE {
			return groupingSets(kind, content, expand)
		}
		return product(content, func(reference tree) ([][]int, error) {
			position, known := positions[int(reference.Int())]
			if !known {
				return nil, nodetree.ErrMalformed
			}
			return [][]int{{position}}, nil
		})
	}
	sets, err := product(n.Field("groupingSets").Items, expand)
	if err != nil {
		return err
	}
	return r.b.useSets(s, sets, n.Field("groupDistinct").IsTrue())
}

func (r *treeReader) limits(s *logical.Select, n tree) (err error) {
	// The parser library numbers LimitOption otherwise than the server does.
	const limitOptionWithTies = 1
	s.Offset, err = r.clause(n.Field("limitOffset"), r.b.int8Type)
	if err != nil {
		return err
	}
	s.Limit, err = r.clause(n.Field("limitCount"), r.b.int8Type)
	s.WithTies = s.Limit != nil && intOf(n, "limitOption") == limitOptionWithTies
	return err
}

// declaredRecord returns the type that a RANGETBLFUNCTION's column definition list describes, or nil if it has none.
func (r *treeReader) declaredRecord(n tree) (*types.Type, error) {
	var columns []*catalog.Column
	for i, name := range texts(n.Field("funccolnames")) {
		number := func(list string) int64 { return n.Field(list).Item(i).Int() }
		t, err := r.b.DB.Type(types.OID(number("funccoltypes")))
		if err != nil {
			return nil, err
		}
		columns = append(columns, &catalog.Column{Name: name, Type: t, Modifier: int32(number("funccoltypmods")), Collation: types.OID(number("funccolcollations"))})
	}
	return r.b.recordOf(columns)
}
