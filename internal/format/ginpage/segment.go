package ginpage

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/tid"
)

// A segment is a plain TID, a byte count, and the differences between TIDs as
// varints. For those, a TID is packed with only offsetBits for its offset.
const (
	segmentHeaderSize = page.TIDSize + 2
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
		if packed = w.decode((*[windowSize]tid.TID)(dst[filled:filled+windowSize]), ends, packed); packed>>packedBits != 0 {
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
	const highBits, gather = 0x8080808080808080, 0x0002040810204081
	size = min(size, windowSize)
	var ends uint64
	for i := 0; i < size; i += 8 {
		ends |= (^binary.LittleEndian.Uint64(w[i&(windowSize-1):]) & highBits) * gather >> 56 << (i & (windowSize - 1))
	}
	return ends & (1<<size - 1)
}

// decode writes a TID for each of ends, and returns the last, packed. If a
// varint is too long, it returns a number that is too big for a packed TID.
func (w *window) decode(out *[windowSize]tid.TID, ends, packed uint64) uint64 {
	_, _ = w[0], out[0]
	for start, n := 0, 0; ends != 0; n++ {
		word := binary.LittleEndian.Uint64(w[start&(windowSize-1):])
		stops := ^word & 0x8080808080808080
		word &= stops ^ (stops - 1)
		packed += word&0x7F | word>>1&(0x7F<<7) | word>>2&(0x7F<<14)
		if word >>= 24; word != 0 {
			if word>>(8*(maxDeltaSize-3)) != 0 {
				return 1 << packedBits
			}
			packed += (word&0x7F | word>>1&(0x7F<<7) | word>>2&(0x7F<<14) | word>>3&(0x7F<<21)) << 21
		}
		out[n&(windowSize-1)] = tid.TID(packed>>offsetBits<<16 | packed&offsetMask)
		start, ends = bits.TrailingZeros64(ends)+1, ends&(ends-1)
	}
	return packed
}
