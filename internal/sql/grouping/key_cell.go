package grouping

import (
	"bytes"
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// A cell is two words of a tuple. It has a key of up to inlineBytes itself, and then its length plus
// one in the last byte. Of a longer key it has the first eight bytes and the length. That of NULL is zero.
const (
	cellWords   = 2
	inlineBytes = 15
	// loadBytes is where load stops making keys for a batch of wide values.
	loadBytes = 64 << 10
)

// cells is the columns of a tuple that take a cell, and what does not fit there.
//
// A group's record has, for each, the first value that was seen, and then the key if a Keyer makes it and it is long.
// Each of those is a field, which starts with its size. That counts its own 4 bytes, and is 0 for NULL.
type cells struct {
	mem *memctx.Context
	// columns is the start of kept, which goes on with the dependent keys. Those are only in the records.
	columns, kept []cellColumn
	records       []byte
	// starts is by group.
	starts []int
	// anyLong is set if a loaded key is not inline.
	anyLong bool
	// made holds the loaded keys that a Keyer has made.
	made []byte
}

type cellColumn struct {
	keyColumn
	position int
	// input has the loaded values, and keys their keys, which is empty for NULL. scratch serves for keys that are not the values.
	input         *batch.Vector
	keys, scratch [][]byte
	anyLong       bool
}

func (c *cells) add(scratch *memctx.Context, position int, column keyColumn) error {
	v, err := batch.NewVector(scratch, types.Bytea)
	if err == nil {
		c.columns = append(c.columns, cellColumn{keyColumn: column, position: position, scratch: v.Bytes})
	}
	return err
}

func (c *cells) width() int { return cellWords * len(c.columns) }

func (c *cells) reserve(groups int) (err error) {
	if len(c.kept) > 0 {
		c.starts, err = memctx.Lengthen(c.mem, c.starts, groups)
	}
	return err
}

// load puts the cells of the first of rows, at least one, at the start of their tuples. It returns those rows.
func (c *cells) load(columns []*batch.Vector, rows batch.Rows, tuples []int64, width int) (_ batch.Rows, err error) {
	c.made, c.anyLong = c.made[:0], false
	for i := range c.kept {
		c.kept[i].input = columns[c.kept[i].position]
	}
	for i := range c.columns {
		column := &c.columns[i]
		if column.keyer == nil {
			column.viewKeys(rows)
		} else if rows, err = c.makeKeys(column, rows); err != nil {
			return nil, err
		}
		to := tuples[cellWords*i:]
		column.anyLong = fillCells(to, width, column.keys, rows)
		c.anyLong = c.anyLong || column.anyLong
		if column.input.HasNulls() {
			nulls := column.input.NullFlags()
			for _, row := range rows {
				to[int(row)*width+1] &= int64(batch.Bit(nulls[row])) - 1
			}
		}
	}
	return rows, nil
}

// viewKeys is for keys that are the values' own bytes, but for any padding.
func (c *cellColumn) viewKeys(rows batch.Rows) {
	v := c.input
	if c.keys = v.Bytes; c.kind != types.Bpchar && !v.HasNulls() {
		return
	}
	c.keys = c.scratch
	for _, row := range rows {
		key := v.Bytes[row]
		if v.IsNull(row) {
			key = nil
		} else if n := len(key); c.kind == types.Bpchar && n > 0 && key[n-1] == ' ' {
			key = types.TrimPadding(key)
		}
		c.scratch[row] = key
	}
}

func (c *cells) makeKeys(column *cellColumn, rows batch.Rows) (_ batch.Rows, err error) {
	column.keys = column.scratch
	limit := len(c.made) + loadBytes
	for i, row := range rows {
		start := len(c.made)
		if start >= limit {
			return rows[:i], nil
		}
		if v := column.input; !v.IsNull(row) {
			value := v.Datum(row)
			if len(value.Bytes) > types.ShortKey {
				if c.made, err = column.room(c.made, value, c.mem.Pool()); err != nil {
					return nil, err
				}
			}
			c.made = column.keyer(c.made, value)
		}
		// If the buffer moves later, this keeps the old one.
		column.keys[row] = c.made[start:]
	}
	return rows, nil
}

func fillCells(to []int64, width int, keys [][]byte, rows batch.Rows) (anyLong bool) {
	for _, row := range rows {
		key := keys[row]
		n := len(key)
		head, tail := slice.Head(key)&slice.HeadMask(n), uint64(n+1)<<56
		if n > inlineBytes {
			tail, anyLong = uint64(n), true
		} else if n > 8 {
			tail |= binary.LittleEndian.Uint64(key[n-8:]) >> (8 * (16 - n) & 63)
		}
		cell := to[int(row)*width:][:cellWords]
		cell[0], cell[1] = int64(head), int64(tail)
	}
	return anyLong
}

// hashLong adds the keys that are not inline to the hashes of their tuples.
func (c *cells) hashLong(rows batch.Rows, s keyhash.Seed, hashes *rowHashes) {
	for i := range c.columns {
		column := &c.columns[i]
		if !column.anyLong {
			continue
		}
		for _, row := range rows {
			if key := column.keys[row]; len(key) > inlineBytes {
				hashes[row] = 3*hashes[row] + s.Bytes(key)
			}
		}
	}
}

// hasLong reports whether a group whose tuple is a row's has its long keys too.
func (c *cells) hasLong(group int, row uint16) bool {
	if !c.anyLong {
		return true
	}
	record := c.records[c.starts[group]:]
	for i := range c.columns {
		var field []byte
		key := c.columns[i].keys[row]
		if field, record = cutField(record); c.columns[i].keyer != nil {
			field, record = cutField(record)
		}
		// A value starts with its key, whose length is in the tuple.
		if len(key) > inlineBytes && !bytes.HasPrefix(field, key) {
			return false
		}
	}
	return true
}

func (c *cells) store(group int, row uint16) error {
	if len(c.kept) > 0 {
		c.starts[group] = len(c.records)
	}
	for i := range c.kept {
		column := &c.kept[i]
		var word [8]byte
		var value types.Element
		column.input.Load(row, &value)
		if column.input.Words != nil {
			value.Bytes = binary.LittleEndian.AppendUint64(word[:0], uint64(value.Word))
		}
		if err := c.appendField(value.Bytes, value.Null); err != nil {
			return err
		}
		if column.keyer != nil {
			key := column.keys[row]
			if err := c.appendField(key, len(key) <= inlineBytes); err != nil {
				return err
			}
		}
	}
	return nil
}

const sizeBytes = 4

func (c *cells) appendField(field []byte, isNull bool) (err error) {
	start, size := len(c.records), sizeBytes+len(field)
	if isNull {
		field, size = nil, 0
	}
	if c.records, err = memctx.Lengthen(c.mem, c.records, start+sizeBytes+len(field)); err == nil {
		binary.LittleEndian.PutUint32(c.records[start:], uint32(size))
		copy(c.records[start+sizeBytes:], field)
	}
	return err
}

// cutField returns a nil field for NULL.
func cutField(record []byte) (field, rest []byte) {
	size := binary.LittleEndian.Uint32(record)
	if size == 0 {
		return nil, record[sizeBytes:]
	}
	return record[sizeBytes:size], record[size:]
}

func (c *cells) read(first, n int, out []*batch.Vector) {
	if len(c.kept) == 0 {
		return
	}
	for _, row := range batch.First(n) {
		record := c.records[c.starts[first+int(row)]:]
		for i := range c.kept {
			var field []byte
			switch field, record = cutField(record); {
			case field == nil:
				out[c.kept[i].position].SetNull(row)
			case c.kept[i].kind.InWord():
				out[c.kept[i].position].Words[row] = int64(binary.LittleEndian.Uint64(field))
			default:
				out[c.kept[i].position].Bytes[row] = field
			}
			if c.kept[i].keyer != nil {
				_, record = cutField(record)
			}
		}
	}
}
