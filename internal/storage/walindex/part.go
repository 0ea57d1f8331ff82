package walindex

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"sort"

	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// A part is the index of consecutive, sound records that start within one stride of the WAL. It is one flat
// run of bytes, the same in memory as in the cache: a header, and then the sections. A record's
// position is kept as its offset from the stride's start.

const (
	// layoutVersion must change with the layout, and with what is noted of any record.
	layoutVersion = 1
	// maxStride keeps an offset within 24 bits, and bounds a builder's memory whatever the segments' size.
	maxStride = 1 << 24
	kindBits  = 8
)

var le = binary.LittleEndian

// The sections, with the fields of their entries, each of four bytes unless it says otherwise.
const (
	// marks: a record's offset, and the lowest and highest xid from there to the next mark.
	marksSection = iota
	// forks, in order: the file (12), the fork (1), whether it adds rows (3), its kinds as bits, its first page. One more ends the list.
	forksSection
	// pages, in order within a fork: the block, its first word. One more ends the list.
	pagesSection
	// words: a page's changes, oldest first, as the offset above the kind. In a wide fork a value follows each.
	wordsSection
	// ends: the offset above the flags, the xid, the time (8), the bytes to the record's end, where its lists are.
	endsSection
	// lists: the counts of subtransactions and of files, and then those.
	listsSection
	// outcomes, in order: the number of a group of xids, and their bits as pg_xact has them (8).
	outcomesSection
	// events: the offset, the bytes to the record's end, and the whole record.
	eventsSection
	sectionCount
)

const (
	markSize    = 12
	forkSize    = 24
	pageSize    = 8
	wordSize    = 4
	endSize     = 24
	outcomeSize = 12
)

// header starts a part.
type header struct {
	// Identity is the hash of those of the files that it was built from.
	Identity [sha256.Size]byte
	// Base is the stride's start. First and Last are where those records start, To is the last one's end, and Link the first one's xl_prev.
	Base, First, Last, To, Link walrecord.LSN
	// LatestEnd is the latest time in ends, in microseconds since 1970.
	LatestEnd int64
	XIDs      xidRange
	// ChangesFolders says that a database is copied or dropped.
	ChangesFolders bool
	Sizes          [sectionCount]uint32
}

var headerSize = binary.Size(header{})

type part struct {
	header
	sections [sectionCount][]byte
}

// decodePart returns nil unless the bytes are a header and the sections that it announces.
func decodePart(data []byte) *part {
	p := new(part)
	if _, err := binary.Decode(data, le, &p.header); err != nil {
		return nil
	}
	rest := data[headerSize:]
	for i, size := range p.Sizes {
		if int64(size) > int64(len(rest)) {
			return nil
		}
		p.sections[i], rest = rest[:size:size], rest[size:]
	}
	if len(rest) > 0 {
		return nil
	}
	return p
}

// offsets returns a range of positions as offsets.
func (p *part) offsets(from, to walrecord.LSN) (first, end uint32) {
	clamp := func(at walrecord.LSN) uint32 { return uint32(min(max(at, p.Base)-p.Base, maxStride)) }
	return clamp(from), clamp(to)
}

func (p *part) position(offset uint32) walrecord.LSN { return p.Base + walrecord.LSN(offset) }

func (p *part) isWithin(from, to walrecord.LSN) bool { return from <= p.First && p.Last < to }

// xidRange is the lowest and highest of some normal xids, or zeros.
type xidRange struct{ Lowest, Highest uint32 }

func (r *xidRange) add(xid uint32) {
	switch {
	case !transam.IsNormal(xid):
	case r.Highest == 0:
		r.Lowest, r.Highest = xid, xid
	case transam.Precedes(r.Highest, xid):
		r.Highest = xid
	case transam.Precedes(xid, r.Lowest):
		r.Lowest = xid
	}
}

func (r xidRange) overlaps(other xidRange) bool {
	return r.Highest != 0 && other.Highest != 0 && !transam.Precedes(r.Highest, other.Lowest) && !transam.Precedes(other.Highest, r.Lowest)
}

// mark is a place from which the records can be read, with the xids of those up to the next.
type mark struct {
	from, to walrecord.LSN
	xids     xidRange
}

func (p *part) markCount() int { return len(p.sections[marksSection]) / markSize }

