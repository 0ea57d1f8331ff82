package grouping

import (
	"bytes"
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// loadBytes is where load stops encoding a batch of wide keys.
const loadBytes = 64 << 10

// encodedKeys stores keys of any type. A group's record is its key, which has a
// field for each column, and then a field with the first value seen for each
// column that has a keyer. A field starts with its size, which counts those 4
// bytes and is 0 for NULL, so no key is a prefix of another.
type encodedKeys struct {
	mem     *memctx.Context
	columns []keyColumn
	records []byte
	// starts is by group.
	starts []int

	input []*batch.Vector
	// loaded has row r's key from bounds[2r] to bounds[2r+1].
	loaded []byte
	bounds []int
	// values is scratch space.
	values []byte
}

const sizeBytes = 4

func appendField(dst []byte, v *batch.Vector, row uint16, keyer types.Keyer) []byte {
	le, start := binary.LittleEndian, len(dst)
	dst = le.AppendUint32(dst, 0)
	switch {
	case v.IsNull(row):
		return dst
	case keyer != nil:
		dst = keyer(dst, v.Datum(row))
	case v.Words != nil:
		dst = le.AppendUint64(dst, uint64(v.Words[row]))
	default:
		dst = append(dst, v.Bytes[row]...)
	}
	le.PutUint32(dst[start:], uint32(len(dst)-start))
	return dst
}

// cutField returns a nil field for NULL.
func cutField(record []byte) (field, rest []byte) {
	size := binary.LittleEndian.Uint32(record)
	if size == 0 {
		return nil, record[sizeBytes:]
	}
	return record[sizeBytes:size:size], record[size:]
}

func storeField(field []byte, v *batch.Vector, row uint16) {
	switch {
	case field == nil:
		v.SetNull(row)
	case v.Words != nil:
		v.Words[row] = int64(binary.LittleEndian.Uint64(field))
	default:
		v.Bytes[row] = field
	}
}

func (k *encodedKeys) key(row uint16) []byte { return k.loaded[k.bounds[2*row]:k.bounds[2*row+1]] }

func (k *encodedKeys) reserve(groups int) (err error) {
	k.starts, err = memctx.Extend(k.mem, k.starts, groups)
	return err
}

func (k *encodedKeys) load(columns []*batch.Vector, rows batch.Rows) (n int, err error) {
	loaded := k.loaded[:0]
	for ; n < len(rows) && len(loaded) < loadBytes; n++ {
		row := rows[n]
		k.bounds[2*row] = len(loaded)
		for i := range k.columns {
			v := columns[i]
			if int(row) < len(v.Bytes) && len(v.Bytes[row]) > types.ShortKey && !v.IsNull(row) {
				if loaded, err = k.columns[i].room(loaded, v.Datum(row), k.mem.Pool()); err != nil {
					return 0, err
				}
			}
			loaded = appendField(loaded, v, row, k.columns[i].keyer)
		}
		k.bounds[2*row+1] = len(loaded)
	}
	k.input, k.loaded = columns, loaded
	return n, nil
}

func (k *encodedKeys) hash(rows batch.Rows, s keyhash.Seed, hashes *rowHashes) {
	for _, row := range rows {
		hashes[row] = s.Bytes(k.key(row))
	}
}

func (k *encodedKeys) probe(x *index, rows, missing batch.Rows) (batch.Rows, error) {
nextRow:
	for _, row := range rows {
		hash, key := x.hashes[row], k.key(row)
		at := x.firstSlot(hash)
		for ; x.slots[at] != 0; at = x.nextSlot(at) {
			if s := x.slots[at]; s.matches(hash) && bytes.HasPrefix(k.records[k.starts[s.group()]:], key) {
				x.groups[row] = int32(s.group())
				continue nextRow
			}
		}
		if x.count == x.limit {
			missing = append(missing, row)
		} else if err := k.store(x.occupy(at, row), row); err != nil {
			return nil, err
		}
	}
	return missing, nil
}

func (k *encodedKeys) store(group int, row uint16) (err error) {
	k.values = k.values[:0]
	for i, column := range k.columns {
		if column.keyer == nil {
			continue
		}
		if k.values, err = memctx.Grow(k.mem.Pool(), k.values, len(k.input[i].Element(row).Bytes)); err != nil {
			return err
		}
		k.values = appendField(k.values, k.input[i], row, nil)
	}
	start, key := len(k.records), k.key(row)
	if k.records, err = memctx.Extend(k.mem, k.records, start+len(key)+len(k.values)); err != nil {
		return err
	}
	k.starts[group] = start
	copy(k.records[start:], key)
	copy(k.records[start+len(key):], k.values)
	return nil
}

func (k *encodedKeys) read(first, n int, out []*batch.Vector) {
	for _, row := range batch.First(n) {
		var field []byte
		record := k.records[k.starts[first+int(row)]:]
		for i, column := range k.columns {
			if field, record = cutField(record); column.keyer == nil {
				storeField(field, out[i], row)
			}
		}
		for i, column := range k.columns {
			if column.keyer != nil {
				field, record = cutField(record)
				storeField(field, out[i], row)
			}
		}
	}
}
