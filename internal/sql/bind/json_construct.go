package bind

import (
	"cmp"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The SQL standard's constructors of JSON, and its IS JSON.

// jsonCall returns the call of some syntax with some clauses. It is the same for the same ones, so that GROUP BY can match it.
func (b *binder) jsonCall(name, clauses string, strict bool, implementation builtin.Function) *expr.Call {
	call := b.jsonCalls[name+clauses]
	if call == nil {
		call = syntaxCall(name, strict, implementation)
		call.Function.Immutable, call.Collation = false, b.defaultCollation
		if b.jsonCalls == nil {
			b.jsonCalls = map[string]*expr.Call{}
		}
		b.jsonCalls[name+clauses] = call
	}
	return call
}

// jsonOutput is a RETURNING clause. Its type is nil if there is none.
type jsonOutput struct {
	t        *types.Type
	modifier int32
	format   *pg.JsonFormat
}

func hasFormat(format *pg.JsonFormat) bool {
	return format.GetFormatType() > pg.JsonFormatType_JS_FORMAT_DEFAULT
}

func hasEncoding(format *pg.JsonFormat) bool {
	return format.GetEncoding() > pg.JsonEncoding_JS_ENC_DEFAULT
}

func isJSONType(t *types.Type) bool { return t.OID == types.JSONOID || t.OID == types.JSONBOID }

func (b *binder) jsonOutput(name *pg.TypeName, format *pg.JsonFormat, allowsAnyFormat bool) (out jsonOutput, err error) {
	out = jsonOutput{modifier: types.NoModifier, format: format}
	if name == nil {
		return out, nil
	}
	if out.t, out.modifier, err = b.namedType(name); err != nil {
		return out, err
	}
	isBytes := out.t.OID == types.ByteaOID
	switch {
	case name.GetSetof() || out.t.Pseudo:
		err = sqlstate.Errorf(sqlstate.FeatureNotSupported, "returning sets or pseudo-types is not supported in SQL/JSON functions")
	case hasFormat(format) && !allowsAnyFormat && !isBytes && !isJSONType(out.t) && out.t.Category != stringCategory:
		err = sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot use JSON format with non-string output types")
	case hasEncoding(format) && (!isBytes || format.GetEncoding() != pg.JsonEncoding_JS_ENC_UTF8):
		err = sqlstate.Errorf(sqlstate.FeatureNotSupported, "only bytea can have a JSON encoding, and only UTF8")
	}
	return out, err
}

// constructed returns whether a constructor makes json or jsonb, and the clause that says what becomes of that.
func (b *binder) constructed(n *pg.JsonOutput, args []*expr.Expr) (made *types.Type, out jsonOutput, err error) {
	if out, err = b.jsonOutput(n.GetTypeName(), n.GetReturning().GetFormat(), true); err != nil {
		return nil, out, err
	}
	isBinary := slices.ContainsFunc(args, func(arg *expr.Expr) bool { return arg.Type.OID == types.JSONBOID })
	if out.t != nil {
		isBinary = out.t.OID == types.JSONBOID && !hasFormat(out.format)
	}
	made, err = b.jsonType(isBinary)
	out.t = cmp.Or(out.t, made)
	return made, out, err
}

func (b *binder) jsonType(isBinary bool) (*types.Type, error) {
	if isBinary {
		return b.DB.Type(types.JSONBOID)
	}
	return b.DB.Type(types.JSONOID)
}

// ownCall binds a call of one of PostgreSQL's functions.
func (b *binder) ownCall(n *pg.FuncCall, name string, args ...*expr.Expr) (*expr.Expr, error) {
	path, name, err := b.qualified([]string{"pg_catalog", name})
	if err != nil {
		return nil, err
	}
	e, err := b.callNamed(n, path, name, &written{args: args, names: make([]string, len(args))})
	if e == nil && err == nil {
		err = sqlstate.Corrupt("pg_proc lacks the function %s", name)
	}
	return e, err
}

// recoded calls convert_from or convert_to.
func (b *binder) recoded(function string, value *expr.Expr, format *pg.JsonFormat) (*expr.Expr, error) {
	if format.GetEncoding() > pg.JsonEncoding_JS_ENC_UTF8 {
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "JSON can only be read from the encoding UTF8")
	}
	encoding, err := b.parsedConstant(types.NameOID, "UTF8")
	if err != nil {
		return nil, err
	}
	return b.ownCall(&pg.FuncCall{}, function, value, encoding)
}

