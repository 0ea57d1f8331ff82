package tidbitmap

import "slices"

// matcher finds what two lists share, with no need for either to be sorted.
type matcher struct {
	// blank is empty between uses.
	blank scratchGrid
	// sieve has the current stamp at the hash of each entry of one list. Unlike the grid, it needs no erasing.
	sieve [sieveSlots]uint8
	stamp uint8
	// overlapping is set if the last lists shared more than a few entries, as the next then probably do.
	overlapping bool
}

const (
	sieveSlots = runPages * 64
	// fewShared is how many entries are looked for one by one, rather than in the grid.
	fewShared = 3
)

// sieveSlot puts the page above the offset's lowest six bits.
func sieveSlot(e entry) uint32 { return (e>>10 ^ e) % sieveSlots }

// keepShared moves those of entries that other has to the front, and returns how many they are.
func (m *matcher) keepShared(entries, other []entry) (kept uint32) {
	if !m.overlapping {
		entries = m.sift(entries, other)
	}
	if len(entries) > fewShared {
		m.blank.add(other)
		kept = m.blank.keep(entries)
		m.blank.erase(other)
	} else {
		for _, e := range entries {
			entries[kept] = e
			if slices.Contains(other, e) {
				kept++
			}
		}
	}
	m.overlapping = kept > fewShared
	return kept
}

// sift returns, in place, those of entries that other may have.
func (m *matcher) sift(entries, other []entry) []entry {
	// A stamp that comes round again only lets a few more through.
	m.stamp = max(m.stamp+1, 1)
	stamp, kept := m.stamp, 0
	for _, e := range other {
		m.sieve[sieveSlot(e)] = stamp
	}
	for _, e := range entries {
		if m.sieve[sieveSlot(e)] == stamp {
			entries[kept] = e
			kept++
		}
	}
	return entries[:kept]
}

// scratchWidth is maxWidth rounded up to a power of two.
const scratchWidth = 16

// scratchGrid is the words of a grid of a fixed size, whose loops need no checks.
type scratchGrid [runPages * scratchWidth]uint32

func (g *scratchGrid) word(e entry) *uint32 {
	return &g[uint(pageOf(e))*scratchWidth+uint(e/32%scratchWidth)]
}

func (g *scratchGrid) add(entries []entry) {
	for _, e := range entries {
		*g.word(e) |= 1 << (e % 32)
	}
}

func (g *scratchGrid) erase(entries []entry) {
	for _, e := range entries {
		*g.word(e) = 0
	}
}

// keep moves those of entries that the grid has to the front, and returns how many they are.
func (g *scratchGrid) keep(entries []entry) (kept uint32) {
	for _, e := range entries {
		entries[kept] = e
		kept += *g.word(e) >> (e % 32) & 1
	}
	return kept
}
