package types

import (
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/memctx"
)

// ShortBuffer is left to append, which spares short values a call.
const ShortBuffer = 16 << 10

// Reserve returns dst with room for n more bytes, as memctx.Grow does.
func (s *Style) Reserve(dst []byte, n int) ([]byte, error) {
	if len(dst)+n <= ShortBuffer {
		return dst, nil
	}
	return memctx.Grow(s.Pool, dst, n)
}

// Append is the built-in append, with a charge for a large buffer.
func (s *Style) Append(dst, more []byte) ([]byte, error) {
	if len(dst)+len(more) <= ShortBuffer {
		return append(dst, more...), nil
	}
	return memctx.Append(s.Pool, dst, more...)
}

// Bounded reports whether a value, and its text, always fit in the spare room that memctx.Grow leaves.
func (t *Type) Bounded() bool { return t.storedSize() != 0 || t.Kind == Numeric || t.Kind == Inet }

// reserving makes room before a printer that does not look after that itself.
func (t *Type) reserving(printer Printer, s *Style) Printer {
	// No such type has more text than this for a byte of its value. A halfvec's comes closest.
	const spread = 10
	switch t.Kind {
	case Unknown, Text, Bpchar, Verbatim, Bytea, Opaque, JSON, JSONB, JSONPath, Array, AnyArray, Composite, Range, Multirange:
		return printer
	default:
	}
	if t.Bounded() {
		return printer
	}
	return spreading(printer, spread, s)
}

// spreading makes room before a printer that appends at most so many bytes for each of a value's.
func spreading(printer Printer, spread int, s *Style) Printer {
	return func(dst []byte, d Datum) ([]byte, error) {
		dst, err := s.Reserve(dst, spread*len(d.Bytes))
		if err != nil {
			return dst, err
		}
		return printer(dst, d)
	}
}

// ShortKey is the size up to which a value needs no KeyRoom.
const ShortKey = 1 << 10

// KeyRoom makes room in dst for a value's key, and charges the pool for it.
type KeyRoom func(dst []byte, d Datum, pool *memctx.Pool) ([]byte, error)

// KeyRoom returns what goes before the type's Keyer.
func (t *Type) KeyRoom(c *collation.Collation) KeyRoom {
	spread := 6
	if t.IsOwnKey(c) || t.Kind == Bpchar && (c == nil || c.Deterministic()) {
		spread = 1
	}
	return func(dst []byte, d Datum, pool *memctx.Pool) ([]byte, error) {
		return memctx.Grow(pool, dst, spread*t.Bulk(d))
	}
}

// Bulk is a value's size, with a byte more for each of an array's elements, since a NULL among them takes only a bit.
func (t *Type) Bulk(d Datum) int {
	var r ArrayReader
	if t.Kind == Array && r.Open(t, d.Bytes) == nil {
		return len(d.Bytes) + r.count
	}
	return len(d.Bytes)
}

// shortInput is too short for any type to need a charge.
const shortInput = 1 << 10

// inputScratch returns how many bytes reading a value may allocate for each byte of its input, beyond what it charges itself.
func (t *Type) inputScratch() int {
	switch t.Kind {
	case Unknown, Text, Bpchar, Verbatim, Bytea, JSON, JSONB:
		return 2
	case Array:
		return 4 // An error quotes the input.
	case Composite, Range, Bits, CIText:
		return 16
	default:
	}
	if t.Bounded() {
		return 8
	}
	return 128 // The input becomes a list or a tree first.
}
