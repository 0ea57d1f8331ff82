package overlay

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/redo"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// stretchChanges is how many of a page's changes are put in order at a time, however many it has.
const stretchChanges = 256

// rebuilder is the source.Replay of one fork.
type rebuilder struct {
	overlay *Overlay
	fork    *fork
	// visit, if set, sees the page after each of its records. None is then skipped for being replaced later.
	visit func(p *page.Page, r *walrecord.Record, block int)
}

// lastChange returns the number of a block's last change, or 0, and its run.
func (f *fork) lastChange(block uint32) (*run, uint64) {
	r := f.runs[block/runBlocks]
	if r == nil {
		return nil, 0
	}
	return r, r.head(block)
}

func (b *rebuilder) Truncates() bool { return b.fork.kept != math.MaxUint32 }

func (b *rebuilder) Rebuilt(block uint32, stored func(uint32) (*page.Page, error)) (*page.Page, error) {
	r, last := b.fork.lastChange(block)
	if last == 0 {
		return nil, nil
	}
	if pages := r.rebuilt.Load(); pages != nil {
		if p := pages[block%runBlocks].Load(); p != nil {
			return p, nil
		}
	}
	b.overlay.moving.RLock()
	defer b.overlay.moving.RUnlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rebuilt.Load() == nil {
		r.rebuilt.Store(new([runBlocks]atomic.Pointer[page.Page]))
	}
	slot := &r.rebuilt.Load()[block%runBlocks]
	if p := slot.Load(); p != nil {
		return p, nil
	}
	// The arena frees nothing, so the space of a page that failed serves the next.
	if r.spare == nil {
		space, err := b.overlay.arena.Alloc(page.Size)
		if err != nil {
			return nil, err
		}
		r.spare = (*page.Page)(space)
	}
	p := r.spare
	if err := b.rebuild(p, block, last, stored); err != nil {
		return nil, err
	}
	r.spare = nil
	slot.Store(p)
	return p, nil
}

func (b *rebuilder) rebuild(p *page.Page, block uint32, last uint64, stored func(uint32) (*page.Page, error)) error {
	// Changes lead backwards, so one walk finds the first, and the last of each stretch.
	index := &b.overlay.index
	var first change
	ends := make([]uint64, 0, 8)
	for number, count := last, 0; number != 0; number, count = b.before(first), count+1 {
		first = index.change(number)
		if count%stretchChanges == 0 {
			ends = append(ends, number)
		}
	}
	*p = page.Page{}
	if first.kind != replaces {
		// PostgreSQL too takes a torn page of the visibility map for an empty one, which promises nothing.
		if base, err := stored(block); err == nil {
			*p = *base
		} else if b.fork.id.fork != walrecord.VisibilityFork {
			return err
		}
	}
	finder := b.overlay.records.Finder()
	defer finder.Close()
	var stretch [stretchChanges]uint64
	for _, number := range slices.Backward(ends) {
		count := 0
		for ; number != 0 && count < stretchChanges; count++ {
			stretch[count], number = number, b.before(index.change(number))
		}
		for _, number := range slices.Backward(stretch[:count]) {
			if err := b.apply(p, index.change(number), finder); err != nil {
				return err
			}
		}
	}
	return p.Verify(block, false)
}

// before returns the number of the change that one builds on, or 0.
func (b *rebuilder) before(c change) uint64 {
	if c.kind == replaces && b.visit == nil {
		return 0
	}
	return c.earlier
}

func (b *rebuilder) apply(p *page.Page, c change, finder *wal.Finder) error {
	switch c.kind {
	case clearsBits:
		redo.ClearMapBits(p, uint32(c.value), c.detail)
	case trimsMap:
		const blocksInByte, bitsForBlock = 4, 2
		kept := c.value % heappage.BlocksPerMapPage
		tail := p[page.HeaderSize+kept/blocksInByte:]
		tail[0] &= 1<<(kept%blocksInByte*bitsForBlock) - 1
		clear(tail[1:])
	default:
		r, err := finder.At(walrecord.LSN(c.value))
		if err == nil {
			err = redo.Apply(p, r, int(c.detail), b.overlay.control.Release)
		}
		if err == nil && b.visit != nil {
			b.visit(p, r, int(c.detail))
		}
		if sqlstate.Is(err, sqlstate.DataCorrupted) {
			return sqlstate.Corrupt("the WAL record at %s cannot be replayed on it: %v", walrecord.LSN(c.value), err)
		}
		return err
	}
	return nil
}
