package tidstore

import (
	"encoding/binary"
	"math/bits"

	"github.com/pgsift/pgsift/tid"
)

// leaf is an encoded group: the mask of its blocks, its format, a width, and then
// a row for each block in the mask.
type leaf []byte

const (
	formatAt    = 8
	widthAt     = 9
	headerBytes = 10
	// padding follows a grid, so that each row can be read and written in whole words.
	padding = 7
)

const (
	// A grid's rows are bitmaps of width+1 bytes.
	grid = iota
	// singles has one offset for each row, in one byte.
	singles
	// A list has for each row where it ends, and then all the offsets. Each of
	// these numbers takes one byte, or two in a wideList.
	list
	wideList
)

func (l leaf) present() uint64 { return binary.LittleEndian.Uint64(l) }

// rank returns the number of t's row, and all ones if the block is present or else 0.
func (l leaf) rank(t tid.TID) (row, present uint) {
	upTo := l.present() << (^t.Block() % groupBlocks)
	return uint(bits.OnesCount64(upTo << 1)), uint(int64(upTo) >> 63)
}

// gridBit returns 1 if a grid has an offset in a row. It has no branch to mispredict.
func (l leaf) gridBit(row, present, offset uint) uint {
	rowBytes := uint(l[widthAt]) + 1
	possible := present & uint(int(offset>>3-rowBytes)>>(bits.UintSize-1))
	return uint(l[(headerBytes+row*rowBytes+offset>>3)&possible]) & possible >> (offset & 7) & 1
}

// singleBit is gridBit for singles.
func (l leaf) singleBit(row, present, offset uint) uint {
	return (uint(l[(headerBytes+row)&present]) ^ offset - 1) & present >> (bits.UintSize - 1)
}

// listRow returns where a row of a list ends, and its length. The list's width,
// which is 0, serves as the end of the row before the first.
func (l leaf) listRow(row uint) (end, length uint) {
	end = uint(l[headerBytes+row])
	return headerBytes + uint(bits.OnesCount64(l.present())) + end, end - uint(l[widthAt+row])
}

// tailBit returns 1 if an offset is among the 1 to 8 bytes before end. It compares all at once.
func (l leaf) tailBit(end, length, offset uint) uint {
	const ones, lows = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	differences := binary.LittleEndian.Uint64(l[end-8:end]) ^ uint64(byte(offset))*ones
	matches := ^((differences&lows + lows) | differences | lows) >> ((64 - 8*length) & 63)
	return uint(-(matches>>1)>>63) & ((offset - 256) >> (bits.UintSize - 1))
}

// listed is for both kinds of list, and a row that is present.
func (l leaf) listed(row, offset uint) bool {
	numbers, rows := l.numbers(), uint(bits.OnesCount64(l.present()))
	first := uint(0)
	if row > 0 {
		first = numbers.at(row - 1)
	}
	for i, end := rows+first, rows+numbers.at(row); i < end; i++ {
		if numbers.at(i) == offset {
			return true
		}
	}
	return false
}

func (l leaf) contains(t tid.TID) bool {
	row, present := l.rank(t)
	switch offset := uint(t.Offset()); l[formatAt] {
	case grid:
		return l.gridBit(row, present, offset) != 0
	case singles:
		return l.singleBit(row, present, offset) != 0
	default:
		return present != 0 && l.listed(row, offset)
	}
}

// numbers is the body of a list.
type numbers struct {
	bytes []byte
	wide  bool
}

func (l leaf) numbers() numbers { return numbers{l[headerBytes:], l[formatAt] == wideList} }

func (n numbers) at(i uint) uint {
	if n.wide {
		return uint(binary.LittleEndian.Uint16(n.bytes[2*i:]))
	}
	return uint(n.bytes[i])
}
