package ginpage

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/tid"
)

// Layout: GinPostingList in access/ginblock.h.

// A segment is a plain TID, a byte count, and the differences between TIDs as
// varints. For those, a TID is packed with only offsetBits for its offset.
const (
	segmentHeaderSize = page.TIDSize + 2 // GinPostingList
	offsetBits        = 11
	offsetMask        = 1<<offsetBits - 1
	packedBits        = 32 + offsetBits
	maxDeltaSize      = 7

	// windowSize is how many bytes are decoded at once: one for each bit of a word.
	windowSize = 64
)

var errSegment = sqlstate.Corrupt("a compressed posting list is invalid")

// cutSegment returns the segment that data starts with, and its size with padding.
func cutSegment(data []byte) (segment []byte, size int, err error) {
	if len(data) < segmentHeaderSize {
		return nil, 0, errSegment
	}
	end := segmentHeaderSize + int(binary.LittleEndian.Uint16(data[page.TIDSize:]))
	if end > len(data) {
		return nil, 0, errSegment
	}
	return data[:end], end + end&1, nil
}

// appendPlain appends uncompressed TIDs, which an index from before PostgreSQL 9.4 may still have.
func appendPlain(dst []tid.TID, list []byte) []tid.TID {
	for ; len(list) >= page.TIDSize; list = list[page.TIDSize:] {
		dst = append(dst, page.LoadTID(list))
	}
	return dst
}

// window is windowSize bytes of varints, with room to load a word at any of them.
type window [windowSize + 8]byte

func appendSegment(dst []tid.TID, segment []byte) ([]tid.TID, error) {
	first, deltas := page.LoadTID(segment), segment[segmentHeaderSize:]
	if first.Offset() > offsetMask {
		return nil, errSegment
	}
	dst = append(slices.Grow(dst, 1+len(deltas)+windowSize), first)
	packed := uint64(first.Block())<<offsetBits | uint64(first.Offset())
	var spare window
	for len(deltas) > 0 {
		// This always leaves some bytes, so the check below covers its TIDs too.
		count, size, last := decodeQuads(dst[len(dst):cap(dst)], deltas, packed)
		dst, deltas, packed = dst[:len(dst)+count], deltas[size:], last

		// Bytes past the segment's end may be loaded, but are masked off.
		w := &spare
		if cap(deltas) >= len(spare) {
			w = (*window)(deltas[:len(spare)])
		} else {
			copy(spare[:], deltas)
		}
		ends := w.ends(len(deltas))
		if ends == 0 {
			return nil, errSegment
		}
		filled := len(dst)
		packed = w.decode((*[windowSize]tid.TID)(dst[filled:filled+windowSize]), ends, packed)
		if packed>>packedBits != 0 {
			return nil, errSegment
		}
		dst, deltas = dst[:filled+bits.OnesCount64(ends)], deltas[bits.Len64(ends):]
	}
	return dst, nil
}

// ends returns a bit for each of the first size bytes that is a varint's last.
// Knowing them all beforehand frees decode from branching on each length, and
// from waiting for one varint to learn where the next starts.
func (w *window) ends(size int) uint64 {
	continued := w.highBits(0) | w.highBits(8) | w.highBits(16) | w.highBits(24) |
		w.highBits(32) | w.highBits(40) | w.highBits(48) | w.highBits(56)
	return ^continued & (1<<min(size, windowSize) - 1)
}

// highBits returns the top bits of the eight bytes from start, each at its byte's position.
func (w *window) highBits(start uint) uint64 {
	const tops, gather = 0x8080808080808080, 0x0002040810204081
	return binary.LittleEndian.Uint64(w[start:]) & tops * gather >> 56 << start
}

// shortDeltaSize is the longest varint that decode handles inline. It spans 1024 heap pages.
const shortDeltaSize = 3

// payloadMasks has the bits that count in a short varint, by its size less one.
var payloadMasks = [shortDeltaSize]uint32{0x7F, 0x7F7F, 0x7F7F7F}

// decode writes a TID for each of ends, and returns the last, packed. If a
// varint is too long, it returns a number that is too big for a packed TID.
func (w *window) decode(out *[windowSize]tid.TID, ends, packed uint64) uint64 {
	_, _ = w[0], out[0]
	masks := payloadMasks
	for start, n := uint(0), 0; ends != 0; n++ {
		end := uint(bits.TrailingZeros64(ends))
		switch last := end - start; {
		case last < shortDeltaSize:
			// The subtractions close the gaps that the continuation bits leave.
			spread := binary.LittleEndian.Uint32(w[start%windowSize:]) & masks[last]
			packed += uint64(spread - spread>>8<<7 - spread>>16<<14)
		case last < maxDeltaSize:
			for i := range last + 1 {
				packed += uint64(w[(start+i)%windowSize]&0x7F) << (7 * i % 64)
			}
		default:
			return 1 << packedBits
		}
		out[n&(windowSize-1)] = tid.TID(packed + packed>>offsetBits*(1<<16-1<<offsetBits))
		start, ends = end+1, ends&(ends-1)
	}
	return packed
}
