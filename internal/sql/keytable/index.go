package keytable

import (
	"math/bits"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/memctx"
)

// Absent is the value of a tag that an Index does not have.
const Absent = 0

const (
	// slotWords is the size of a slot: a tag in two halves, then its value.
	slotWords = 3
	// cachedWords is how much of an index is expected to stay in the processor's cache.
	cachedWords = 1 << 17
	// Tags index an array if that takes at most directSpread entries for each, beyond the first directEntries.
	directSpread, directEntries = 48, 1024
)

// Values has an Index's value for each row of a batch.
type Values = [batch.Capacity]uint32

// Index maps 64-bit tags to values. Tags that lie close together, as most identifiers and dates do, index an
// array. That needs no hash, and input in their order reads it in sequence. Others go in open-addressed slots.
// Any number of goroutines may Find while none changes it.
type Index struct {
	mem  *memctx.Context
	seed keyhash.Seed
	// words has the slots. If those are 0, it has the value of each tag from low on, and then Absent for all others.
	words []uint32
	slots uint64
	low   int64
}

// Scratch is one goroutine's room for searching.
type Scratch struct {
	// at has the slot at which each row's search has stopped.
	at      *Values
	pending *[batch.Capacity]uint16
}

// NewScratch returns one that lives as long as mem's allocations do.
func NewScratch(mem *memctx.Context) (Scratch, error) {
	at, err := memctx.Make[uint32](mem, batch.Capacity)
	if err != nil {
		return Scratch{}, err
	}
	pending, err := memctx.Make[uint16](mem, batch.Capacity)
	if err != nil {
		return Scratch{}, err
	}
	return Scratch{(*Values)(at), (*[batch.Capacity]uint16)(pending)}, nil
}

// NewIndex returns one that must be given a form before it is used. mem should be a General context.
func NewIndex(mem *memctx.Context) Index { return Index{mem: mem, seed: keyhash.RandomSeed()} }

// SuitsArray reports whether some tags, whose highest is span above their lowest, should index an array of at most so many bytes.
func SuitsArray(span uint64, tags int, bytes int64) bool {
	return span < uint64(min(directEntries+directSpread*int64(tags), bytes/4, 1<<31))
}

// SlotBytes returns the least that the slots for some tags take.
func SlotBytes(tags int) int64 { return 2 * 4 * slotWords * int64(tags) }

// IsArray reports which form the index has.
func (x *Index) IsArray() bool { return x.slots == 0 }

// UseArray empties the index, for tags from low to low+span.
func (x *Index) UseArray(low int64, span uint64) error {
	x.slots, x.low = 0, low
	return x.empty(int(span) + 2)
}

// UseSlots empties the index, for up to so many tags. They fill half of its slots, or fewer while those stay in the cache.
func (x *Index) UseSlots(tags int) error {
	x.slots = uint64(max(2*tags, min(8*tags, cachedWords/slotWords)) + 1)
	return x.empty(int(x.slots) * slotWords)
}

func (x *Index) empty(words int) (err error) {
	if cap(x.words) < words {
		memctx.Free(x.mem, x.words)
		x.words = nil
	}
	x.words, err = memctx.Extend(x.mem, x.words[:0], words)
	return err
}

// grow is UseSlots, but keeps what the slots have.
func (x *Index) grow(tags int) error {
	old := x.words
	x.words = nil
	if err := x.UseSlots(tags); err != nil {
		return err
	}
	// Moving the slots that are in use together first spares a branch that would be mispredicted.
	n := 0
	for at := 0; at < len(old); at += slotWords {
		s := *(*slot)(old[at:])
		*(*slot)(old[n:]) = s
		n += slotWords * batch.Bit(s[2] != Absent)
	}
	for at := 0; at < n; at += slotWords {
		s := (*slot)(old[at:])
		*x.slotFrom(x.firstSlot(s.tag()), s.tag()) = *s
	}
	memctx.Free(x.mem, old)
	return nil
}

type slot [slotWords]uint32

func (s *slot) tag() int64 { return int64(uint64(s[0]) | uint64(s[1])<<32) }

