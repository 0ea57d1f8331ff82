package walrecord

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Cursor reads the fields of a record's data in order. Past the end it gives
// zeros and empty lists, and Err reports that.
type Cursor struct {
	data []byte
	// at lies past the end of data once too much was read.
	at int
}

// Read returns a cursor at the start of data.
func Read(data []byte) Cursor { return Cursor{data: data} }

var errShort = sqlstate.Corrupt("a WAL record is shorter than its contents require")

// Err returns an error if more was read than there is.
func (c *Cursor) Err() error {
	if c.at > len(c.data) {
		return errShort
	}
	return nil
}

// Len returns the number of bytes left.
func (c *Cursor) Len() int { return max(len(c.data)-c.at, 0) }

// Rest reads all that is left.
func (c *Cursor) Rest() []byte { return c.Bytes(c.Len()) }

// Bytes reads n bytes, without copying them. n must not be negative.
func (c *Cursor) Bytes(n int) []byte {
	c.at += n
	if c.at > len(c.data) {
		return nil
	}
	return c.data[c.at-n : c.at : c.at]
}

// Skip passes over n bytes.
func (c *Cursor) Skip(n int) { c.at += n }

// Byte reads one byte.
func (c *Cursor) Byte() byte {
	c.at++
	if c.at > len(c.data) {
		return 0
	}
	return c.data[c.at-1]
}

// Uint16 reads two bytes.
func (c *Cursor) Uint16() uint16 {
	c.at += 2
	if c.at > len(c.data) {
		return 0
	}
	return binary.LittleEndian.Uint16(c.data[c.at-2:])
}

// Short reads a count, a length or a line number of two bytes.
func (c *Cursor) Short() int { return int(c.Uint16()) }

// Uint32 reads four bytes.
func (c *Cursor) Uint32() uint32 {
	c.at += 4
	if c.at > len(c.data) {
		return 0
	}
	return binary.LittleEndian.Uint32(c.data[c.at-4:])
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
