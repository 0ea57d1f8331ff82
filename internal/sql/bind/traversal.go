package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// traversal is the SEARCH and CYCLE clauses of a recursive query. Each adds columns to both arms of its UNION:
//
//	clause         in the first arm   in the second, from the row that it read
//	DEPTH FIRST    ARRAY[ROW(keys)]   sequence || ROW(keys)
//	BREADTH FIRST  ROW(0, keys)       ROW(the depth in sequence + 1, keys)
//	CYCLE's mark   the default        CASE WHEN ROW(keys) = ANY (path) THEN the mark ELSE the default END
//	CYCLE's path   ARRAY[ROW(keys)]   path || ROW(keys)
//
// A marked row is given, but leads to no others.
type traversal struct {
	// sequence is "" without SEARCH.
	sequence     string
	searchKeys   []string
	breadthFirst bool

	// mark is "" without CYCLE.
	mark, path       string
	cycleKeys        []string
	marked, unmarked *expr.Expr
	// differs compares marks.
	differs *catalog.Operator
}

// added returns the names of the columns that the clauses add.
func (t *traversal) added() (names []string) {
	if t.sequence != "" {
		names = append(names, t.sequence)
	}
	if t.mark != "" {
		names = append(names, t.mark, t.path)
	}
	return names
}

func (b *binder) traversal(search *pg.CTESearchClause, cycle *pg.CTECycleClause) (t traversal, err error) {
	t = traversal{
		sequence: search.GetSearchSeqColumn(), searchKeys: words(search.GetSearchColList()), breadthFirst: search.GetSearchBreadthFirst(),
		mark: cycle.GetCycleMarkColumn(), path: cycle.GetCyclePathColumn(), cycleKeys: words(cycle.GetCycleColList()),
	}
	if cycle == nil {
		return t, nil
	}
	marks, err := b.exprs([]*pg.Node{cycle.GetCycleMarkValue(), cycle.GetCycleMarkDefault()})
	if err != nil {
		return t, err
	}
	if marks, err = b.unify("CYCLE", marks); err != nil {
		return t, err
	}
	t.marked, t.unmarked = marks[0], marks[1]
	t.differs, err = b.resolveOperator([]string{"<>"}, expr.Types(marks))
	return t, err
}

func (r *treeReader) traversal(search, cycle tree) (t traversal, err error) {
	t = traversal{
		sequence: search.Field("search_seq_column").Text(), searchKeys: texts(search.Field("search_col_list")),
		breadthFirst: search.Field("search_breadth_first").IsTrue(),
		mark:         cycle.Field("cycle_mark_column").Text(), path: cycle.Field("cycle_path_column").Text(), cycleKeys: texts(cycle.Field("cycle_col_list")),
	}
	if cycle.IsNil() {
		return t, nil
	}
	marks, err := mapped([]tree{cycle.Field("cycle_mark_value"), cycle.Field("cycle_mark_default")}, r.value)
	if err != nil {
		return t, err
	}
	t.marked, t.unmarked = marks[0], marks[1]
	t.differs, err = r.b.DB.Operator(oidOf(cycle, "cycle_mark_neop"))
	if err == nil && len(t.differs.Args) != len(marks) {
		err = nodetree.ErrMalformed
	}
	return t, err
}

// check makes sure that the keys are among a query's columns, and that the added ones are not.
func (t *traversal) check(columns []string) error {
	for _, keys := range [][]string{t.searchKeys, t.cycleKeys} {
		for i, key := range keys {
			if !slices.Contains(columns, key) {
				return sqlstate.Errorf(sqlstate.SyntaxError, "search or cycle column %q not in WITH query column list", key)
			}
			if slices.Contains(keys[:i], key) {
				return sqlstate.Errorf(sqlstate.DuplicateColumn, "search or cycle column %q specified more than once", key)
			}
		}
	}
	added := t.added()
	for i, name := range added {
		if slices.Contains(columns, name) || slices.Contains(added[:i], name) {
			return sqlstate.Errorf(sqlstate.SyntaxError, "the name %q, of a column that SEARCH or CYCLE adds, is already used", name)
		}
	}
	return nil
}

// traverse returns the arms of a recursive query with the columns that its SEARCH and CYCLE add.
func (b *binder) traverse(q *namedQuery, arms [2]queryBinder) [2]queryBinder {
	return [2]queryBinder{
		func() (*logical.Select, error) { return b.extendedArm(q, arms[0], false) },
		func() (*logical.Select, error) { return b.extendedArm(q, arms[1], true) },
	}
}

func (b *binder) extendedArm(q *namedQuery, bind queryBinder, isRecursive bool) (*logical.Select, error) {
	inner, err := bind()
	if err != nil {
		return nil, err
	}
	count, added := len(inner.Names), q.traversal.added()
	if len(inner.From) == 1 && inner.From[0].Set != nil {
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "with a SEARCH or CYCLE clause, each side of the UNION must be a SELECT")
	}
	if isRecursive {
		err = b.passTrail(q, inner)
	} else {
		inner.Targets, err = expr.Map(inner.Targets, b.settle)
	}
	if err != nil {
		return nil, err
	}
	rows := b.Subquery(inner)
	columns := make([]*expr.Expr, len(inner.Names))
	for i := range columns {
		columns[i] = b.Column(rows.Outputs + i)
	}
	step := traversalStep{b: b, traversal: &q.traversal, values: columns[:count], trail: columns[count:]}
	if isRecursive {
		step.names = q.seed.Names[:count]
	} else {
		step.names = slices.Concat(q.aliases, inner.Names[min(len(q.aliases), count):])
		if len(step.names) > count {
			return nil, errTooManyAliases("WITH query", q.Name, count, len(step.names))
		}
		if err := q.traversal.check(step.names); err != nil {
			return nil, err
		}
	}
	outer := &logical.Select{From: []*logical.From{rows}, Names: slices.Concat(step.names, added), Targets: slices.Clone(step.values)}
	return outer, step.extend(outer)
}

