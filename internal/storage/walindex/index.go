// Package walindex is the one index of a cluster's WAL: which records name each page, how each
// transaction ends, and what happens to files. From it any page can be had as of any position.
//
// An Index never changes, and so serves any number of moments at once. It is a list of parts, one for each
// segment or 16 MB. A part depends on nothing before it, so they are built side by side, and the cache keeps
// each for as long as its files stay the same: WAL that arrives later only adds parts. They are
// mapped or lie in an arena, and a record is read again from its segment when it is needed.
//
// A range has the records that start from its first position up to its second. Use an Index under source.Guard.
//
//	block 7 of a table    0/100 image   0/180 insert   0/2A0 delete
//	the page at 0/200     the image, and then the insert
//
// An image does not cut the list, so an earlier moment still finds what came before it.
package walindex

import (
	"errors"
	"maps"
	"math"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// Forever lies after every record.
const Forever walrecord.LSN = math.MaxUint64

// Index is that of a stretch of WAL. It is safe for many goroutines.
type Index struct {
	// From is where the first record starts, and To where the last one ends.
	From, To walrecord.LSN
	// Gaps and End are set only by Store.All.
	Gaps []wal.Gap
	End  wal.End

	store *Store
	parts []*part
	// forks has each *Fork that has been asked for, by forkID. cachedBytes is about what their runs take.
	forks        sync.Map
	cachedBytes  atomic.Int64
	folderEvents func() map[walrecord.Folder][]folderEvent
}

func newIndex(s *Store, parts []*part, from, to walrecord.LSN) *Index {
	x := &Index{From: from, To: to, store: s, parts: slices.Clip(parts)}
	x.folderEvents = sync.OnceValue(x.findFolderEvents)
	return x
}

// Log returns the WAL that is indexed.
func (x *Index) Log() *wal.Log { return x.store.log }

// Finder returns a reader of records by position, for one goroutine.
func (x *Index) Finder() *wal.Finder { return x.store.kept.Finder() }

// HasGap reports whether any WAL is lacking between two positions, up to the end of the Index.
func (x *Index) HasGap(from, to walrecord.LSN) bool {
	if from >= to {
		return false
	}
	return from < x.Log().EndBefore(x.From) || slices.ContainsFunc(x.Gaps, func(gap wal.Gap) bool { return gap.From < to && from < x.Log().EndBefore(gap.To) })
}

// partsIn returns those that may have a record in a range.
func (x *Index) partsIn(from, to walrecord.LSN) []*part {
	parts := x.parts[sort.Search(len(x.parts), func(i int) bool { return x.parts[i].Last >= from }):]
	return parts[:sort.Search(len(parts), func(i int) bool { return parts[i].First >= to })]
}

// Walk visits the records in a range, in order. Each is valid until its visit returns. An index's has only its header.
func (x *Index) Walk(from, to walrecord.LSN, visit func(*walrecord.Record) error) error {
	finder := x.Finder()
	defer finder.Close()
	finder.SkipIndexes()
	for _, p := range x.partsIn(from, to) {
		if err := p.walk(finder, from, to, visit); err != nil {
			return err
		}
		if p.isWithin(from, to) {
			x.store.kept.Release(p.First)
		}
	}
	return nil
}

func (p *part) walk(finder *wal.Finder, from, to walrecord.LSN, visit func(*walrecord.Record) error) error {
	for at := p.mark(p.markBefore(from)).from; at < min(to, p.To); {
		r, err := finder.At(at)
		if err != nil {
			return err
		}
		at = r.End
		if r.Start < from || r.Start >= to {
			continue
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

// ErrStop is for a visit that has found what it wanted. It comes back like any other error.
var ErrStop = errors.New("the walk was stopped")

// FirstFrom returns where the first record from a position on starts and ends, or zeros.
func (x *Index) FirstFrom(at walrecord.LSN) (start, end walrecord.LSN, err error) {
	err = x.Walk(at, Forever, func(r *walrecord.Record) error {
		start, end = r.Start, r.End
		return ErrStop
	})
	if errors.Is(err, ErrStop) {
		return start, end, nil
	}
	return 0, 0, err
}

// EndReaching returns the first end of a record that is not before a position, or 0.
func (x *Index) EndReaching(at walrecord.LSN) (end walrecord.LSN, err error) {
	i := sort.Search(len(x.parts), func(i int) bool { return x.parts[i].To >= at })
	if i == len(x.parts) {
		return 0, nil
	}
	p := x.parts[i]
	err = x.Walk(p.mark(p.markBefore(max(x.Log().EndBefore(at), 1)-1)).from, at, func(r *walrecord.Record) error {
		end = r.End
		return nil
	})
	if err != nil || end != 0 && end >= at {
		return end, err
	}
	_, end, err = x.FirstFrom(at)
	return end, err
}

// Events visits the records in a range that concern the whole cluster: checkpoints, the ends of backups, changes of settings, restore
// points, running and prepared transactions, multixacts, new pages of pg_xact, relation maps, databases and tablespaces. It reads no WAL.
// Of the records that redo does not know, it visits at least the first.
func (x *Index) Events(from, to walrecord.LSN, visit func(*walrecord.Record) error) error {
	var r walrecord.Record
	for _, p := range x.partsIn(from, to) {
		if err := x.eventsOf(p, from, to, &r, visit); err != nil {
			return err
		}
	}
	return nil
}

func (x *Index) eventsOf(p *part, from, to walrecord.LSN, r *walrecord.Record, visit func(*walrecord.Record) error) error {
	const prefix = 8
	for rest := p.sections[eventsSection]; len(rest) > 0; {
		r.Start = p.position(le.Uint32(rest))
		r.End = r.Start + walrecord.LSN(le.Uint32(rest[4:]))
		whole := rest[prefix:][:le.Uint32(rest[prefix:])]
		rest = rest[prefix+len(whole):]
		if r.Start < from || r.Start >= to {
			continue
		}
		if err := r.Decode(whole, x.Log().Release()); err != nil {
			return err
		}
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

// Files returns, in order, those whose pages change in a range, or that are made, cut or dropped there.
func (x *Index) Files(from, to walrecord.LSN) []walrecord.File {
	found := map[walrecord.File]bool{}
	for _, p := range x.partsIn(from, to) {
		for i := range p.forkCount() {
			if file, h := p.forkID(i).file, p.holding(i); !found[file] && h.has(anyKind, from, to) {
				found[file] = true
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), walrecord.File.Compare)
}
