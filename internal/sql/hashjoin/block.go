package hashjoin

import (
	"bytes"
	"context"
	"math"
	"math/bits"
	"unsafe"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/memctx"
)

const (
	// Keys index an array directly if it takes at most directSpread entries for each
	// row, or sparseSpread for each while it has no more than cachedEntries.
	directSpread, sparseSpread = 8, 64
	// cachedEntries is how many entries of an index are expected to stay in the processor's cache.
	cachedEntries = 1 << 17
	// A slot is a tag in two halves, then the first row of its chain.
	slotWords = 3
	// noRow ends a chain.
	noRow = 0
)

// block is the reduced build rows that are in memory together. It does not change between seal and reset.
type block struct {
	mem       *memctx.Context
	rows      *rowstore.Array
	wordKeyed bool
	// low and high bound the keys, if they are words.
	low, high int64
	// next links the rows of one key, in order of arrival. unique is set if no key has two.
	next   []uint32
	unique bool

	// If direct is set, index has the first row for each key from low on, and then noRow for
	// all others. Otherwise it has open-addressed slots, whose tag is a word key or a hash of bytes.
	index  []uint32
	direct bool
	seed   keyhash.Seed
	slots  uint64
}

// lookup is one goroutine's scratch space for searching a block.
type lookup struct {
	hashes     []uint64
	prefetcher simd.Prefetcher
}

func newBlock(mem *memctx.Context, build *side) (*block, error) {
	b := &block{mem: mem.NewChild("join rows", memctx.General), wordKeyed: build.columns[keyColumn].Kind.InWord(), seed: keyhash.RandomSeed()}
	var err error
	if b.rows, err = rowstore.NewArray(b.mem, build.columns); err != nil {
		return nil, err
	}
	b.reset()
	return b, nil
}

func (b *block) reset() {
	b.rows.Reset()
	b.low, b.high = math.MaxInt64, math.MinInt64
}

func (b *block) add(reduced []*batch.Vector, rows batch.Rows) error {
	if key, low, high := reduced[keyColumn], b.low, b.high; b.wordKeyed {
		for _, row := range rows {
			if !key.IsNull(row) {
				low, high = min(low, key.Words[row]), max(high, key.Words[row])
			}
		}
		b.low, b.high = low, high
	}
	return b.rows.Append(reduced, rows)
}

// bytes counts the index and the links that seal would make, except for the slots that only serve the cache.
func (b *block) bytes() int64 {
	length, _ := b.indexShape()
	return b.rows.Bytes() + 4*int64(b.rows.Len()+min(length, directSpread*b.rows.Len()))
}

// seal builds the index.
func (b *block) seal(ctx context.Context, scratch *lookup) (err error) {
	n := b.rows.Len()
	if b.next, err = memctx.Extend(b.mem, b.next[:0], n+1); err != nil {
		return err
	}
	length, direct := b.indexShape()
	if b.index, err = memctx.Extend(b.mem, b.index[:0], length); err != nil {
		return err
	}
	b.direct, b.slots = direct, uint64(length/slotWords)
	b.unique = true
	// Going backwards leaves each chain in order of arrival.
	for last := n; last > 0; last -= batch.Capacity {
		if err := ctx.Err(); err != nil {
			return err
		}
		b.link(uint32(max(last-batch.Capacity, 0)+1), uint32(last), scratch)
	}
	return nil
}

// indexShape returns the length and the form of the index that suits the rows.
func (b *block) indexShape() (length int, direct bool) {
	n := b.rows.Len()
	if span := uint64(b.high - b.low); b.wordKeyed && span < uint64(max(directSpread*n, min(sparseSpread*n, cachedEntries))) {
		return int(span) + 2, true
	}
	// While they stay in the cache, more free slots make for fewer mispredicted branches.
	return (max(2*n, min(8*n, cachedEntries/slotWords)) + 1) * slotWords, false
}

