package bind

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// insistence is how much a place in a statement asks of a conversion.
type insistence uint8

const (
	implicitly insistence = iota
	onAssignment
	explicitly
)

// route is how one type converts to another.
type route uint8

const (
	noRoute route = iota
	sameBits
	byFunction
	throughText
	byElement
	byFields
	byFieldNames
)

// stringCategory is the one type category that resolution treats specially.
const stringCategory = 'S'

// findRoute returns how a value converts, and the function if there is one.
func (b *binder) findRoute(from, to *types.Type, how insistence) (route, types.OID, error) {
	from, to = from.Base(), to.Base()
	if from == to {
		return sameBits, 0, nil
	}
	if takesRecords(to, from) {
		return sameBits, 0, nil
	}
	if from.Kind == types.Composite && to.Kind == types.Composite && (from.OID == types.RecordOID || to.OID == types.RecordOID) {
		return byFields, 0, nil
	}
	casts, err := b.DB.CastsFrom(from.OID)
	if err != nil {
		return noRoute, 0, err
	}
	if cast, declared := casts[to.OID]; declared {
		switch {
		case cast.Context == 'e' && how < explicitly, cast.Context == 'a' && how < onAssignment:
			return noRoute, 0, nil
		case cast.Method == 'b':
			return sameBits, 0, nil
		case cast.Method == 'i':
			return throughText, 0, nil
		}
		return byFunction, cast.Function, nil
	}
	if from.Element != nil && to.Element != nil && to.OID != types.OidVectorOID && to.OID != types.Int2VectorOID {
		if inner, _, err := b.findRoute(from.Element, to.Element, how); err != nil || inner != noRoute {
			return byElement, 0, err
		}
	}
	if from.Kind == types.Composite && to.Kind == types.Composite {
		if inherits, err := b.DB.IsRowSubtype(from, to); inherits || err != nil {
			return byFieldNames, 0, err
		}
	}
	if how >= onAssignment && to.Category == stringCategory || how == explicitly && from.Category == stringCategory {
		return throughText, 0, nil
	}
	return noRoute, 0, nil
}

func (b *binder) canCoerce(from, to *types.Type, how insistence) (bool, error) {
	if from == b.unknownType {
		return true, nil
	}
	found, _, err := b.findRoute(from, to, how)
	return found != noRoute, err
}

// coerce converts e to a type, and applies a modifier unless that is types.NoModifier.
func (b *binder) coerce(e *expr.Expr, to *types.Type, modifier int32, how insistence) (*expr.Expr, error) {
	converted, err := b.convert(e, to, modifier, how)
	return converted, at(e.Position, err)
}

func (b *binder) convert(e *expr.Expr, to *types.Type, modifier int32, how insistence) (*expr.Expr, error) {
	// A cast to the bare type sheds the length or precision.
	if e.Type == to && modifier < 0 && e.Modifier >= 0 && how == explicitly {
		return b.node(expr.Relabel, to, e)
	}
	if e.Type == to && (modifier < 0 || modifier == e.Modifier) {
		return e, nil
	}
	if takesRecords(to, e.Type) {
		return e, nil
	}
	if err := b.checkTarget(e, to); err != nil {
		return nil, err
	}
	if to.Underlying != nil {
		// A parameter becomes one of the domain, and its value is checked when it is given.
		if e.Type == b.unknownType && e.Op != expr.Const {
			return b.typeParameter(e, to)
		}
		modifier = to.UnderlyingModifier
	}
	e, err := b.convertBase(e, to.Base(), modifier, how)
	if err == nil && modifier >= 0 && modifier != e.Modifier {
		e, err = b.applyModifier(e, modifier, how)
	}
	if err != nil || to.Underlying == nil {
		return e, err
	}
	if e, err = b.constrained(e, to); err != nil {
		return nil, err
	}
	if e, err = b.node(expr.Relabel, to, e); err == nil && e.Strength != expr.Explicit && to.Collation != 0 && to.Collation != catalog.DefaultCollation {
		e.Strength = expr.Implicit
		e.Collation, err = b.DB.Collation(to.Collation)
	}
	return e, err
}