func (b *binder) asOutput(document *expr.Expr, out jsonOutput) (*expr.Expr, error) {
	how := explicitly
	if b.Style.Release.Has(version.CheckedJSONLengths) {
		how = onAssignment
	}
	if out.t.OID != types.ByteaOID {
		return b.coerce(document, out.t, out.modifier, how)
	}
	text, err := b.coerce(document, b.textType, types.NoModifier, explicitly)
	if err != nil {
		return nil, err
	}
	return b.recoded("convert_to", text, out.format)
}

// jsonInput binds a value with its FORMAT clause. It is read as a document if it has one, or if to is not nil.
func (b *binder) jsonInput(n *pg.JsonValueExpr, to *types.Type) (*expr.Expr, error) {
	value, err := b.expr(n.GetRawExpr())
	if err != nil {
		return nil, err
	}
	if value, err = b.settle(value); err != nil {
		return nil, err
	}
	return b.formatted(value, n.GetFormat(), to)
}

func (b *binder) formatted(value *expr.Expr, format *pg.JsonFormat, to *types.Type) (_ *expr.Expr, err error) {
	isBytes := value.Type.OID == types.ByteaOID
	switch {
	case hasEncoding(format) && !isBytes:
		return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "JSON ENCODING clause is only allowed for bytea input type")
	case to == nil && (!hasFormat(format) || isJSONType(value.Type)):
		return value, nil
	case to == nil && !isBytes && value.Type.Category != stringCategory:
		return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "cannot use non-string types with a FORMAT JSON clause")
	case to == nil:
		if to, err = b.jsonType(false); err != nil {
			return nil, err
		}
	}
	if isBytes && (hasFormat(format) || to.OID == types.JSONOID) {
		if value, err = b.recoded("convert_from", value, format); err != nil {
			return nil, err
		}
	}
	return b.coerce(value, to, types.NoModifier, explicitly)
}

func (b *binder) jsonPair(n *pg.JsonKeyValue) ([]*expr.Expr, error) {
	key, err := b.expr(n.GetKey())
	if err != nil {
		return nil, err
	}
	if key, err = b.settle(key); err != nil {
		return nil, err
	}
	value, err := b.jsonInput(n.GetValue(), nil)
	return []*expr.Expr{key, value}, err
}

func (b *binder) jsonObject(n *pg.JsonObjectConstructor) (*expr.Expr, error) {
	pairs, err := mapped(n.GetExprs(), func(pair *pg.Node) ([]*expr.Expr, error) { return b.jsonPair(pair.GetJsonKeyValue()) })
	if err != nil {
		return nil, err
	}
	return b.jsonContainer(jsonb.Object, builtin.JSONOptions{AbsentOnNull: n.GetAbsentOnNull(), UniqueKeys: n.GetUnique()}, slices.Concat(pairs...), n.GetOutput())
}

func (b *binder) jsonArray(n *pg.JsonArrayConstructor) (*expr.Expr, error) {
	args, err := mapped(n.GetExprs(), func(value *pg.Node) (*expr.Expr, error) { return b.jsonInput(value.GetJsonValueExpr(), nil) })
	if err != nil {
		return nil, err
	}
	return b.jsonContainer(jsonb.Array, builtin.JSONOptions{AbsentOnNull: n.GetAbsentOnNull()}, args, n.GetOutput())
}

func (b *binder) jsonContainer(kind jsonb.Kind, options builtin.JSONOptions, args []*expr.Expr, output *pg.JsonOutput) (*expr.Expr, error) {
	made, out, err := b.constructed(output, args)
	if err != nil {
		return nil, err
	}
	document, err := b.jsonOf(kind, options, made, args)
	if err != nil {
		return nil, err
	}
	return b.asOutput(document, out)
}

