package wal

import (
	"fmt"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// WalkHeaders is WalkFrom for only the first record of each segment. It visits the gaps that those and the files' names show.
func (l *Log) WalkHeaders(from walrecord.LSN, gap func(Gap)) (end End, err error) {
	for at := l.segmentOf(from); ; {
		var first walrecord.LSN
		noted := false
		r := l.NewReader(0)
		err = source.Guard(func() (err error) {
			first, err = r.SeekFirst(at, func(g Gap) {
				noted = true
				gap(g)
			})
			return err
		})
		end = r.end
		r.Close()
		if first == 0 || err != nil {
			return end, err
		}
		// A record may fill whole segments, so only a missing file is a gap.
		for ; at < l.segmentOf(first) && !noted; at += l.SegmentSize() {
			noted = !l.hasFileAt(at)
			if noted {
				name := SegmentName(l.TimelineAt(at+1), at, uint32(l.SegmentSize()))
				gap(Gap{From: at, To: first, Reason: fmt.Sprintf("segment %s is missing", name)})
			}
		}
		at = l.segmentOf(first) + l.SegmentSize()
	}
}

// HasRecordAt reports whether a sound record starts at a position.
func (l *Log) HasRecordAt(at walrecord.LSN) (found bool) {
	r := l.NewReader(at)
	defer r.Close()
	err := source.Guard(func() error {
		record, err := r.Next()
		found = record != nil
		return err
	})
	return found && err == nil
}

func (l *Log) hasFileAt(at walrecord.LSN) bool {
	for _, stretch := range l.Stretches() {
		if stretch.From <= at && at < stretch.To {
			return true
		}
	}
	return false
}
