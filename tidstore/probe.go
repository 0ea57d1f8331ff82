package tidstore

import (
	"github.com/pgsift/pgsift/internal/base/simd"
	"github.com/pgsift/pgsift/internal/radixtree"
	"github.com/pgsift/pgsift/tid"
)

const (
	// probeBatch is enough probes to hide the wait for memory, and few enough to stay in the cache.
	probeBatch = 256
	// stride is about as many prefetches as a processor can have in flight.
	stride = 32
	// A store up to cachedBytes stays near the processor, and prefetching it only costs.
	cachedBytes = 6 << 20
)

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
	var buffer [probeBatch]radixtree.Value
	var prefetcher simd.Prefetcher
	isLarge := s.Bytes() > cachedBytes
	for first := 0; first < len(tids); first += probeBatch {
		batch := tids[first:min(first+probeBatch, len(tids))]
		values, answers := buffer[:len(batch)], found[first:first+len(batch)]
		// Looking up is a short loop of its own, so that its cache misses overlap.
		lookUp(s.tree, batch, values)
		if !isLarge {
			count += probe(batch, values, answers)
			continue
		}
		// The leaves of one stride arrive while those of the one before are probed.
		for at := -stride; at < len(batch); at += stride {
			if next := at + stride; next < len(batch) {
				prefetch(&prefetcher, batch[next:min(next+stride, len(batch))], values[next:])
			}
			if at >= 0 {
				count += probe(batch[at:min(at+stride, len(batch))], values[at:], answers[at:])
			}
		}
	}
	return count
}

func probe(tids []tid.TID, values []radixtree.Value, found []bool) (count int) {
	for done := 0; done < len(tids); done++ {
		quick, hits := probeQuickly(tids[done:], values[done:], found[done:])
		done, count = done+quick, count+hits
		if done < len(tids) {
			found[done] = holds(values[done], tids[done])
			if found[done] {
				count++
			}
		}
	}
	return count
}

func lookUp(tree *radixtree.Tree, tids []tid.TID, values []radixtree.Value) {
	values = values[:len(tids)]
	for i, t := range tids {
		var ok bool
		values[i], ok = tree.Peek(uint64(t >> keyShift))
		if !ok {
			values[i] = tree.Get(uint64(t >> keyShift))
		}
	}
}

// prefetch asks for each leaf's header, and for the place where the block's row
// would be if the rows were evenly spread.
func prefetch(prefetcher *simd.Prefetcher, tids []tid.TID, values []radixtree.Value) {
	if values[0] == values[len(tids)-1] && values[0] != 0 {
		return // The TIDs are all but surely in one leaf.
	}
	for i, value := range values[:len(tids)] {
		if value != 0 && !value.IsWord() {
			l := value.Bytes()
			prefetcher.Add(&l[0])
			prefetcher.Add(&l[headerBytes+uint(len(l)-headerBytes)*uint(tids[i].Block()%groupBlocks)/groupBlocks])
		}
	}
	prefetcher.Flush()
}

// probeQuickly is holds for as many TIDs as need no search. It calls nothing, and
// takes no branch that depends on the answers.
func probeQuickly(tids []tid.TID, values []radixtree.Value, found []bool) (done, hits int) {
	values, found = values[:len(tids)], found[:len(tids)]
	for i, t := range tids {
		var bit uint
		if value := values[i]; value.IsWord() {
			if embeddedContains(value.Word(), t) {
				bit = 1
			}
		} else if value != 0 {
			l := leaf(value.Bytes())
			_ = l[widthAt]
			row, present := l.rank(t)
			if format := l[formatAt]; format == grid {
				bit = l.gridBit(row, present, uint(t.Offset()))
			} else if format == singles {
				bit = l.singleBit(row, present, uint(t.Offset()))
			} else if end, length := l.listRow(row & present); format == list && length <= 8 {
				bit = l.tailBit(end, length, uint(t.Offset())) & present
			} else {
				return i, hits
			}
		}
		found[i], hits = bit != 0, hits+int(bit)
	}
	return len(tids), hits
}