func (b *binder) jsonOf(kind jsonb.Kind, options builtin.JSONOptions, made *types.Type, args []*expr.Expr) (*expr.Expr, error) {
	for _, arg := range args {
		if err := b.checkNoJSONCast(arg.Type); err != nil {
			return nil, err
		}
	}
	implementation := builtin.JSONArray(options)
	if kind == jsonb.Object {
		implementation = builtin.JSONObject(options)
	}
	return b.applySyntax(b.jsonCall("json_"+kind.String(), fmt.Sprint(options), false, implementation), made, args...)
}

// jsonArrayQuery binds JSON_ARRAY(query), which is short for a subquery that aggregates the query's rows.
func (b *binder) jsonArrayQuery(n *pg.JsonArrayQueryConstructor) (*expr.Expr, error) {
	column := pg.MakeColumnRefNode([]*pg.Node{pg.MakeStrNode("q"), pg.MakeStrNode("a")}, n.GetLocation())
	rows := &pg.RangeSubselect{Subquery: n.GetQuery(), Alias: &pg.Alias{Aliasname: "q", Colnames: []*pg.Node{pg.MakeStrNode("a")}}}
	aggregate := &pg.JsonArrayAgg{
		Constructor: &pg.JsonAggConstructor{Output: n.GetOutput(), Location: n.GetLocation()},
		Arg:         &pg.JsonValueExpr{RawExpr: column, Format: n.GetFormat()}, AbsentOnNull: n.GetAbsentOnNull(),
	}
	query := &pg.SelectStmt{
		TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(&pg.Node{Node: &pg.Node_JsonArrayAgg{JsonArrayAgg: aggregate}}, n.GetLocation())},
		FromClause: []*pg.Node{{Node: &pg.Node_RangeSubselect{RangeSubselect: rows}}},
		Op:         pg.SetOperation_SETOP_NONE,
	}
	l, err := b.link(pg.SubLinkType_EXPR_SUBLINK, func(f *logical.From) (*entry, error) {
		in, err := b.subqueryItem(query, queryRole{})(f)
		if err == nil && len(f.Query.From[0].Query.Names) != 1 {
			err = sqlstate.Errorf(sqlstate.SyntaxError, "subquery must return only one column")
		}
		return in, err
	})
	if err != nil {
		return nil, err
	}
	return b.linkValue(l)
}

func (b *binder) jsonObjectAggregate(n *pg.JsonObjectAgg) (*expr.Expr, error) {
	args, err := b.jsonPair(n.GetArg())
	if err != nil {
		return nil, err
	}
	name := "_object_agg"
	if n.GetUnique() {
		name += "_unique"
	}
	return b.jsonAggregate(n.GetConstructor(), name, n.GetAbsentOnNull(), args...)
}

func (b *binder) jsonArrayAggregate(n *pg.JsonArrayAgg) (*expr.Expr, error) {
	arg, err := b.jsonInput(n.GetArg(), nil)
	if err != nil {
		return nil, err
	}
	return b.jsonAggregate(n.GetConstructor(), "_agg", n.GetAbsentOnNull(), arg)
}

func (b *binder) jsonAggregate(n *pg.JsonAggConstructor, name string, absentOnNull bool, args ...*expr.Expr) (*expr.Expr, error) {
	if err := checkKeys(n.GetOver(), n.GetAggOrder()); err != nil {
		return nil, err
	}
	made, out, err := b.constructed(n.GetOutput(), args)
	if err != nil {
		return nil, err
	}
	if absentOnNull {
		name += "_strict"
	}
	document, err := b.ownCall(&pg.FuncCall{AggFilter: n.GetAggFilter(), AggOrder: n.GetAggOrder(), Over: n.GetOver()}, made.Name+name, args...)
	if err != nil {
		return nil, err
	}
	return b.asOutput(document, out)
}

// jsonText binds the operand of IS JSON or of JSON(... WITH UNIQUE KEYS). Any string, and bytea, becomes text.
func (b *binder) jsonText(node *pg.Node, format *pg.JsonFormat) (*expr.Expr, error) {
	value, err := b.expr(node)
	switch {
	case err != nil:
		return nil, err
	case value.Type.OID == types.ByteaOID:
		return b.recoded("convert_from", value, format)
	case hasEncoding(format):
		return nil, sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot use JSON FORMAT ENCODING clause for non-bytea input types")
	case value.Type == b.unknownType || value.Type.Category == stringCategory:
		return b.coerce(value, b.textType, types.NoModifier, implicitly)
	}
	return value, nil
}