// checkTarget refuses what cannot be converted to, or would need a nested domain's constraints to be checked.
func (b *binder) checkTarget(e *expr.Expr, to *types.Type) error {
	if to.OID == types.RecordOID && to.Kind == types.Unsupported && e.Type == b.unknownType {
		return sqlstate.Errorf(sqlstate.FeatureNotSupported, "input of anonymous composite types is not implemented").
			WithHint("Cast the literal to a composite type.")
	}
	if err := checkSupported(to); err != nil {
		return err
	}
	if to == b.unknownType {
		return sqlstate.Unsupported("a cast to type unknown")
	}
	// An array's elements and a row's fields are converted, and so checked, each on its own. Text is read whole.
	if e.Type.Kind == to.Kind || e.Op == expr.Const && e.Value.Null {
		return nil
	}
	for t := range to.Parts() {
		if t == to {
			continue
		}
		if limited, err := b.DB.HasConstraints(t); err != nil {
			return err
		} else if limited {
			return sqlstate.Unsupported("reading a value of type %s, inside which the domain %s has constraints,", typeName(to), typeName(t)).
				WithHint("Build it with ARRAY[...] or ROW(...).")
		}
	}
	return nil
}

func (b *binder) convertBase(e *expr.Expr, to *types.Type, modifier int32, how insistence) (*expr.Expr, error) {
	if e.Type == to {
		return e, nil
	}
	if e.Type == b.unknownType {
		return b.typeLiteral(e, to, modifier)
	}
	found, function, err := b.findRoute(e.Type, to, how)
	if err != nil {
		return nil, err
	}
	switch found {
	case sameBits:
		return b.relabel(e, to)
	case byFieldNames:
		return b.asAncestor(e, to)
	case byFunction:
		return b.castWith(function, e, to, modifier, how)
	case throughText:
		return b.node(expr.ViaText, to, e)
	case byFields:
		return b.convertRecord(e, to, how)
	case byElement:
		return b.mapArray(e, to, modifier, how)
	default:
		return nil, sqlstate.Errorf(sqlstate.CannotCoerce, "cannot cast type %s to %s", typeName(e.Type), typeName(to))
	}
}

// relabel applies a cast that keeps the stored bits.
func (b *binder) relabel(e *expr.Expr, to *types.Type) (*expr.Expr, error) {
	if !sharesBits(e.Type.Base(), to.Base()) {
		return nil, sqlstate.Unsupported("the user-defined cast from %s to %s, without a function,", typeName(e.Type), typeName(to))
	}
	return b.node(expr.Relabel, to, e)
}

// sharesBits reports whether a cast that keeps the stored bits is known to give valid values.
func sharesBits(from, to *types.Type) bool {
	isText := func(t *types.Type) bool {
		return t.Kind == types.Text || t.Kind == types.Bpchar || t.Kind == types.CIText
	}
	switch {
	case from == to, isText(from) && isText(to):
		return true
	case from.Kind != to.Kind:
		return from.Kind.InWord() == to.Kind.InWord() && catalog.IsBuiltin(from.OID) && catalog.IsBuiltin(to.OID)
	}
	return from.Element == nil && from.Bounds == nil && from.Labels == nil
}

// typeLiteral gives a quoted literal or a NULL its type.
func (b *binder) typeLiteral(literal *expr.Expr, to *types.Type, modifier int32) (*expr.Expr, error) {
	if literal.Op != expr.Const {
		return b.typeParameter(literal, to)
	}
	// Only an interval's modifier changes how its text reads. Others apply afterwards, as casts.
	if to.Kind != types.Interval {
		modifier = types.NoModifier
	}
	value := literal.Value
	if !value.Null {
		var err error
		if value.Datum, err = to.Parse(string(value.Bytes), modifier, cmp.Or(b.Literals, b.Style)); err != nil {
			return nil, err
		}
	}
	e, err := b.constant(to, value)
	if err != nil {
		return nil, err
	}
	e.Modifier, e.Position = modifier, literal.Position
	if literal.Strength == expr.Explicit && to.Collation != 0 {
		e.Collation, e.Strength = literal.Collation, expr.Explicit
	}
	return e, nil
}

// castWith calls a cast's function, which may also take the modifier and whether the cast is explicit.
func (b *binder) castWith(oid types.OID, e *expr.Expr, to *types.Type, modifier int32, how insistence) (*expr.Expr, error) {
	function, err := b.DB.Function(oid)
	if err != nil {
		return nil, err
	}
	args := []*expr.Expr{e, wordConstant(b.int4Type, int64(modifier)), wordConstant(b.boolType, types.BoolDatum(how == explicitly).Word)}
	return b.castCall(function, to, slices.Clip(args[:min(len(function.Args), len(args))]))
}

func (b *binder) castCall(function *catalog.Function, to *types.Type, args []*expr.Expr) (*expr.Expr, error) {
	// A function may return another type with the same stored bits: int2 becomes oid by way of int4.
	if !function.Result.Pseudo && function.Result.Kind != to.Kind {
		e, err := b.call(expr.Function, function, nil, function.Result, args)
		if err != nil {
			return nil, err
		}
		return b.node(expr.Relabel, to, e)
	}
	cast, err := b.call(expr.Function, function, nil, to, args)
	if err != nil {
		return nil, err
	}
	if len(args) > 1 {
		cast.Modifier = int32(args[1].Value.Word)
	}
	return b.inlined(cast), nil
}

