package wal

import (
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// Recent returns the WAL at hand between two positions. That includes the files in the cluster's own pg_wal that
// were renamed for reuse and not written to yet: each is filed by the address in its first page.
func (l *Log) Recent(from, to walrecord.LSN) *Log {
	recent := *l.stock
	recent.segments = map[walrecord.LSN][]*file{}
	for start, copies := range l.segments {
		for _, f := range copies {
			if start < l.segmentOf(from) {
				continue
			}
			if f.own {
				f = l.asHeld(f)
			}
			if f != nil && f.start >= l.segmentOf(from) && f.start <= to {
				recent.segments[f.start] = append(recent.segments[f.start], f)
			}
		}
	}
	return &Log{stock: &recent, line: l.line}
}

// asHeld returns a file as the segment that it holds, whatever its name says, or nil if it holds none.
func (l *Log) asHeld(f *file) *file {
	head, err := f.head()
	if err != nil || !isFirstPage(head) || l.checkOwner(f, head) != nil {
		return nil
	}
	held := *f
	held.start = l.segmentOf(walPage(head).address())
	if held.start != f.start {
		held.timeline = walPage(head).timeline()
	}
	return &held
}
