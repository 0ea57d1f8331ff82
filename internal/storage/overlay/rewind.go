package overlay

import (
	"slices"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/redo"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// A server logs an image of each page at its first change after a checkpoint. So a page that
// changes after some position has an image before it, or else at that very change. That image
// still has every row that could be seen, and the record says which rows it added or ended.

// rewinder is the source.Replay of a main fork of a rewound cluster. It supplies every page.
type rewinder struct {
	*rewound
	file walrecord.File
	fork *walindex.Fork
	// later is what becomes of the fork by the time of the files. stored is nil unless they have it.
	later  *walindex.Version
	stored *source.Relation
	pages  pageCache
}

// measure returns at least as many blocks as the fork had. Any that it gained later read as empty.
func (w *rewinder) measure(l source.Locator, salvage bool) (uint32, error) {
	t, at := w.past, w.reached
	whole, since := w.fork.At(at), w.fork.Between(t.Redo, at)
	w.later = w.fork.Between(at, t.Consistent)
	end := t.Consistent
	events := w.fork.Life(at, end)
	if i := slices.IndexFunc(events, func(e walindex.FileEvent) bool { return e.Kind == walindex.Dropped }); i >= 0 {
		end = events[i].At
	}
	blocks := max(whole.Blocks(), w.fork.Reach(at, end))
	switch {
	case !since.IsOld && !since.Created:
		return 0, w.missing(l.SegmentName(w.control.Release, 0))
	case !since.IsOld, !w.later.IsOld && (salvage || whole.Created):
		return blocks, nil
	case !w.later.IsOld:
		return 0, outOfReach("file %s was dropped before the copy was made, and the WAL does not go back to its making", w.file).WithHint(earlierHint)
	}
	stored, err := t.storedFork(since.Origin)
	if source.IsMissing(err) && whole.Created {
		return blocks, nil
	} else if err != nil {
		return 0, err
	}
	w.stored = stored
	return max(blocks, min(stored.Blocks(), since.Kept)), nil
}

// Truncates is true since the catalogs' idea of the size may be from any time.
func (*rewinder) Truncates() bool { return true }

func (w *rewinder) Rebuilt(block uint32, _ func(uint32) (*page.Page, error)) (*page.Page, error) {
	if p := w.pages.get(block); p != nil {
		return p, nil
	}
	return w.pages.build(w.Overlay, block, func(p *page.Page) (*page.Page, error) {
		if err := w.rewind(p, block); err != nil {
			return nil, err
		}
		// Most pages are as they are stored, and need no room.
		if w.stored != nil && block < w.stored.Blocks() && !w.fork.Touches(block, 0, walindex.Forever) {
			if same := (*page.Page)(w.stored.Unverified(block)); *same == *p {
				return same, nil
			}
		}
		return p, nil
	})
}

func (w *rewinder) rewind(p *page.Page, block uint32) error {
	asOf, err := w.past.PageFrom(p, w.file, block, w.reached)
	if IsOutOfReach(err) && w.wasEmpty(block) {
		*p, err = page.Page{}, nil
	}
	if err != nil {
		return err
	}
	if p.IsNew() && w.isHeap(block) {
		// A later page of an index may lead here, which would pass for proof that the page was wiped.
		redo.EmptyHeapPage(p)
		return nil
	}
	if p.IsNew() || len(p.Special()) > 0 {
		return nil
	}
	if asOf > w.reached {
		if err := w.takeBack(p, block, asOf); err != nil {
			return err
		}
	}
	redo.ForgetOutcomes(p, w.isOpen)
	return nil
}

// isHeap is for a page that is zeros. It goes by what is done to it later, since a page that stays zeros needs no change.
func (w *rewinder) isHeap(block uint32) bool {
	return w.fork.Touches(block, w.reached, w.past.Consistent) && w.later.MayAddRows()
}

// wasEmpty reports whether a page had no row to see, since it was cut off with no change before that, or was not written before its file was dropped.
func (w *rewinder) wasEmpty(block uint32) bool {
	whole := w.fork.At(w.reached)
	if whole.Touches(block) {
		return false
	}
	if whole.Created {
		return true
	}
	for _, e := range w.fork.Life(w.reached, w.past.Consistent) {
		if e.Kind == walindex.Dropped || e.Kind == walindex.Truncated && e.Blocks <= block {
			return e.Kind == walindex.Truncated && !w.fork.Touches(block, w.reached, e.At)
		}
	}
	return false
}

// takeBack undoes what the records up to a later version of a heap page did to its rows.
func (w *rewinder) takeBack(p *page.Page, block uint32, asOf walrecord.LSN) error {
	finder := w.index.Finder()
	defer finder.Close()
	var undo redo.Undo
	for c := range w.fork.Changes(block, 0, asOf) {
		r, err := finder.At(c.At)
		if err != nil {
			return err
		}
		if c.At >= w.reached {
			err = undo.Note(r, block)
		} else if w.isOpen(r.XID) {
			err = undo.Need(r, block)
		}
		if err != nil {
			return w.log.Damage(c.At, err)
		}
	}
	if !undo.Apply(p) {
		return unreachable(w.file, block, w.reached, "some of its rows were removed before the WAL's next image of it")
	}
	return nil
}
