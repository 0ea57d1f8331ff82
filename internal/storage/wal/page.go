package wal

import (
	"bytes"
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

const (
	pageSize = control.WALPageSize
	// A segment's first page has the long header, which names the cluster.
	shortHeaderSize = 24
	longHeaderSize  = 40
	recordAlignment = 8

	flagContinues = 0x1
	flagLong      = 0x2
	// flagAbandons marks the page on which a server, after a crash, wrote on without finishing a record.
	flagAbandons = 0x8
	knownFlags   = 0xF
)

// walPage is a page of WAL, or as much of it as a file has. It has at least its header.
type walPage []byte

func (p walPage) magic() uint16          { return binary.LittleEndian.Uint16(p) }
func (p walPage) flags() uint16          { return binary.LittleEndian.Uint16(p[2:]) }
func (p walPage) timeline() uint32       { return binary.LittleEndian.Uint32(p[4:]) }
func (p walPage) address() walrecord.LSN { return walrecord.LSN(binary.LittleEndian.Uint64(p[8:])) }

// Only a segment's first page has these.
func (p walPage) systemID() uint64    { return binary.LittleEndian.Uint64(p[24:]) }
func (p walPage) segmentSize() uint32 { return binary.LittleEndian.Uint32(p[32:]) }

// owed returns how much is still to come of a record that began on an earlier page.
func (p walPage) owed() int {
	if p.flags()&flagContinues == 0 {
		return 0
	}
	return int(binary.LittleEndian.Uint32(p[16:]))
}

func (p walPage) headerSize() int {
	if p.flags()&flagLong != 0 {
		return longHeaderSize
	}
	return shortHeaderSize
}

func aligned(at walrecord.LSN) walrecord.LSN {
	return (at + recordAlignment - 1) &^ (recordAlignment - 1)
}

func pageOf(at walrecord.LSN) walrecord.LSN { return at &^ (pageSize - 1) }

// EndBefore returns where the record before one that starts at a position ends, which differs by any page header between.
func (l *Log) EndBefore(start walrecord.LSN) walrecord.LSN {
	header := walrecord.LSN(shortHeaderSize)
	if pageOf(start) == l.segmentOf(start) {
		header = longHeaderSize
	}
	if start-pageOf(start) == header {
		return pageOf(start)
	}
	return start
}

func isZero(data []byte) bool { return len(bytes.TrimLeft(data, "\x00")) == 0 }

// isFirstPage reports whether data starts as a segment does in any release.
func isFirstPage(data []byte) bool {
	const magicFamily = 0xD0
	return len(data) >= longHeaderSize && data[1]&0xF0 == magicFamily && walPage(data).flags()&flagLong != 0 &&
		binary.LittleEndian.Uint32(data[36:]) == pageSize
}

// checkOwner fails if the first page of a segment names another cluster.
func (s *stock) checkOwner(f *file, first []byte) error {
	if id := walPage(first).systemID(); id != s.control.SystemID {
		return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "the WAL in %q is another cluster's", f.path()).
			WithDetail("Its system identifier is %d, and that of %q is %d.", id, s.files.Path(""), s.control.SystemID).
			WithHint("Give " + optionname.WALArchive + " the WAL of the server that this backup was taken from. initdb and pg_upgrade each make a new cluster.")
	}
	return nil
}
