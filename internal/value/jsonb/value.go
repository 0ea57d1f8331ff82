// Package jsonb reads and writes PostgreSQL's two JSON types: jsonb in its
// stored form, after the varlena header, and json as text.
//
// Stored values are read in place, and each part is checked when it is reached.
package jsonb

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

// MaxDepth is the deepest nesting that is followed. PostgreSQL's own limit is
// its stack, which by default ends before this.
const MaxDepth = 50_000

// A container is a header word, an entry word for each child, and the children's
// bytes. An object's children are all its keys, then all its values.
const (
	wordSize = 4

	countMask    = 0x0FFFFFFF
	headerScalar = 0x10000000 // an array of one element that stands for a top-level scalar
	headerObject = 0x20000000
	headerArray  = 0x40000000

	entrySizeMask  = 0x0FFFFFFF
	entryTypeMask  = 0x70000000
	entryHasOffset = 0x80000000 // the size is where the child ends, not its length
	offsetStride   = 32

	entryString    = 0x00000000
	entryNumber    = 0x10000000
	entryFalse     = 0x20000000
	entryTrue      = 0x30000000
	entryNull      = 0x40000000
	entryContainer = 0x50000000
)

var (
	errContainer = sqlstate.Corrupt("jsonb container has an invalid header")
	errEntry     = sqlstate.Corrupt("jsonb container has an invalid entry")
	errTooDeep   = sqlstate.Errorf(sqlstate.StatementTooComplex, "JSON value is nested more than %d levels deep", MaxDepth)
)

// Kind is the type of a JSON value.
type Kind uint8

// The kinds are in jsonb's sort order.
const (
	Null Kind = iota
	String
	Number
	False
	True
	Array
	Object
)

// IsContainer reports whether values of this kind hold other values.
func (k Kind) IsContainer() bool { return k >= Array }

// String returns the name that jsonb_typeof gives.
func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "boolean", "array", "object"}[k]
}

// Value is a view of part of a stored document, and lives as long as those
// bytes do. The zero Value is JSON's null.
type Value struct {
	// For a container, bytes is known to hold the header and all the entries.
	bytes []byte
	kind  Kind
	// Mark is for the caller: jsonpath notes there that a string stands for a date or a time. What is read has 0.
	Mark uint32
}

// Root returns the top-level value of a stored document.
func Root(stored []byte) (Value, error) {
	root, err := openContainer(stored)
	if err != nil || word(stored, 0)&headerScalar == 0 {
		return root, err
	}
	if root.kind != Array || root.Len() != 1 {
		return Value{}, errContainer
	}
	scalar, err := root.child(0)
	if scalar.kind.IsContainer() {
		return Value{}, errContainer
	}
	return scalar, err
}

// StringValue returns the JSON string with the given text.
func StringValue(text []byte) Value { return Value{bytes: text, kind: String} }

// NumberValue returns the JSON number for a finite numeric in its stored form.
func NumberValue(stored []byte) Value { return Value{bytes: stored, kind: Number} }

// BoolValue returns true or false.
func BoolValue(b bool) Value {
	if b {
		return Value{kind: True}
	}
	return Value{kind: False}
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return v.kind }

// Bytes returns a String's text, or the stored form of a Number or a container.
func (v Value) Bytes() []byte { return v.bytes }

// OffsetIn returns where a container starts within one that it was reached from.
func (v Value) OffsetIn(outer Value) int { return cap(outer.bytes) - cap(v.bytes) }

// Len returns the number of an Array's elements or an Object's members, and 0 for a scalar.
func (v Value) Len() int {
	if !v.kind.IsContainer() {
		return 0
	}
	return int(word(v.bytes, 0) & countMask)
}

// Element returns an Array's element. Negative indexes count from the end.
func (v Value) Element(index int) (element Value, found bool, err error) {
	if index < 0 {
		index += v.Len()
	}
	if v.kind != Array || index < 0 || index >= v.Len() {
		return Value{}, false, nil
	}
	element, err = v.child(index)
	return element, err == nil, err
}

