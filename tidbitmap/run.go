package tidbitmap

import "github.com/pgsift/pgsift/tid"

const (
	runShift = 8
	runPages = 1 << runShift

	// maxListEntries is where a list becomes a grid, whatever its offsets.
	maxListEntries = 1024
	// Short lists grow faster than by doubling: moving them costs more than their slack.
	quadrupleUpTo = 16
)

// A run describes 256 consecutive blocks. It is an array, indexed by the
// constants below, so that it can lie in the arena.
//
// Its offsets are in a list or in a grid. A list may be unsorted and hold
// duplicates. Either may hold offsets of lossy pages, which mean nothing.
type run [runWords]uint32

const (
	number   = iota // the first block divided by runPages
	data            // ref of the list or grid
	length          // entries in the list; 0 for a grid
	capacity        // words in the list's chunk; 0 for a grid
	width           // words in each row of the grid; 0 for a list
	lossy           // ref of the pageSet of lossy pages, or 0
	rechecks        // ref of the pageSet of pages to recheck, or 0
	proposal        // a packed sacrifice, only while the bitmap is being shrunk
	runWords
)

func (r *run) isGrid() bool      { return r[width] != 0 }
func (r *run) dataWords() uint32 { return r[capacity] + r[width]*runPages }

// An entry is the part of a TID within its run: the page above a 16-bit offset.
type entry = uint32

const entryBits = runShift + 16

func runNumberOf(t tid.TID) uint32 { return t.Block() >> runShift }
func entryOf(t tid.TID) entry      { return entry(t) % (1 << entryBits) }
func pageOf(e entry) uint8         { return uint8(e >> 16) }
func offsetOf(e entry) uint32      { return uint32(uint16(e)) }

func (b *Bitmap) list(r *run) []entry { return b.words(r[data], r[length]) }

func (b *Bitmap) grid(r *run) grid {
	return grid{b.words(r[data], r[width]*runPages), r[width]}
}

// setList makes a chunk the run's list, and frees what it had.
func (b *Bitmap) setList(r *run, at ref, entries, size uint32) {
	b.free(r[data], r.dataWords())
	r[data], r[length], r[capacity], r[width] = at, entries, size, 0
}

// addEntries adds entries, in any order, to a run.
func (b *Bitmap) addEntries(r *run, entries []entry) error {
	total := r[length] + uint32(len(entries))
	if r[data] == 0 && total <= runPages {
		size := chunkWords(total)
		at, err := b.alloc(size)
		if err == nil {
			r[data], r[length], r[capacity] = at, total, size
			copy(b.words(at, total), entries)
		}
		return err
	}
	if !r.isGrid() && total > r[capacity] {
		if err := b.makeRoom(r, entries); err != nil {
			return err
		}
	}
	if !r.isGrid() {
		copy(b.words(r[data], total)[r[length]:], entries)
		r[length] = total
		return nil
	}
	for {
		entries = entries[b.grid(r).add(entries):]
		if len(entries) == 0 {
			return nil
		}
		if err := b.widen(r, widthOfEntries(entries)); err != nil {
			return err
		}
	}
}

// makeRoom replaces a list that cannot take more entries with a longer one, or with a grid.
func (b *Bitmap) makeRoom(r *run, more []entry) error {
	total := r[length] + uint32(len(more))
	// The new entries alone often show that the grid would be the larger.
	if total > runPages && needsGrid(total, widthOfEntries(more)) {
		rowWords := max(widthOfEntries(b.list(r)), widthOfEntries(more))
		if needsGrid(total, rowWords) {
			return b.widen(r, rowWords)
		}
	}
	if r[capacity] <= quadrupleUpTo {
		total = max(total, 4*r[capacity])
	}
	return b.moveList(r, chunkWords(total))
}

func needsGrid(entries, rowWords uint32) bool {
	return entries > min(rowWords*runPages, maxListEntries)
}

func (b *Bitmap) moveList(r *run, size uint32) error {
	at, err := b.alloc(size)
	if err != nil {
		return err
	}
	if r[length] > 0 {
		copy(b.words(at, size), b.list(r))
	}
	b.setList(r, at, r[length], size)
	return nil
}

// widen moves a run's offsets to a new grid. Its rows must be wide enough for them.
func (b *Bitmap) widen(r *run, rowWords uint32) error {
	at, err := b.allocZeroed(rowWords * runPages)
	if err != nil {
		return err
	}
	wider := grid{b.words(at, rowWords*runPages), rowWords}
	if r.isGrid() {
		wider.union(b.grid(r))
	} else {
		wider.add(b.list(r))
	}
	b.setList(r, at, 0, 0)
	r[width] = rowWords
	return nil
}

// tidy leaves a list ascending and distinct, and a list or a grid without the offsets of lossy pages.
func (b *Bitmap) tidy(r *run) {
	if r[lossy] != 0 && r.isGrid() {
		g, pages := b.grid(r), b.pageSet(r[lossy])
		for page := pages.next(0); page < runPages; page = pages.next(page + 1) {
			clear(g.row(page))
		}
	}
	if r[length] == 0 {
		return
	}
	entries := b.list(r)
	if r[lossy] != 0 {
		entries = b.pageSet(r[lossy]).dropEntries(entries)
	}
	r[length] = uint32(sortDistinct(entries))
}

// fit moves a run's offsets to a shorter list, if they would go in one.
func (b *Bitmap) fit(r *run) error {
	n := r[length]
	if r.isGrid() {
		n = b.grid(r).count()
	}
	size := chunkWords(n)
	switch {
	case n > maxListEntries || size >= r.dataWords():
		return nil
	case n == 0:
		b.setList(r, 0, 0, 0)
		return nil
	case !r.isGrid():
		return b.moveList(r, size)
	}
	at, err := b.alloc(size)
	if err != nil {
		return err
	}
	b.grid(r).entries(b.words(at, n))
	b.setList(r, at, n, size)
	return nil
}

// pagesWithOffsets returns the pages for which the list or grid holds anything.
func (b *Bitmap) pagesWithOffsets(r *run) (pages pageSet) {
	for _, e := range b.list(r) {
		pages.add(pageOf(e))
	}
	if r.isGrid() {
		g := b.grid(r)
		for page := range uint32(runPages) {
			if countBits(g.row(page)) > 0 {
				pages.add(uint8(page))
			}
		}
	}
	return pages
}
