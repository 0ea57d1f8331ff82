package bind

import (
	"cmp"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// JSON_EXISTS, JSON_QUERY and JSON_VALUE.

var jsonFunctionNames = [...]string{builtin.JSONExistsOp: "json_exists", builtin.JSONQueryOp: "json_query", builtin.JSONValueOp: "json_value"}

func jsonOpOf(op pg.JsonExprOp) builtin.JSONOp {
	return builtin.JSONOp(op - pg.JsonExprOp_JSON_EXISTS_OP)
}

func jsonWrapperOf(wrapper pg.JsonWrapper) builtin.JSONWrapper {
	return builtin.JSONWrapper(max(wrapper-pg.JsonWrapper_JSW_NONE, 0))
}

// jsonArguments gathers what a call of a query function or of JSON_TABLE takes: the document, the values of PASSING, and the rest.
type jsonArguments struct {
	list    []*expr.Expr
	passing []string
}

// add returns the position of an argument, or 0 for nil.
func (a *jsonArguments) add(e *expr.Expr) int {
	if e == nil {
		return 0
	}
	a.list = append(a.list, e)
	return len(a.list) - 1
}

func (b *binder) jsonArguments(document *pg.JsonValueExpr, passing []*pg.Node) (*jsonArguments, error) {
	binary, err := b.jsonType(true)
	if err != nil {
		return nil, err
	}
	first, err := b.jsonInput(document, binary)
	if err != nil {
		return nil, err
	}
	a := &jsonArguments{list: []*expr.Expr{first}}
	for _, node := range passing {
		value, err := b.passedValue(node.GetJsonArgument().GetVal(), binary)
		if err != nil {
			return nil, err
		}
		a.list, a.passing = append(a.list, value), append(a.passing, node.GetJsonArgument().GetName())
	}
	return a, nil
}

// isPathValue reports whether a value of PASSING goes to the path as it is.
func isPathValue(t *types.Type) bool {
	return t.Category == stringCategory || slices.Contains([]types.OID{
		types.BoolOID, types.NumericOID, types.Int2OID, types.Int4OID, types.Int8OID, types.Float4OID, types.Float8OID,
		types.DateOID, types.TimeOID, types.TimeTZOID, types.TimestampOID, types.TimestampTZOID,
	}, t.OID)
}

func (b *binder) passedValue(n *pg.JsonValueExpr, binary *types.Type) (*expr.Expr, error) {
	value, err := b.jsonInput(&pg.JsonValueExpr{RawExpr: n.GetRawExpr()}, nil)
	if err != nil {
		return nil, err
	}
	isText := value.Type.Category == stringCategory || value.Type.OID == types.ByteaOID
	switch format := n.GetFormat(); {
	case hasFormat(format) && (isText || hasEncoding(format)):
		return b.formatted(value, format, nil)
	case isJSONType(value.Type) || !hasFormat(format) && isPathValue(value.Type):
		return value, nil
	}
	hasCast, err := b.canCoerce(value.Type, binary, explicitly)
	switch {
	case err != nil:
		return nil, err
	case hasCast:
		return b.coerce(value, binary, types.NoModifier, explicitly)
	}
	return b.ownCall(&pg.FuncCall{}, "to_jsonb", value)
}

func (b *binder) jsonPath(node *pg.Node) (*expr.Expr, error) {
	path, err := b.expr(node)
	if err != nil {
		return nil, err
	}
	t, err := b.DB.Type(types.JSONPathOID)
	if err != nil {
		return nil, err
	}
	converts, err := b.canCoerce(path.Type, t, explicitly)
	if err != nil || !converts {
		return nil, cmp.Or(err, error(sqlstate.Errorf(sqlstate.DatatypeMismatch, "JSON path expression must be of type jsonpath, not of type %s", typeName(path.Type))))
	}
	return b.coerce(path, t, types.NoModifier, explicitly)
}

func (b *binder) jsonFunction(n *pg.JsonFuncExpr) (*expr.Expr, error) {
	args, err := b.jsonArguments(n.GetContextItem(), n.GetPassing())
	if err != nil {
		return nil, err
	}
	q, err := b.jsonQuery(n, args)
	if err != nil {
		return nil, err
	}
	return b.applyJSONQuery(q, args)
}

func (b *binder) applyJSONQuery(q *builtin.JSONQuery, args *jsonArguments) (*expr.Expr, error) {
	clauses := fmt.Sprintf("%v %q", *q, args.passing)
	e, err := b.applySyntax(b.jsonCall(jsonFunctionNames[q.Op], clauses, false, q.Function(args.passing)), q.Type, args.list...)
	if err != nil {
		return nil, err
	}
	e.Modifier = q.Modifier
	return e, nil
}

// jsonQuery binds all of a call but its document and PASSING.
func (b *binder) jsonQuery(n *pg.JsonFuncExpr, args *jsonArguments) (*builtin.JSONQuery, error) {
	q := &builtin.JSONQuery{Op: jsonOpOf(n.GetOp()), Wrapper: jsonWrapperOf(n.GetWrapper()), OmitQuotes: n.GetQuotes() == pg.JsonQuotes_JS_QUOTES_OMIT}
	format := n.GetOutput().GetReturning().GetFormat()
	switch {
	case q.Op != builtin.JSONQueryOp && hasFormat(format):
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "cannot specify FORMAT JSON in RETURNING clause of %s()", jsonFunctionNames[q.Op])
	case q.OmitQuotes && q.Wrapper != builtin.NoWrapper:
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "SQL/JSON QUOTES behavior must not be specified when WITH WRAPPER is used")
	}
	path, err := b.jsonPath(n.GetPathspec())
	if err != nil {
		return nil, err
	}
	q.Path = args.add(path)
	out, err := b.jsonOutput(n.GetOutput().GetTypeName(), format, false)
	if err != nil {
		return nil, err
	}
	if out.t == nil {
		if out.t, err = b.DB.Type([...]types.OID{types.BoolOID, types.JSONBOID, types.TextOID}[q.Op]); err != nil {
			return nil, err
		}
	}
	q.Type, q.Modifier = out.t, out.modifier
	if err := b.checkJSONResult(q); err != nil {
		return nil, err
	}
	onEmpty, err := b.jsonBehavior(n.GetOnEmpty(), q)
	if err != nil {
		return nil, err
	}
	onError, err := b.jsonBehavior(n.GetOnError(), q)
	q.OnEmpty, q.OnError = args.add(onEmpty), args.add(onError)
	return q, err
}