// link puts the rows from first to last, at most a batch of them, at the front of their chains.
func (b *block) link(first, last uint32, scratch *lookup) {
	words := b.rows.Words(keyColumn)
	if !b.direct {
		for row := first; row <= last; row++ {
			if b.wordKeyed {
				scratch.hashes[row-first] = b.seed.Word(words[row])
			} else {
				scratch.hashes[row-first] = b.seed.Bytes(b.rows.Value(keyColumn, row))
			}
		}
		b.prefetch(batch.First(int(last-first+1)), scratch)
	}
	for row := last; row >= first; row-- {
		if b.rows.IsNull(keyColumn, row) {
			continue
		}
		var head *uint32
		switch hash := scratch.hashes[row-first]; {
		case b.direct:
			head = &b.index[words[row]-b.low]
		case b.wordKeyed:
			head = b.slotOf(b.firstSlot(hash), uint64(words[row])).claim(uint64(words[row]))
		default:
			head = b.slotOfBytes(hash, b.rows.Value(keyColumn, row)).claim(hash)
		}
		b.unique = b.unique && *head == noRow
		b.next[row], *head = *head, row
	}
}

type slot [slotWords]uint32

func (s *slot) tag() uint64 { return uint64(s[0]) | uint64(s[1])<<32 }

func (s *slot) head() uint32 { return s[2] }

func (s *slot) claim(tag uint64) (head *uint32) {
	s[0], s[1] = uint32(tag), uint32(tag>>32)
	return &s[2]
}

// firstSlot and nextSlot return offsets in the index.
func (b *block) firstSlot(hash uint64) int {
	number, _ := bits.Mul64(hash, b.slots)
	return int(number) * slotWords
}

func (b *block) nextSlot(at int) int {
	if at += slotWords; at == len(b.index) {
		return 0
	}
	return at
}

// slotOf returns the slot of a word key, or the free one where it belongs.
func (b *block) slotOf(at int, tag uint64) *slot {
	for ; ; at = b.nextSlot(at) {
		if s := (*slot)(b.index[at:]); s.tag() == tag || s.head() == noRow {
			return s
		}
	}
}

func (b *block) slotOfBytes(hash uint64, key []byte) *slot {
	for at := b.firstSlot(hash); ; at = b.nextSlot(at) {
		if s := (*slot)(b.index[at:]); s.head() == noRow || s.tag() == hash && bytes.Equal(b.rows.Value(keyColumn, s.head()), key) {
			return s
		}
	}
}

func (b *block) prefetch(rows batch.Rows, scratch *lookup) {
	if len(b.index) <= cachedEntries {
		return
	}
	for _, row := range rows {
		scratch.prefetcher.Add(firstByte(&b.index[b.firstSlot(scratch.hashes[row])]))
	}
	scratch.prefetcher.Flush()
}

// find sets heads, by row, to the first build row with an equal key.
func (b *block) find(key *batch.Vector, rows batch.Rows, heads *[batch.Capacity]uint32, scratch *lookup) {
	if b.direct {
		// With no branch on what they read, these loads miss the cache side by side.
		index, low, beyond := b.index, b.low, uint64(len(b.index)-1)
		for _, row := range rows {
			heads[row%batch.Capacity] = index[min(uint64(key.Words[row]-low), beyond)]
		}
	} else {
		b.findHashed(key, rows, heads, scratch)
	}
	if key.HasNulls() {
		for _, row := range rows {
			if key.IsNull(row) {
				heads[row] = noRow
			}
		}
	}
}

func (b *block) findHashed(key *batch.Vector, rows batch.Rows, heads *[batch.Capacity]uint32, scratch *lookup) {
	hashes := scratch.hashes
	hashKeys(b.seed, key, rows, hashes)
	b.prefetch(rows, scratch)
	if b.wordKeyed {
		for _, row := range rows {
			heads[row%batch.Capacity] = b.slotOf(b.firstSlot(hashes[row]), uint64(key.Words[row])).head()
		}
		return
	}
	for _, row := range rows {
		if !key.IsNull(row) {
			heads[row] = b.slotOfBytes(hashes[row], key.Bytes[row]).head()
		}
	}
}

func firstByte(word *uint32) *byte { return (*byte)(unsafe.Pointer(word)) }
