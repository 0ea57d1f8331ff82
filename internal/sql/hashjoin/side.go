package hashjoin

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// keyColumn is the place of the key in a reduced row.
const keyColumn = 0

var (
	wordKey  = &types.Type{Kind: types.Int8}
	bytesKey = &types.Type{Kind: types.Bytea}
)

// side describes an input's reduced rows: one key, which is NULL if the row can
// match nothing, and then the used columns. It is immutable.
type side struct {
	keys []Key
	// keyers is nil if there is no key, or if the only one serves as it is.
	keyers []types.Keyer
	rooms  []types.KeyRoom
	// paired is set if the key is two integers of 32 bits at most, in one word.
	paired bool
	// sources has the input column for each reduced column after the key.
	sources []int
	// places has the reduced column for each input column, or unused.
	places  []int
	columns []*types.Type
	codec   *spill.Codec
	// keepsUnmatched is set if a row with a NULL key shows in the output.
	keepsUnmatched bool
}

const unused = -1

// hasPlainKey reports whether the only key's words or bytes can be compared as they are.
func (c *Config) hasPlainKey() bool {
	return len(c.Keys) == 1 && !c.Keys[0].NullsMatch && c.Probe[0].IsOwnKey(c.Keys[0].Collation) && c.Build[0].IsOwnKey(c.Keys[0].Collation)
}

// hasPairedKey reports whether there are two keys, which fit one word together.
func (c *Config) hasPairedKey() bool {
	isHalf := func(i int) bool {
		return !c.Keys[i].NullsMatch && slice.All([]*types.Type{c.Probe[i], c.Build[i]}, func(t *types.Type) bool {
			return !t.OwnOrder && (t.Kind == types.Int2 || t.Kind == types.Int4 || t.Kind == types.Date)
		})
	}
	return len(c.Keys) == 2 && isHalf(0) && isHalf(1)
}

func (c *Config) newSide(input []*types.Type, used []bool, keepsUnmatched bool) (*side, error) {
	s := &side{keys: c.Keys, places: make([]int, len(input)), columns: []*types.Type{wordKey}, keepsUnmatched: keepsUnmatched}
	for i, key := range c.Keys {
		keyer, err := input[i].Keyer(key.Collation)
		if err != nil {
			return nil, err
		}
		s.keyers, s.columns[keyColumn] = append(s.keyers, keyer), bytesKey
		s.rooms = append(s.rooms, input[i].KeyRoom(key.Collation))
	}
	plain := c.hasPlainKey()
	if plain {
		s.keyers, s.columns[keyColumn] = nil, input[0]
	}
	s.paired = c.hasPairedKey()
	if s.paired {
		s.keyers, s.columns[keyColumn] = nil, wordKey
	}
	for i, t := range input {
		switch {
		case !used[i]:
			s.places[i] = unused
		case i == 0 && plain:
			s.places[i] = keyColumn
		default:
			s.places[i] = len(s.columns)
			s.sources, s.columns = append(s.sources, i), append(s.columns, t)
		}
	}
	s.codec = spill.NewCodec(s.columns)
	return s, nil
}

// reducer makes reduced rows. It belongs to one goroutine.
type reducer struct {
	*side
	pool    *memctx.Pool
	reduced []*batch.Vector
	encoded []byte
	kept    batch.Rows
}

func (s *side) newReducer(mem *memctx.Context) (*reducer, error) {
	r := &reducer{side: s, pool: mem.Pool(), reduced: make([]*batch.Vector, len(s.columns))}
	if len(s.keys) == 0 || s.keyers != nil || s.paired {
		key, err := batch.NewVector(mem, s.columns[keyColumn].Kind)
		if err != nil {
			return nil, err
		}
		// With no keys, every row has the key 0.
		clear(key.Words)
		r.reduced[keyColumn] = key
	}
	return r, nil
}

// reduce sets r.reduced, and returns those of rows that can show in the output.
func (r *reducer) reduce(input []*batch.Vector, rows batch.Rows) (batch.Rows, error) {
	for i, source := range r.sources {
		r.reduced[i+1] = input[source]
	}
	switch {
	case r.keyers != nil:
		if err := r.encode(input, rows); err != nil {
			return nil, err
		}
	case r.paired:
		r.pair(input[0], input[1], rows)
	case len(r.keys) > 0:
		r.reduced[keyColumn] = input[0]
	}
	key := r.reduced[keyColumn]
	if r.keepsUnmatched || !key.HasNulls() {
		return rows, nil
	}
	if r.kept == nil {
		r.kept = make(batch.Rows, batch.Capacity)
	}
	return key.NotNull(rows, r.kept), nil
}

func (r *reducer) pair(first, second *batch.Vector, rows batch.Rows) {
	key := r.reduced[keyColumn]
	key.Reset()
	for _, row := range rows {
		key.Words[row] = first.Words[row]<<32 | int64(uint32(second.Words[row]))
	}
	key.AddNulls(first, rows)
	key.AddNulls(second, rows)
}

// encode gives each key a field that ends with its size, which counts those 4
// bytes and is 0 for NULL. So the fields can be told apart, from the last one back.
func (r *reducer) encode(input []*batch.Vector, rows batch.Rows) (err error) {
	const sizeBytes = 4
	key, encoded := r.reduced[keyColumn], r.encoded[:0]
	key.Reset()
	for _, row := range rows {
		start := len(encoded)
		for i, keyer := range r.keyers {
			size := 0
			if v, before := input[i], len(encoded); !v.IsNull(row) {
				d := v.Datum(row)
				if len(d.Bytes) > types.ShortKey {
					if encoded, err = r.rooms[i](encoded, d, r.pool); err != nil {
						return err
					}
				}
				encoded = keyer(encoded, d)
				size = len(encoded) - before + sizeBytes
			} else if !r.keys[i].NullsMatch {
				key.SetNull(row)
			}
			encoded = binary.LittleEndian.AppendUint32(encoded, uint32(size))
		}
		// If the buffer moves later, this keeps the old one.
		key.Bytes[row] = encoded[start:]
	}
	r.encoded = encoded
	return nil
}

// hashKeys sets hashes by row. That of a NULL is 0.
func hashKeys(seed keyhash.Seed, key *batch.Vector, rows batch.Rows, hashes []int64) {
	for _, row := range rows {
		switch {
		case key.IsNull(row):
			hashes[row] = 0
		case key.Words != nil:
			hashes[row] = int64(seed.Word(key.Words[row]))
		default:
			hashes[row] = int64(seed.Bytes(key.Bytes[row]))
		}
	}
}
