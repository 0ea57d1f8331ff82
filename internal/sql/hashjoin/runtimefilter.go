package hashjoin

import (
	"math/bits"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

const (
	// Word keys get a bit each if they span at most bitsPerKey times their number, or
	// sparseBitsPerKey times while the bits stay in the processor's cache.
	bitsPerKey, sparseBitsPerKey, cachedBits = 128, 4096, 1 << 23
	// keysPerBloomWord lets about one in a hundred of the absent keys pass.
	keysPerBloomWord = 4
	// maxListedBytes bounds the keys that are copied for an index search.
	maxListedBytes = 16 << 20
)

// FilterConfig describes a RuntimeFilter.
type FilterConfig struct {
	// Tested is set if Keep will be called. The keys must then be equal exactly when their bits are.
	Tested bool
	// MaxKeys is the most keys, counting repeats, that Keys will be asked for.
	MaxKeys int
	WorkMem int64
}

// RuntimeFilter holds one key column of a build side, so that a scan beneath the probe side can drop rows that
// match nothing. Any number of goroutines may Add at once. After Seal, any number may read it.
type RuntimeFilter struct {
	config FilterConfig
	mem    *memctx.Context
	seed   keyhash.Seed

	mu sync.Mutex
	// words has the keys, or their hashes if hashed is set. Once they are too many, overflowed is set.
	words              []int64
	hashed, overflowed bool
	// listed has the keys that are no words, until there are too many.
	listed      []types.Datum
	listedBytes int

	// bitmap has a bit for each key from low on, and then at least one clear one. If it is nil, bloom serves.
	bitmap []uint64
	low    int64
	bloom  filter
}

// NewRuntimeFilter returns an empty filter whose memory is in a child of mem.
func NewRuntimeFilter(mem *memctx.Context, config FilterConfig) *RuntimeFilter {
	return &RuntimeFilter{config: config, mem: mem.NewChild("run-time filter", memctx.General), seed: keyhash.RandomSeed()}
}

// Reset empties the filter.
func (f *RuntimeFilter) Reset() {
	f.mem.Reset()
	f.words, f.listed, f.bitmap, f.bloom, f.listedBytes, f.overflowed = nil, nil, nil, nil, 0, false
}

// Add takes in some keys. A filter that runs out of room gives up, and lets every row pass.
func (f *RuntimeFilter) Add(key *batch.Vector, rows batch.Rows) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.overflowed && !f.add(key, rows) {
		f.Reset()
		f.overflowed = true
	}
}

func (f *RuntimeFilter) add(key *batch.Vector, rows batch.Rows) (fits bool) {
	most, count := f.config.MaxKeys, len(f.words)
	if f.config.Tested {
		most = max(most, int(f.config.WorkMem/8))
	}
	if count+len(rows) > most {
		return false
	}
	words, err := memctx.Lengthen(f.mem, f.words, count+len(rows))
	if err != nil {
		return false
	}
	f.hashed = key.Words == nil
	for _, row := range rows {
		switch {
		case key.IsNull(row):
			continue
		case f.hashed:
			words[count] = int64(f.seed.Bytes(key.Bytes[row]))
			f.list(count, key.Bytes[row])
		default:
			words[count] = key.Words[row]
		}
		count++
	}
	f.words = words[:count]
	return true
}

// list keeps a copy of a key, unless an earlier one was left out.
func (f *RuntimeFilter) list(number int, key []byte) {
	if number != len(f.listed) || number >= f.config.MaxKeys || f.listedBytes+len(key) > maxListedBytes {
		return
	}
	if copied, err := f.mem.Clone(key); err == nil {
		f.listed, f.listedBytes = append(f.listed, types.Datum{Bytes: copied}), f.listedBytes+len(key)
	}
}

// Seal ends the input.
func (f *RuntimeFilter) Seal() {
	if f.overflowed || !f.config.Tested || len(f.words) == 0 {
		return
	}
	count := len(f.words)
	f.low = slices.Min(f.words)
	span := uint64(slices.Max(f.words) - f.low)
	var err error
	if !f.hashed && span < uint64(max(bitsPerKey*count, min(sparseBitsPerKey*count, cachedBits))) {
		f.bitmap, err = memctx.Extend[uint64](f.mem, nil, int(span+1)/64+1)
		for i := 0; i < count && err == nil; i++ {
			bit := uint64(f.words[i] - f.low)
			f.bitmap[bit/64] |= 1 << (bit % 64)
		}
	} else {
		f.bloom, err = memctx.Extend[uint64](f.mem, nil, count/keysPerBloomWord+1)
		for i := 0; i < count && err == nil; i++ {
			hash := uint64(f.words[i])
			if !f.hashed {
				hash = f.seed.Word(f.words[i])
			}
			word, mask := f.bloom.place(hash)
			*word |= mask
		}
	}
	if count > f.config.MaxKeys {
		memctx.Free(f.mem, f.words)
		f.words, f.overflowed = nil, true
	}
}

// Keys returns a new list of the keys that are not NULL, perhaps with repeats. Words ascend.
// It is nil if they are more than most, or than the pool has room for.
func (f *RuntimeFilter) Keys(pool *memctx.Pool, most int) []types.Datum {
	if f.overflowed || most == 0 || len(f.words) > most || f.hashed && len(f.listed) < len(f.words) {
		return nil
	}
	keys, err := memctx.Grow(pool, []types.Datum{}, len(f.words))
	if err != nil {
		return nil
	}
	keys = keys[:len(f.words)]
	if f.hashed {
		copy(keys, f.listed)
		return keys
	}
	if f.bitmap == nil || len(f.bitmap) > 16*len(keys) {
		for i, word := range slices.Sorted(slices.Values(f.words)) {
			keys[i].Word = word
		}
		return keys
	}
	keys = keys[:0]
	for i, word := range f.bitmap {
		for ; word != 0; word &= word - 1 {
			keys = append(keys, types.Datum{Word: f.low + int64(64*i+bits.TrailingZeros64(word))})
		}
	}
	return keys
}

// CanTest reports whether Keep may be called.
func (f *RuntimeFilter) CanTest() bool { return f.bitmap != nil || f.bloom != nil }

// Keep returns, in the memory of kept, the rows whose key may have been added. hashes is scratch. Both have room for a batch.
func (f *RuntimeFilter) Keep(key *batch.Vector, rows, kept batch.Rows, hashes []int64) batch.Rows {
	rows = key.NotNull(rows, kept)
	if f.bitmap == nil {
		hashKeys(f.seed, key, rows, hashes)
		return f.bloom.keep(kept, rows, hashes)
	}
	n, words, bitmap, low, last := 0, key.Words, f.bitmap, f.low, uint64(64*len(f.bitmap)-1)
	for _, row := range rows {
		bit := min(uint64(words[row]-low), last)
		kept[n] = row
		n += int(bitmap[bit/64] >> (bit % 64) & 1)
	}
	return kept[:n]
}
