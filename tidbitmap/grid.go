package tidbitmap

import "math/bits"

// maxWidth is the words in a row that can hold any offset.
const maxWidth = MaxOffset/32 + 1

// A grid has a row of bits for each page of a run, indexed by offset. Rows are
// only as wide as the run's highest offset needs: 1, 2, 4, 8 or maxWidth words.
type grid struct {
	words []uint32
	width uint32
}

// widthOfEntries returns the narrowest row that holds the offset of every entry.
func widthOfEntries(entries []entry) uint32 {
	var all entry
	for _, e := range entries {
		all |= e
	}
	return min(uint32(1)<<bits.Len32(offsetOf(all)/32), maxWidth)
}

func (g grid) row(page uint32) []uint32 { return g.words[page*g.width:][:g.width] }

// add sets the bits of entries until one is too wide, and returns how many it has set.
func (g grid) add(entries []entry) int {
	for i, e := range entries {
		column := offsetOf(e) / 32
		if column >= g.width {
			return i
		}
		g.words[e>>16*g.width+column] |= 1 << (e % 32)
	}
	return len(entries)
}

// bit returns 1 if the entry is present, and otherwise 0.
func (g grid) bit(e entry) uint32 {
	column := offsetOf(e) / 32
	if column >= g.width {
		return 0
	}
	return g.words[e>>16*g.width+column] >> (e % 32) & 1
}

// union adds a grid that is no wider than g.
func (g grid) union(other grid) {
	if g.width == other.width {
		unionWords(g.words, other.words)
		return
	}
	for page := range uint32(runPages) {
		unionWords(g.row(page), other.row(page))
	}
}

// intersect keeps only what other also has, except on the spared pages.
func (g grid) intersect(other grid, spared *pageSet) {
	shared := min(g.width, other.width)
	for page := range uint32(runPages) {
		if spared.bit(uint8(page)) == 0 {
			row := g.row(page)
			for i, word := range other.row(page)[:shared] {
				row[i] &= word
			}
			clear(row[shared:])
		}
	}
}

func (g grid) count() uint32 { return countBits(g.words) }

// entries writes all of the grid to dst, in order.
func (g grid) entries(dst []entry) {
	n := 0
	for page := range uint32(runPages) {
		for column, word := range g.row(page) {
			for ; word != 0; word &= word - 1 {
				dst[n] = page<<16 | uint32(column*32+bits.TrailingZeros32(word))
				n++
			}
		}
	}
}

func unionWords(dst, src []uint32) {
	dst = dst[:len(src)]
	for i, word := range src {
		dst[i] |= word
	}
}

func countBits(words []uint32) uint32 {
	n := 0
	for _, word := range words {
		n += bits.OnesCount32(word)
	}
	return uint32(n)
}