// checkJSONResult refuses a result in which a domain's constraint would have to be tested, since its failure goes to ON ERROR.
func (b *binder) checkJSONResult(q *builtin.JSONQuery) error {
	for t := range q.Type.Parts() {
		limited, err := b.DB.HasConstraints(t)
		if limited || t.Underlying != nil && t.UnderlyingModifier >= 0 {
			return sqlstate.Unsupported("a SQL/JSON result of the domain %s", typeName(t)).WithHint("Return its base type, and cast that.")
		}
		if err != nil {
			return err
		}
	}
	return checkSupported(q.Type)
}

// jsonBehavior returns the value of ON EMPTY or ON ERROR, or nil for ERROR.
func (b *binder) jsonBehavior(n *pg.JsonBehavior, q *builtin.JSONQuery) (*expr.Expr, error) {
	kind, isExists := n.GetBtype(), q.Op == builtin.JSONExistsOp
	switch {
	case kind == pg.JsonBehaviorType_JSON_BEHAVIOR_ERROR:
		return nil, nil
	case isExists && (n == nil || kind == pg.JsonBehaviorType_JSON_BEHAVIOR_FALSE):
		return wordConstant(b.boolType, 0), nil
	case isExists && kind == pg.JsonBehaviorType_JSON_BEHAVIOR_TRUE:
		return wordConstant(b.boolType, 1), nil
	case isExists && kind == pg.JsonBehaviorType_JSON_BEHAVIOR_UNKNOWN, !isExists && (n == nil || kind == pg.JsonBehaviorType_JSON_BEHAVIOR_NULL):
		return b.constant(q.Type, types.Element{Null: true})
	case q.Op == builtin.JSONQueryOp && (kind == pg.JsonBehaviorType_JSON_BEHAVIOR_EMPTY || kind == pg.JsonBehaviorType_JSON_BEHAVIOR_EMPTY_ARRAY):
		return b.parsedConstant(types.JSONBOID, "[]")
	case q.Op == builtin.JSONQueryOp && kind == pg.JsonBehaviorType_JSON_BEHAVIOR_EMPTY_OBJECT:
		return b.parsedConstant(types.JSONBOID, "{}")
	case !isExists && kind == pg.JsonBehaviorType_JSON_BEHAVIOR_DEFAULT:
		return b.jsonDefault(n.GetExpr(), q)
	}
	return nil, at(positionOf(n.GetLocation()), sqlstate.Errorf(sqlstate.SyntaxError, "invalid ON EMPTY or ON ERROR behavior for %s()", jsonFunctionNames[q.Op]))
}

func (b *binder) jsonDefault(node *pg.Node, q *builtin.JSONQuery) (*expr.Expr, error) {
	value, err := b.expr(node)
	if err != nil {
		return nil, err
	}
	outermost := value
	for outermost.Op == expr.Relabel || outermost.Op == expr.ViaText || outermost.Op == expr.MapArray {
		outermost = outermost.Args[0]
	}
	switch {
	case outermost.Op != expr.Const && outermost.Op != expr.Function || value.Has(expr.Column) || value.Has(expr.SetCall):
		return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "DEFAULT can only be a constant, a function or an operator, of no column and of no set")
	case value.Op == expr.Const && value.Value.Null:
		return b.constant(q.Type, value.Value)
	case value.Type.OID == types.JSONBOID || value.Type == b.boolType:
		return value, nil
	case q.Type.Category == stringCategory:
		return b.coerce(value, q.Type, q.Modifier, onAssignment)
	}
	return b.coerce(value, q.Type, q.Modifier, explicitly)
}