func (s *slot) set(tag int64, value uint32) { s[0], s[1], s[2] = uint32(tag), uint32(tag>>32), value }

// isOthers reports whether a search for a tag must go on past the slot.
func (s *slot) isOthers(tag int64) int { return batch.Bit(s.tag() != tag) & batch.Bit(s[2] != Absent) }

func (x *Index) slot(at uint32) *slot {
	start := int(at) * slotWords
	return (*slot)(x.words[start : start+slotWords])
}

// firstSlot goes by the hash's top bits, so that a range of slots is a partition of the tags.
func (x *Index) firstSlot(tag int64) uint32 {
	at, _ := bits.Mul64(x.seed.Word(tag), x.slots)
	return uint32(at)
}

// slotFrom returns the slot of a tag, or the free one where it belongs.
func (x *Index) slotFrom(at uint32, tag int64) *slot {
	for ; ; at++ {
		if uint64(at) == x.slots {
			at = 0
		}
		if s := x.slot(at); s.isOthers(tag) == 0 {
			return s
		}
	}
}

// Find sets the values of some rows' tags. Its loops have no branch on what they read, so their loads miss the cache side by side.
func (x *Index) Find(tags []int64, rows batch.Rows, values *Values, scratch Scratch) {
	if x.IsArray() {
		entries, low, beyond := x.words, x.low, uint64(len(x.words)-1)
		for _, row := range rows {
			values[row%batch.Capacity] = entries[min(uint64(tags[row]-low), beyond)]
		}
		return
	}
	for _, row := range rows {
		scratch.at[row%batch.Capacity] = x.firstSlot(tags[row])
	}
	for len(rows) > 0 {
		rows = x.probe(tags, rows, values, scratch)
	}
}

// probe looks at one slot for each row, and returns the rows that must look at the next.
func (x *Index) probe(tags []int64, rows batch.Rows, values *Values, scratch Scratch) batch.Rows {
	n, end := 0, uint32(x.slots)
	for _, row := range rows {
		row %= batch.Capacity
		at := scratch.at[row]
		if at == end {
			at = 0
		}
		s := x.slot(at)
		again := s.isOthers(tags[row])
		values[row], scratch.at[row], scratch.pending[n%batch.Capacity] = s[2], at+uint32(again), row
		n += again
	}
	return scratch.pending[:n]
}

// number is Find that gives each new tag the next value after count, as far as limit. It appends the rows that bring one to fresh.
func (x *Index) number(tags []int64, rows batch.Rows, values *Values, scratch Scratch, count, limit int, fresh batch.Rows) batch.Rows {
	x.Find(tags, rows, values, scratch)
	if count >= limit {
		return fresh
	}
	n := 0
	for _, row := range rows {
		scratch.pending[n%batch.Capacity] = row
		n += batch.Bit(values[row%batch.Capacity] == Absent)
	}
	if x.IsArray() {
		return x.numberInArray(tags, scratch.pending[:n], values, count, limit, fresh)
	}
	for _, row := range scratch.pending[:n] {
		s := x.slotFrom(scratch.at[row%batch.Capacity], tags[row])
		if s[2] == Absent && count < limit {
			count++
			s.set(tags[row], uint32(count))
			fresh = append(fresh, row)
		}
		values[row%batch.Capacity] = s[2]
	}
	return fresh
}

// numberInArray needs tags that are within the array.
func (x *Index) numberInArray(tags []int64, rows batch.Rows, values *Values, count, limit int, fresh batch.Rows) batch.Rows {
	// Whether a tag is new cannot be predicted, so every row is written down as if it were.
	entries, listed, before := x.words, (*[batch.Capacity]uint16)(fresh[:batch.Capacity]), count-len(fresh)
	for _, row := range rows {
		entry := &entries[tags[row]-x.low]
		isNew := batch.Bit(*entry == Absent) & batch.Bit(count < limit)
		listed[uint(count-before)%batch.Capacity] = row
		count += isNew
		*entry += uint32(count & -isNew)
		values[row%batch.Capacity] = *entry
	}
	return listed[:count-before]
}
