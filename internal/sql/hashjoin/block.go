package hashjoin

import (
	"bytes"
	"context"
	"math"

	"github.com/pgsift/pgsift/internal/sql/keytable"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/memctx"
)

// noRow ends a chain.
const noRow = keytable.Absent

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

	// index has the first row of each key's chain. A key that is no word has its hash under seed for a tag, and no two have the same.
	index  keytable.Index
	seed   keyhash.Seed
	hashes []int64
}

// lookup is one goroutine's scratch space for searching a block.
type lookup struct {
	keytable.Scratch
	hashes []int64
}

func newLookup(mem *memctx.Context) (l lookup, err error) {
	if l.Scratch, err = keytable.NewScratch(mem); err == nil {
		l.hashes, err = memctx.Make[int64](mem, batch.Capacity)
	}
	return l, err
}

func newBlock(mem *memctx.Context, build *side) (*block, error) {
	b := &block{mem: mem.NewChild("join rows", memctx.General), wordKeyed: build.columns[keyColumn].Kind.InWord()}
	b.index = keytable.NewIndex(b.mem)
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

// bytes counts the links and the least index that seal would make.
func (b *block) bytes() int64 {
	n := b.rows.Len()
	if !b.wordKeyed {
		return b.rows.Bytes() + 12*int64(n) + keytable.SlotBytes(n)
	}
	return b.rows.Bytes() + 4*int64(n) + int64(min(uint64(keytable.SlotBytes(n))/4, uint64(b.high-b.low)))*4
}

// seal builds the index, on up to so many goroutines.
func (b *block) seal(ctx context.Context, workMem int64, goroutines int) (err error) {
	n := b.rows.Len()
	if b.next, err = memctx.Extend(b.mem, b.next[:0], n+1); err != nil {
		return err
	}
	for {
		chains := keytable.Chains{Tags: b.rows.Words(keyColumn), Nulls: b.rows.Nulls(keyColumn), Next: b.next}
		if !b.wordKeyed {
			if chains.Tags, err = b.hashKeys(); err != nil {
				return err
			}
		}
		arrayBytes := max(workMem-b.bytes(), 0)/2 + keytable.SlotBytes(n)
		if span := uint64(b.high - b.low); b.wordKeyed && b.low <= b.high && keytable.SuitsArray(span, n, arrayBytes) {
			err = b.index.UseArray(b.low, span)
		} else {
			err = b.index.UseSlots(n)
		}
		if err == nil {
			b.unique, err = b.index.Link(ctx, chains, goroutines)
		}
		if err != nil || b.wordKeyed || b.unique || b.chainsArePure() {
			return err
		}
	}
}

// hashKeys chooses a new seed.
func (b *block) hashKeys() (_ []int64, err error) {
	b.seed = keyhash.RandomSeed()
	b.hashes, err = memctx.Lengthen(b.mem, b.hashes[:0], b.rows.Len()+1)
	for row := 1; row <= b.rows.Len() && err == nil; row++ {
		b.hashes[row] = int64(b.seed.Bytes(b.rows.Value(keyColumn, uint32(row))))
	}
	return b.hashes, err
}

// chainsArePure reports whether all rows that share a hash share their key.
func (b *block) chainsArePure() bool {
	for row, next := range b.next {
		if next != noRow && !bytes.Equal(b.rows.Value(keyColumn, uint32(row)), b.rows.Value(keyColumn, next)) {
			return false
		}
	}
	return true
}

// find sets heads, by row, to the first build row with an equal key.
func (b *block) find(key *batch.Vector, rows batch.Rows, heads *keytable.Values, scratch *lookup) {
	if b.wordKeyed {
		b.index.Find(key.Words, rows, heads, scratch.Scratch)
	} else {
		hashKeys(b.seed, key, rows, scratch.hashes)
		b.index.Find(scratch.hashes, rows, heads, scratch.Scratch)
	}
	if key.HasNulls() {
		nulls := key.Nulls()
		for _, row := range rows {
			heads[row%batch.Capacity] &= uint32(batch.Bit(nulls[row])) - 1
		}
	}
	for i := 0; i < len(rows) && !b.wordKeyed; i++ {
		if row := rows[i]; heads[row] != noRow && !bytes.Equal(b.rows.Value(keyColumn, heads[row]), key.Bytes[row]) {
			heads[row] = noRow
		}
	}
}
