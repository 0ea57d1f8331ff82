package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
)

// jsonTable is a call of JSON_TABLE that is being bound.
type jsonTable struct {
	builtin.JSONTable
	args  *jsonArguments
	names []string
	// taken has the names of the columns and paths so far.
	taken []string
}

func (b *binder) fromJSONTable(f *logical.From, n *pg.JsonTable) (*entry, error) {
	if b.Style.Release.IsPlainName("json_table") {
		return nil, b.errLaterSyntax("json_table")
	}
	const place = "JSON_TABLE"
	defer func(level *scope, clause string) { level.noAggregates = clause }(b.scope, b.scope.noAggregates)
	b.scope.noAggregates = place
	args, err := b.jsonArguments(n.GetContextItem(), n.GetPassing())
	if err != nil {
		return nil, err
	}
	t := &jsonTable{args: args}
	switch onError := n.GetOnError(); {
	case onError.GetBtype() == pg.JsonBehaviorType_JSON_BEHAVIOR_ERROR:
		t.FailsOnError = true
	case onError != nil && onError.GetBtype() != pg.JsonBehaviorType_JSON_BEHAVIOR_EMPTY && onError.GetBtype() != pg.JsonBehaviorType_JSON_BEHAVIOR_EMPTY_ARRAY:
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "invalid ON ERROR behavior").WithDetail("Only EMPTY [ ARRAY ] or ERROR is allowed in the top-level ON ERROR clause.")
	}
	if t.Root, err = b.jsonTablePath(t, n.GetPathspec(), n.GetColumns()); err != nil {
		return nil, err
	}
	for _, arg := range args.list {
		if err := checkPlain(arg, place); err != nil {
			return nil, err
		}
	}
	return b.jsonTableItem(f, t)
}

func (t *jsonTable) take(name string) error {
	if name != "" && slices.Contains(t.taken, name) {
		return sqlstate.Errorf(sqlstate.DuplicateAlias, "duplicate JSON_TABLE column or path name: %s", name)
	}
	t.taken = append(t.taken, name)
	return checkTargets(len(t.taken))
}

// jsonTablePath numbers a path's own columns before those of the nested ones, wherever they were written.
func (b *binder) jsonTablePath(t *jsonTable, spec *pg.JsonTablePathSpec, columns []*pg.Node) (path builtin.JSONTablePath, _ error) {
	rows, err := b.jsonPath(spec.GetString_())
	if err != nil {
		return path, err
	}
	path.Path = t.args.add(rows)
	if err := t.take(spec.GetName()); err != nil {
		return path, err
	}
	nested, own := slice.Partition(slice.Map(columns, (*pg.Node).GetJsonTableColumn), func(c *pg.JsonTableColumn) bool {
		return c.GetColtype() == pg.JsonTableColumnType_JTC_NESTED
	})
	for _, c := range own {
		query, err := b.jsonTableColumn(t, c)
		if err != nil {
			return path, at(positionOf(c.GetLocation()), err)
		}
		if query == nil && slices.ContainsFunc(path.Columns, func(i int) bool { return t.Columns[i] == nil }) {
			return path, sqlstate.Errorf(sqlstate.SyntaxError, "only one FOR ORDINALITY column is allowed")
		}
		path.Columns = append(path.Columns, len(t.Columns))
		t.Columns, t.names = append(t.Columns, query), append(t.names, c.GetName())
	}
	path.Nested, err = mapped(nested, func(c *pg.JsonTableColumn) (builtin.JSONTablePath, error) {
		return b.jsonTablePath(t, c.GetPathspec(), c.GetColumns())
	})
	return path, err
}

// jsonTableColumn returns nil for FOR ORDINALITY.
func (b *binder) jsonTableColumn(t *jsonTable, c *pg.JsonTableColumn) (*builtin.JSONQuery, error) {
	if err := t.take(c.GetName()); err != nil || c.GetColtype() == pg.JsonTableColumnType_JTC_FOR_ORDINALITY {
		return nil, err
	}
	columnType, _, err := b.namedType(c.GetTypeName())
	if err != nil {
		return nil, err
	}
	call := &pg.JsonFuncExpr{
		Op: pg.JsonExprOp_JSON_VALUE_OP, Pathspec: c.GetPathspec().GetString_(), OnEmpty: c.GetOnEmpty(), OnError: c.GetOnError(),
		Output: &pg.JsonOutput{TypeName: c.GetTypeName(), Returning: &pg.JsonReturning{Format: c.GetFormat()}}, Wrapper: c.GetWrapper(), Quotes: c.GetQuotes(),
	}
	if call.Pathspec == nil {
		call.Pathspec = pg.MakeAConstStrNode(string(jsonb.AppendQuoted([]byte("$."), []byte(c.GetName()))), c.GetLocation())
	}
	takesDocuments := slices.Contains([]types.Kind{types.JSON, types.JSONB, types.Array, types.Composite}, columnType.Kind)
	switch {
	case c.GetColtype() == pg.JsonTableColumnType_JTC_EXISTS:
		call.Op = pg.JsonExprOp_JSON_EXISTS_OP
	case c.GetColtype() == pg.JsonTableColumnType_JTC_FORMATTED || takesDocuments ||
		c.GetWrapper() > pg.JsonWrapper_JSW_UNSPEC || c.GetQuotes() > pg.JsonQuotes_JS_QUOTES_UNSPEC:
		call.Op = pg.JsonExprOp_JSON_QUERY_OP
	}
	return b.jsonQuery(call, t.args)
}

func (b *binder) jsonTableItem(f *logical.From, t *jsonTable) (*entry, error) {
	if len(t.Columns) == 0 {
		return nil, sqlstate.Unsupported("JSON_TABLE with no column")
	}
	t.Passing = t.args.passing
	call := expr.New(expr.SetCall, b.int4Type, t.args.list...)
	call.Call, call.Set = syntaxCall("json_table", false, builtin.Function{}), &expr.Set{Implementation: t.Function()}
	call.Call.Function.Immutable, call.Call.Function.ReturnsSet, call.Call.Collation = false, true, b.defaultCollation
	columns := make([]*expr.Expr, len(t.Columns))
	for i, query := range t.Columns {
		if query == nil {
			query = &builtin.JSONQuery{Type: b.int4Type, Modifier: types.NoModifier}
		}
		column, err := b.node(expr.SetCall, query.Type)
		if err != nil {
			return nil, err
		}
		column.Call, column.Set, column.Slot, column.Modifier = call.Call, call.Set, i, query.Modifier
		columns[i] = column.WithArgs(call.Args)
		call.Set.Outputs = append(call.Set.Outputs, catalog.Output{Name: t.names[i], Type: query.Type})
	}
	f.Calls = append(f.Calls, columns[0])
	return b.derived(f, "json_table", t.names, columns), nil
}
