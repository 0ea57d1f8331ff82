package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The values of RTEKind: what an entry of a range table is.
const (
	rteRelation  = 0
	rteSubquery  = 1
	rteJoin      = 2
	rteFunction  = 3
	rteTableFunc = 4
	rteValues    = 5
	rteCTE       = 6
	rteGroup     = 9
)

// columnReader returns a new reference to a table's column, by its number. Column 0 is the whole row.
type columnReader func(number int) (*expr.Expr, error)

// treeLevel is the state of reading one QUERY, or an expression over one table.
type treeLevel struct {
	outer *treeLevel
	query tree
	scope *scope
	// tables goes with the query's range table. It has nil for an entry that is not bound yet, or has no columns of its own.
	tables []columnReader
	// joins has the items of the joins that are bound, by their numbers.
	joins   map[int]*logical.From
	targets *targetList
	// matchesKeys is set once WHERE is bound, if GROUP BY will compare expressions.
	matchesKeys bool
	subqueries  []storedSubquery
}

// up returns the level that is some queries further out, or nil.
func (l *treeLevel) up(levels int) *treeLevel {
	for ; levels > 0 && l != nil; levels-- {
		l = l.outer
	}
	return l
}

// entry returns a RANGETBLENTRY by its number from 1, or the zero Node.
func (l *treeLevel) entry(number int) tree { return l.query.Field("rtable").Item(number - 1) }

func (r *treeReader) variable(n tree) (*expr.Expr, error) {
	level := r.level.up(intOf(n, "varlevelsup"))
	if level == nil {
		return nil, nodetree.ErrMalformed
	}
	table, number := intOf(n, "varno"), intOf(n, "varattno")
	column, err := itemNumbered(level.tables, table)
	if err != nil {
		return nil, err
	}
	if column != nil {
		return column(number)
	}
	// The columns of a join, and the keys of a grouping step, are expressions of their level.
	defer func(current *treeLevel, names *scope) { r.level, r.b.scope = current, names }(r.level, r.b.scope)
	r.level, r.b.scope = level, level.scope
	switch entry := level.entry(table); {
	case intOf(entry, "rtekind") == rteGroup:
		return r.expr(entry.Field("groupexprs").Item(number - 1))
	case intOf(entry, "rtekind") != rteJoin || level.joins[table] == nil:
		return nil, nodetree.ErrMalformed
	case number == 0:
		return r.joinRow(level.joins[table], entry)
	default:
		return r.expr(entry.Field("joinaliasvars").Item(number - 1))
	}
}

// joinRow leaves out the columns that the join's tables have lost since.
func (r *treeReader) joinRow(join *logical.From, entry tree) (*expr.Expr, error) {
	var names []string
	var columns []*expr.Expr
	for i, source := range entry.Field("joinaliasvars").Items {
		lost, err := r.isLost(source)
		if err != nil {
			return nil, err
		}
		if lost {
			continue
		}
		column, err := r.expr(source)
		if err != nil {
			return nil, err
		}
		names, columns = append(names, entry.Field("eref").Field("colnames").Item(i).Text()), append(columns, column)
	}
	return r.b.joinRow(r.level.scope, join, names, columns)
}

func (r *treeReader) isLost(column tree) (bool, error) {
	entry := r.level.entry(intOf(column, "varno"))
	if entry.IsNil() || intOf(entry, "rtekind") != rteRelation {
		return column.IsNil(), nil
	}
	relation, err := r.b.DB.Relation(oidOf(entry, "relid"))
	if relation == nil {
		return false, err
	}
	c, err := relation.ColumnNumbered(intOf(column, "varattno"))
	return c == nil, err
}

// fromItem binds a RANGETBLREF or a JOINEXPR.
func (r *treeReader) fromItem(n tree) (*logical.From, error) {
	return r.b.item(func(f *logical.From) error {
		if n.Word == "JOINEXPR" {
			return r.join(f, n)
		}
		number := intOf(n, "rtindex")
		entry := r.level.entry(number)
		if entry.IsNil() {
			return nodetree.ErrMalformed
		}
		in, column, err := r.table(f, entry)
		if err != nil {
			return err
		}
		r.level.tables[number-1] = column
		alias := entry.Field("alias")
		if alias.IsNil() {
			return nil
		}
		f.Alias = alias.Field("aliasname").Text()
		in.name = f.Alias
		// A relation's row keeps its own names, and it may have lost columns since.
		if in.relation != nil {
			return nil
		}
		names := texts(alias.Field("colnames"))
		return in.rename("table", names[:min(len(names), len(in.names))])
	})
}

func (r *treeReader) join(f *logical.From, n tree) (err error) {
	j, slots := &logical.Join{}, sideSlots{left: len(r.b.Slots)}
	j.Left, err = r.fromItem(n.Field("larg"))
	if err != nil {
		return err
	}
	slots.right = len(r.b.Slots)
	j.Right, err = r.fromItem(n.Field("rarg"))
	if err != nil {
		return err
	}
	if err := r.b.orient(j, enumOf[pg.JoinType](n, "jointype"), slots); err != nil {
		return err
	}
	f.Join, r.level.joins[intOf(n, "rtindex")] = j, f
	j.On, err = r.clause(n.Field("quals"), r.b.boolType)
	return err
}

