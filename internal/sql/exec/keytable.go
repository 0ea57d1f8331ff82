package exec

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"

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

// key returns a row's key, which lives until the next call, and whether it has a NULL.
func (k *rowKeyer) key(row uint16) (key []byte, hasNull bool, err error) {
	const null = 1<<32 - 1
	key = k.buffer[:0]
	for i, column := range k.columns {
		start := len(key)
		if column.IsNull(row) {
			key, hasNull = binary.LittleEndian.AppendUint32(key, null), true
			continue
		}
		d := column.Datum(row)
		if len(d.Bytes) > types.ShortKey {
			if key, err = k.rooms[i](key, d, k.pool); err != nil {
				return nil, false, err
			}
		}
		key = k.keyers[i](key, d)
		key = binary.LittleEndian.AppendUint32(key, uint32(len(key)-start))
	}
	k.buffer = key
	return key, hasNull, nil
}

// keep returns the latest key to last beyond the next call, and takes the buffer of an earlier one in exchange.
func (k *rowKeyer) keep(earlier []byte) []byte {
	key := k.buffer
	k.buffer = earlier
	return key
}

// identityRoom goes with identityKey.
func identityRoom(dst []byte, d types.Datum, pool *memctx.Pool) ([]byte, error) {
	return memctx.Grow(pool, dst, len(d.Bytes))
}

// keyTable numbers distinct keys from 0, in pool memory.
type keyTable struct {
	mem  *memctx.Context
	seed maphash.Seed
	// Key i is keys[ends[i-1]:ends[i]].
	keys []byte
	ends []int
	// buckets has a key's number plus one, at or after the place of its hash. At most half are in use.
	buckets []int
}

func newKeyTable(parent *memctx.Context) *keyTable {
	return &keyTable{mem: parent.NewChild("distinct keys", memctx.General), seed: maphash.MakeSeed()}
}

func (t *keyTable) reset() {
	t.mem.Reset()
	t.keys, t.ends, t.buckets = nil, nil, nil
}

func (t *keyTable) key(number int) []byte {
	if number == 0 {
		return t.keys[:t.ends[0]]
	}
	return t.keys[t.ends[number-1]:t.ends[number]]
}

func (t *keyTable) bucket(key []byte) *int {
	for i := maphash.Bytes(t.seed, key); ; i++ {
		if b := &t.buckets[i&uint64(len(t.buckets)-1)]; *b == 0 || bytes.Equal(t.key(*b-1), key) {
			return b
		}
	}
}

// find returns a key's number, or -1.
func (t *keyTable) find(key []byte) int {
	if len(t.buckets) == 0 {
		return -1
	}
	return *t.bucket(key) - 1
}

// add reports whether a key is new.
func (t *keyTable) add(key []byte) (added bool, err error) {
	if 2*len(t.ends) >= len(t.buckets) {
		if err := t.grow(); err != nil {
			return false, err
		}
	}
	b := t.bucket(key)
	if *b != 0 {
		return false, nil
	}
	start := len(t.keys)
	if t.keys, err = memctx.Extend(t.mem, t.keys, start+len(key)); err != nil {
		return false, err
	}
	if t.ends, err = memctx.Extend(t.mem, t.ends, len(t.ends)+1); err != nil {
		return false, err
	}
	t.ends[len(t.ends)-1], *b = start+copy(t.keys[start:], key), len(t.ends)
	return true, nil
}

func (t *keyTable) grow() (err error) {
	const fewest = 64
	if t.buckets, err = memctx.Extend(t.mem, t.buckets, max(2*len(t.buckets), fewest)); err != nil {
		return err
	}
	clear(t.buckets)
	for number := range t.ends {
		*t.bucket(t.key(number)) = number + 1
	}
	return nil
}
