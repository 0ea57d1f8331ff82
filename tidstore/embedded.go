package tidstore

import "github.com/pgsift/pgsift/tid"

// An embedded group is a word of three entries, each a block and an offset. With
// fewer TIDs the last is repeated, so that a probe needs no count.
const (
	maxEmbedded = 3
	entryBits   = groupBits + offsetBits
	entryMask   = 1<<entryBits - 1
)

// embed encodes a group of 1 to maxEmbedded TIDs.
func (g *group) embed() (word uint64) {
	var buffer [maxEmbedded]uint16
	var entry uint64
	shift := 0
	for left := g.present; left != 0; left &= left - 1 {
		for _, offset := range g.appendRow(buffer[:0], firstOf(left)) {
			entry = uint64(firstOf(left))<<offsetBits | uint64(offset)
			word, shift = word|entry<<shift, shift+entryBits
		}
	}
	for ; shift < maxEmbedded*entryBits; shift += entryBits {
		word |= entry << shift
	}
	return word
}

func embeddedContains(word uint64, t tid.TID) bool {
	entry := uint64(t.Block()%groupBlocks)<<offsetBits | uint64(t.Offset())
	return t.Offset() <= MaxOffset &&
		(word&entryMask == entry || word>>entryBits&entryMask == entry || word>>(2*entryBits) == entry)
}

func appendEmbedded(dst []tid.TID, key, word uint64) []tid.TID {
	for i := range maxEmbedded {
		entry := word >> (i * entryBits) & entryMask
		if t := tid.TID(key<<keyShift | entry>>offsetBits<<blockShift | entry&MaxOffset); i == 0 || t != dst[len(dst)-1] {
			dst = append(dst, t)
		}
	}
	return dst
}