// Field returns the value that an Object has for a key.
func (v Value) Field(key []byte) (field Value, found bool, err error) {
	if v.kind != Object {
		return Value{}, false, nil
	}
	count, data := v.Len(), v.data()
	// Finding one key's place means adding up to a stride of lengths, so the
	// search is binary among strides and linear within one.
	low, high := 0, (count+offsetStride-1)/offsetStride
	for high-low > 1 {
		middle := (low + high) / 2
		first, err := v.child(middle * offsetStride)
		if err != nil {
			return Value{}, false, err
		}
		if CompareKeys(first.bytes, key) <= 0 {
			low = middle
		} else {
			high = middle
		}
	}
	start := v.start(low * offsetStride)
	for i := low * offsetStride; i < min(count, high*offsetStride); i++ {
		end := entryEnd(word(v.bytes, 1+i), start)
		switch {
		case end < start || end > len(data):
			return Value{}, false, errEntry
		case end-start > len(key):
			return Value{}, false, nil
		case string(data[start:end]) == string(key):
			field, err = v.child(count + i)
			return field, err == nil, err
		}
		start = end
	}
	return Value{}, false, nil
}

func word(b []byte, index int) uint32 { return binary.LittleEndian.Uint32(b[index*wordSize:]) }

func alignWord(n int) int { return (n + wordSize - 1) &^ (wordSize - 1) }

func openContainer(b []byte) (Value, error) {
	if len(b) < wordSize {
		return Value{}, errContainer
	}
	header := word(b, 0)
	kind, children := Array, int(header&countMask)
	switch header &^ (countMask | headerScalar) {
	case headerArray:
	case headerObject:
		kind, children = Object, 2*children
	default:
		return Value{}, errContainer
	}
	if (1+children)*wordSize > len(b) {
		return Value{}, errContainer
	}
	return Value{bytes: b, kind: kind}, nil
}

// data returns the bytes of a container's children.
func (v Value) data() []byte {
	children := int(word(v.bytes, 0) & countMask)
	if v.kind == Object {
		children *= 2
	}
	return v.bytes[(1+children)*wordSize:]
}

// start returns where a child begins in data.
func (v Value) start(child int) int {
	start := 0
	for ; child > 0; child-- {
		entry := word(v.bytes, child)
		start += int(entry & entrySizeMask)
		if entry&entryHasOffset != 0 {
			break
		}
	}
	return start
}

func entryEnd(entry uint32, start int) int {
	if entry&entryHasOffset != 0 {
		return int(entry & entrySizeMask)
	}
	return start + int(entry&entrySizeMask)
}

func (v Value) child(index int) (Value, error) {
	entry, start := word(v.bytes, 1+index), v.start(index)
	return decodeChild(entry, v.data(), start, entryEnd(entry, start))
}

func decodeChild(entry uint32, data []byte, start, end int) (Value, error) {
	if end < start || end > len(data) {
		return Value{}, errEntry
	}
	switch entry & entryTypeMask {
	case entryString:
		return Value{bytes: data[start:end:end], kind: String}, nil
	case entryNull:
		return Value{}, nil
	case entryFalse:
		return Value{kind: False}, nil
	case entryTrue:
		return Value{kind: True}, nil
	case entryNumber:
		return openNumber(data[min(alignWord(start), end):end:end])
	case entryContainer:
		return openContainer(data[min(alignWord(start), end):end]) // OffsetIn needs the capacity.
	}
	return Value{}, errEntry
}

// openNumber strips a numeric's varlena header, which may have either length.
func openNumber(b []byte) (Value, error) {
	switch {
	case len(b) > 0 && int(b[0]) == len(b)<<1|1:
		b = b[1:]
	case len(b) >= wordSize && int(word(b, 0)) == len(b)<<2:
		b = b[wordSize:]
	default:
		return Value{}, errEntry
	}
	if err := numeric.Check(b); err != nil {
		return Value{}, err
	}
	return NumberValue(b), nil
}

// CheckAll reads all of a value. It does not look deeper than MaxDepth.
func (v Value) CheckAll() error { return v.checkFrom(0) }

func (v Value) checkFrom(depth int) error {
	if !v.Kind().IsContainer() || depth > MaxDepth {
		return nil
	}
	children := v.Children()
	for children.Next() {
		if err := children.Value.checkFrom(depth + 1); err != nil {
			return err
		}
	}
	return children.Err()
}
