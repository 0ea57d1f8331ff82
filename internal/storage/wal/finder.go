package wal

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// Finder reads again, by position, the records that a Reader has found. The Reader has shown that sound
// copies agree there, so any in which the record passes its CRC will do. It is for one goroutine, under source.Guard.
type Finder struct {
	cursor
	kept *Kept
	// chosen has the copy in use of each segment whose first did not serve.
	chosen map[walrecord.LSN]int
	// failure is why a copy could not be loaded.
	failure error
}

func (k *Kept) newFinder() *Finder {
	f := &Finder{kept: k, chosen: map[walrecord.LSN]int{}}
	f.cursor = k.log.newCursor(f.loadChosen)
	return f
}

// Finder returns a Finder, which Close gives back.
func (k *Kept) Finder() *Finder { return k.finders.Get().(*Finder) }

// SkipIndexes makes the records of indexes, which are most of a usual WAL, come with only their headers.
func (f *Finder) SkipIndexes() { f.skipsIndexes = true }

// Close ends the use of the Finder and of its last record.
func (f *Finder) Close() {
	f.skipsIndexes = false
	f.kept.finders.Put(f)
}

func (f *Finder) loadChosen(start walrecord.LSN) ([]byte, int) {
	copies := f.kept.segments[start]
	if len(copies) == 0 {
		return nil, 0
	}
	chosen := copies[f.chosen[start]]
	loaded, err := f.kept.load(chosen)
	f.failure = cmp.Or(f.failure, err)
	return chosen.of(loaded)
}

// At returns the record that starts at a position, or that follows the one which ends there. It is valid until the next call.
func (f *Finder) At(at walrecord.LSN) (*walrecord.Record, error) {
	f.failure = nil
	whole, problem := f.read(at)
	if problem != noFlaw {
		whole = f.tryOtherCopies(at)
	}
	switch {
	case whole != nil:
		return &f.record, f.decode(whole)
	case f.failure != nil:
		return nil, f.failure
	}
	return nil, sqlstate.Errorf(sqlstate.ObjectInUse, "WAL segment %s has changed since pgsift indexed it", f.log.segmentName(at)).
		WithHint("A running server reuses the files in its pg_wal. Copy that folder, and give " + optionname.WALArchive + " the copy. " +
			`If nothing writes there, the disk has damaged it: run "pgsift cache clear", and try again.`)
}

// tryOtherCopies keeps, for each segment that the record touches, the copy that gets furthest.
func (f *Finder) tryOtherCopies(at walrecord.LSN) []byte {
	furthest := f.pageAt
	for start := f.log.segmentOf(at); start <= furthest; start += f.log.segmentSize {
		best := f.chosen[start]
		for which := range f.kept.segments[start] {
			f.chosen[start] = which
			f.forget()
			whole, problem := f.read(at)
			if problem == noFlaw {
				return whole
			}
			if f.pageAt > furthest {
				furthest, best = f.pageAt, which
			}
		}
		f.chosen[start] = best
	}
	f.forget()
	return nil
}
