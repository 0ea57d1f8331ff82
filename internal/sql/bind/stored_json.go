package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (r *treeReader) json(n tree) (*expr.Expr, error) {
	switch n.Word {
	case "JSONVALUEEXPR":
		return r.expr(n.Field("formatted_expr"))
	case "JSONISPREDICATE":
		value, err := r.expr(n.Field("expr"))
		if err != nil {
			return nil, err
		}
		return r.b.isJSON(value, enumOf[pg.JsonValueType](n, "item_type"), n.Field("unique_keys").IsTrue())
	case "JSONEXPR":
		args, err := r.jsonArguments(n)
		if err != nil {
			return nil, err
		}
		q, err := r.jsonQuery(n, args)
		if err != nil {
			return nil, err
		}
		return r.b.applyJSONQuery(q, args)
	}
	document, err := r.jsonConstructor(n)
	if err != nil || n.Field("coercion").IsNil() {
		return document, err
	}
	return r.withSubject(document, n.Field("coercion"))
}

func (r *treeReader) jsonConstructor(n tree) (*expr.Expr, error) {
	if !n.Field("func").IsNil() {
		return r.expr(n.Field("func"))
	}
	args, err := r.exprs(n.Field("args"))
	if err != nil {
		return nil, err
	}
	made, err := r.b.jsonType(enumOf[pg.JsonFormatType](n.Field("returning").Field("format"), "format_type") == pg.JsonFormatType_JS_FORMAT_JSONB)
	if err != nil {
		return nil, err
	}
	options := builtin.JSONOptions{AbsentOnNull: n.Field("absent_on_null").IsTrue(), UniqueKeys: n.Field("unique").IsTrue()}
	// This enum counts from 1 in the server too.
	switch kind := pg.JsonConstructorType(intOf(n, "type")); {
	case kind == pg.JsonConstructorType_JSCTOR_JSON_OBJECT:
		return r.b.jsonOf(jsonb.Object, options, made, args)
	case kind == pg.JsonConstructorType_JSCTOR_JSON_ARRAY:
		return r.b.jsonOf(jsonb.Array, options, made, args)
	case len(args) != 1:
		return nil, nodetree.ErrMalformed
	case kind == pg.JsonConstructorType_JSCTOR_JSON_SCALAR:
		return r.b.ownCall(&pg.FuncCall{}, "to_json", args[0])
	case options.UniqueKeys:
		return r.b.withUniqueKeys(args[0], made)
	}
	return args[0], checkSerializable(args[0])
}

func (r *treeReader) jsonArguments(n tree) (*jsonArguments, error) {
	list, err := mapped(append([]tree{n.Field("formatted_expr")}, n.Field("passing_values").Items...), r.expr)
	if err != nil {
		return nil, err
	}
	names := texts(n.Field("passing_names"))
	if len(list) != 1+len(names) || list[0].Type.Kind != types.JSONB {
		return nil, nodetree.ErrMalformed
	}
	return &jsonArguments{list, names}, nil
}

func (r *treeReader) jsonPath(n tree, args *jsonArguments) (int, error) {
	path, err := r.expr(n)
	if err == nil && path.Type.Kind != types.JSONPath {
		err = nodetree.ErrMalformed
	}
	return args.add(path), err
}

func (r *treeReader) jsonQuery(n tree, args *jsonArguments) (_ *builtin.JSONQuery, err error) {
	q := &builtin.JSONQuery{
		Op: builtin.JSONOp(intOf(n, "op")), Modifier: modifierOf(n.Field("returning"), "typmod"),
		Wrapper: jsonWrapperOf(enumOf[pg.JsonWrapper](n, "wrapper")),
	}
	if q.Op > builtin.JSONValueOp {
		return nil, nodetree.ErrMalformed
	}
	// JSON_VALUE has this flag too, for a way of its own.
	q.OmitQuotes = q.Op == builtin.JSONQueryOp && n.Field("omit_quotes").IsTrue()
	if q.Type, err = r.b.DB.Type(oidOf(n.Field("returning"), "typid")); err != nil {
		return nil, err
	}
	if err := r.b.checkJSONResult(q); err != nil {
		return nil, err
	}
	if q.Path, err = r.jsonPath(n.Field("path_spec"), args); err != nil {
		return nil, err
	}
	onEmpty, err := r.jsonBehavior(n.Field("on_empty"), q)
	if err != nil {
		return nil, err
	}
	onError, err := r.jsonBehavior(n.Field("on_error"), q)
	q.OnEmpty, q.OnError = args.add(onEmpty), args.add(onError)
	return q, err
}

func (r *treeReader) jsonBehavior(n tree, q *builtin.JSONQuery) (*expr.Expr, error) {
	if n.IsNil() || enumOf[pg.JsonBehaviorType](n, "btype") == pg.JsonBehaviorType_JSON_BEHAVIOR_ERROR {
		return nil, nil
	}
	value, err := r.expr(n.Field("expr"))
	switch {
	case err != nil:
		return nil, err
	case value.Op == expr.Const && value.Value.Null:
		return r.b.constant(q.Type, value.Value)
	case value.Type.Kind != types.JSONB && value.Type.Kind != types.Bool && value.Type.Base() != q.Type.Base():
		return nil, nodetree.ErrMalformed
	}
	return value, nil
}

// tableFunction binds a TABLEFUNC.
func (r *treeReader) tableFunction(f *logical.From, n tree) (*entry, error) {
	plan := n.Field("plan")
	if plan.IsNil() {
		return nil, sqlstate.Unsupported("XMLTABLE in a stored query")
	}
	args, err := r.jsonArguments(n.Field("docexpr"))
	if err != nil {
		return nil, err
	}
	t := &jsonTable{args: args, names: texts(n.Field("colnames"))}
	t.FailsOnError = plan.Field("errorOnError").IsTrue()
	t.Columns, err = mapped(n.Field("colvalexprs").Items, func(column tree) (*builtin.JSONQuery, error) {
		if column.IsNil() {
			return nil, nil
		}
		return r.jsonQuery(column, args)
	})
	if err != nil {
		return nil, err
	}
	paths, err := r.jsonTablePaths(t, plan)
	if err != nil {
		return nil, err
	}
	if len(paths) != 1 || len(t.names) != len(t.Columns) {
		return nil, nodetree.ErrMalformed
	}
	t.Root = paths[0]
	return r.b.jsonTableItem(f, t)
}

// jsonTablePaths binds a JSONTABLEPATHSCAN, or those of a JSONTABLESIBLINGJOIN.
func (r *treeReader) jsonTablePaths(t *jsonTable, n tree) (_ []builtin.JSONTablePath, err error) {
	defer r.b.ascend()
	if err := r.b.descend(); err != nil || n.IsNil() {
		return nil, err
	}
	if n.Word == "JSONTABLESIBLINGJOIN" {
		sides, err := mapped([]tree{n.Field("lplan"), n.Field("rplan")}, func(side tree) ([]builtin.JSONTablePath, error) { return r.jsonTablePaths(t, side) })
		return slices.Concat(sides...), err
	}
	var path builtin.JSONTablePath
	if path.Path, err = r.jsonPath(n.Field("path").Field("value"), t.args); err != nil {
		return nil, err
	}
	for column := max(intOf(n, "colMin"), 0); column <= min(intOf(n, "colMax"), len(t.Columns)-1); column++ {
		path.Columns = append(path.Columns, column)
	}
	path.Nested, err = r.jsonTablePaths(t, n.Field("child"))
	return []builtin.JSONTablePath{path}, err
}
