package wal

import (
	"cmp"
	"errors"
	"maps"
	"math/bits"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const (
	minSegmentSize, usualSegmentSize, maxSegmentSize = 1 << 20, 16 << 20, 1 << 30
	// searchedSegments bounds the search for a last commit, each step of which may be a request.
	searchedSegments = 4
)

// OpenArchives is Open with no backup at hand, so the segments' own headers stand in for pg_control. The
// cluster is that of the newest segment if systemID is 0. The Log's Release is nil unless it is a supported one.
func OpenArchives(name string, systemID uint64, archives []source.Files) (*Log, error) {
	cluster := &control.File{SystemID: systemID, WALSegmentSize: usualSegmentSize}
	header, err := firstHeader(archives, systemID)
	if err != nil {
		return nil, err
	}
	if header != nil {
		cluster.Release = version.ByWALPageMagic(header.magic())
		cluster.SystemID = cmp.Or(systemID, header.systemID())
		cluster.WALSegmentSize = header.segmentSize()
	}
	return Open(source.InMemory(name, nil), cluster, archives)
}

// firstHeader returns the first page's header of a segment at an end of an archive, that
// of the given cluster if it can. It returns nil only if the segments there are blank, or there are none.
func firstHeader(archives []source.Files, systemID uint64) (header walPage, failure error) {
	s := &stock{files: &allFiles{}, mappings: new(atomic.Int32)}
	for _, archive := range archives {
		found, _ := s.list(archive, ".") // Open says what is wrong with it.
		found = slices.DeleteFunc(found, func(f *file) bool { return f.isHistory || f.unknownSuffix })
		if len(found) == 0 {
			continue
		}
		for _, f := range []*file{found[len(found)-1], found[0]} {
			head, err := f.head()
			if err != nil || !isFirstPage(head) || !isSegmentSize(walPage(head).segmentSize()) {
				failure = cmp.Or(failure, err, f.refusal(head))
				continue
			}
			header = head
			if systemID == 0 || header.systemID() == systemID {
				return header, nil
			}
		}
	}
	if header != nil {
		return header, nil
	}
	return nil, failure
}

func isSegmentSize(size uint32) bool {
	return bits.OnesCount32(size) == 1 && size >= minSegmentSize && size <= maxSegmentSize
}

// refusal returns the error for a segment that starts as neither WAL nor the zeros that await it, or nil.
func (f *file) refusal(head []byte) error {
	reason := f.whyUnreadable(contents{data: head})
	if reason == "" {
		return nil
	}
	return sqlstate.Corrupt("%s", reason).WithHint(decodeRemedy)
}

// Along returns the log along a timeline and its ancestors.
func (l *Log) Along(timeline uint32) (*Log, error) {
	line, err := l.lineOf(timeline)
	return &Log{stock: l.stock, line: line}, err
}

// SegmentSize returns the size of the cluster's segments.
func (l *Log) SegmentSize() walrecord.LSN { return l.segmentSize }

// Stretch is WAL for all of which there are files.
type Stretch struct{ From, To walrecord.LSN }

// Stretches goes by the files' names alone, and reads none.
func (l *Log) Stretches() (stretches []Stretch) {
	for _, start := range slices.Sorted(maps.Keys(l.segments)) {
		end := start
		for _, p := range l.copies(start) {
			end = max(end, start+walrecord.LSN(p.limit))
		}
		if last := len(stretches) - 1; last >= 0 && stretches[last].To == start {
			stretches[last].To = end
		} else if end > start {
			stretches = append(stretches, Stretch{start, end})
		}
	}
	return stretches
}

// Ending is how a Stretch ends. What its last few segments do not show is zero.
type Ending struct {
	// LastRecord is where that one starts.
	LastRecord walrecord.LSN
	LastCommit time.Time
	// LastCommitAt is where that commit's record starts.
	LastCommitAt walrecord.LSN
	// IsUnsure says that the search for that commit was given up.
	IsUnsure bool
	// Loss is the damage that was met there, if any.
	Loss *sqlstate.Error
}

// Ending reads back from a stretch's end as far as a commit. It passes over the recycled files that end a pg_wal.
func (l *Log) Ending(stretch Stretch) (ending Ending, err error) {
	searched := 0
	for end := stretch.To; end > stretch.From && ending.LastCommit.IsZero(); {
		if l.Release() == nil || searched == searchedSegments {
			ending.IsUnsure = true
			break
		}
		start := l.segmentOf(end - 1)
		isSpare, err := l.isSpare(start)
		if err == nil && !isSpare {
			searched++
			err = l.readEnding(Stretch{start, end}, &ending)
		}
		if err != nil {
			return Ending{}, err
		}
		end = start
	}
	return ending, nil
}

// isSpare reports whether every copy of a segment is blank or recycled.
func (l *Log) isSpare(start walrecord.LSN) (bool, error) {
	for _, p := range l.copies(start) {
		head, err := p.head()
		if err != nil || p.refusal(head) != nil || isFirstPage(head) && walPage(head).address() == start {
			return false, err
		}
	}
	return true, nil
}

// readEnding takes in a segment that comes before those already read. Damage in it ends the WAL there.
func (l *Log) readEnding(segment Stretch, ending *Ending) error {
	var found Ending
	end, err := l.WalkFrom(segment.From, func(r *walrecord.Record) error {
		if r.Start >= segment.To || found.Loss != nil {
			return errPassed
		}
		found.LastRecord = r.Start
		if !r.Kind.EndsTransaction() {
			return nil
		}
		transaction, err := r.TransactionEnd()
		if transaction.Committed {
			found.LastCommit, found.LastCommitAt = transaction.Time, r.Start
		}
		return err
	}, func(gap Gap) {
		// A record that runs on into a segment which is missing is no damage.
		if found.Loss == nil && gap.To <= segment.To+l.segmentSize {
			found.Loss = End{At: gap.From, Reason: gap.Reason, Remedy: copyRemedy}.Refusal()
		}
	})
	if err != nil && !errors.Is(err, errPassed) {
		return err
	}
	if err == nil && found.Loss == nil && end.IsLoss() {
		found.Loss = end.Refusal()
	}
	if found.Loss == nil {
		found.Loss, found.LastRecord = ending.Loss, max(found.LastRecord, ending.LastRecord)
	}
	*ending = found
	return nil
}