func (b *binder) jsonParse(n *pg.JsonParseExpr) (*expr.Expr, error) {
	json, err := b.jsonType(false)
	if err != nil {
		return nil, err
	}
	if !n.GetUniqueKeys() {
		return b.jsonInput(n.GetExpr(), json)
	}
	text, err := b.jsonText(n.GetExpr().GetRawExpr(), n.GetExpr().GetFormat())
	if err != nil {
		return nil, err
	}
	return b.withUniqueKeys(text, json)
}

func (b *binder) withUniqueKeys(text *expr.Expr, json *types.Type) (*expr.Expr, error) {
	if text.Type != b.textType {
		return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "cannot use non-string types with WITH UNIQUE KEYS clause")
	}
	return b.applySyntax(b.jsonCall("json", "", true, builtin.JSONWithUniqueKeys), json, text)
}

func (b *binder) jsonScalar(n *pg.JsonScalarExpr) (*expr.Expr, error) {
	value, err := b.jsonInput(&pg.JsonValueExpr{RawExpr: n.GetExpr()}, nil)
	if err != nil {
		return nil, err
	}
	return b.ownCall(&pg.FuncCall{}, "to_json", value)
}

func (b *binder) jsonSerialize(n *pg.JsonSerializeExpr) (*expr.Expr, error) {
	format := &pg.JsonFormat{FormatType: pg.JsonFormatType_JS_FORMAT_JSON, Encoding: n.GetExpr().GetFormat().GetEncoding()}
	document, err := b.jsonInput(&pg.JsonValueExpr{RawExpr: n.GetExpr().GetRawExpr(), Format: format}, nil)
	if err != nil {
		return nil, err
	}
	out, err := b.jsonOutput(n.GetOutput().GetTypeName(), n.GetOutput().GetReturning().GetFormat(), true)
	if err != nil {
		return nil, err
	}
	out.t = cmp.Or(out.t, b.textType)
	if out.t.OID != types.ByteaOID && out.t.Category != stringCategory {
		return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "cannot use type %s in RETURNING clause of JSON_SERIALIZE()", typeName(out.t)).
			WithHint("Try returning a string type or bytea.")
	}
	if err := checkSerializable(document); err != nil {
		return nil, err
	}
	return b.asOutput(document, out)
}

// checkSerializable refuses jsonb, of which a server prints the stored bytes.
func checkSerializable(document *expr.Expr) error {
	if document.Type.Kind == types.JSONB {
		return sqlstate.Unsupported("JSON_SERIALIZE of jsonb").WithHint("Cast it to text.")
	}
	return nil
}

func (b *binder) jsonPredicate(n *pg.JsonIsPredicate) (*expr.Expr, error) {
	// It came with the constructors.
	if b.Style.Release.IsPlainName("json_array") {
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "PostgreSQL %d has no IS JSON", b.Style.Release.Major)
	}
	value, err := b.jsonText(n.GetExpr(), n.GetFormat())
	if err != nil {
		return nil, err
	}
	return b.isJSON(value, n.GetItemType(), n.GetUniqueKeys())
}

func (b *binder) isJSON(value *expr.Expr, wanted pg.JsonValueType, uniqueKeys bool) (*expr.Expr, error) {
	if value.Type != b.textType && !isJSONType(value.Type) {
		return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "cannot use type %s in IS JSON predicate", typeName(value.Type))
	}
	kinds := []jsonb.Kind{jsonb.Null, jsonb.String, jsonb.Number, jsonb.False, jsonb.True}
	switch wanted {
	case pg.JsonValueType_JS_TYPE_OBJECT:
		kinds = []jsonb.Kind{jsonb.Object}
	case pg.JsonValueType_JS_TYPE_ARRAY:
		kinds = []jsonb.Kind{jsonb.Array}
	case pg.JsonValueType_JS_TYPE_ANY:
		kinds = append(kinds, jsonb.Array, jsonb.Object)
	default:
	}
	return b.applySyntax(b.jsonCall("is_json", fmt.Sprint(wanted, uniqueKeys), true, builtin.IsJSON(kinds, uniqueKeys)), b.boolType, value)
}
