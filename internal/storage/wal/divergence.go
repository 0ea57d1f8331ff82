package wal

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

const splitRemedy = "Two servers wrote this timeline, as when both are promoted. Give " + optionname.WALArchive + " the WAL of only one of them."

// divergence is the place from which two copies of a segment hold different records, all of them
// sound. Two servers then wrote the same timeline, and nothing says which of them the user means.
type divergence struct {
	// at is 0 if the copies agree.
	at         walrecord.LSN
	one, other *file
}

func (d divergence) end(at walrecord.LSN) End {
	return End{
		At:       at,
		diverged: true,
		page:     pageOf(d.at),
		Reason:   fmt.Sprintf("%q and %q are both sound, but differ from %s on", d.one.path(), d.other.path(), d.at),
		Remedy:   splitRemedy,
	}
}

// hasDiverged reports whether the copies disagree before a position.
func (r *Reader) hasDiverged(before walrecord.LSN) bool {
	return r.divergence.at != 0 && r.divergence.at < before
}

// compareCopies notes where those of a segment diverge, if that is the first such place.
func (r *Reader) compareCopies(start walrecord.LSN) {
	copies := r.log.copies(start)
	for i, one := range copies {
		for _, other := range copies[:i] {
			at := r.log.firstDifference(start, one.within(r.loader.await(one.file).data), other.within(r.loader.await(other.file).data))
			if at != 0 && !r.hasDiverged(at) {
				r.divergence = divergence{at, other.file, one.file}
			}
		}
	}
}

// firstDifference returns the start of the first sound record that the other copy has another in the place of, or 0.
func (l *Log) firstDifference(start walrecord.LSN, one, other []byte) walrecord.LSN {
	shared := min(len(one), len(other))
	if bytes.Equal(one[:shared], other[:shared]) {
		return 0
	}
	next, stop := iter.Pull(l.soundRecords(start, other))
	defer stop()
	theirs, more := next()
	for ours := range l.soundRecords(start, one) {
		for more && theirs.end <= ours.start {
			theirs, more = next()
		}
		if !more {
			break
		}
		if theirs.start < ours.end && theirs != ours {
			return min(ours.start, theirs.start)
		}
	}
	return 0
}

// fingerprint tells a record from any other.
type fingerprint struct {
	start, end walrecord.LSN
	crc        uint32
}

// soundRecords yields the records that lie whole in one copy of a segment. After a flaw it goes on from the next page.
func (l *Log) soundRecords(start walrecord.LSN, data []byte) iter.Seq[fingerprint] {
	const crcOffset = 20
	return func(yield func(fingerprint) bool) {
		c := l.cursorIn(start, data)
		for page := start; page < start+walrecord.LSN(len(data)); page += pageSize {
			if c.turnTo(page) != noFlaw {
				continue
			}
			for at := c.firstRecord(); at != 0; at = c.record.End {
				page = pageOf(at)
				whole, problem := c.read(at)
				if problem != noFlaw {
					break
				}
				if !yield(fingerprint{c.record.Start, c.record.End, binary.LittleEndian.Uint32(whole[crcOffset:])}) {
					return
				}
			}
		}
	}
}
