package tidstore

import (
	"math"
	"math/bits"

	"github.com/pgsift/pgsift/tid"
)

// MaxOffset is the highest offset that a store can hold.
const MaxOffset = 1<<offsetBits - 1

const (
	offsetBits  = 11
	groupBits   = 6
	groupBlocks = 1 << groupBits
	// A TID has its block from bit blockShift, and so its group's key from keyShift.
	blockShift = 16
	keyShift   = blockShift + groupBits
	noKey      = math.MaxUint32

	rowWords = (MaxOffset + 1) / 64
)

// group gathers the rows of one key, by the positions of their blocks.
type group struct {
	key uint32
	// These have a bit for each block: that has offsets, that has them in bitmaps
	// rather than in single, and that was set to have none.
	present, mapped, emptied uint64
	// mappedTIDs counts an offset that was given twice as two.
	mappedTIDs int
	// lastWord bounds the words of the bitmaps that are in use. All words after
	// the first are zero in a row that is not mapped.
	lastWord uint16

	single [groupBlocks]uint16
	// bitmaps is by word and then by block, so that short rows share cache lines.
	bitmaps [rowWords][groupBlocks]uint64
}

// firstOf returns the position of the first block in a mask that has some.
func firstOf(blocks uint64) uint32 { return uint32(bits.TrailingZeros64(blocks)) % groupBlocks }

// firstTID returns offset 0 of the first block in a mask.
func firstTID(key, blocks uint64) tid.TID {
	return tid.TID(key<<keyShift | uint64(bits.TrailingZeros64(blocks))<<blockShift)
}

func (g *group) reset() {
	for word := range g.lastWord {
		for left := g.mapped; left != 0; left &= left - 1 {
			g.bitmaps[word+1][firstOf(left)] = 0
		}
	}
	g.key, g.present, g.mapped, g.emptied, g.mappedTIDs, g.lastWord = noKey, 0, 0, 0, 0, 0
}

// awaits reports whether a block belongs to the group, and has no offsets in it yet.
func (g *group) awaits(block uint32) bool {
	return block/groupBlocks == g.key && g.present&(1<<(block%groupBlocks)) == 0
}

// size returns at least the number of TIDs.
func (g *group) size() int { return bits.OnesCount64(g.present&^g.mapped) + g.mappedTIDs }

func (g *group) setSingle(at uint32, offset uint16) {
	g.single[at] = offset
	g.present |= 1 << at
}

// setSeveral changes nothing and returns false if an offset is out of range.
func (g *group) setSeveral(at uint32, offsets []uint16) bool {
	at %= groupBlocks
	var union uint16
	g.bitmaps[0][at] = 0
	for _, offset := range offsets {
		g.bitmaps[offset/64%rowWords][at] |= 1 << (offset % 64)
		union |= offset
	}
	if union > MaxOffset {
		for word := range g.bitmaps {
			g.bitmaps[word][at] = 0
		}
		return false
	}
	g.lastWord = max(g.lastWord, union/64)
	g.noteMapped(at, len(offsets))
	return true
}

func (g *group) noteMapped(at uint32, tids int) {
	g.present, g.mapped, g.mappedTIDs = g.present|1<<at, g.mapped|1<<at, g.mappedTIDs+tids
}

// laneOnes has 1 in each of a word's four lanes.
const laneOnes = 0x0001_0001_0001_0001

// lanes returns the first four offsets in one word. It compiles to one load.
func lanes(offsets []uint16) uint64 {
	_ = offsets[3]
	return uint64(offsets[0]) | uint64(offsets[1])<<16 | uint64(offsets[2])<<32 | uint64(offsets[3])<<48
}

// withBits adds the first four offsets, modulo 64, to a bitmap.
func withBits(word uint64, offsets []uint16) uint64 {
	_ = offsets[3]
	word |= 1 << (offsets[0] & 63)
	word |= 1 << (offsets[1] & 63)
	word |= 1 << (offsets[2] & 63)
	return word | 1<<(offsets[3]&63)
}

// keep adds those of the key's older TIDs, which are in order, whose blocks have not been set since.
func (g *group) keep(older []tid.TID) {
	replaced := g.present | g.emptied
	for i, t := range older {
		switch at := t.Block() % groupBlocks; {
		case replaced&(1<<at) != 0:
		case i == 0 || older[i-1].Block() != t.Block():
			g.setSingle(at, t.Offset())
		default:
			g.mapSingles(1 << at)
			g.addMapped(at, t.Offset())
		}
	}
}

// mapSingles moves the offsets of the given blocks to their bitmaps, unless they are there.
func (g *group) mapSingles(blocks uint64) {
	for left := blocks &^ g.mapped; left != 0; left &= left - 1 {
		at := firstOf(left)
		g.bitmaps[0][at] = 0
		g.addMapped(at, g.single[at])
	}
	g.mapped |= blocks
}

func (g *group) addMapped(at uint32, offset uint16) {
	g.bitmaps[offset/64][at] |= 1 << (offset % 64)
	g.lastWord = max(g.lastWord, offset/64)
	g.mappedTIDs++
}

// highest returns the highest offset.
func (g *group) highest() (highest uint16) {
	for word, union := int(g.lastWord), uint64(0); word >= 0 && union == 0; word-- {
		union = g.unionAt(word)
		highest = uint16(64*word + bits.Len64(union|1) - 1)
	}
	for left := g.present &^ g.mapped; left != 0; left &= left - 1 {
		highest = max(highest, g.single[firstOf(left)])
	}
	return highest
}

// unionAt returns the union of one word of all the bitmaps.
func (g *group) unionAt(word int) (union uint64) {
	words := &g.bitmaps[word]
	if g.mapped == math.MaxUint64 {
		for at := 0; at <= groupBlocks-4; at += 4 {
			union |= words[at] | words[at+1] | words[at+2] | words[at+3]
		}
		return union
	}
	for left := g.mapped; left != 0; left &= left - 1 {
		union |= words[firstOf(left)]
	}
	return union
}

// appendRow appends, in order, the offsets of a block that has some.
func (g *group) appendRow(dst []uint16, at uint32) []uint16 {
	if g.mapped&(1<<at) == 0 {
		return append(dst, g.single[at])
	}
	for word := range g.lastWord + 1 {
		for left := g.bitmaps[word][at]; left != 0; left &= left - 1 {
			dst = append(dst, 64*word+uint16(bits.TrailingZeros64(left)))
		}
	}
	return dst
}
