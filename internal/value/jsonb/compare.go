package jsonb

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/value/numeric"
)

// Compare orders two stored documents as jsonb's B-tree does, with strings and
// keys in the given order. Damaged documents are ordered by their bytes.
func Compare(a, b []byte, order func(a, b []byte) int) int {
	left, leftErr := Root(a)
	right, rightErr := Root(b)
	if leftErr != nil || rightErr != nil {
		return bytes.Compare(a, b)
	}
	// At the top level, and only there, an empty array sorts before every scalar.
	if left.kind != right.kind {
		if left.kind == Array && left.Len() == 0 {
			return -1
		}
		if right.kind == Array && right.Len() == 0 {
			return 1
		}
	}
	result, ok := compareValues(left, right, order, 0)
	if !ok {
		return bytes.Compare(a, b)
	}
	return result
}

func compareValues(a, b Value, order func(a, b []byte) int, depth int) (result int, ok bool) {
	switch {
	case a.kind != b.kind:
		return cmp.Compare(a.kind, b.kind), true
	case a.kind == String:
		return order(a.bytes, b.bytes), true
	case a.kind == Number:
		return numeric.Compare(a.bytes, b.bytes), true
	case a.Len() != b.Len():
		return cmp.Compare(a.Len(), b.Len()), true
	case depth > MaxDepth:
		return 0, false
	}
	left, right := a.Children(), b.Children()
	for left.Next() && right.Next() {
		if !bytes.Equal(left.Key, right.Key) {
			return order(left.Key, right.Key), true
		}
		if result, ok := compareValues(left.Value, right.Value, order, depth+1); result != 0 || !ok {
			return result, ok
		}
	}
	return 0, left.err == nil && right.err == nil
}

// CompareKeys is the order in which an object's members are stored.
func CompareKeys(a, b []byte) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return bytes.Compare(a, b)
}

// damagedKey starts the key of a document that cannot be read. It is not a Kind.
const damagedKey = 0xFF

// AppendKey appends bytes that are equal exactly when documents are equal.
func AppendKey(dst, stored []byte) []byte {
	if root, err := Root(stored); err == nil {
		if key, ok := appendValueKey(dst, root, 0); ok {
			return key
		}
	}
	return append(append(dst, damagedKey), stored...)
}

func appendValueKey(dst []byte, v Value, depth int) (key []byte, ok bool) {
	dst = append(dst, byte(v.kind))
	switch {
	case v.kind == String:
		return appendCounted(dst, v.bytes), true
	case v.kind == Number:
		start := len(dst)
		dst = numeric.AppendKey(append(dst, 0, 0, 0, 0), v.bytes)
		binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start))
		return dst, true
	case depth > MaxDepth:
		return dst, false
	}
	dst = binary.AppendUvarint(dst, uint64(v.Len()))
	children := v.Children()
	for children.Next() {
		dst, ok = appendValueKey(appendCounted(dst, children.Key), children.Value, depth+1)
		if !ok {
			return dst, false
		}
	}
	return dst, children.err == nil
}

func appendCounted(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}
