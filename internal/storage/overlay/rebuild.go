package overlay

import (
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

const runBlocks = 256

// pageCache has the pages of one fork that have been rebuilt. It is safe for many goroutines.
type pageCache struct {
	sizing sync.Once
	runs   []atomic.Pointer[run]
}

// run is runBlocks of them.
type run struct {
	mu    sync.Mutex
	spare *page.Page
	pages [runBlocks]atomic.Pointer[page.Page]
}

// size comes before any other use. Only the first call counts.
func (c *pageCache) size(blocks int64) {
	c.sizing.Do(func() { c.runs = make([]atomic.Pointer[run], (blocks+runBlocks-1)/runBlocks) })
}

func (c *pageCache) covers(block uint32) bool { return int(block/runBlocks) < len(c.runs) }

// get returns nil for a page that has not been built.
func (c *pageCache) get(block uint32) *page.Page {
	if r := c.runs[block/runBlocks].Load(); r != nil {
		return r.pages[block%runBlocks].Load()
	}
	return nil
}

// build makes a page once. fill is given room in the Overlay's arena, and returns that or a page that lasts as long.
func (c *pageCache) build(o *Overlay, block uint32, fill func(room *page.Page) (*page.Page, error)) (*page.Page, error) {
	slot := &c.runs[block/runBlocks]
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, new(run))
	}
	r := slot.Load()
	o.moving.RLock()
	defer o.moving.RUnlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	if p := r.pages[block%runBlocks].Load(); p != nil {
		return p, nil
	}
	// The arena frees nothing, so room that was not used serves the next.
	if r.spare == nil {
		room, err := o.arena.Alloc(page.Size)
		if err != nil {
			return nil, err
		}
		r.spare = (*page.Page)(room)
	}
	p, err := fill(r.spare)
	if err != nil {
		return nil, err
	}
	if p == r.spare {
		r.spare = nil
	}
	r.pages[block%runBlocks].Store(p)
	return p, nil
}

// rebuilder is the source.Replay of one fork.
type rebuilder struct {
	overlay *Overlay
	fork    *fork
	isMap   bool
}

func (o *Overlay) newRebuilder(f *fork, which source.Fork, segments source.Segments) *rebuilder {
	blocks, isMap := int64(f.blocks), which == source.VisibilityFork
	if isMap {
		// A truncation changes the map's last page without showing that it exists.
		blocks = max(blocks, segments.Size()/page.Size)
	}
	f.pages.size(blocks)
	return &rebuilder{o, f, isMap}
}

func (b *rebuilder) Truncates() bool { return b.fork.Kept != walindex.Uncut }

func (b *rebuilder) Rebuilt(block uint32, stored func(uint32) (*page.Page, error)) (*page.Page, error) {
	f := b.fork
	if !f.pages.covers(block) {
		return nil, nil
	}
	if p := f.pages.get(block); p != nil || !f.Touches(block) {
		return p, nil
	}
	return f.pages.build(b.overlay, block, func(p *page.Page) (*page.Page, error) {
		replayed := b.replay(p, block, stored)
		if !b.overlay.salvage.HasLostWAL() {
			return p, replayed
		}
		// The stored page may have changes that are lost from the WAL.
		if own, err := stored(block); err == nil && !own.IsNew() && (replayed != nil || own.LSN() > p.LSN()) {
			return own, nil
		}
		return p, replayed
	})
}

func (b *rebuilder) replay(p *page.Page, block uint32, stored func(uint32) (*page.Page, error)) error {
	f := b.fork
	*p = page.Page{}
	image := f.LastImage(block)
	if image == 0 {
		// PostgreSQL too takes a torn page of the visibility map for an empty one, which promises nothing.
		if base, err := stored(block); err == nil {
			*p = *base
		} else if !b.isMap {
			return err
		}
	}
	return f.Replay(p, block, image, nil)
}
