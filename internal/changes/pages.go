package changes

import (
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/redo"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/memctx"
)

const (
	// minFrames leaves room for all of one record's pages, and some.
	minFrames = 8
	// usualFrames is as far as the cache grows for work that never comes back to a page.
	usualFrames = 64 << 20 / page.Size
	evictedBits = 20
)

type pageID struct {
	file  walrecord.File
	block uint32
}

// hash has evictedBits bits. The blocks of one file do not collide before there are that many.
func (id pageID) hash() uint32 {
	const spread = 0x9E3779B1
	return (id.file.Number*spread + id.block) % (1 << evictedBits)
}

// frame holds a heap page as of the record that is being read.
type frame struct {
	id   pageID
	page *page.Page
	// sketch is nil unless that page is out of reach. The frame's is then a later version.
	sketch *sketch
	// used gives the frame a second chance, and usedBy is the last record that needed it.
	used   bool
	usedBy walrecord.LSN
}

// pages is a cache of the pages that old rows have been taken from, which it keeps up as the WAL goes by.
//
// Only the tuples' values are of use, so the records that just mark a tuple or the page are not applied.
// A page gets a frame only once a row on it is updated or deleted: a bulk load needs none.
//
// Rebuilding a page costs all its records since its last image. So beyond usualFrames, the cache grows up to its
// capacity whenever a page is wanted that it has given up before.
type pages struct {
	past    *overlay.Past
	release *version.Release
	mem     *memctx.Context
	finder  *wal.Finder

	frames map[pageID]*frame
	// ring has them all in the order of the clock's hand, and latest the two that were last looked up.
	ring     []*frame
	hand     int
	capacity int
	latest   [2]*frame
	// evicted has a bit set for the hash of each page that has lost its frame.
	evicted [1 << evictedBits / 64]uint64

	// old and new are the frames of the record that was last prepared. Either may be nil.
	old, new *frame
	scratch  []byte
}

func newPages(past *overlay.Past, mem *memctx.Context, budget int) *pages {
	return &pages{
		past: past, release: past.Control().Release, mem: mem.NewChild("pages", memctx.Bump), finder: past.Index.Finder(),
		frames: map[pageID]*frame{}, capacity: max(budget/page.Size, minFrames), scratch: make([]byte, 0, 2*page.Size),
	}
}

func (c *pages) close() { c.finder.Close() }

func (c *pages) forget() {
	clear(c.frames)
	c.ring, c.hand, c.latest = c.ring[:0], 0, [2]*frame{}
	c.mem.Reset()
}

// find returns nil for a page that has no frame.
func (c *pages) find(b *walrecord.Block) *frame {
	id := pageID{b.File, b.Number}
	if f := c.latest[0]; f != nil && f.id == id {
		return f
	}
	f := c.latest[1]
	if f == nil || f.id != id {
		f = c.frames[id]
		if f == nil {
			return nil
		}
		f.used = true
	}
	c.latest = [2]*frame{f, c.latest[0]}
	return f
}

// take returns a frame for a page, with any contents.
func (c *pages) take(id pageID, at walrecord.LSN) (*frame, error) {
	var f *frame
	hash := id.hash()
	isBack := c.evicted[hash/64]&(1<<(hash%64)) != 0
	if len(c.ring) < c.capacity && (isBack || len(c.ring) < usualFrames) {
		space, err := c.mem.Alloc(page.Size)
		if err != nil {
			return nil, err
		}
		f = &frame{page: (*page.Page)(space)}
		c.ring = append(c.ring, f)
	} else {
		for f = c.ring[c.hand]; f.used || f.usedBy == at; f = c.ring[c.hand] {
			f.used, c.hand = false, (c.hand+1)%len(c.ring)
		}
		c.hand = (c.hand + 1) % len(c.ring)
		delete(c.frames, f.id)
		hash = f.id.hash()
		c.evicted[hash/64] |= 1 << (hash % 64)
	}
	f.id, f.sketch = id, nil
	c.frames[id], c.latest = f, [2]*frame{f, c.latest[0]}
	return f, nil
}

