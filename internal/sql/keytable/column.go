package keytable

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Column is one column of a key, and its equality. NULL equals NULL.
type Column struct {
	typ *types.Type
	// keyer is nil if the value is its own key, but for any padding.
	keyer  types.Keyer
	room   types.KeyRoom
	padded bool
	// Dependent is set if the other columns decide its value. It is then kept, but never compared.
	Dependent bool
}

// Equal returns a column under its type's own equality. It fails if there is none.
func Equal(t *types.Type, c *collation.Collation) (Column, error) {
	keyer, err := t.Keyer(c)
	if t.IsOwnKey(c) || t.IsBytewise(c) {
		return Column{typ: t, padded: t.Kind == types.Bpchar}, err
	}
	return Column{typ: t, keyer: keyer, room: t.KeyRoom(c)}, err
}

// Identical returns a column in which only values that are stored alike are equal.
func Identical(t *types.Type) Column { return Column{typ: t} }

func (c *Column) isWord() bool { return c.keyer == nil && c.typ.Kind.InWord() && !c.Dependent }

const (
	// inlineBytes is the longest key that a cell holds whole.
	inlineBytes = 15
	// madeBytes is where load stops making keys for a batch of wide values.
	madeBytes = 64 << 10
)

// cell is the two words of a column that is no word. The head has its key's first eight bytes. The tail has the length
// plus one in its lowest byte, and then the rest of a key that is inline, or the length of one that is long. Both are 0 for NULL.
type cell struct {
	Column
	position int
	// key is the column of the Table's kept values that starts with the key.
	key          int
	heads, tails []int64
	// keys has the loaded keys, which are empty for NULL. own serves for those that are not the values.
	keys    [][]byte
	own     *batch.Vector
	anyLong bool
}

// viewKeys is for keys that are the values' own bytes, but for any padding.
func (c *cell) viewKeys(v *batch.Vector, rows batch.Rows) {
	c.keys = v.Bytes
	if !v.HasNulls() && (!c.padded || !anyPadded(v.Bytes, rows)) {
		return
	}
	c.keys = c.own.Bytes
	for _, row := range rows {
		key := v.Bytes[row]
		if v.IsNull(row) {
			key = nil
		} else if c.padded {
			key = types.TrimPadding(key)
		}
		c.keys[row] = key
	}
}

func anyPadded(values [][]byte, rows batch.Rows) bool {
	for _, row := range rows {
		if value := values[row]; len(value) > 0 && value[len(value)-1] == ' ' {
			return true
		}
	}
	return false
}

// makeKeys appends the keys of the first of rows, at least one, to made. It returns those rows.
func (c *cell) makeKeys(v *batch.Vector, rows batch.Rows, made []byte, pool *memctx.Pool) (_ batch.Rows, _ []byte, err error) {
	c.keys = c.own.Bytes
	limit := len(made) + madeBytes
	for i, row := range rows {
		start := len(made)
		if start >= limit {
			return rows[:i], made, nil
		}
		if !v.IsNull(row) {
			value := v.Datum(row)
			if len(value.Bytes) > types.ShortKey {
				if made, err = c.room(made, value, pool); err != nil {
					return nil, nil, err
				}
			}
			made = c.keyer(made, value)
		}
		// If the buffer moves later, this keeps the old one.
		c.keys[row] = made[start:]
	}
	return rows, made, nil
}

// fill sets some rows' words from their keys.
func (c *cell) fill(v *batch.Vector, rows batch.Rows) {
	const long = 0xFF
	keys, heads, tails, longest := c.keys, (*[batch.Capacity]int64)(c.heads), (*[batch.Capacity]int64)(c.tails), 0
	for _, row := range rows {
		key := keys[row]
		n := len(key)
		head, tail := slice.Head(key)&slice.HeadMask(n), uint64(n+1)
		if n > inlineBytes {
			tail, longest = uint64(n)<<8|long, n
		} else if n > 8 {
			tail |= binary.LittleEndian.Uint64(key[n-8:]) >> (8 * (16 - n) & 63) << 8
		}
		heads[row%batch.Capacity], tails[row%batch.Capacity] = int64(head), int64(tail)
	}
	c.anyLong = longest > 0
	if v.HasNulls() {
		nulls := v.Nulls()
		for _, row := range rows {
			tails[row%batch.Capacity] &= int64(batch.Bit(nulls[row])) - 1
		}
	}
}
