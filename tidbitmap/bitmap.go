package tidbitmap

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

// MaxOffset is the highest offset in a TID: the most rows that an 8 kB heap page can hold.
const MaxOffset = 291

// maxBudget keeps a bitmap well inside what a ref can address.
const maxBudget = 4 << 30

// Bitmap is a set of TIDs. It belongs to one goroutine at a time, except that
// while nobody changes or iterates over it, any number may pass it as the
// argument of Union, UnionPartition or Intersect.
//
// After a method fails, the bitmap is still usable, but holds only a part of the change.
type Bitmap struct {
	arena
	// root is the directory's top slot. If it is a node, rootShift selects the bits that index it.
	root, rootShift uint32
	// shortcuts is nil, or has in each slot the run that Add last met there.
	shortcuts *[shortcutSlots]uint32
	// added is where a run was last looked up to be added to.
	added     finger
	populated bool
	// ceiling is the size at which pages next turn lossy: the budget, unless that cannot be met.
	ceiling int64
}

// New returns an empty bitmap that takes its memory from mem, and is valid
// until mem is reset or deleted.
//
// When Bytes passes the budget, pages turn lossy, those that save most first.
// Every 256-block run that has a TID costs some 70 bytes even so, and a budget
// too small for that is exceeded. A budget above 4 GB counts as 4 GB.
func New(mem *memctx.Context, budget int64) *Bitmap {
	budget = min(max(budget, 0), maxBudget)
	return &Bitmap{arena: arena{mem: mem, budget: budget}, ceiling: budget}
}

// Reset empties the bitmap in constant time, and keeps its memory for the next use.
func (b *Bitmap) Reset() {
	b.reset()
	b.root, b.rootShift, b.shortcuts, b.added = 0, 0, nil, finger{}
	b.populated, b.ceiling = false, b.budget
}

// IsEmpty reports whether the bitmap has no page.
func (b *Bitmap) IsEmpty() bool { return !b.populated }

// Bytes returns the memory that the contents occupy, which is what the budget
// limits. The context also holds the space that they have outgrown, which the
// bitmap reuses.
func (b *Bitmap) Bytes() int64 { return b.live * wordBytes }

// Add adds a TID, whose offset must be from 1 to MaxOffset. If recheck is set,
// its page is marked for recheck. Adding a TID twice is harmless.
func (b *Bitmap) Add(t tid.TID, recheck bool) error {
	if b.shortcuts != nil && validOffset(t) && !recheck {
		r := b.runAt(b.shortcuts[runNumberOf(t)%shortcutSlots])
		if n := r[length]; r[number] == runNumberOf(t) && n < r[capacity] {
			r[length] = n + 1
			*b.word(r[data] + n) = entryOf(t)
			return nil
		}
	}
	return b.addSlow(t, recheck)
}

func (b *Bitmap) addSlow(t tid.TID, recheck bool) error {
	if !validOffset(t) {
		return offsetError(t)
	}
	r, err := b.ensureShortcut(runNumberOf(t))
	if err != nil {
		return err
	}
	return b.addToRun(r, []entry{entryOf(t)}, recheck)
}

// AddBatch adds TIDs as Add does. They may come in any order; it is fastest
// when neighbours lie in nearby blocks.
func (b *Bitmap) AddBatch(tids []tid.TID, recheck bool) error {
	var buffer [256]entry
	for len(tids) > 0 {
		// A TID whose neighbour is in another run is not worth the buffer.
		if len(tids) == 1 || (tids[0]^tids[1])>>entryBits != 0 {
			if err := b.Add(tids[0], recheck); err != nil {
				return err
			}
			tids = tids[1:]
			continue
		}
		n := leadingEntries(buffer[:], tids)
		if n == 0 {
			return offsetError(tids[0])
		}
		r, err := b.ensureRun(runNumberOf(tids[0]))
		if err != nil {
			return err
		}
		if err := b.addToRun(r, buffer[:n], recheck); err != nil {
			return err
		}
		tids = tids[n:]
	}
	return nil
}

// leadingEntries converts TIDs for as long as they are valid and in the first one's run.
func leadingEntries(dst []entry, tids []tid.TID) int {
	start := tids[0] >> entryBits << entryBits
	tids = tids[:min(len(tids), len(dst))]
	dst = dst[:len(tids)]
	for i, t := range tids {
		t ^= start
		if t >= 1<<entryBits || !validOffset(t) {
			return i
		}
		dst[i] = entry(t)
	}
	return len(tids)
}

// addToRun may overwrite entries.
func (b *Bitmap) addToRun(r *run, entries []entry, recheck bool) error {
	if r[lossy] != 0 {
		entries = b.pageSet(r[lossy]).dropEntries(entries)
		if len(entries) == 0 {
			return nil
		}
	}
	if recheck {
		pages, err := b.ensurePageSet(&r[rechecks])
		if err != nil {
			return err
		}
		for _, e := range entries {
			pages.add(pageOf(e))
		}
	}
	if err := b.addEntries(r, entries); err != nil {
		return err
	}
	b.populated = true
	return b.keepBudget()
}

// AddPage adds a whole page, as lossy.
func (b *Bitmap) AddPage(block uint32) error {
	r, err := b.ensureRun(block >> runShift)
	if err != nil {
		return err
	}
	pages, err := b.ensurePageSet(&r[lossy])
	if err != nil {
		return err
	}
	pages.add(uint8(block))
	b.populated = true
	return b.keepBudget()
}

func validOffset(t tid.TID) bool { return t.Offset()-1 < MaxOffset }

func offsetError(t tid.TID) error {
	return sqlstate.Corrupt("offset of TID %s is not between 1 and %d", t, MaxOffset)
}
