package wal

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// End says why there was no next record.
type End struct {
	// At is the end of the last good record.
	At walrecord.LSN
	// Reason names the file, and what is wrong there.
	Reason string
	// Remedy is set if the files show that more WAL was written. It is the next step towards that WAL.
	Remedy string
	// Absent is set if no file has the bytes.
	Absent bool
	// page is where reading failed.
	page walrecord.LSN
	// diverged is set if the records go on, but in two ways.
	diverged bool
}

// IsLoss reports whether the WAL went on, although it cannot be read.
func (e End) IsLoss() bool { return e.Remedy != "" }

const (
	decodeRemedy = "Decrypt or unpack that file into a folder, or find a sound copy of it, and give that folder to " + optionname.WALArchive + ". " +
		"pgsift reads gzip, lz4, zstd, bzip2, xz, snappy and brotli."
	copyRemedy = "Find a sound copy of that segment, in the server's archive or a standby's pg_wal, and give its folder to " + optionname.WALArchive + "."
)

// End describes the place at which Next last returned nil. Resume may add to it.
func (r *Reader) End() End { return r.end }

// describe says what a flaw in the chosen copy means.
func (r *Reader) describe(problem flaw) End {
	end := End{At: r.next, page: r.pageAt, Absent: problem == absent}
	start := r.log.segmentOf(r.pageAt)
	copies := r.log.copies(start)
	if len(copies) == 0 {
		end.Reason = fmt.Sprintf("segment %s is missing", r.log.segmentName(r.pageAt))
		return end
	}
	chosen := copies[r.chosen[start]]
	// A parent timeline's copy has nothing to say of what follows the fork.
	if fork := start + walrecord.LSN(chosen.limit); max(r.next, r.pageAt) >= fork || problem == absent && r.size == chosen.limit {
		end.Reason = fmt.Sprintf("segment %s is missing", r.log.segmentName(fork))
		return end
	}
	loaded := r.loader.await(chosen.file)
	if reason := chosen.whyUnreadable(loaded.contents); reason != "" && (problem == absent || problem == garbled) {
		end.Reason, end.Remedy = reason, decodeRemedy
		return end
	}
	switch problem {
	case absent:
		end.Reason = chosen.describeShort(loaded.contents)
	case unwritten:
		end.Reason = fmt.Sprintf("%q holds nothing further", chosen.path())
	case garbled:
		end.Reason = fmt.Sprintf("the next page of %q is not WAL", chosen.path())
	case malformed:
		end.Reason = fmt.Sprintf("%q has an invalid header there", chosen.path())
	case badChecksum:
		end.Reason = fmt.Sprintf("the next record, in %q, fails its checksum", chosen.path())
	case unlinked:
		end.Reason = fmt.Sprintf("the next record, in %q, does not follow from the last", chosen.path())
	}
	// A server makes each segment at its full size. A power failure tears only the pg_wal that it was writing.
	if problem == garbled || problem == absent && !chosen.isPartial() || problem == badChecksum && !chosen.own && r.rejectedWasFinished() {
		end.Remedy = copyRemedy
	}
	return end
}

// rejectedWasFinished reports whether the record that failed its checksum is the next, and had been written to its end.
func (r *Reader) rejectedWasFinished() bool {
	return linkOf(r.rejected) == r.previous && !endsUnfinished(r.rejected)
}

// endsUnfinished reports whether a record ends in zeros, as one does that a server was still writing.
func endsUnfinished(record []byte) bool {
	const tail = 16
	return isZero(record[len(record)-tail:])
}

// linkOf returns xl_prev, the start of the record before.
func linkOf(record []byte) walrecord.LSN {
	return walrecord.LSN(binary.LittleEndian.Uint64(record[8:]))
}

// findLoss lets any copy of the last segment show that there was more, although another got further.
func (r *Reader) findLoss() {
	start := r.log.segmentOf(r.end.page)
	best := r.chosen[start]
	for which := range r.log.copies(start) {
		r.choose(start, which)
		_, problem := r.readLinked()
		if end := r.describe(problem); end.IsLoss() && !r.end.IsLoss() {
			r.end.Reason, r.end.Remedy = end.Reason, end.Remedy
		}
	}
	r.choose(start, best)
}

