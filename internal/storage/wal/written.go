package wal

import (
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// PageHeaderSize is as much of a page as IsWritten needs.
const PageHeaderSize = shortHeaderSize

// SegmentStart returns the position of the first byte of a file in pg_wal, and whether that is a segment.
func SegmentStart(name string, cluster *control.File) (walrecord.LSN, bool) {
	fields := fileName().FindStringSubmatch(name)
	if fields == nil || fields[2] == "" || fields[4] != "" {
		return 0, false
	}
	return walrecord.LSN(hexadecimal(fields[2])<<32 + hexadecimal(fields[3])*uint64(cluster.WALSegmentSize)), true
}

// IsWritten reports whether a page's header is that of the page at a position, and no leftover of a recycled file.
func IsWritten(header *[PageHeaderSize]byte, at walrecord.LSN) bool {
	p := walPage(header[:])
	return p.magic() != 0 && p.address() == at
}