func (b *binder) applyModifier(e *expr.Expr, modifier int32, how insistence) (*expr.Expr, error) {
	if e.Type.Element != nil {
		return b.mapArray(e, e.Type, modifier, how)
	}
	casts, err := b.DB.CastsFrom(e.Type.OID)
	if cast, declared := casts[e.Type.OID]; declared {
		return b.castWith(cast.Function, e, e.Type, modifier, how)
	}
	return e, err
}

func (b *binder) mapArray(array *expr.Expr, to *types.Type, modifier int32, how insistence) (*expr.Expr, error) {
	return b.mapElements(array, to, modifier, func(element *expr.Expr) (*expr.Expr, error) { return b.convert(element, to.Element, modifier, how) })
}

func (b *binder) mapElements(array *expr.Expr, to *types.Type, modifier int32, each func(*expr.Expr) (*expr.Expr, error)) (*expr.Expr, error) {
	element, err := b.node(expr.Column, array.Type.Element)
	if err != nil {
		return nil, err
	}
	e, err := b.node(expr.MapArray, to, array)
	if err != nil {
		return nil, err
	}
	e.Modifier = modifier
	e.Each, err = each(element)
	return e, err
}

// commonType returns the type that CASE, ARRAY and the like give to some types,
// or the two that cannot be matched.
func (b *binder) commonType(list []*types.Type) (chosen, mismatch *types.Type, err error) {
	if list[0] != b.unknownType && !slices.ContainsFunc(list, func(t *types.Type) bool { return t != list[0] }) {
		return list[0], nil, nil
	}
	for _, t := range list {
		t = t.Base()
		switch {
		case t == b.unknownType || t == chosen:
		case chosen == nil:
			chosen = t
		case t.Category != chosen.Category:
			return chosen, t, nil
		case !chosen.Preferred:
			widens, err := b.canCoerce(chosen, t, implicitly)
			if err != nil {
				return nil, nil, err
			}
			narrows, err := b.canCoerce(t, chosen, implicitly)
			if err != nil {
				return nil, nil, err
			}
			if widens && !narrows {
				chosen = t
			}
		}
	}
	if chosen == nil {
		chosen = b.textType
	}
	return chosen, nil, nil
}

// commonTypeIfAny is commonType, but nil unless every one converts to it implicitly.
func (b *binder) commonTypeIfAny(list []*types.Type) (*types.Type, error) {
	chosen, mismatch, err := b.commonType(list)
	if err != nil || mismatch != nil {
		return nil, err
	}
	for _, t := range list {
		if converts, err := b.canCoerce(t, chosen, implicitly); !converts {
			return nil, err
		}
	}
	return chosen, nil
}

// unify converts the branches of a construct to their common type.
func (b *binder) unify(construct string, list []*expr.Expr) ([]*expr.Expr, error) {
	chosen, mismatch, err := b.commonType(expr.Types(list))
	if err != nil {
		return nil, err
	}
	if mismatch != nil {
		culprit := list[slices.IndexFunc(list, func(e *expr.Expr) bool { return e.Type.Base() == mismatch })]
		return nil, at(culprit.Position, sqlstate.Errorf(sqlstate.DatatypeMismatch,
			"%s types %s and %s cannot be matched", construct, typeName(chosen), typeName(mismatch)))
	}
	return b.coerceAll(list, chosen, types.NoModifier, implicitly)
}

func (b *binder) coerceAll(list []*expr.Expr, to *types.Type, modifier int32, how insistence) ([]*expr.Expr, error) {
	return expr.Map(list, func(e *expr.Expr) (*expr.Expr, error) { return b.coerce(e, to, modifier, how) })
}

// require converts the argument of a construct to the one type that it takes.
func (b *binder) require(construct string, e *expr.Expr, t *types.Type) (*expr.Expr, error) {
	converts, err := b.canCoerce(e.Type, t, onAssignment)
	if err == nil && !converts {
		err = sqlstate.Errorf(sqlstate.DatatypeMismatch, "argument of %s must be type %s, not type %s", construct, typeName(t), typeName(e.Type))
	}
	if err != nil {
		return nil, at(e.Position, err)
	}
	return b.coerce(e, t, types.NoModifier, onAssignment)
}

// settle makes text of a literal that nothing has given a type.
func (b *binder) settle(e *expr.Expr) (*expr.Expr, error) {
	if e.Type != b.unknownType {
		return e, nil
	}
	return b.coerce(e, b.textType, types.NoModifier, implicitly)
}
