package bind

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// namedType returns the type and modifier that a type name means.
func (b *binder) namedType(n *pg.TypeName) (*types.Type, int32, error) {
	parts := words(n.GetNames())
	path, name, err := b.qualified(parts)
	if err != nil {
		return nil, 0, err
	}
	t, err := b.DB.TypeNamed(path, name)
	if err == nil && t == nil {
		err = sqlstate.Errorf(sqlstate.UndefinedObject, "type %q does not exist", strings.Join(parts, "."))
	}
	if err == nil && len(n.GetArrayBounds()) > 0 && (t.Element == nil || t.ArrayOID != 0) {
		t, err = b.arrayOf(t)
	}
	if err != nil || len(n.GetTypmods()) == 0 {
		return t, types.NoModifier, err
	}
	if err := checkSupported(t); err != nil {
		return nil, 0, err
	}
	var numbers []int32
	for _, node := range n.GetTypmods() {
		literal := node.GetAConst()
		number := int64(literal.GetIval().GetIval())
		if literal.GetIval() == nil {
			if number, err = strconv.ParseInt(literal.GetSval().GetSval(), 10, 32); err != nil {
				return nil, 0, sqlstate.Errorf(sqlstate.SyntaxError, "type modifiers must be simple integer constants")
			}
		}
		numbers = append(numbers, int32(number))
	}
	modifier, err := t.Modifier(numbers)
	return t, modifier, err
}

func (b *binder) cast(n *pg.TypeCast) (*expr.Expr, error) {
	t, modifier, err := b.namedType(n.GetTypeName())
	if err != nil {
		return nil, at(positionOf(n.GetTypeName().GetLocation()), err)
	}
	var e *expr.Expr
	// The cast tells ARRAY[...] its type, which its elements then need not agree on.
	if elements := n.GetArg().GetAArrayExpr(); elements != nil && t.Element != nil {
		e, err = b.array(elements, t.Base(), modifier)
	} else {
		e, err = b.expr(n.GetArg())
	}
	if err != nil {
		return nil, err
	}
	// A literal that cannot be read is itself at fault. Otherwise the cast is.
	if e.Type == b.unknownType {
		return b.coerce(e, t, modifier, explicitly)
	}
	return b.convert(e, t, modifier, explicitly)
}

func (b *binder) collate(n *pg.CollateClause) (*expr.Expr, error) {
	arg, err := b.expr(n.GetArg())
	if err != nil {
		return nil, err
	}
	if arg.Type.Collation == 0 && arg.Type != b.unknownType {
		return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "collations are not supported by type %s", typeName(arg.Type))
	}
	path, name, err := b.qualified(words(n.GetCollname()))
	if err != nil {
		return nil, err
	}
	c, err := b.DB.CollationNamed(path, name)
	if err != nil {
		return nil, err
	}
	if c == nil {
		return nil, sqlstate.Errorf(sqlstate.UndefinedObject, "collation %q for encoding %q does not exist", name, b.DB.Encoding()).
			WithHint("Names are case-sensitive inside double quotes, as in COLLATE \"C\".")
	}
	return collated(arg, c, expr.Explicit), nil
}

// collated returns a value under another collation.
func collated(value *expr.Expr, c *collation.Collation, strength expr.Strength) *expr.Expr {
	e := expr.New(expr.Relabel, value.Type, value)
	if value.Op == expr.Const {
		e = value.AsConst(value.Value)
	}
	e.Modifier, e.Collation, e.Strength = value.Modifier, c, strength
	return e
}

// asVariable returns a value as a variable of some collation holds it: a COLLATE clause does not come with it.
func asVariable(value *expr.Expr, c *collation.Collation) *expr.Expr {
	if value.Strength == expr.NotCollatable || value.Strength == expr.Implicit && value.Collation == c {
		return value
	}
	return collated(value, c, expr.Implicit)
}

// inputTest binds pg_input_is_valid, for the types whose input needs nothing from the catalogs.
func (b *binder) inputTest(f *catalog.Function, text, name *expr.Expr) (*expr.Expr, error) {
	if !name.IsConst() {
		return nil, sqlstate.Unsupported("pg_input_is_valid with a type that is not a literal")
	}
	t, modifier, err := b.typeSpelled(string(name.Value.Bytes))
	if err != nil {
		return nil, err
	}
	if t.Underlying != nil || !slices.Contains([]types.Kind{
		types.Bool, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric, types.UUID, types.JSON, types.JSONB,
		types.Date, types.Time, types.Timestamp, types.TimestampTZ, types.Interval,
	}, t.Kind) {
		return nil, sqlstate.Unsupported("pg_input_is_valid for type %s", typeName(t))
	}
	return b.applySyntax(&expr.Call{Function: f, Implementation: builtin.IsValidInput(t, modifier)}, b.boolType, text, name)
}
