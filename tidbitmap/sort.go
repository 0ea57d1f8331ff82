package tidbitmap

import (
	"encoding/binary"
	"math"
)

// shortList is the longest list for which one pass by page beats two passes.
// It must fit in a byte.
const shortList = 96

// tinyList is the longest list for which insertion alone beats both.
const tinyList = 8

// sortDistinct sorts a list, moves its distinct entries to the front and returns their number.
func sortDistinct(entries []entry) int {
	switch {
	case strictlyAscending(entries):
		return len(entries)
	case len(entries) <= tinyList:
		var unsorted [tinyList]entry
		return insertDistinct(entries, unsorted[:copy(unsorted[:], entries)])
	case len(entries) <= shortList:
		return sortShort(entries)
	}
	sortLong(entries)
	kept, previous := 0, entry(0) // no entry is 0, since offsets start at 1
	for _, e := range entries {
		entries[kept] = e
		if e != previous {
			kept++
		}
		previous = e
	}
	return kept
}

func strictlyAscending(entries []entry) bool {
	var previous entry
	for _, e := range entries {
		if e <= previous {
			return false
		}
		previous = e
	}
	return true
}

// sortShort is sortDistinct by a counting sort on the page. Few pages have two
// entries, so an insertion sort has little left to do.
func sortShort(entries []entry) int {
	var starts [runPages]uint8
	for _, e := range entries {
		starts[pageOf(e)]++
	}
	// Multiplying by ones gives the running totals of eight counts at once.
	const ones = 0x0101010101010101
	var before uint64
	for i := 0; i < runPages; i += 8 {
		totals := binary.LittleEndian.Uint64(starts[i:]) * ones
		binary.LittleEndian.PutUint64(starts[i:], totals<<8+before*ones)
		before += totals >> 56
	}
	var byPage [math.MaxUint8 + 1]entry
	for _, e := range entries {
		at := starts[pageOf(e)]
		starts[pageOf(e)] = at + 1
		byPage[at] = e
	}
	return insertDistinct(entries, byPage[:len(entries)])
}

// insertDistinct fills dst with the distinct entries of src, in order, and returns their number.
func insertDistinct(dst, src []entry) int {
	n, highest := 0, entry(0)
	for _, e := range src {
		if e > highest {
			dst[n], highest = e, e
			n++
			continue
		}
		at := n
		for at > 0 && dst[at-1] > e {
			at--
		}
		if at == 0 || dst[at-1] != e {
			for n++; at < n; at++ {
				dst[at], e = e, dst[at]
			}
		}
	}
	return n
}

// sortLong is a radix sort, by offset and then by page.
func sortLong(entries []entry) {
	const offsetBuckets = 512 // a power of two spares the bounds checks
	var offsetStarts [offsetBuckets]uint16
	var pageStarts [runPages]uint16
	for _, e := range entries {
		offsetStarts[e%offsetBuckets]++
		pageStarts[pageOf(e)]++
	}
	countsToStarts(offsetStarts[:MaxOffset+1])
	countsToStarts(pageStarts[:])
	var byOffset [maxListEntries]entry
	for _, e := range entries {
		at := offsetStarts[e%offsetBuckets]
		offsetStarts[e%offsetBuckets] = at + 1
		byOffset[at%maxListEntries] = e
	}
	for _, e := range byOffset[:len(entries)] {
		at := pageStarts[pageOf(e)]
		pageStarts[pageOf(e)] = at + 1
		entries[at] = e
	}
}

func countsToStarts(counts []uint16) {
	var total uint16
	for i, n := range counts {
		counts[i] = total
		total += n
	}
}
