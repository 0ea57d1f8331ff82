package tidstore

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/pgsift/pgsift/internal/radixtree"
	"github.com/pgsift/pgsift/tid"
)

// appendGroup appends the TIDs of a key's value, in order.
func appendGroup(dst []tid.TID, key uint64, value radixtree.Value) []tid.TID {
	if value.IsWord() {
		return appendEmbedded(dst, key, value.Word())
	}
	switch l := leaf(value.Bytes()); l[formatAt] {
	case grid:
		return l.appendGrid(dst, key)
	case singles:
		return l.appendSingles(dst, key)
	default:
		return l.appendList(dst, key)
	}
}

// extend returns dst with n more elements, and those elements.
func extend(dst []tid.TID, n int) (extended, added []tid.TID) {
	extended = slices.Grow(dst, n)[:len(dst)+n]
	return extended, extended[len(dst):]
}

func (l leaf) appendSingles(dst []tid.TID, key uint64) []tid.TID {
	offsets, left := l[headerBytes:], l.present()
	dst, added := extend(dst, len(offsets))
	added = added[:len(offsets)]
	if len(offsets) == groupBlocks {
		first := firstTID(key, 1)
		for i := 0; i < groupBlocks; i += 4 {
			to, from := (*[4]tid.TID)(added[i:]), (*[4]byte)(offsets[i:])
			to[0], to[1] = first+tid.TID(from[0]), first+1<<blockShift+tid.TID(from[1])
			to[2], to[3] = first+2<<blockShift+tid.TID(from[2]), first+3<<blockShift+tid.TID(from[3])
			first += 4 << blockShift
		}
		return dst
	}
	for i, offset := range offsets {
		added[i] = firstTID(key, left) | tid.TID(offset)
		left &= left - 1
	}
	return dst
}

// appendList takes no branch for each row, whose lengths are too varied to predict.
// It notes a step of the block at each row's start, and then sums the steps.
func (l leaf) appendList(dst []tid.TID, key uint64) []tid.TID {
	numbers, rows := l.numbers(), uint(bits.OnesCount64(l.present()))
	dst, added := extend(dst, int(numbers.at(rows-1)))
	clear(added)
	var start uint
	var block tid.TID
	for row, left := uint(0), l.present(); left != 0; row, left = row+1, left&(left-1) {
		next := firstTID(key, left)
		added[start], block, start = next-block, next, numbers.at(row)
	}
	block = 0
	for i, step := range added {
		block += step
		added[i] = block | tid.TID(numbers.at(rows+uint(i)))
	}
	return dst
}

func (l leaf) appendGrid(dst []tid.TID, key uint64) []tid.TID {
	rowBytes, rows, start := int(l[widthAt])+1, l[headerBytes:len(l)-padding], len(dst)
	// Deleting a range of a table leaves the same row in every block.
	if l.present() == math.MaxUint64 && bytes.Equal(rows[rowBytes:], rows[:len(rows)-rowBytes]) {
		dst = l.appendRows(dst, key, 1<<4-1)
		step := len(dst) - start
		dst, _ = extend(dst, (groupBlocks/4-1)*step)
		repeat(dst[start+step:], dst[start:], 4<<blockShift)
		return dst
	}
	return l.appendRows(dst, key, l.present())
}

// appendRows decodes a grid's first rows, which are those of the given blocks.
func (l leaf) appendRows(dst []tid.TID, key, blocks uint64) []tid.TID {
	rowBytes, at := int(l[widthAt])+1, headerBytes
	for ; blocks != 0; blocks &= blocks - 1 {
		first := firstTID(key, blocks)
		for rest := rowBytes; rest > 0; rest, first = rest-8, first+64 {
			size := min(rest, 8)
			word := binary.LittleEndian.Uint64(l[at:]) & (math.MaxUint64 >> ((64 - 8*size) & 63))
			dst = slices.Grow(dst, 64)
			dst = dst[:len(dst)+spread((*[64]tid.TID)(dst[len(dst):len(dst)+64]), first, word)]
			at += size
		}
	}
	return dst
}

// repeat sets dst to src plus a step, in fours. src may run on into dst.
func repeat(dst, src []tid.TID, step tid.TID) {
	for ; len(dst) > 4 && len(src) > 4; dst, src = dst[4:], src[4:] {
		dst[0], dst[1], dst[2], dst[3] = src[0]+step, src[1]+step, src[2]+step, src[3]+step
	}
	for i := range dst {
		dst[i] = src[i] + step
	}
}

// spread writes a TID for each bit of a word, and returns their count. It works
// in fours, so it may write garbage after them.
func spread(out *[64]tid.TID, first tid.TID, word uint64) int {
	// The top bit spares the processor from testing for zero, and is right if it is the last.
	const top = 1 << 63
	count := bits.OnesCount64(word)
	for i := 0; i < count; i += 4 {
		four := (*[4]tid.TID)(out[i&60:])
		four[0] = first + tid.TID(bits.TrailingZeros64(word|top))
		word &= word - 1
		four[1] = first + tid.TID(bits.TrailingZeros64(word|top))
		word &= word - 1
		four[2] = first + tid.TID(bits.TrailingZeros64(word|top))
		word &= word - 1
		four[3] = first + tid.TID(bits.TrailingZeros64(word|top))
		word &= word - 1
	}
	return count
}
