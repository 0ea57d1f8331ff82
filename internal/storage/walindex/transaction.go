package walindex

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
	"sort"
	"time"

	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/walrecord"
)

// The flags of an entry in ends.
const (
	endCommits = 1 << iota
	endWasPrepared
	endHasLists
)

// End is a commit or an abort, with where its record starts and ends.
type End struct {
	walrecord.TransactionEnd
	Start, End  walrecord.LSN
	WasPrepared bool
}

func (p *part) endEntry(i int) []byte { return p.sections[endsSection][i*endSize:][:endSize] }

// endsIn returns the numbers of those in a range.
func (p *part) endsIn(from, to walrecord.LSN) (first, end int) {
	before := func(offset uint32) int {
		return sort.Search(len(p.sections[endsSection])/endSize, func(i int) bool { return le.Uint32(p.endEntry(i))>>kindBits >= offset })
	}
	low, high := p.offsets(from, to)
	return before(low), before(high)
}

func (p *part) end(i int) End {
	entry := p.endEntry(i)
	word := le.Uint32(entry)
	e := End{Start: p.position(word >> kindBits), WasPrepared: word&endWasPrepared != 0}
	e.End = e.Start + walrecord.LSN(le.Uint32(entry[16:]))
	e.XID, e.Committed, e.Time = le.Uint32(entry[4:]), word&endCommits != 0, time.UnixMicro(int64(le.Uint64(entry[8:]))).UTC()
	if word&endHasLists == 0 {
		return e
	}
	lists := walrecord.Read(p.sections[listsSection][le.Uint32(entry[20:]):])
	subtransactions, files := int(lists.Uint32()), int(lists.Uint32())
	e.Subtransactions, e.Dropped = slices.Grow(e.Subtransactions, subtransactions), slices.Grow(e.Dropped, files)
	for range subtransactions {
		e.Subtransactions = append(e.Subtransactions, lists.Uint32())
	}
	for range files {
		e.Dropped = append(e.Dropped, walrecord.File{Tablespace: lists.Uint32(), Database: lists.Uint32(), Number: lists.Uint32()})
	}
	return e
}

// Ends yields the commits and aborts in a range, in order. It reads no WAL.
func (x *Index) Ends(from, to walrecord.LSN) iter.Seq[End] {
	return func(yield func(End) bool) {
		for _, p := range x.partsIn(from, to) {
			for i, end := p.endsIn(from, to); i < end; i++ {
				if !yield(p.end(i)) {
					return
				}
			}
		}
	}
}

// EndsBackward is Ends with the newest first.
func (x *Index) EndsBackward(from, to walrecord.LSN) iter.Seq[End] {
	return func(yield func(End) bool) {
		for _, p := range slices.Backward(x.partsIn(from, to)) {
			for first, i := p.endsIn(from, to); i > first; i-- {
				if !yield(p.end(i - 1)) {
					return
				}
			}
		}
	}
}

// EndsAfter yields, from a position on, the commits and aborts whose time is later than one.
func (x *Index) EndsAfter(from walrecord.LSN, moment time.Time) iter.Seq[End] {
	micros := moment.UnixMicro()
	return func(yield func(End) bool) {
		for _, p := range x.partsIn(from, Forever) {
			if p.LatestEnd <= micros {
				continue
			}
			for i, end := p.endsIn(from, Forever); i < end; i++ {
				if int64(le.Uint64(p.endEntry(i)[8:])) > micros && !yield(p.end(i)) {
					return
				}
			}
		}
	}
}

// EndOf returns the record that ends a transaction, or that of its top level for a subtransaction which lasts as long.
func (x *Index) EndOf(xid uint32) (End, bool) { return x.EndFrom(0, xid) }

// EndFrom is EndOf from a position on.
func (x *Index) EndFrom(from walrecord.LSN, xid uint32) (End, bool) {
	for _, p := range x.partsIn(from, Forever) {
		if !p.ends(xid) {
			continue
		}
		for i, end := p.endsIn(from, Forever); i < end; i++ {
			entry := p.endEntry(i)
			if le.Uint32(entry[4:]) != xid && le.Uint32(entry)&endHasLists == 0 {
				continue
			}
			if e := p.end(i); e.XID == xid || slices.Contains(e.Subtransactions, xid) {
				return e, true
			}
		}
	}
	return End{}, false
}

// GroupSize is how many transactions an Outcomes covers.
const GroupSize = 32

