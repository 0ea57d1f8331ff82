package types

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/value/collation"
)

// arrayComparer orders by the elements in stored order, with NULLs last, and only then by shape.
func (t *Type) arrayComparer(c *collation.Collation) (Comparer, error) {
	compare, err := t.Element.Comparer(c)
	if err != nil {
		return nil, err
	}
	lengthFirst := t.Base().OID == OidVectorOID
	return func(a, b Datum) int {
		var left, right ArrayReader
		if left.Open(t, a.Bytes) != nil || right.Open(t, b.Bytes) != nil {
			return compareBytes(a, b)
		}
		if lengthFirst && left.count != right.count {
			return cmp.Compare(left.count, right.count)
		}
		for left.Next() && right.Next() {
			if order := compareNested(compare, &left.Element, &right.Element); order != 0 {
				return order
			}
		}
		if left.err != nil || right.err != nil {
			return compareBytes(a, b)
		}
		return compareShapes(&left, &right)
	}, nil
}

func compareShapes(a, b *ArrayReader) int {
	return cmp.Or(
		cmp.Compare(a.count, b.count),
		cmp.Compare(a.rank, b.rank),
		slices.CompareFunc(a.Dimensions(), b.Dimensions(), func(x, y Dimension) int { return cmp.Compare(x.Length, y.Length) }),
		slices.CompareFunc(a.Dimensions(), b.Dimensions(), func(x, y Dimension) int { return cmp.Compare(x.Lower, y.Lower) }),
	)
}

// damagedKey starts the key of an array or a record that cannot be read, and no other of theirs.
const damagedKey = 0xFF

func (t *Type) arrayKeyer(c *collation.Collation) (Keyer, error) {
	appendKey, err := t.Element.Keyer(c)
	if err != nil {
		return nil, err
	}
	le := binary.LittleEndian
	return func(dst []byte, d Datum) []byte {
		var r ArrayReader
		err := r.Open(t, d.Bytes)
		key := binary.AppendUvarint(dst, uint64(r.rank))
		for _, dim := range r.Dimensions() {
			key = le.AppendUint32(le.AppendUint32(key, uint32(dim.Length)), uint32(dim.Lower))
		}
		for r.Next() {
			key = appendNestedKey(key, appendKey, r.Element)
		}
		if err != nil || r.err != nil {
			return append(append(dst, damagedKey), d.Bytes...)
		}
		return key
	}, nil
}
