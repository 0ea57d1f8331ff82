package changes

import (
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/tid"
)

// entry is a change as it waits for its commit: a header, the old tuple, the new one, and then each out-of-line
// value that they point to, after its table, its ID and its size.
type entry []byte

// Where the header's fields lie.
const (
	sizeAt      = 0
	movedAt     = 7
	tableAt     = 8
	oldLengthAt = 12
	newLengthAt = 14
	oldPlaceAt  = 16
	newPlaceAt  = 24
	headerBytes = 32

	valueHeaderBytes = 12
)

var le = binary.LittleEndian

// draft is a change whose bytes still lie in pages and records.
type draft struct {
	table        *Table
	oldAt, newAt tid.TID
	old, new     heappage.Tuple
	moved        bool
	values       []fetchedValue
}

type fetchedValue struct {
	id     valueID
	stored []byte
}

func (d *draft) has(id valueID) bool {
	return slices.ContainsFunc(d.values, func(v fetchedValue) bool { return v.id == id })
}

func (d *draft) size() int {
	size := headerBytes + len(d.old) + len(d.new)
	for i := range d.values {
		size += valueHeaderBytes + len(d.values[i].stored)
	}
	return size
}

// encode fills e, which has the draft's size. table is the position of its Table in its transaction's list.
func (d *draft) encode(e entry, table int) {
	le.PutUint64(e[sizeAt:], uint64(len(e)))
	if d.moved {
		e[movedAt] = 1
	}
	le.PutUint32(e[tableAt:], uint32(table))
	le.PutUint16(e[oldLengthAt:], uint16(len(d.old)))
	le.PutUint16(e[newLengthAt:], uint16(len(d.new)))
	le.PutUint64(e[oldPlaceAt:], uint64(d.oldAt))
	le.PutUint64(e[newPlaceAt:], uint64(d.newAt))
	rest := e[headerBytes:]
	rest = rest[copy(rest, d.old):]
	rest = rest[copy(rest, d.new):]
	for _, v := range d.values {
		le.PutUint32(rest, v.id.table)
		le.PutUint32(rest[4:], v.id.value)
		le.PutUint32(rest[8:], uint32(len(v.stored)))
		rest = rest[valueHeaderBytes:]
		rest = rest[copy(rest, v.stored):]
	}
}

// size and table need only the header.
func (e entry) size() int  { return int(le.Uint64(e[sizeAt:]) &^ (0xFF << (8 * movedAt))) }
func (e entry) table() int { return int(le.Uint32(e[tableAt:])) }

// decode fills in a change's own fields, and returns the values that follow them.
func (e entry) decode(c *Change) (values []byte) {
	oldEnd := headerBytes + int(le.Uint16(e[oldLengthAt:]))
	newEnd := oldEnd + int(le.Uint16(e[newLengthAt:]))
	c.OldAt, c.NewAt = tid.TID(le.Uint64(e[oldPlaceAt:])), tid.TID(le.Uint64(e[newPlaceAt:]))
	c.old, c.new = heappage.Tuple(e[headerBytes:oldEnd:oldEnd]), heappage.Tuple(e[oldEnd:newEnd:newEnd])
	c.Moved = e[movedAt] != 0
	switch {
	case len(c.old) == 0:
		c.Operation = Insert
	case len(c.new) == 0:
		c.Operation = Delete
	default:
		c.Operation = Update
	}
	return e[newEnd:]
}

func nextValue(values []byte) (id valueID, stored, rest []byte) {
	end := valueHeaderBytes + int(le.Uint32(values[8:]))
	return valueID{le.Uint32(values), le.Uint32(values[4:])}, values[valueHeaderBytes:end:end], values[end:]
}
