package types

import (
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/bitstring"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/embedding"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/postgis"
)

const (
	// lengthBias is added to the declared length in the typmod of char(n) and varchar(n).
	lengthBias        = 4
	maxDeclaredLength = 10 << 20
	maxTimePrecision  = 6
)

// Modifier returns the typmod for the arguments of a type name, such as the 8 and 2 of numeric(8,2).
func (t *Type) Modifier(args []int32) (int32, error) {
	switch {
	case len(args) == 0:
		return NoModifier, nil
	case t.isPlainArray():
		return t.Element.Modifier(args)
	case t.Kind == Unsupported, t.Kind == Opaque, t.Kind == Spatial:
		return 0, sqlstate.Unsupported("a modifier of type %s", t)
	case t.Underlying != nil:
	case t.Kind == Vector, t.Kind == HalfVector:
		return lengthModifier(t.Name, args, embedding.MaxLength, 0)
	case t.Kind == SparseVector:
		return lengthModifier(t.Name, args, maxSparseLength, 0)
	case t.Kind == Bits:
		return lengthModifier(t.Name, args, bitstring.MaxDeclared, 0)
	}
	switch t.OID {
	case NumericOID:
		return numeric.Modifier(args)
	case IntervalOID:
		return datetime.IntervalModifier(args)
	case BpcharOID:
		return lengthModifier("char", args, maxDeclaredLength, lengthBias)
	case VarcharOID:
		return lengthModifier("varchar", args, maxDeclaredLength, lengthBias)
	case TimeOID, TimeTZOID, TimestampOID, TimestampTZOID:
		if len(args) > 1 {
			return 0, errModifierCount
		}
		if args[0] < 0 {
			return 0, sqlstate.Errorf(sqlstate.InvalidParameterValue, "%s(%d) precision must not be negative", strings.ToUpper(t.Name), args[0])
		}
		return min(args[0], maxTimePrecision), nil
	}
	return 0, sqlstate.Errorf(sqlstate.SyntaxError, `type modifier is not allowed for type "%s"`, t.Name)
}

var errModifierCount = sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid type modifier")

func lengthModifier(name string, args []int32, most, bias int32) (int32, error) {
	switch {
	case len(args) > 1:
		return 0, errModifierCount
	case args[0] < 1:
		return 0, sqlstate.Errorf(sqlstate.InvalidParameterValue, "length for type %s must be at least 1", name)
	case args[0] > most:
		return 0, sqlstate.Errorf(sqlstate.InvalidParameterValue, "length for type %s cannot exceed %d", name, most)
	}
	return args[0] + bias, nil
}

// isPlainArray reports whether t is an array type that is spelled with brackets.
func (t *Type) isPlainArray() bool {
	return t.Element != nil && t.Underlying == nil && t.Length == VarlenaLength && !t.isVector()
}

var standardNames = map[OID]string{
	BoolOID: "boolean", Int2OID: "smallint", Int4OID: "integer", Int8OID: "bigint",
	Float4OID: "real", Float8OID: "double precision", NumericOID: "numeric", IntervalOID: "interval",
	VarcharOID: "character varying", VarbitOID: "bit varying", JSONOID: "json",
}

// SQLName returns the type's name as format_type prints it for a type on the search path.
func (t *Type) SQLName(typmod int32) string {
	if t.isPlainArray() {
		return t.Element.SQLName(typmod) + "[]"
	}
	modifier := t.modifierText(typmod)
	switch {
	case t.OID == TimeOID:
		return "time" + modifier + " without time zone"
	case t.OID == TimeTZOID:
		return "time" + modifier + " with time zone"
	case t.OID == TimestampOID:
		return "timestamp" + modifier + " without time zone"
	case t.OID == TimestampTZOID:
		return "timestamp" + modifier + " with time zone"
	// Without a length, these two spellings would mean a length of 1.
	case t.OID == BpcharOID && typmod >= 0:
		return "character" + modifier
	case t.OID == BitOID && typmod >= 0:
		return "bit" + modifier
	}
	if name, ok := standardNames[t.OID]; ok {
		return name + modifier
	}
	return QuoteIdentifier(t.Name) + modifier
}

// String returns the name by which messages and regtype know the type, whatever its modifier.
func (t *Type) String() string {
	switch {
	case t.isPlainArray():
		return t.Element.String() + "[]"
	case t.OID == BpcharOID:
		return "character"
	case t.OID == BitOID:
		return "bit"
	}
	return t.SQLName(NoModifier)
}

func (t *Type) modifierText(typmod int32) string {
	switch {
	case typmod < 0:
		return ""
	case t.Kind == Spatial:
		return postgis.ModifierText(typmod)
	case t.OID == NumericOID:
		return numeric.ModifierText(typmod)
	case t.OID == IntervalOID:
		return datetime.IntervalModifierText(typmod)
	case t.OID == BpcharOID || t.OID == VarcharOID:
		if typmod <= lengthBias {
			return ""
		}
		typmod -= lengthBias
	}
	return "(" + strconv.Itoa(int(typmod)) + ")"
}

func (t *Type) unsupported() error {
	return sqlstate.Unsupported("type %s", t.SQLName(NoModifier))
}

// QuoteIdentifier returns name as quote_ident does: in double quotes, unless it reads back the same without them.
func QuoteIdentifier(name string) string {
	plain := name != "" && !isDigit(name[0]) && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
	if plain && !version.IsRestrictedKeyword(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteIdentifierIn is QuoteIdentifier for a release, which may lack some of the newest one's keywords.
func QuoteIdentifierIn(release *version.Release, name string) string {
	if release.IsPlainName(name) {
		return name
	}
	return QuoteIdentifier(name)
}
