package walrecord

import (
	"bytes"
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Cursor reads the fields of a record's data in order. Past the end it gives
// zeros and empty lists, and Err reports that.
type Cursor struct {
	rest    []byte
	overran bool
}

// Read returns a cursor at the start of data.
func Read(data []byte) Cursor { return Cursor{rest: data} }

// Err returns an error if more was read than there is.
func (c *Cursor) Err() error {
	if c.overran {
		return sqlstate.Corrupt("a WAL record is shorter than its contents require")
	}
	return nil
}

// Len returns the number of bytes left.
func (c *Cursor) Len() int { return len(c.rest) }

// Rest reads all that is left.
func (c *Cursor) Rest() []byte { return c.Bytes(len(c.rest)) }

// Bytes reads n bytes, without copying them.
func (c *Cursor) Bytes(n int) []byte {
	if uint(n) > uint(len(c.rest)) {
		c.rest, c.overran = nil, true
		return nil
	}
	part := c.rest[:n:n]
	c.rest = c.rest[n:]
	return part
}

// Skip passes over n bytes.
func (c *Cursor) Skip(n int) { c.Bytes(n) }

// Byte reads one byte.
func (c *Cursor) Byte() byte {
	if b := c.Bytes(1); len(b) == 1 {
		return b[0]
	}
	return 0
}

// Uint16 reads two bytes.
func (c *Cursor) Uint16() uint16 {
	if b := c.Bytes(2); len(b) == 2 {
		return binary.LittleEndian.Uint16(b)
	}
	return 0
}

// Short reads a count, a length or a line number of two bytes.
func (c *Cursor) Short() int { return int(c.Uint16()) }

// Uint32 reads four bytes.
func (c *Cursor) Uint32() uint32 {
	if b := c.Bytes(4); len(b) == 4 {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

func (c *Cursor) uint64() uint64 { return uint64(c.Uint32()) | uint64(c.Uint32())<<32 }

// Shorts reads n numbers of two bytes.
func (c *Cursor) Shorts(n int) Shorts { return c.Bytes(2 * n) }

// Shorts is a stored list of two-byte numbers, most often line numbers.
type Shorts []byte

// Len returns how many numbers there are.
func (s Shorts) Len() int { return len(s) / 2 }

// At returns number i, counting from 0.
func (s Shorts) At(i int) int { return int(binary.LittleEndian.Uint16(s[2*i:])) }

func (c *Cursor) file() File { return File{c.Uint32(), c.Uint32(), c.Uint32()} }

func (c *Cursor) text() string {
	text, _, _ := bytes.Cut(c.rest, []byte{0})
	c.Skip(len(text) + 1)
	return string(text)
}

// counted reads a count of four bytes, and then as many elements of a size.
func counted[T any](c *Cursor, size int, element func(*Cursor) T) []T {
	data := c.Bytes(int(c.Uint32()) * size)
	if len(data) == 0 {
		return nil
	}
	elements, list := Read(data), make([]T, len(data)/size)
	for i := range list {
		list[i] = element(&elements)
	}
	return list
}
