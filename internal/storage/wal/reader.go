package wal

import (
	"cmp"
	"maps"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// Reader reads records in order. Use it from one goroutine, under source.Guard.
type Reader struct {
	cursor
	loader loader
	// next is where the next record starts, and previous where the last one did, or 0 if that is not known.
	next, previous walrecord.LSN
	// chosen has, for each segment in use, which of its copies is being read.
	chosen map[walrecord.LSN]int
	// moved says that a segment has been loaded since the last good record.
	moved bool
	// failure is why a copy could not be opened. It counts only if no other copy serves.
	failure error
	end     End
	// The copies of the segments that start before compared have been searched for a divergence.
	compared   walrecord.LSN
	divergence divergence
	// whole is the last record's bytes.
	whole []byte
}

// NewReader returns a reader whose first record starts at a position.
func (l *Log) NewReader(from walrecord.LSN) *Reader {
	r := &Reader{next: from, chosen: map[walrecord.LSN]int{}, loader: loader{log: l, loads: map[*file]*load{}}}
	r.cursor = l.newCursor(r.loadChosen)
	return r
}

// Close waits for the reader's own goroutines. Call it before the Log is closed.
func (r *Reader) Close() { r.loader.running.Wait() }

// Next returns the next record, which is valid until the next call. Where the
// WAL ends or breaks off it returns nil, and End says why.
func (r *Reader) Next() (*walrecord.Record, error) {
	whole, problem := r.readLinked()
	if problem != noFlaw {
		whole = r.tryOtherCopies(problem)
		if whole == nil {
			return nil, r.failure
		}
	}
	record := &r.record
	if r.moved {
		r.settle()
	}
	if r.hasDiverged(record.End) {
		r.end = r.divergence.end(r.next)
		return nil, nil
	}
	if err := r.decode(whole); err != nil {
		return nil, r.log.Damage(record.Start, err)
	}
	r.next, r.previous, r.whole = record.End, record.Start, whole
	return record, nil
}

// Bytes returns those of the record that Next has just returned.
func (r *Reader) Bytes() []byte { return r.whole }

// HasMissedCopies reports whether any could not be opened, and so was not compared with the others.
func (r *Reader) HasMissedCopies() bool { return r.loader.anyFailed }

// Link returns that record's xl_prev, the start of the one before.
func (r *Reader) Link() walrecord.LSN { return linkOf(r.whole) }

// Damage says which record a decoder found fault with. Other errors pass through.
func (l *Log) Damage(at walrecord.LSN, err error) error {
	if !sqlstate.Is(err, sqlstate.DataCorrupted) || sqlstate.From(err).Hint != "" {
		return err
	}
	return sqlstate.Corrupt("the WAL record at %s, in segment %s, cannot be replayed: %v", at, l.segmentName(at), err).
		WithHint("Stop before it with " + optionname.UntilLSN + ", or use another copy of the backup and its WAL.")
}

func (r *Reader) readLinked() ([]byte, flaw) {
	whole, problem := r.read(r.next)
	if problem == noFlaw && r.previous != 0 && linkOf(whole) != r.previous {
		return nil, unlinked
	}
	return whole, problem
}

func (r *Reader) loadChosen(start walrecord.LSN) ([]byte, int) {
	r.moved = true
	copies := r.log.copies(start)
	if len(copies) == 0 {
		return nil, 0
	}
	chosen := copies[r.chosen[start]]
	loaded := r.loader.await(chosen.file)
	r.failure = cmp.Or(r.failure, loaded.err)
	return chosen.of(loaded.contents)
}

func (r *Reader) choose(start walrecord.LSN, which int) {
	r.chosen[start] = which
	r.forget()
}

// tryOtherCopies reads the next record with each other copy of each segment that
// it touches. If none serves, it notes the failure that got furthest.
func (r *Reader) tryOtherCopies(problem flaw) []byte {
	r.end = r.describe(problem)
	for start := r.log.segmentOf(r.next); start <= r.end.page && start >= r.log.segmentOf(r.next); start += r.log.segmentSize {
		best := r.chosen[start]
		for which := range r.log.copies(start) {
			if which == best {
				continue
			}
			r.choose(start, which)
			whole, problem := r.readLinked()
			if problem == noFlaw {
				return whole
			}
			if end := r.describe(problem); end.page > r.end.page {
				r.end, best = end, which
			}
		}
		r.choose(start, best)
	}
	r.findLoss()
	return nil
}

// settle compares the copies of the segments that the record just read came from, and moves the loader along.
func (r *Reader) settle() {
	r.moved, r.failure = false, nil
	first := r.log.segmentOf(r.record.Start)
	for r.compared = max(r.compared, first); r.compared < r.record.End; r.compared += r.log.segmentSize {
		r.compareCopies(r.compared)
	}
	maps.DeleteFunc(r.chosen, func(start walrecord.LSN, _ int) bool { return start < first })
	r.loader.dropBefore(first)
	r.loader.startAfter(r.segmentAt)
	r.soundTo = r.loader.await(r.chosenFile(r.segmentAt)).soundAfter(&r.record)
}

func (r *Reader) chosenFile(start walrecord.LSN) *file {
	return r.log.copies(start)[r.chosen[start]].file
}
