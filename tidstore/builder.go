package tidstore

import (
	"errors"
	"fmt"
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
	open group

	family *family
	// forked is set if another builder may be changing the tree.
	forked bool
	err    error

	encoder encoder
	encoded leaf
	older   []tid.TID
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
	b.family.builders, b.open.key = []*Builder{b}, noKey
	return b
}

// Fork returns another builder of the same store, for another goroutine. If
// several set the same block, one of them wins. They are fastest on separate
// runs of blocks that start at multiples of 64.
func (b *Builder) Fork() *Builder {
	fork := &Builder{family: b.family, forked: true, err: b.err}
	b.forked, fork.open.key = true, noKey
	b.family.mu.Lock()
	defer b.family.mu.Unlock()
	b.family.builders = append(b.family.builders, fork)
	return fork
}

// Bytes returns what the store has taken so far. Any goroutine may call it.
func (b *Builder) Bytes() int64 { return b.family.store.Bytes() }

// Set replaces a block's offsets with a copy of the given ones, which may be in
// any order and are at most MaxOffset. With none, it removes the block.
func (b *Builder) Set(block uint32, offsets []uint16) error {
	// The commonest cases are written out here, since a call would double their cost.
	switch g, at := &b.open, block%groupBlocks; {
	case !g.awaits(block):
	case len(offsets) == 1 && offsets[0] <= MaxOffset:
		g.setSingle(at, offsets[0])
		return nil
	case len(offsets) >= 4 && offsets[len(offsets)-1] < 64:
		// The bits are gathered forwards and the union backwards, in fours that may overlap.
		word, union := withBits(0, offsets[len(offsets)-4:]), lanes(offsets)
		for rest := offsets; len(rest) > 4; rest = rest[4:] {
			word, union = withBits(word, rest), union|lanes(offsets[len(rest)-4:len(rest)])
		}
		if union&^(63*laneOnes) == 0 {
			g.bitmaps[0][at] = word
			g.noteMapped(at, len(offsets))
			return nil
		}
	}
	return b.set(block, offsets)
}

func (b *Builder) set(block uint32, offsets []uint16) error {
	g := &b.open
	if !g.awaits(block) {
		if err := b.flush(); err != nil {
			return err
		}
		g.key = block / groupBlocks
	}
	switch at := block % groupBlocks; {
	case len(offsets) == 0:
		g.emptied |= 1 << at
	case len(offsets) == 1 && offsets[0] <= MaxOffset:
		g.setSingle(at, offsets[0])
	case !g.setSeveral(at, offsets):
		return fmt.Errorf("tidstore: block %d has an offset above %d", block, MaxOffset)
	}
	return nil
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
	b.family.store.tree.Flatten()
	return &b.family.store, nil
}

// flush moves the open group to the tree, and leaves none open.
func (b *Builder) flush() error {
	if b.err == nil && b.open.present|b.open.emptied != 0 {
		b.err = b.publish()
	}
	b.open.reset()
	return b.err
}

func (b *Builder) publish() error {
	g, key, tree := &b.open, uint64(b.open.key), b.family.store.tree
	b.encode()
	if b.forked {
		b.family.mu.Lock()
		defer b.family.mu.Unlock()
	}
	if old := tree.Get(key); old != 0 {
		b.older = appendGroup(b.older[:0], key, old)
		g.keep(b.older)
		b.encode()
	}
	switch {
	case b.encoded != nil:
		return tree.SetBytes(key, b.encoded)
	case g.present != 0:
		return tree.SetWord(key, g.embed())
	}
	tree.Delete(key)
	return nil
}

// encode leaves encoded nil for a group that needs no leaf.
func (b *Builder) encode() {
	b.encoded = nil
	if b.open.size() > maxEmbedded {
		b.encoded = b.encoder.encode(&b.open)
	}
}
