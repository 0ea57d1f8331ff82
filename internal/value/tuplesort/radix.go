package tuplesort

import "math/bits"

const (
	// maxInsertion entries are too few for a radix pass to pay.
	maxInsertion = 31
	// A pass over entries that fit the cache uses more buckets than entries, so
	// that it is nearly always the last. A larger pass writes to no more places
	// than the processor's prefetcher can follow. No pass takes fewer bits than that.
	maxCachedBits = 13
	uncachedBits  = 6
)

// radixCounts returns how many counters a sort of n entries can need at once.
func radixCounts(n int) int { return (64/uncachedBits + 1) << min(bits.Len(uint(n)), maxCachedBits) }

func digitBits(n int) int {
	if width := bits.Len(uint(n)); width <= maxCachedBits {
		return width
	}
	return uncachedBits
}

// radix sorts from by prefix, stably, most significant digit first. The result is
// left in from if stay is set, and else in to. The other is overwritten.
func (s *sorting) radix(from, to []entry, stay bool, counts []uint32) {
	result := to
	if stay {
		result = from
	}
	if len(from) <= maxInsertion {
		insertByPrefix(result, from)
		return
	}
	if s.interrupted(len(from)) {
		return
	}
	if ascending(from) {
		copy(result, from)
		return
	}
	// Digits cover only the range in use, so shared high bits cost no pass.
	lowest, highest := prefixRange(from)
	shift := uint(max(bits.Len64(highest-lowest)-digitBits(len(from)), 0))
	buckets := (highest-lowest)>>shift + 1
	ends, counts := counts[:buckets], counts[buckets:]
	largest := countDigits(ends, from, lowest, shift)
	scatter(to, from, ends, lowest, shift)
	if shift == 0 {
		copy(result, to)
		return
	}
	// Neighbouring small buckets are finished together.
	var finished, start uint32
	if largest > maxInsertion {
		for _, end := range ends {
			if end-start > maxInsertion {
				insertByPrefix(result[finished:start], to[finished:start])
				s.radix(to[start:end], from[start:end], !stay, counts)
				finished = end
			}
			start = end
		}
	}
	insertByPrefix(result[finished:], to[finished:])
}

func ascending(entries []entry) bool {
	previous := uint64(0)
	for _, e := range entries {
		if e.prefix < previous {
			return false
		}
		previous = e.prefix
	}
	return true
}

//go:noinline
func prefixRange(entries []entry) (lowest, highest uint64) {
	lowest = entries[0].prefix
	for _, e := range entries {
		lowest, highest = min(lowest, e.prefix), max(highest, e.prefix)
	}
	return lowest, highest
}

// countDigits sets where each bucket starts, and returns the size of the largest.
// It and its neighbours are not inlined, so that each loop has the registers to itself.
//
//go:noinline
func countDigits(starts []uint32, entries []entry, lowest uint64, shift uint) (largest uint32) {
	clear(starts)
	for _, e := range entries {
		starts[(e.prefix-lowest)>>(shift&63)]++
	}
	var next uint32
	for i, count := range starts {
		starts[i] = next
		next += count
		largest = max(largest, count)
	}
	return largest
}

// scatter moves each of next from its bucket's start to its end.
//
//go:noinline
func scatter(to, from []entry, next []uint32, lowest uint64, shift uint) {
	for _, e := range from {
		at := &next[(e.prefix-lowest)>>(shift&63)]
		position := *at
		to[position] = e
		*at = position + 1
	}
}

// insertByPrefix sorts from into to, which may be the same entries.
//
//go:noinline
func insertByPrefix(to, from []entry) {
	to = to[:len(from)]
	for i, e := range from {
		for ; i > 0 && to[i-1].prefix > e.prefix; i-- {
			to[i] = to[i-1]
		}
		to[i] = e
	}
}
