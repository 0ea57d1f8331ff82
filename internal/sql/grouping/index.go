package grouping

import (
	"cmp"
	"math/bits"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/memctx"
)

const (
	firstCapacity = 256
	// maxCapacity keeps a slot's position within the 32 bits of the hash that it stores.
	maxCapacity = 1 << 30
	// cachedSlots is how many slots are expected to stay in the processor's cache.
	cachedSlots = 1 << 15
)

type rowHashes [batch.Capacity]uint64

// slot is 0 if free. Otherwise it has the upper half of a hash, then a group's number plus one.
type slot uint64

func newSlot(hash uint64, group int) slot { return slot(hash>>32<<32 | uint64(group+1)) }

func (s slot) matches(hash uint64) bool { return (uint64(s)^hash)>>32 == 0 }

func (s slot) group() int { return int(uint32(s)) - 1 }

// index numbers keys in the order in which they first appear. It is an
// open-addressed table with linear probing, at most half full.
type index struct {
	mem  *memctx.Context
	keys keyStore
	seed keyhash.Seed
	// slots is nil while word keys do without.
	slots []slot
	// shift turns a hash into its first slot. Using the top bits lets the table grow without the keys.
	shift uint
	// count groups exist, and probe stops adding at limit.
	count, limit, capacity int

	// These are by row.
	hashes *rowHashes
	groups *[batch.Capacity]int32
}

// newIndex returns an index with no room yet. What grows lives in mem, and the rest in scratch.
func newIndex(mem, scratch *memctx.Context, keys keyStore) (*index, error) {
	hashes, hashesErr := memctx.Make[uint64](scratch, batch.Capacity)
	groups, groupsErr := memctx.Make[int32](scratch, batch.Capacity)
	if err := cmp.Or(hashesErr, groupsErr); err != nil {
		return nil, err
	}
	return &index{mem: mem, keys: keys, seed: keyhash.RandomSeed(), hashes: (*rowHashes)(hashes), groups: (*[batch.Capacity]int32)(groups)}, nil
}

// grow doubles the capacity.
func (x *index) grow() error {
	if 2*x.capacity > maxCapacity {
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "too many groups in memory").WithHint("Lower work_mem.")
	}
	x.capacity = max(2*x.capacity, firstCapacity)
	x.limit = x.capacity
	if _, isWord := x.keys.(*wordKeys); !isWord || x.slots != nil {
		if err := x.resize(); err != nil {
			return err
		}
	}
	return x.keys.reserve(x.capacity)
}

// resize makes the slots for the capacity.
func (x *index) resize() error {
	slots, err := memctx.Extend[slot](x.mem, nil, 2*x.capacity)
	if err != nil {
		return err
	}
	old := x.slots
	x.slots, x.shift = slots, uint(bits.LeadingZeros64(uint64(len(slots)-1)))
	// Moving the slots that are in use together first spares a branch that would be mispredicted.
	n := 0
	for _, s := range old {
		old[n] = s
		n += batch.Bit(s != 0)
	}
	for _, s := range old[:n] {
		x.insert(s)
	}
	memctx.Free(x.mem, old)
	return nil
}

func (x *index) insert(s slot) {
	at := x.firstSlot(uint64(s))
	for x.slots[at] != 0 {
		at = x.nextSlot(at)
	}
	x.slots[at] = s
}

// prepare loads and hashes the first of rows, at least one, and returns them.
func (x *index) prepare(columns []*batch.Vector, rows batch.Rows) (batch.Rows, error) {
	n, err := x.keys.load(columns, rows)
	if err != nil {
		return nil, err
	}
	rows = rows[:n]
	if words, isWord := x.keys.(*wordKeys); isWord {
		if err := words.arrange(x, rows); err != nil || x.slots == nil {
			return rows, err
		}
	}
	x.keys.hash(rows, x.seed, x.hashes)
	if len(x.slots) > cachedSlots {
		// With no branch on what they read, these loads miss the cache side by side.
		slots, shift, hashes, groups := x.slots, x.shift&63, x.hashes, x.groups
		for _, row := range rows {
			groups[row%batch.Capacity] = int32(slots[hashes[row%batch.Capacity]>>shift])
		}
	}
	return rows, nil
}

// occupy makes a new group for a row in a free slot, and returns its number.
func (x *index) occupy(at uint64, row uint16) int {
	group := x.count
	x.slots[at], x.groups[row] = newSlot(x.hashes[row], group), int32(group)
	x.count++
	return group
}

func (x *index) firstSlot(hash uint64) uint64 { return hash >> (x.shift & 63) }

func (x *index) nextSlot(at uint64) uint64 { return (at + 1) & uint64(len(x.slots)-1) }
