package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/jsonb"
)

// Comparer gives the order of a type's default B-tree operator class. It is safe
// for many goroutines. Arrays and jsonb that are damaged inside are ordered by their bytes.
type Comparer func(a, b Datum) int

// Keyer appends bytes that are equal exactly when the values are equal. They say
// nothing of order, and do not mark their own end. It is safe for many goroutines.
type Keyer func(dst []byte, d Datum) []byte

// OrderedByWord reports whether order and equality are those of the word as a signed integer.
func (k Kind) OrderedByWord() bool {
	return k.InWord() && k != Unsupported && k != XID && k != Void && !k.IsFloat()
}

// Comparer returns the type's order under a collation, which may be nil for a type
// that holds no text. For jsonb, and arrays of it, pass the database's default collation.
func (t *Type) Comparer(c *collation.Collation) (Comparer, error) {
	if t.OwnOrder {
		return nil, t.ownOrder()
	}
	if t.Kind.OrderedByWord() {
		return func(a, b Datum) int { return cmp.Compare(a.Word, b.Word) }, nil
	}
	if comparer := forms[t.Kind].comparer; comparer != nil {
		return comparer(t.Base(), c)
	}
	return nil, t.noOperator("ordering")
}

func compareIntervals(a, b []byte) int {
	return datetime.CompareIntervals(datetime.LoadInterval(a), datetime.LoadInterval(b))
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
		return func(a, b Datum) int { return order(TrimPadding(a.Bytes), TrimPadding(b.Bytes)) }, nil
	case c.Bytewise():
		return compareBytes, nil
	}
	return func(a, b Datum) int { return order(a.Bytes, b.Bytes) }, nil
}

// TrimPadding returns a Bpchar without its trailing spaces.
func TrimPadding(text []byte) []byte {
	for len(text) >= 8 {
		spaces := bits.LeadingZeros64(binary.LittleEndian.Uint64(text[len(text)-8:])^eightSpaces) / 8
		text = text[:len(text)-spaces]
		if spaces < 8 {
			return text
		}
	}
	return text[:(bits.Len64((slice.Head(text)^eightSpaces)&slice.HeadMask(len(text)))+7)/8]
}

// Keyer returns the type's equality. Only a nondeterministic collation has a say in it; nil counts as deterministic.
func (t *Type) Keyer(c *collation.Collation) (Keyer, error) {
	if t.OwnOrder {
		return nil, t.ownOrder()
	}
	if t.Kind.OrderedByWord() || t.Kind == XID {
		return func(dst []byte, d Datum) []byte { return binary.LittleEndian.AppendUint64(dst, uint64(d.Word)) }, nil
	}
	if keyer := forms[t.Kind].keyer; keyer != nil {
		return keyer(t.Base(), c)
	}
	return nil, t.noOperator("equality")
}

func appendFloatKey(dst []byte, d Datum) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(floatKey(d)))
}

func appendIntervalKey(dst, stored []byte) []byte {
	return datetime.LoadInterval(stored).AppendKey(dst)
}

func (t *Type) textKeyer(c *collation.Collation) (Keyer, error) {
	appendKey := func(dst, text []byte) []byte { return append(dst, text...) }
	if c != nil && !c.Deterministic() {
		var err error
		if appendKey, err = c.Keyer(); err != nil {
			return nil, err
		}
	}
	if t.Kind == Bpchar {
		return func(dst []byte, d Datum) []byte { return appendKey(dst, TrimPadding(d.Bytes)) }, nil
	}
	return func(dst []byte, d Datum) []byte { return appendKey(dst, d.Bytes) }, nil
}

// IsOwnKey reports whether equal values have equal words or bytes, so that those can stand in for a Keyer's keys.
// The collation may be nil, which counts as deterministic.
func (t *Type) IsOwnKey(c *collation.Collation) bool {
	switch t.Kind {
	case Unknown, Text, Name:
		return c == nil || c.Deterministic()
	case XID, Bytea, UUID, TimeTZ, Bits, Inet, MAC, MAC8, ACLItem:
		return true
	}
	return t.Kind.OrderedByWord()
}

// appendNestedKey appends the key of a value inside another. It has a size that counts itself, which leaves 0 for NULL.
func appendNestedKey(dst []byte, appendKey Keyer, e Element) []byte {
	start := len(dst)
	dst = binary.LittleEndian.AppendUint32(dst, 0)
	if !e.Null {
		dst = appendKey(dst, e.Datum)
		binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start))
	}
	return dst
}

// compareNested orders values inside others, where NULL equals itself and comes last.
func compareNested(compare Comparer, a, b *Element) int {
	if a.Null || b.Null {
		return int(BoolDatum(a.Null).Word - BoolDatum(b.Null).Word)
	}
	return compare(a.Datum, b.Datum)
}

func appendBytes(dst []byte, d Datum) []byte { return append(dst, d.Bytes...) }

func (t *Type) noOperator(purpose string) error {
	if t.Kind == Unsupported || t.Kind == Opaque || t.Kind == Spatial || t.Kind == SparseVector || t.Kind == Statistics || t.Kind == AnyArray {
		return sqlstate.Unsupported("%s of type %s", purpose, t.SQLName(NoModifier))
	}
	return sqlstate.Errorf(sqlstate.UndefinedFunction, "could not identify an %s operator for type %s", purpose, t.SQLName(NoModifier))
}
