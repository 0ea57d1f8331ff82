package tidstore

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/radixtree"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

var errFinished = errors.New("tidstore: the builder has finished")

// Builder fills a Store. It belongs to one goroutine; Fork makes others.
//
// It gathers the blocks of one group and adds them to the store together, so
// blocks cost least in ascending order. After an error from the memory context,
// the builder returns that error from every call.
type Builder struct {
	// Blocks from next up to end can join the open group.
	next, end uint64
	open      group
	// assigned has a bit for each block that was set, even to nothing.
	assigned uint64

	family *family
	// forked is set if another builder may be changing the tree.
	forked bool
	err    error

	encoded []byte
	merged  []tid.TID
}

// family is what a builder shares with its forks.
type family struct {
	store    Store
	mu       sync.Mutex
	builders []*Builder
}

// NewBuilder returns the builder of a store that lives in children of mem, until
// mem is reset or deleted.
func NewBuilder(mem *memctx.Context) *Builder {
	own := mem.NewChild("TID store", memctx.Bump)
	b := &Builder{family: &family{store: Store{mem: own, tree: radixtree.New(own)}}}
	b.family.builders = []*Builder{b}
	return b
}

// Fork returns another builder of the same store, for another goroutine. If
// several set the same block, one of them wins. They are fastest on separate
// runs of blocks that start at multiples of 64.
func (b *Builder) Fork() *Builder {
	fork := &Builder{family: b.family, forked: true, err: b.err}
	b.forked = true
	b.family.mu.Lock()
	defer b.family.mu.Unlock()
	b.family.builders = append(b.family.builders, fork)
	return fork
}

// Bytes returns what the store has taken so far. Any goroutine may call it.
func (b *Builder) Bytes() int64 { return b.family.store.Bytes() }

// Set replaces a block's offsets with a copy of the given ones, which must be
// strictly ascending and at most MaxOffset. With none, it removes the block.
func (b *Builder) Set(block uint32, offsets []uint16) error {
	if uint64(block) < b.next || uint64(block) >= b.end {
		if err := b.reopen(block); err != nil {
			return err
		}
	}
	g := &b.open
	switch {
	case len(offsets) == 1 && offsets[0] <= MaxOffset:
		g.offsets = append(g.offsets, offsets[0])
		g.endRow(block)
	case len(offsets) == 0:
	case valid(offsets):
		g.offsets = append(g.offsets, offsets...)
		g.endRow(block)
	default:
		return fmt.Errorf("tidstore: the offsets of block %d must ascend and be at most %d", block, MaxOffset)
	}
	b.assigned |= 1 << (block % groupBlocks)
	b.next = uint64(block) + 1
	return nil
}

// valid reports whether offsets ascend and are in range. There must be some.
func valid(offsets []uint16) bool {
	const signs = 0x8000_8000_8000_8000
	last := len(offsets) - 1
	if last < 4 {
		for i := range last {
			if offsets[i] >= offsets[i+1] {
				return false
			}
		}
		return offsets[last] <= MaxOffset
	}
	// Four pairs at a time: a lane's sign is set unless its second offset is the greater.
	var wrong uint64
	for i := 0; ; i = min(i+4, last-4) {
		five := (*[5]uint16)(offsets[i : i+5 : i+5])
		these, following := lanes((*[4]uint16)(five[:4])), lanes((*[4]uint16)(five[1:]))
		if wrong |= these | following | ((these | signs) - following); i == last-4 {
			return wrong&signs == 0 && offsets[last] <= MaxOffset
		}
	}
}

func lanes(four *[4]uint16) uint64 {
	return uint64(four[0]) | uint64(four[1])<<16 | uint64(four[2])<<32 | uint64(four[3])<<48
}

// Finish returns the store of b and all its forks, which must no longer be in use.
func (b *Builder) Finish() (*Store, error) {
	for _, member := range b.family.builders {
		if err := member.flush(); err != nil {
			return nil, err
		}
	}
	for _, member := range b.family.builders {
		member.err = errFinished
	}
	return &b.family.store, nil
}

func (b *Builder) reopen(block uint32) error {
	if err := b.flush(); err != nil {
		return err
	}
	b.open.reset(uint64(block / groupBlocks))
	b.next, b.end = uint64(block), (b.open.key+1)*groupBlocks
	return nil
}

// flush moves the open group to the tree, and leaves none open.
func (b *Builder) flush() error {
	if b.err == nil && b.assigned != 0 {
		b.err = b.publish()
	}
	b.end, b.assigned = 0, 0
	return b.err
}

func (b *Builder) publish() error {
	g, tree := &b.open, b.family.store.tree
	b.encode()
	if b.forked {
		b.family.mu.Lock()
		defer b.family.mu.Unlock()
	}
	if old := tree.Get(g.key); old != 0 {
		kept := slices.DeleteFunc(appendGroup(b.merged[:0], g.key, old), func(t tid.TID) bool {
			return b.assigned>>(t.Block()%groupBlocks)&1 != 0
		})
		b.merged = g.appendTIDs(kept)
		g.refill(b.merged)
		b.encode()
	}
	switch {
	case len(g.offsets) > maxEmbedded:
		return tree.SetBytes(g.key, b.encoded)
	case len(g.offsets) > 0:
		return tree.SetWord(g.key, g.embed())
	}
	tree.Delete(g.key)
	return nil
}

func (b *Builder) encode() {
	if len(b.open.offsets) > maxEmbedded {
		b.encoded = b.open.encode(b.encoded)
	}
}
