package wal

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// flaw is why no record could be read at some place.
type flaw uint8

const (
	noFlaw flaw = iota
	// absent is a page beyond the end of its file, or in no file.
	absent
	// unwritten is zeros, or what a recycled segment held before.
	unwritten
	// garbled is a page that is not WAL at all.
	garbled
	malformed
	badChecksum
	unlinked
)

// cursor puts records together from pages. It belongs to one goroutine.
type cursor struct {
	log   *Log
	magic uint16
	// load returns the bytes of the segment that starts at a position, or nil, and its size with any blank pages that are left off.
	load func(start walrecord.LSN) (data []byte, size int)

	// segment and page are nil, or the bytes at segmentAt and pageAt. The page's header has been checked.
	segment           []byte
	page              walPage
	segmentAt, pageAt walrecord.LSN
	size              int
	// joined holds a record that spans pages.
	joined []byte
	record walrecord.Record
	// rejected is the last record to fail its CRC. It is valid until the next read.
	rejected []byte
	// soundTo is how far the records that follow have passed their CRCs on another goroutine.
	soundTo walrecord.LSN
	// skipsIndexes leaves the bodies of indexes' records undecoded.
	skipsIndexes bool
}

func (l *Log) newCursor(load func(start walrecord.LSN) ([]byte, int)) cursor {
	return cursor{log: l, magic: l.Release().WALPageMagic(), load: load}
}

// cursorIn returns a cursor that has only one copy of one segment.
func (l *Log) cursorIn(segment walrecord.LSN, data []byte) cursor {
	return l.newCursor(func(start walrecord.LSN) ([]byte, int) {
		if start != segment {
			return nil, 0
		}
		return data, len(data)
	})
}

// firstRecord returns where the first record to start on the current page does, or 0 if none does.
func (c *cursor) firstRecord() walrecord.LSN {
	if offset := aligned(walrecord.LSN(c.page.headerSize() + c.page.owed())); offset < pageSize {
		return c.pageAt + offset
	}
	return 0
}

// forget makes the next read load its segment again.
func (c *cursor) forget() { c.segment, c.page, c.soundTo = nil, nil, 0 }

// turnTo makes the page that starts at a position the current one.
func (c *cursor) turnTo(at walrecord.LSN) flaw {
	c.page, c.pageAt = nil, at
	if start := c.log.segmentOf(at); c.segment == nil || start != c.segmentAt {
		c.segment, c.size = c.load(start)
		c.segmentAt = start
	}
	offset := int(at - c.segmentAt)
	if offset+longHeaderSize > c.size {
		return absent
	}
	if offset >= len(c.segment) {
		return unwritten
	}
	p := walPage(c.segment[offset:min(offset+pageSize, len(c.segment))])
	switch {
	case p.magic() != c.magic && !isZero(p[:shortHeaderSize]):
		return garbled
	case p.address() != at:
		return unwritten
	case p.flags()&^knownFlags != 0 || (p.flags()&flagLong != 0) != (offset == 0):
		return malformed
	}
	c.page = p
	return noFlaw
}

// read returns the record that starts at a position or, if that is a page's start,
// after its header. It has passed its CRC, and c.record has its Start and End.
func (c *cursor) read(at walrecord.LSN) ([]byte, flaw) {
	for {
		offset := int(at % pageSize)
		if start := at - walrecord.LSN(offset); c.page == nil || start != c.pageAt {
			if problem := c.turnTo(start); problem != noFlaw {
				return nil, problem
			}
		}
		if offset == 0 {
			if c.page.owed() > 0 {
				return nil, unlinked
			}
			offset = c.page.headerSize()
		}
		if offset+4 > len(c.page) {
			return nil, absent
		}
		length := int(binary.LittleEndian.Uint32(c.page[offset:]))
		var whole []byte
		c.record.Start = c.pageAt + walrecord.LSN(offset)
		switch {
		case length == 0:
			return nil, unwritten
		case length < walrecord.HeaderSize || length > walrecord.MaxLength:
			return nil, malformed
		case offset+length <= len(c.page):
			whole, c.record.End = c.page[offset:offset+length], aligned(c.record.Start+walrecord.LSN(length))
		default:
			if problem := c.join(offset, length); problem != noFlaw {
				return nil, problem
			}
			whole = c.joined
			if len(whole) < length {
				at = c.pageAt
				continue
			}
		}
		if c.record.End > c.soundTo && !walrecord.CheckCRC(whole) {
			c.rejected = whole
			return nil, badChecksum
		}
		return whole, noFlaw
	}
}

// decode fills in c.record from what read returned. A switch takes up the rest of its segment.
func (c *cursor) decode(whole []byte) error {
	err := c.record.DecodeUnless(c.skipsIndexes, whole, c.log.Release())
	if err == nil && c.record.Kind == walrecord.Switch {
		c.record.End = c.log.segmentOf(c.record.End + c.log.segmentSize - 1)
	}
	return err
}

// join gathers a record that goes on past the current page. It grows only with
// the pages that prove to be there, and is left short if the record was abandoned.
func (c *cursor) join(offset, length int) flaw {
	c.joined = append(c.joined[:0], c.page[offset:]...)
	for len(c.joined) < length {
		if len(c.page) < pageSize {
			return absent
		}
		if problem := c.turnTo(c.pageAt + pageSize); problem != noFlaw {
			return problem
		}
		owed, from := length-len(c.joined), c.page.headerSize()
		if c.page.flags()&flagAbandons != 0 {
			return noFlaw
		} else if c.page.owed() != owed {
			return malformed
		}
		to := min(from+owed, len(c.page))
		c.joined, c.record.End = append(c.joined, c.page[from:to]...), aligned(c.pageAt+walrecord.LSN(to))
	}
	return noFlaw
}
