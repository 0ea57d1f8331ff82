package tidstore

import (
	"iter"

	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/radixtree"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

const (
	// probeBatch is enough probes to hide the wait for memory, and few enough to stay in the cache.
	probeBatch = 256
	// minBatch is enough TIDs to hide the cost of a yield.
	minBatch = 512
)

// Store is a finished set of TIDs. It is safe for many goroutines. Once the
// context that its Builder was given is reset or deleted, it reads as empty.
type Store struct {
	mem  *memctx.Context
	tree *radixtree.Tree
}

// Bytes returns all the memory that the store has taken from its context.
func (s *Store) Bytes() int64 { return s.mem.Bytes() }

// Contains reports whether t is in the store. ContainsEach is faster for many.
func (s *Store) Contains(t tid.TID) bool { return holds(s.tree.Get(uint64(t>>keyShift)), t) }

func holds(value radixtree.Value, t tid.TID) bool {
	if value.IsWord() {
		return embeddedContains(value.Word(), t)
	}
	return value != 0 && leaf(value.Bytes()).contains(t)
}

// ContainsEach sets found[i] to Contains(tids[i]), and returns how many are in
// the store. found must be at least as long as tids, which may be in any order.
func (s *Store) ContainsEach(tids []tid.TID, found []bool) (count int) {
	var keys [probeBatch]uint64
	var values [probeBatch]radixtree.Value
	var prefetcher simd.Prefetcher
	for first := 0; first < len(tids); first += probeBatch {
		batch := tids[first:min(first+probeBatch, len(tids))]
		for i, t := range batch {
			keys[i] = uint64(t >> keyShift)
		}
		s.tree.GetEach(keys[:len(batch)], values[:])
		prefetchLeaves(&prefetcher, batch, values[:])
		count += probeLeaves(batch, values[:], found[first:])
	}
	return count
}

// prefetchLeaves asks for each leaf's header, and for the place where the
// block's row would be if the group's blocks were evenly spread.
func prefetchLeaves(prefetcher *simd.Prefetcher, tids []tid.TID, values []radixtree.Value) {
	var previous radixtree.Value
	for i, value := range values[:len(tids)] {
		if value != previous && value != 0 && !value.IsWord() {
			l := value.Bytes()
			prefetcher.Add(&l[0])
			prefetcher.Add(&l[len(l)*int(2*(tids[i].Block()%groupBlocks)+1)>>(groupBits+1)])
		}
		previous = value
	}
	prefetcher.Flush()
}

// probeLeaves is holds for a batch, with the formats that need no search inlined.
func probeLeaves(tids []tid.TID, values []radixtree.Value, found []bool) int {
	values, found = values[:len(tids)], found[:len(tids)]
	var count uint
	for i, t := range tids {
		var bit uint
		if value := values[i]; value.IsWord() {
			if embeddedContains(value.Word(), t) {
				bit = 1
			}
		} else if value != 0 {
			l := leaf(value.Bytes())
			format := l[formatAt]
			switch row, present := l.rank(t); {
			case format == grid:
				bit = l.gridBit(row, present, uint(t.Offset()))
			case format == singles:
				bit = l.singleBit(row, present, uint(t.Offset()))
			case present != 0 && l.listed(row, uint(t.Offset())):
				bit = 1
			}
		}
		found[i] = bit != 0
		count += bit
	}
	return int(count)
}

// Batches yields all the TIDs in order. A block is never split between batches.
// Each batch lives until the next.
func (s *Store) Batches() iter.Seq[[]tid.TID] {
	return func(yield func([]tid.TID) bool) {
		var batch []tid.TID
		for key, value := range s.tree.All() {
			if batch = appendGroup(batch, key, value); len(batch) >= minBatch {
				if !yield(batch) {
					return
				}
				batch = batch[:0]
			}
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}
