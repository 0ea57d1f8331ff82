package types

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

// Comparer gives the order of a type's default B-tree operator class. It is safe
// for many goroutines. Arrays and jsonb that are damaged inside are ordered by their bytes.
type Comparer func(a, b Datum) int

// Keyer appends bytes that are equal exactly when the values are equal. They say
// nothing of order, and do not mark their own end. It is safe for many goroutines.
type Keyer func(dst []byte, d Datum) []byte

// OrderedByWord reports whether order and equality are those of the word as a signed integer.
func (k Kind) OrderedByWord() bool {
	return k.InWord() && k != Unsupported && k != XID && !k.IsFloat()
}

// Comparer returns the type's order under a collation, which may be nil for a type
// that holds no text. For jsonb, and arrays of it, pass the database's default collation.
func (t *Type) Comparer(c *collation.Collation) (Comparer, error) {
	if t.Kind.OrderedByWord() {
		return func(a, b Datum) int { return cmp.Compare(a.Word, b.Word) }, nil
	}
	switch t.Kind {
	case Float4, Float8:
		return compareFloats, nil
	case Bytea, UUID:
		return compareBytes, nil
	case Numeric:
		return func(a, b Datum) int { return numeric.Compare(a.Bytes, b.Bytes) }, nil
	case Interval:
		return func(a, b Datum) int {
			return datetime.CompareIntervals(datetime.LoadInterval(a.Bytes), datetime.LoadInterval(b.Bytes))
		}, nil
	case Unknown, Text, Name, Bpchar, JSONB:
		return t.collatedComparer(c)
	case Array:
		return t.arrayComparer(c)
	case XID, JSON:
		return nil, t.noOperator("ordering")
	default:
		return nil, t.unsupported()
	}
}

func compareBytes(a, b Datum) int { return bytes.Compare(a.Bytes, b.Bytes) }

func (t *Type) collatedComparer(c *collation.Collation) (Comparer, error) {
	if c == nil {
		return nil, sqlstate.Errorf(sqlstate.IndeterminateCollation, "could not determine which collation to use for string comparison").
			WithHint("Use the COLLATE clause to set the collation explicitly.")
	}
	order, err := c.Order()
	switch {
	case err != nil:
		return nil, err
	case t.Kind == JSONB:
		return func(a, b Datum) int { return jsonb.Compare(a.Bytes, b.Bytes, order) }, nil
	case t.Kind == Bpchar:
		return func(a, b Datum) int { return order(trimPadding(a.Bytes), trimPadding(b.Bytes)) }, nil
	case c.Bytewise():
		return compareBytes, nil
	}
	return func(a, b Datum) int { return order(a.Bytes, b.Bytes) }, nil
}

func trimPadding(text []byte) []byte { return bytes.TrimRight(text, " ") }

// Keyer returns the type's equality. It never needs the collation's order; nil counts as deterministic.
func (t *Type) Keyer(c *collation.Collation) (Keyer, error) {
	if t.Kind.OrderedByWord() || t.Kind == XID {
		return func(dst []byte, d Datum) []byte { return binary.LittleEndian.AppendUint64(dst, uint64(d.Word)) }, nil
	}
	switch t.Kind {
	case Float4, Float8:
		return func(dst []byte, d Datum) []byte { return binary.LittleEndian.AppendUint64(dst, uint64(floatKey(d))) }, nil
	case Bytea, UUID:
		return appendBytes, nil
	case Numeric:
		return func(dst []byte, d Datum) []byte { return numeric.AppendKey(dst, d.Bytes) }, nil
	case Interval:
		return func(dst []byte, d Datum) []byte { return datetime.LoadInterval(d.Bytes).AppendKey(dst) }, nil
	case JSONB:
		return func(dst []byte, d Datum) []byte { return jsonb.AppendKey(dst, d.Bytes) }, nil
	case Unknown, Text, Name, Bpchar:
		if c != nil && !c.Deterministic() {
			return nil, sqlstate.Unsupported(`equality under nondeterministic collation "%s"`, c.Name()).
				WithHint(`Add COLLATE "C" to compare bytes.`)
		}
		if t.Kind == Bpchar {
			return func(dst []byte, d Datum) []byte { return append(dst, trimPadding(d.Bytes)...) }, nil
		}
		return appendBytes, nil
	case Array:
		return t.arrayKeyer(c)
	case JSON:
		return nil, t.noOperator("equality")
	default:
		return nil, t.unsupported()
	}
}

func appendBytes(dst []byte, d Datum) []byte { return append(dst, d.Bytes...) }

func (t *Type) noOperator(purpose string) error {
	return sqlstate.Errorf(sqlstate.UndefinedFunction, "could not identify an %s operator for type %s", purpose, t.SQLName(NoModifier))
}