// need returns the frame of one of a record's pages, as it was before that.
func (c *pages) need(r *walrecord.Record, b *walrecord.Block) (*frame, error) {
	f := c.find(b)
	if f == nil {
		var err error
		if f, err = c.load(pageID{b.File, b.Number}, r.Start, b.Replaces()); err != nil {
			return nil, err
		}
	}
	f.usedBy = r.Start
	return f, nil
}

func (c *pages) load(id pageID, at walrecord.LSN, isReplaced bool) (*frame, error) {
	f, err := c.take(id, at)
	if err != nil || isReplaced {
		return f, err
	}
	err = c.past.Page(f.page, id.file, id.block, at)
	if overlay.IsOutOfReach(err) {
		err = c.sketchFrame(f, at)
	}
	return f, err
}

// follow applies a record to those of its pages that have a frame.
func (c *pages) follow(r *walrecord.Record) error {
	for i := range r.Blocks {
		b := &r.Blocks[i]
		if b.Fork != walrecord.MainFork || !movesTuples(r, b) {
			continue
		}
		if f := c.find(b); f != nil {
			if err := c.apply(f, r, i); err != nil {
				return err
			}
		}
	}
	return nil
}

// movesTuples reports whether a record may add tuples to one of its pages, or remove some.
func movesTuples(r *walrecord.Record, b *walrecord.Block) bool {
	switch r.Kind {
	case walrecord.HeapInsert, walrecord.HeapMultiInsert, walrecord.HeapPrune, walrecord.HeapVacuum, walrecord.HeapFreeze, walrecord.HeapInPlace:
		return true
	case walrecord.HeapUpdate, walrecord.HeapHotUpdate:
		if b.ID == 0 {
			return true
		}
	}
	return b.Replaces()
}

func (c *pages) apply(f *frame, r *walrecord.Record, block int) error {
	if f.sketch != nil && !r.Blocks[block].Replaces() {
		return f.sketch.follow(f, r)
	}
	f.sketch = nil
	return c.past.Index.Log().Damage(r.Start, redo.Apply(f.page, r, block, c.release))
}

// prepare applies a record whose tuples are about to be asked for.
func (c *pages) prepare(r *walrecord.Record, change *walrecord.RowChange) (err error) {
	c.old, c.new = nil, nil
	if change.Old != nil {
		if c.old, err = c.need(r, change.Old); err != nil {
			return err
		}
	}
	switch {
	case change.New == nil:
	case change.New == change.Old:
		c.new = c.old
	case len(change.New.Data) == 0:
		// The image stands in for the rows.
		if c.new, err = c.need(r, change.New); err != nil {
			return err
		}
	}
	return c.follow(r)
}

// oldTuple returns the version that the prepared record ends, or nil if it is beyond reach. Its header is not to be trusted.
func (c *pages) oldTuple(r *walrecord.Record, change *walrecord.RowChange) heappage.Tuple {
	return c.old.tuple(change.OldLine, r.Start)
}

// newTuple is oldTuple for the next of the rows that the record adds. It lives until the next call.
func (c *pages) newTuple(r *walrecord.Record, change *walrecord.RowChange, i int, data *walrecord.Cursor) heappage.Tuple {
	if c.new != nil {
		return c.new.tuple(change.NewLine(i), r.Start)
	}
	return change.NextRow(data).AppendTuple(c.scratch[:0], nil)
}

// confirmed returns the tuple that a HeapConfirm record is about, or nil if it is beyond reach.
func (c *pages) confirmed(r *walrecord.Record, line int) (heappage.Tuple, error) {
	f, err := c.need(r, &r.Blocks[0])
	if err != nil {
		return nil, err
	}
	if err := c.follow(r); err != nil {
		return nil, err
	}
	return f.tuple(line, r.Start), nil
}

// tuple returns what a line holds once the record at a position has been applied, or nil.
func (f *frame) tuple(line int, at walrecord.LSN) heappage.Tuple {
	if f.sketch != nil {
		if tuple, isSettled := f.sketch.tuple(line, at); isSettled {
			return tuple
		}
	}
	return heappage.TupleAt(f.page, line)
}
