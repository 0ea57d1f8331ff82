package wal

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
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
	// Keep, if set, is given the bytes of every record that is read.
	Keep *Kept
}

// End says why there was no next record.
type End struct {
	// At is the end of the last good record.
	At walrecord.LSN
	// Reason names the file, and what is wrong there.
	Reason string
	// Damaged is set for bytes that are wrong or cut off, and not merely still to be written.
	Damaged bool
	// Absent is set if no file has the bytes.
	Absent bool
	// page is where reading failed.
	page walrecord.LSN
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
		if whole = r.tryOtherCopies(problem); whole == nil {
			return nil, r.failure
		}
	}
	record := &r.record
	if r.moved {
		if err := r.settle(); err != nil {
			return nil, err
		}
	}
	if err := record.Decode(whole, r.log.Release()); err != nil {
		return nil, r.log.Damage(record.Start, err)
	}
	if record.Kind == walrecord.Switch {
		record.End = r.log.segmentOf(record.End + r.log.segmentSize - 1)
	}
	r.next, r.previous = record.End, record.Start
	return record, nil
}

// End describes the place at which Next last returned nil.
func (r *Reader) End() End { return r.end }

// Damage says which record a decoder found fault with. Other errors pass through.
func (l *Log) Damage(at walrecord.LSN, err error) error {
	if cause := sqlstate.From(err); cause.Code != sqlstate.DataCorrupted || cause.Hint != "" {
		return err
	}
	return sqlstate.Corrupt("the WAL record at %s, in segment %s, cannot be replayed: %v", at, l.segmentName(at), err).
		WithHint("Stop before it with --until-lsn, or use another copy of the backup and its WAL.")
}

func (r *Reader) readLinked() ([]byte, flaw) {
	const linkOffset = 8
	whole, problem := r.read(r.next)
	if problem == noFlaw && r.previous != 0 && walrecord.LSN(binary.LittleEndian.Uint64(whole[linkOffset:])) != r.previous {
		return nil, unlinked
	}
	return whole, problem
}

func (r *Reader) loadChosen(start walrecord.LSN) []byte {
	r.moved = true
	copies := r.log.copies(start)
	if len(copies) == 0 {
		return nil
	}
	chosen := copies[r.chosen[start]]
	loaded := r.loader.await(chosen.file)
	r.failure = cmp.Or(r.failure, loaded.err)
	return loaded.data[:min(len(loaded.data), chosen.limit)]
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
	return nil
}

func (r *Reader) describe(problem flaw) End {
	end := End{At: r.next, page: r.pageAt, Damaged: problem != unwritten, Absent: problem == absent}
	start := r.log.segmentOf(r.pageAt)
	copies := r.log.copies(start)
	if len(copies) == 0 {
		end.Reason, end.Damaged = fmt.Sprintf("segment %s is missing", r.log.segmentName(r.pageAt)), false
		return end
	}
	chosen := copies[r.chosen[start]]
	if problem == absent && len(r.segment) == chosen.limit {
		end.Reason, end.Damaged = fmt.Sprintf("segment %s is missing", r.log.segmentName(start+walrecord.LSN(chosen.limit))), false
		return end
	}
	end.Damaged = end.Damaged && !chosen.isPartial()
	end.Reason = fmt.Sprintf([...]string{
		absent:      "%q is cut short",
		unwritten:   "%q holds nothing further",
		malformed:   "%q has an invalid header there",
		badChecksum: "the next record, in %q, fails its checksum",
		unlinked:    "the next record, in %q, does not follow from the last",
	}[problem], chosen.path())
	return end
}

// settle takes note of the copies that the record just read came from, and moves the loader along.
func (r *Reader) settle() error {
	r.moved, r.failure = false, nil
	first := r.log.segmentOf(r.record.Start)
	for start := first; start < r.record.End && r.Keep != nil; start += r.log.segmentSize {
		f := r.chosenFile(start)
		if err := r.Keep.add(r.record.Start, f, r.loader.await(f)); err != nil {
			return err
		}
	}
	maps.DeleteFunc(r.chosen, func(start walrecord.LSN, _ int) bool { return start < first })
	r.loader.dropBefore(first)
	r.loader.startAfter(r.segmentAt)
	r.soundTo = r.loader.await(r.chosenFile(r.segmentAt)).soundAfter(&r.record)
	return nil
}

func (r *Reader) chosenFile(start walrecord.LSN) *file {
	return r.log.copies(start)[r.chosen[start]].file
}

// Resume looks beyond the place at which Next returned nil for a sound record.
// If there is one, it returns where that starts, and Next goes on from there. Otherwise it returns 0.
func (r *Reader) Resume() (walrecord.LSN, error) {
	return r.seek(r.next&^(pageSize-1)+pageSize, r.log.segmentOf(r.end.page))
}

// seek finds the first record on the pages from a position on. Beyond the
// segment damaged, a file that does not start well is taken to be recycled.
func (r *Reader) seek(from, damaged walrecord.LSN) (walrecord.LSN, error) {
	for _, start := range slices.Sorted(maps.Keys(r.log.segments)) {
		if start < r.log.segmentOf(from) {
			continue
		}
		r.loader.dropBefore(start)
		for which := range r.log.copies(start) {
			r.choose(start, which)
			for at := max(from, start); at-start < r.log.segmentSize; at += pageSize {
				if r.turnTo(at) != noFlaw {
					if start > damaged {
						break
					}
					continue
				}
				if first := r.firstRecord(); first != 0 {
					if _, problem := r.read(first); problem == noFlaw {
						r.next, r.previous = r.record.Start, 0
						return r.next, nil
					}
				}
			}
		}
	}
	return 0, r.failure
}

// Gap is a stretch of WAL that is missing or damaged, with sound records on both sides.
type Gap struct {
	From, To walrecord.LSN
	// Reason names the file, and what is wrong there.
	Reason string
}

// Walk visits every record that is at hand, oldest first, and every gap between
// them. A record is valid until its visit returns.
func (l *Log) Walk(visit func(*walrecord.Record) error, gap func(Gap)) error {
	return l.WalkFrom(0, visit, gap)
}

// WalkFrom is Walk from the start of the segment that holds a position.
func (l *Log) WalkFrom(at walrecord.LSN, visit func(*walrecord.Record) error, gap func(Gap)) error {
	r := l.NewReader(0)
	defer r.Close()
	return source.Guard(l.files, func() error {
		if first, err := r.seek(l.segmentOf(at), 0); first == 0 {
			return err
		}
		return r.Walk(visit, gap)
	})
}

// Walk visits the rest of the records, and the gaps between them.
func (r *Reader) Walk(visit func(*walrecord.Record) error, gap func(Gap)) error {
	for {
		record, err := r.Next()
		if record != nil {
			err = visit(record)
		} else if err == nil {
			var resumed walrecord.LSN
			if resumed, err = r.Resume(); resumed == 0 {
				return err
			}
			gap(Gap{From: r.end.At, To: resumed, Reason: r.end.Reason})
		}
		if err != nil {
			return err
		}
	}
}