func (p *part) mark(i int) mark {
	entry := p.sections[marksSection][i*markSize:]
	m := mark{p.position(le.Uint32(entry)), p.To, xidRange{le.Uint32(entry[4:]), le.Uint32(entry[8:])}}
	if len(entry) > markSize {
		m.to = p.position(le.Uint32(entry[markSize:]))
	}
	return m
}

// markBefore returns the last one that is not after a position, or else the first.
func (p *part) markBefore(at walrecord.LSN) int {
	return max(sort.Search(p.markCount(), func(i int) bool { return p.mark(i).from > at })-1, 0)
}

// forkID names a fork, or with lifeFork what happens to all of a file's.
type forkID struct {
	file walrecord.File
	fork walrecord.Fork
}

// lifeFork has a page for each real fork, whose changes are that fork's FileEvents.
const lifeFork = walrecord.InitFork + 1

func (id forkID) compare(other forkID) int {
	return cmp.Or(id.file.Compare(other.file), cmp.Compare(id.fork, other.fork))
}

// isWide reports whether the fork's changes have a value each, which spares the reading of their records.
func (id forkID) isWide() bool { return id.fork == walrecord.VisibilityFork || id.fork == lifeFork }

func (p *part) forkCount() int { return len(p.sections[forksSection])/forkSize - 1 }

func (p *part) forkID(i int) forkID {
	entry := p.sections[forksSection][i*forkSize:]
	return forkID{walrecord.File{Tablespace: le.Uint32(entry), Database: le.Uint32(entry[4:]), Number: le.Uint32(entry[8:])}, walrecord.Fork(entry[12])}
}

// holding is what one part has of one fork.
type holding struct {
	*part
	// firstPage and endPage bound its entries in pages.
	firstPage, endPage uint32
	kinds              kindSet
	isWide, addsRows   bool
}

func (p *part) holding(i int) holding {
	entry := p.sections[forksSection][i*forkSize:]
	return holding{
		part: p, firstPage: le.Uint32(entry[20:]), endPage: le.Uint32(entry[forkSize+20:]),
		kinds: kindSet(le.Uint32(entry[16:])), isWide: p.forkID(i).isWide(), addsRows: entry[13] != 0,
	}
}

func (p *part) find(id forkID) (holding, bool) {
	i, found := sort.Find(p.forkCount(), func(i int) int { return id.compare(p.forkID(i)) })
	if !found {
		return holding{}, false
	}
	return p.holding(i), true
}

func (p *part) block(page uint32) uint32 { return le.Uint32(p.sections[pagesSection][page*pageSize:]) }

// pageFrom returns the first of some of a fork's entries whose block is not below one, or their end.
func (p *part) pageFrom(block, first, end uint32) uint32 {
	for first < end {
		middle := (first + end) / 2
		if p.block(middle) < block {
			first = middle + 1
		} else {
			end = middle
		}
	}
	return first
}

// changeList is some of a page's changes in one part, oldest first.
type changeList struct {
	base  walrecord.LSN
	words []byte
	size  int
}

// changes returns those of an entry in pages that lie between two positions.
func (h *holding) changes(page uint32, from, to walrecord.LSN) changeList {
	entry := h.sections[pagesSection][page*pageSize:]
	list := changeList{h.Base, h.sections[wordsSection][le.Uint32(entry[4:])*wordSize : le.Uint32(entry[pageSize+4:])*wordSize], wordSize}
	if h.isWide {
		list.size = 2 * wordSize
	}
	if !h.isWithin(from, to) {
		first, end := list.countBefore(from), list.countBefore(max(from, to))
		list.words = list.words[first*list.size : end*list.size]
	}
	return list
}

func (l changeList) count() int { return len(l.words) / l.size }

func (l changeList) countBefore(at walrecord.LSN) int {
	return sort.Search(l.count(), func(i int) bool { return l.at(i).At >= at })
}

func (l changeList) at(i int) Change {
	word := le.Uint32(l.words[i*l.size:])
	c := Change{At: l.base + walrecord.LSN(word>>kindBits), kind: changeKind(word)}
	if l.size > wordSize {
		c.value = le.Uint32(l.words[i*l.size+wordSize:])
	}
	return c
}

func (l changeList) has(kinds kindSet) bool {
	for i := range l.count() {
		if kinds.has(l.at(i).kind) {
			return true
		}
	}
	return false
}
