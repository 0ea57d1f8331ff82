package overlay

import (
	"cmp"
	"path"
	"sync"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/relmap"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// At returns the cluster as the records before a position leave it, even if its files are from later. What cannot be had
// as it was then gives an error that IsOutOfReach accepts. Before Consistent, the pages of an index may be later ones.
func (t *Past) At(before walrecord.LSN) (source.Source, error) {
	return t.Within(before, walindex.End{})
}

// Within is At as one transaction saw it: what that and its subtransactions have done counts as committed.
func (t *Past) Within(before walrecord.LSN, own walindex.End) (src source.Source, err error) {
	through := min(max(before, t.Consistent), t.Index.To)
	if t.Index.HasGap(min(before, t.Redo), max(through, t.Redo)) || t.Redo > t.Index.To {
		return nil, outOfReach("the WAL does not lead all the way between %s and the files in %q", before, t.base.files.Path("")).WithHint(moreWALHint)
	}
	o := t.base.newOverlay(t.Index)
	src = o
	err = source.Guard(func() error {
		if err := o.advance(min(before, through), o.apply); err != nil {
			return err
		}
		if before >= t.Consistent {
			return cmp.Or(o.commit(own), o.publish())
		}
		r := &rewound{Overlay: o, past: t, relations: map[source.Locator]*source.Relation{}}
		src = r
		return cmp.Or(r.rewindStatus(before, through), o.commit(own), o.publish(), r.rewindMaps(through))
	})
	if err != nil {
		_ = o.Close() // Nothing has used it.
		return nil, err
	}
	return src, nil
}

// commit takes a transaction for committed, unless its XID is 0.
func (o *Overlay) commit(own walindex.End) error {
	for _, xids := range [][]uint32{own.Subtransactions, {own.XID}} {
		for _, xid := range xids {
			// One that has not begun yet may have no page in pg_xact.
			if xid == 0 || !transam.Precedes(xid, o.control.NextXID) {
				continue
			}
			if err := o.status.set(walindex.OutcomeOf(xid, slru.Committed)); err != nil {
				return err
			}
		}
	}
	return nil
}

// rewound is a cluster from before its files are consistent. Its counters and multixacts are those of the
// files, which every later page agrees with, but the transactions that end in between have not.
type rewound struct {
	*Overlay
	past *Past
	// oldestOpen is the oldest of those transactions, or 0.
	oldestOpen uint32

	opening   sync.Mutex
	relations map[source.Locator]*source.Relation
}

func (r *rewound) rewindStatus(before, through walrecord.LSN) error {
	if err := r.advance(through, r.applyToStatus); err != nil {
		return err
	}
	r.reached = before
	for outcomes := range r.index.Outcomes(before, through) {
		if lowest := outcomes.Lowest(); r.oldestOpen == 0 || transam.Precedes(lowest, r.oldestOpen) {
			r.oldestOpen = lowest
		}
		if err := r.status.unset(outcomes); err != nil {
			return err
		}
	}
	// Their outcomes come from the WAL, so the lack of them is no sign of a wiped pg_xact.
	settled := cmp.Or(r.control.OldestActiveXID, r.base.start.control.NextXID)
	if r.oldestOpen != 0 && transam.Precedes(r.oldestOpen, settled) {
		r.control.OldestActiveXID = r.oldestOpen
	}
	return nil
}

// isOpen reports whether a transaction ends later, although a page may say that it has.
func (r *rewound) isOpen(xid uint32) bool {
	if r.oldestOpen == 0 || xid-r.oldestOpen >= r.control.NextXID-r.oldestOpen {
		return false
	}
	place := slru.StatusPlace(xid)
	segment := r.status.segments[place.Segment]
	return segment != nil && place.Offset < len(segment.data) && slru.StatusIn(segment.data[place.Offset], xid) == slru.InProgress
}

// rewindMaps puts back the relation maps that change later, if the WAL has an earlier one.
func (r *rewound) rewindMaps(through walrecord.LSN) error {
	earlier := map[walrecord.Folder][]byte{}
	return r.index.Events(0, through, func(record *walrecord.Record) error {
		if record.Kind != walrecord.RelationMapUpdate {
			return nil
		}
		folder, contents, err := record.RelationMap()
		name := path.Join(r.folderName(folder), relmap.FileName)
		switch {
		case record.Start < r.reached:
			earlier[folder] = contents
		case earlier[folder] != nil:
			r.replaced[name] = smallFile{data: earlier[folder]}
		default:
			r.replaced[name] = smallFile{err: outOfReach("%q was rewritten after %s", r.Path(name), r.reached).WithHint(earlierHint)}
		}
		return err
	})
}

// Relation fails for a file that was dropped before the copy was made, unless the WAL has all of it.
func (r *rewound) Relation(l source.Locator) (pages *source.Relation, err error) {
	r.opening.Lock()
	defer r.opening.Unlock()
	pages = r.relations[l]
	if pages == nil {
		pages, err = r.open(l, false)
		r.relations[l] = pages
	}
	return pages, err
}

// Remains also gives as much of such a file as the WAL names.
func (r *rewound) Remains(l source.Locator) (*source.Relation, error) { return r.open(l, true) }

func (r *rewound) RelationSize(l source.Locator) (int64, error) {
	pages, err := r.Relation(l)
	if err != nil {
		return 0, err
	}
	return int64(pages.Blocks()) * page.Size, nil
}

func (r *rewound) open(l source.Locator, salvage bool) (*source.Relation, error) {
	resolved, err := r.resolve(l)
	switch {
	case err != nil:
		return nil, err
	case resolved.Fork == source.InitFork:
		return r.Overlay.Remains(l)
	case l.Fork != source.MainFork:
		// Later maps would promise too much.
		return nil, r.missing(l.SegmentName(r.control.Release, 0))
	}
	w := &rewinder{rewound: r, file: l.WALFile(), fork: r.index.Fork(l.WALFile(), walrecord.MainFork)}
	blocks, err := w.measure(l, salvage)
	if err != nil {
		return nil, err
	}
	segments := r.resize(nil, &fork{Version: new(walindex.Version), blocks: blocks}, l)
	if w.fork.At(r.reached).IsStale() {
		return nil, source.Stale(r.Path(segments[0].Name))
	}
	w.pages.size(int64(blocks))
	return segments.Open(r.Files, source.Rules{Replay: w})
}