// Resume looks beyond the place at which Next returned nil for a sound record.
// If there is one, it returns where that starts, and Next goes on from there. Otherwise it returns 0.
func (r *Reader) Resume() (walrecord.LSN, error) {
	if r.end.diverged {
		return 0, nil
	}
	if r.resumeInPage() {
		return r.next, nil
	}
	return r.seek(pageOf(r.next)+pageSize, r.log.segmentOf(r.end.page))
}

// resumeInPage looks for a sound record in the rest of the page, where no header says where one starts.
func (r *Reader) resumeInPage() bool {
	for _, page := range slices.Compact([]walrecord.LSN{pageOf(r.next), r.end.page}) {
		for at := max(r.next+recordAlignment, page+shortHeaderSize); at < page+pageSize; at += recordAlignment {
			// What a recycled file held before leads further back.
			whole, problem := r.read(at)
			if problem != noFlaw || linkOf(whole) < r.next || linkOf(whole) >= at {
				continue
			}
			// A server writes whole pages, even while one backend has filled its part and a slower one has not.
			if r.turnTo(page) != noFlaw || endsUnfinished(r.page[:at-page]) {
				return false
			}
			r.next, r.previous = at, 0
			return true
		}
	}
	return false
}

// seek finds the first record on the pages from a position on. Beyond the
// segment damaged, a file that does not start well is taken to be recycled.
func (r *Reader) seek(from, damaged walrecord.LSN) (walrecord.LSN, error) {
	for _, start := range slices.Sorted(maps.Keys(r.log.segments)) {
		if start < r.log.segmentOf(from) {
			continue
		}
		r.loader.dropBefore(start)
		copies := r.log.copies(start)
		for which := range copies {
			r.choose(start, which)
			if r.seekInSegment(max(from, start), start <= damaged) {
				return r.next, nil
			}
		}
		for _, unused := range copies {
			reason := unused.whyUnreadable(r.loader.await(unused.file).contents)
			if reason != "" && start >= damaged && !r.end.IsLoss() {
				r.end.At = cmp.Or(r.end.At, start)
				r.end.Reason, r.end.Remedy = reason, decodeRemedy
			}
		}
	}
	return 0, r.failure
}

func (r *Reader) seekInSegment(from walrecord.LSN, pastFlaws bool) bool {
	for at := from; r.log.segmentOf(at) == r.log.segmentOf(from); at += pageSize {
		problem := r.turnTo(at)
		if problem != noFlaw && !pastFlaws {
			return false
		}
		if problem != noFlaw || r.firstRecord() == 0 {
			continue
		}
		if _, problem := r.read(r.firstRecord()); problem == noFlaw {
			r.next, r.previous = r.record.Start, 0
			return true
		}
	}
	return false
}

// WithTraces adds to the end of a crashed cluster's WAL what the rest of its pg_wal shows.
// A server marks a segment for the archive once it is full, and leaves no hole before those that it prepares.
func (l *Log) WithTraces(end End) End {
	if end.IsLoss() {
		return end
	}
	last := l.segmentName(end.page)
	marks, _ := l.files.ReadDir(statusFolder) // Without them there is no proof.
	for _, mark := range marks {
		name := strings.TrimSuffix(strings.TrimSuffix(mark, ".ready"), ".done")
		if len(name) == len(last) && name[:timelineDigits] == last[:timelineDigits] && name >= last {
			end.Reason += fmt.Sprintf(", yet %q says that it was filled", l.files.Path(path.Join(statusFolder, mark)))
			end.Remedy = copyRemedy
			return end
		}
	}
	isOwn := func(f *file) bool { return f.own && f.timeline == l.Timeline() }
	if !end.Absent || slices.ContainsFunc(l.segments[l.segmentOf(end.page)], isOwn) {
		return end
	}
	for start, copies := range l.segments {
		if start > end.page && slices.ContainsFunc(copies, isOwn) {
			end.Reason += ", yet pg_wal has files with later names"
			end.Remedy = copyRemedy
			break
		}
	}
	return end
}
