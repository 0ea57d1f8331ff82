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
	// indexBytesPerRow is what a row is charged for its slot and its link.
	indexBytesPerRow = 24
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
	// next links the rows of one key, in order of arrival. unique is set if no key has two.
	next   []uint32
	unique bool

	// If direct is set, index has the first row for each key from low on, and then noRow for
	// all others. Otherwise it has open-addressed slots, whose tag is a word key or a hash of bytes.
	index  []uint32
	direct bool
	low    int64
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
	b.rows, err = rowstore.NewArray(b.mem, build.columns)
	return b, err
}

func (b *block) bytes() int64 { return b.rows.Bytes() + int64(b.rows.Len())*indexBytesPerRow }

// seal builds the index.
func (b *block) seal(ctx context.Context, scratch *lookup) (err error) {
	n := b.rows.Len()
	if b.next, err = memctx.Extend(b.mem, b.next[:0], n+1); err != nil {
		return err
	}
	if b.index, err = memctx.Extend(b.mem, b.index[:0], b.chooseIndex()); err != nil {
		return err
	}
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

// chooseIndex sets the form of the index, and returns its length.
func (b *block) chooseIndex() int {
	n := uint64(b.rows.Len())
	if b.direct = false; b.wordKeyed {
		low, high := int64(math.MaxInt64), int64(math.MinInt64)
		for i, word := range b.rows.Words(keyColumn)[1:] {
			if !b.rows.IsNull(keyColumn, uint32(i+1)) {
				low, high = min(low, word), max(high, word)
			}
		}
		if span := uint64(high - low); span < max(directSpread*n, min(sparseSpread*n, cachedEntries)) {
			b.direct, b.low = true, low
			return int(span) + 2
		}
	}
	// While they stay in the cache, more free slots make for fewer mispredicted branches.
	b.slots = max(2*n, min(8*n, cachedEntries/slotWords)) + 1
	return int(b.slots * slotWords)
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