// Outcomes is what became of a group of transactions, in eight bytes of pg_xact. Those that it says nothing of are zero.
type Outcomes struct {
	// First is a multiple of GroupSize.
	First uint32
	Bits  uint64
}

const statusBits, lowBits = 2, 0x5555555555555555

// OutcomeOf returns that of one transaction.
func OutcomeOf(xid uint32, status slru.Status) Outcomes {
	return Outcomes{xid &^ (GroupSize - 1), uint64(status) << (xid % GroupSize * statusBits)}
}

// Mask has both bits of each transaction that ends.
func (o Outcomes) Mask() uint64 { return (o.Bits | o.Bits>>1) & lowBits * 3 }

// Over returns some earlier bits of the group with these in their place.
func (o Outcomes) Over(earlier uint64) uint64 { return earlier&^o.Mask() | o.Bits }

// Of returns the status of a transaction of the group.
func (o Outcomes) Of(xid uint32) slru.Status {
	return slru.Status(o.Bits >> (xid % GroupSize * statusBits) & 3)
}

// Lowest returns the first transaction that ends.
func (o Outcomes) Lowest() uint32 { return o.First + uint32(bits.TrailingZeros64(o.Bits)/statusBits) }

func (p *part) outcomeCount() int { return len(p.sections[outcomesSection]) / outcomeSize }

func (p *part) outcomes(i int) Outcomes {
	entry := p.sections[outcomesSection][i*outcomeSize:]
	return Outcomes{le.Uint32(entry), le.Uint64(entry[4:])}
}

func (p *part) ends(xid uint32) bool {
	if !p.XIDs.overlaps(xidRange{xid, xid}) {
		return false
	}
	wanted := OutcomeOf(xid, slru.Committed)
	i := sort.Search(p.outcomeCount(), func(i int) bool { return p.outcomes(i).First >= wanted.First })
	return i < p.outcomeCount() && p.outcomes(i).First == wanted.First && p.outcomes(i).Bits&wanted.Mask() != 0
}

// Outcomes yields those of the transactions that end in a range, many at a time. A group may come more than once.
func (x *Index) Outcomes(from, to walrecord.LSN) iter.Seq[Outcomes] {
	return func(yield func(Outcomes) bool) {
		for _, p := range x.partsIn(from, to) {
			if !p.yieldOutcomes(from, to, yield) {
				return
			}
		}
	}
}

func (p *part) yieldOutcomes(from, to walrecord.LSN, yield func(Outcomes) bool) bool {
	if p.isWithin(from, to) {
		for i := range p.outcomeCount() {
			if !yield(p.outcomes(i)) {
				return false
			}
		}
		return true
	}
	for i, end := p.endsIn(from, to); i < end; i++ {
		e, status := p.end(i), slru.Aborted
		if e.Committed {
			status = slru.Committed
		}
		for _, xid := range e.Subtransactions {
			if !yield(OutcomeOf(xid, status)) {
				return false
			}
		}
		if !yield(OutcomeOf(e.XID, status)) {
			return false
		}
	}
	return true
}

// HighestXID returns the newest that writes or ends before a position, or 0.
func (x *Index) HighestXID(before walrecord.LSN) (uint32, error) {
	var seen xidRange
	for _, p := range x.partsIn(0, before) {
		if p.Last < before {
			seen.add(p.XIDs.Highest)
			continue
		}
		last := p.markBefore(before)
		for i := range last {
			seen.add(p.mark(i).xids.Highest)
		}
		from := p.mark(last).from
		for end := range x.Ends(from, before) {
			seen.add(end.XID)
			for _, xid := range end.Subtransactions {
				seen.add(xid)
			}
		}
		err := x.Walk(from, before, func(r *walrecord.Record) error {
			seen.add(r.XID)
			return nil
		})
		return seen.Highest, err
	}
	return seen.Highest, nil
}

// Extent returns a range that has every record of some transactions, and seldom starts more than 32 kB before the first. It is zeros if none can have any.
func (x *Index) Extent(xids ...uint32) (from, to walrecord.LSN) {
	var wanted xidRange
	for _, xid := range xids {
		wanted.add(xid)
	}
	for _, p := range x.parts {
		if !p.XIDs.overlaps(wanted) {
			continue
		}
		for i := range p.markCount() {
			if m := p.mark(i); m.xids.overlaps(wanted) {
				from, to = cmp.Or(from, m.from), m.to
			}
		}
	}
	return from, to
}
