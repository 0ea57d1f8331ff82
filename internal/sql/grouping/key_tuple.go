package grouping

import (
	"slices"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/memctx"
)

// maxTupleKeys is how many NULL flags fit in a word.
const maxTupleKeys = 64

// tupleKeys stores several keys that are their own words. A tuple is the
// words, with 0 for a NULL, and then a word with a bit for each NULL.
type tupleKeys struct {
	mem   *memctx.Context
	width int
	// stored is by group, and loaded by row.
	stored, loaded []int64
}

func (k *tupleKeys) tuple(tuples []int64, n int) []int64 { return tuples[n*k.width:][:k.width] }

func (k *tupleKeys) reserve(groups int) (err error) {
	k.stored, err = memctx.Extend(k.mem, k.stored, groups*k.width)
	return err
}

func (k *tupleKeys) load(columns []*batch.Vector, rows batch.Rows) (int, error) {
	width, flags := k.width, k.loaded[k.width-1:]
	for _, row := range rows {
		flags[int(row)*width] = 0
	}
	for key, v := range columns[:width-1] {
		to, from := k.loaded[key:], v.Words
		for _, row := range rows {
			to[int(row)*width] = from[row]
		}
		if !v.HasNulls() {
			continue
		}
		for _, row := range rows {
			if v.IsNull(row) {
				to[int(row)*width] = 0
				flags[int(row)*width] |= 1 << key
			}
		}
	}
	return len(rows), nil
}

func (k *tupleKeys) hash(rows batch.Rows, s keyhash.Seed, hashes *rowHashes) {
	for _, row := range rows {
		hashes[row] = s.Words(k.tuple(k.loaded, int(row)))
	}
}

func (k *tupleKeys) probe(x *index, rows, missing batch.Rows) (batch.Rows, error) {
nextRow:
	for _, row := range rows {
		hash, tuple := x.hashes[row], k.tuple(k.loaded, int(row))
		at := x.firstSlot(hash)
		for ; x.slots[at] != 0; at = x.nextSlot(at) {
			if s := x.slots[at]; s.matches(hash) && slices.Equal(k.tuple(k.stored, s.group()), tuple) {
				x.groups[row] = int32(s.group())
				continue nextRow
			}
		}
		if x.count == x.limit {
			missing = append(missing, row)
		} else {
			copy(k.tuple(k.stored, x.occupy(at, row)), tuple)
		}
	}
	return missing, nil
}

func (k *tupleKeys) read(first, n int, out []*batch.Vector) {
	for _, row := range batch.First(n) {
		tuple := k.tuple(k.stored, first+int(row))
		for key, word := range tuple[:k.width-1] {
			out[key].Words[row] = word
			if tuple[k.width-1]&(1<<key) != 0 {
				out[key].SetNull(row)
			}
		}
	}
}