// table makes an item the rows of a RANGETBLENTRY.
func (r *treeReader) table(f *logical.From, n tree) (in *entry, _ columnReader, err error) {
	switch intOf(n, "rtekind") {
	case rteRelation:
		in, err = r.relation(f, n)
	case rteSubquery:
		in, err = r.subqueryItem(n.Field("subquery"), queryRole{})(f)
	case rteValues:
		in, err = r.values(f, n)
	case rteCTE:
		in, err = r.named(f, n)
	case rteFunction:
		return r.functions(f, n)
	case rteTableFunc:
		in, err = r.tableFunction(f, n.Field("tablefunc"))
	default:
		err = nodetree.ErrMalformed
	}
	return in, r.b.columnsOf(in), err
}

func (r *treeReader) relation(f *logical.From, n tree) (*entry, error) {
	relation, err := r.b.DB.Relation(oidOf(n, "relid"))
	if err != nil {
		return nil, err
	}
	if relation == nil {
		return nil, sqlstate.Corrupt("a stored query reads relation %d, which pg_class lacks", oidOf(n, "relid"))
	}
	in, err := r.b.relationItem(f, relation, n.Field("inh").IsTrue())
	sample := n.Field("tablesample")
	if err != nil || sample.IsNil() {
		return in, err
	}
	const bernoulliHandler, systemHandler = 3313, 3314
	method := oidOf(sample, "tsmhandler")
	if method != bernoulliHandler && method != systemHandler || !sample.Field("repeatable").IsNil() {
		return nil, errSampleForm
	}
	percent, err := r.value(sample.Field("args").Item(0))
	if err != nil {
		return nil, err
	}
	return in, r.b.sample(f, percent)
}

func (r *treeReader) values(f *logical.From, n tree) (*entry, error) {
	rows, err := mapped(n.Field("values_lists").Items, r.exprs)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, nodetree.ErrMalformed
	}
	return r.b.valuesItem(f, rows)
}

func (r *treeReader) named(f *logical.From, n tree) (*entry, error) {
	level := r.level.up(intOf(n, "ctelevelsup"))
	if level == nil || level.query.IsNil() {
		return nil, nodetree.ErrMalformed
	}
	q := level.scope.with(n.Field("ctename").Text())
	if q == nil {
		return nil, nodetree.ErrMalformed
	}
	return r.b.readNamed(f, q)
}

// functions binds calls in FROM. Their columns are numbered as they were when the query was stored: a composite
// result's dropped fields count, and those that it has gained since do not.
func (r *treeReader) functions(f *logical.From, n tree) (*entry, columnReader, error) {
	var calls []fromCall
	var positions []int
	shown, names := 0, texts(n.Field("eref").Field("colnames"))
	for _, item := range n.Field("functions").Items {
		value, err := r.callInFrom(item)
		if err != nil {
			return nil, nil, err
		}
		name, _ := itemNumbered(names, len(positions)+1) // It is used only for a call of one column, which has one.
		calls = append(calls, fromCall{value, name})
		stored := slices.Repeat([]int{-1}, max(min(intOf(item, "funccolcount"), types.MaxFields), 0))
		for i, column := range resultColumns(value) {
			if column.Dropped {
				continue
			}
			if i < len(stored) {
				stored[i] = shown
			}
			shown++
		}
		positions = append(positions, stored...)
	}
	if len(calls) == 0 {
		return nil, nil, nodetree.ErrMalformed
	}
	ordinality := n.Field("funcordinality").IsTrue()
	if ordinality {
		positions = append(positions, shown)
	}
	in, err := r.b.functionItem(f, n.Field("eref").Field("aliasname").Text(), calls, ordinality)
	return in, func(number int) (*expr.Expr, error) {
		if number == 0 {
			return r.b.wholeRow(in)
		}
		position, err := itemNumbered(positions, number)
		if err != nil {
			return nil, err
		}
		// PostgreSQL 14 lets a type lose a field that a view reads in this way.
		if position < 0 {
			return nil, sqlstate.Errorf(sqlstate.UndefinedColumn, "attribute %d of type record has been dropped", number)
		}
		return in.column(position)
	}, err
}

func (r *treeReader) callInFrom(n tree) (*expr.Expr, error) {
	call := n.Field("funcexpr")
	if call.Word != "FUNCEXPR" {
		return r.value(call)
	}
	declared, err := r.declaredRecord(n)
	if err != nil {
		return nil, err
	}
	return r.function(call, declared)
}

// columnsOf returns the reader of an entry's columns, which a table numbers with its dropped ones.
func (b *binder) columnsOf(in *entry) columnReader {
	return func(number int) (*expr.Expr, error) {
		switch {
		case number == 0:
			return b.wholeRow(in)
		case in.attribute != nil:
			return tableAttribute(in, number)
		case number < 0 || number > len(in.names):
			return nil, nodetree.ErrMalformed
		}
		return in.column(number - 1)
	}
}

// tableAttribute returns a reference to a table's column, by its number.
func tableAttribute(in *entry, number int) (*expr.Expr, error) {
	c, err := in.relation.ColumnNumbered(number)
	if c == nil || err != nil {
		return nil, cmp.Or(err, error(nodetree.ErrMalformed))
	}
	return in.attribute(c)
}