// passTrail makes the second arm give, after its own columns, the added ones of the row that it has read.
func (b *binder) passTrail(q *namedQuery, arm *logical.Select) (err error) {
	count, added := len(arm.Names), q.traversal.added()
	switch {
	case q.work == nil:
		return errNotRecursive
	case !slices.Contains(logical.Leaves(arm.From...), q.work):
		return sqlstate.Errorf(sqlstate.FeatureNotSupported,
			"with a SEARCH or CYCLE clause, the recursive reference to WITH query %q must be at the top level of its right-hand SELECT", q.Name)
	case count+len(added) != len(q.seed.Names):
		return sqlstate.Errorf(sqlstate.SyntaxError, "each UNION query must have the same number of columns")
	case arm.Grouped || arm.Distinct || len(arm.OrderBy) > 0:
		return sqlstate.Unsupported("SEARCH or CYCLE over a recursive term that groups, sorts or has DISTINCT")
	}
	for i, seed := range q.seed.Targets[:count] {
		// The keys must have the seed's types. A column that does not convert to its own is reported with the UNION's.
		if converted, err := b.convert(arm.Targets[i], seed.Type, types.NoModifier, implicitly); err == nil {
			arm.Targets[i] = converted
		}
	}
	for i := range added {
		arm.Targets = append(arm.Targets, b.Column(q.work.Outputs+count+i))
	}
	arm.Names = slices.Concat(arm.Names, added)
	return nil
}

var errNotRecursive = sqlstate.Errorf(sqlstate.SyntaxError, "WITH query is not recursive").WithHint("Leave SEARCH and CYCLE out.")

// traversalStep computes the added columns of one arm.
type traversalStep struct {
	b *binder
	*traversal
	names  []string
	values []*expr.Expr
	// trail has the added columns of the row before. It is empty in the first arm.
	trail []*expr.Expr
}

// before returns an added column of the row before, or nil in the first arm.
func (s *traversalStep) before(name string) *expr.Expr {
	if len(s.trail) == 0 {
		return nil
	}
	return s.trail[slices.Index(s.added(), name)]
}

func (s *traversalStep) extend(arm *logical.Select) error {
	if s.sequence != "" {
		sequence, err := s.nextSequence()
		if err != nil {
			return err
		}
		arm.Targets = append(arm.Targets, sequence)
	}
	if s.mark == "" {
		return nil
	}
	row, path, err := s.nextPath(s.cycleKeys, s.before(s.path))
	if err != nil {
		return err
	}
	if len(s.trail) == 0 {
		// Both arms give a choice between the marks, so that their modifiers and collations agree.
		mark, err := s.b.caseOf([]*expr.Expr{wordConstant(s.b.boolType, 0)}, []*expr.Expr{s.marked}, s.unmarked)
		arm.Targets = append(arm.Targets, mark, path)
		return err
	}
	seen, err := s.b.quantified(expr.Any, []string{"pg_catalog", "="}, row, s.before(s.path))
	if err != nil {
		return err
	}
	mark, err := s.b.caseOf([]*expr.Expr{seen}, []*expr.Expr{s.marked}, s.unmarked)
	if err != nil {
		return err
	}
	arm.Targets = append(arm.Targets, mark, path)
	arm.Where, err = s.b.test("CYCLE", s.differs, s.before(s.mark), s.marked)
	return err
}

func (s *traversalStep) keyValues(keys []string) (values []*expr.Expr) {
	for _, key := range keys {
		values = append(values, s.values[slices.Index(s.names, key)])
	}
	return values
}

// nextPath returns the row of some keys, and an array of those of a path and it. path may be nil.
func (s *traversalStep) nextPath(keys []string, path *expr.Expr) (row, longer *expr.Expr, err error) {
	if path == nil {
		if row, err = s.b.anonymousRecord(keys, s.keyValues(keys)); err != nil {
			return nil, nil, err
		}
		longer, err = s.b.pack(row.Type, []*expr.Expr{row})
		return row, longer, err
	}
	if row, err = s.rowLike(path.Type.Element, s.keyValues(keys)); err != nil {
		return nil, nil, err
	}
	longer, err = s.b.operator([]string{"pg_catalog", "||"}, path, row)
	return row, longer, err
}

func (s *traversalStep) nextSequence() (*expr.Expr, error) {
	before := s.before(s.sequence)
	if !s.breadthFirst {
		_, path, err := s.nextPath(s.searchKeys, before)
		return path, err
	}
	keys := s.keyValues(s.searchKeys)
	if before == nil {
		return s.b.anonymousRecord(append([]string{"*DEPTH*"}, s.searchKeys...), append([]*expr.Expr{wordConstant(s.b.int8Type, 0)}, keys...))
	}
	depth, err := s.b.fieldAt(before, 0)
	if err != nil {
		return nil, err
	}
	depth, err = s.b.operator([]string{"pg_catalog", "+"}, depth, wordConstant(s.b.int8Type, 1))
	if err != nil {
		return nil, err
	}
	return s.rowLike(before.Type, append([]*expr.Expr{depth}, keys...))
}

// rowLike makes a row of the type that the first arm has made.
func (s *traversalStep) rowLike(t *types.Type, values []*expr.Expr) (*expr.Expr, error) {
	for i, field := range t.Fields {
		if values[i].Type != field.Type {
			return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "the column %q has type %s in the non-recursive term, but type %s in the recursive one",
				field.Name, typeName(field.Type), typeName(values[i].Type))
		}
	}
	return s.b.applySyntax(makeRecord, t, values...)
}
