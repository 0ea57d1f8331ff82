package wal

import (
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// Recent returns what the cluster's own pg_wal still has between two positions. That includes the files that
// were renamed for reuse and not written to yet: each is filed by the address in its first page.
func (l *Log) Recent(from, to walrecord.LSN) *Log {
	recent := *l.stock
	recent.segments = map[walrecord.LSN][]*file{}
	for start, copies := range l.segments {
		for _, f := range copies {
			if !f.own || start < l.segmentOf(from) {
				continue
			}
			head, err := f.head()
			if err != nil || !isFirstPage(head) || l.checkOwner(f, head) != nil {
				continue
			}
			held := *f
			if held.start = l.segmentOf(walPage(head).address()); held.start != start {
				held.timeline = walPage(head).timeline()
			}
			if held.start >= l.segmentOf(from) && held.start <= to {
				recent.segments[held.start] = append(recent.segments[held.start], &held)
			}
		}
	}
	return &Log{stock: &recent, line: l.line}
}
