package exec

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/sql/keytable"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// rowKeyer turns some columns of a row into bytes that are equal exactly when the values are, taking NULLs as equal.
type rowKeyer struct {
	columns []*batch.Vector
	keyers  []types.Keyer
	rooms   []types.KeyRoom
	pool    *memctx.Pool
	buffer  []byte
}

func (c *Cursor) newRowKeyer(all []*types.Type, keys []tuplesort.Key, columns []*batch.Vector) (*rowKeyer, error) {
	k := &rowKeyer{pool: c.Mem.Pool()}
	for _, key := range keys {
		t := all[key.Column]
		keyer, err := t.Keyer(key.Collation)
		if err != nil {
			return nil, err
		}
		// Integers of different widths must agree.
		if t.Kind.OrderedByWord() {
			keyer = identityKey
		}
		k.columns, k.keyers = append(k.columns, columns[key.Column]), append(k.keyers, keyer)
		k.rooms = append(k.rooms, t.KeyRoom(key.Collation))
	}
	return k, nil
}

// identityKey tells apart any two values that are not stored alike.
func identityKey(dst []byte, d types.Datum) []byte {
	return append(binary.LittleEndian.AppendUint64(dst, uint64(d.Word)), d.Bytes...)
}

// key returns a row's key, which lives until the next call.
func (k *rowKeyer) key(row uint16) (key []byte, err error) {
	const null = 1<<32 - 1
	key = k.buffer[:0]
	for i, column := range k.columns {
		start := len(key)
		if column.IsNull(row) {
			key = binary.LittleEndian.AppendUint32(key, null)
			continue
		}
		d := column.Datum(row)
		if len(d.Bytes) > types.ShortKey {
			if key, err = k.rooms[i](key, d, k.pool); err != nil {
				return nil, err
			}
		}
		key = k.keyers[i](key, d)
		key = binary.LittleEndian.AppendUint32(key, uint32(len(key)-start))
	}
	k.buffer = key
	return key, nil
}

// keep returns the latest key to last beyond the next call, and takes the buffer of an earlier one in exchange.
func (k *rowKeyer) keep(earlier []byte) []byte {
	key := k.buffer
	k.buffer = earlier
	return key
}

// newKeyTable returns a table of some columns' distinct values, under their types' equality.
func (c *Cursor) newKeyTable(all []*types.Type, keys []tuplesort.Key) (_ *keytable.Table, err error) {
	columns := make([]keytable.Column, len(keys))
	for i, key := range keys {
		if columns[i], err = keytable.Equal(all[key.Column], key.Collation); err != nil {
			return nil, err
		}
	}
	mem := c.Mem.NewChild("distinct keys", memctx.General)
	return keytable.New(mem, mem, columns, c.WorkMem)
}
