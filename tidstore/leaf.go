package tidstore

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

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

// encode returns the group's smallest leaf, in the given buffer if it fits.
func (g *group) encode(buffer []byte) leaf {
	format, size := wideList, 2*(g.rows+len(g.offsets))
	switch {
	case g.highest > math.MaxUint8 || len(g.offsets) > math.MaxUint8:
	case g.rows == len(g.offsets):
		format, size = singles, g.rows
	default:
		format, size = list, g.rows+len(g.offsets)
	}
	rowBytes := int(g.highest>>3) + 1
	if gridSize := g.rows*rowBytes + padding; gridSize <= size {
		format, size = grid, gridSize
	}
	l := leaf(slices.Grow(buffer[:0], headerBytes+size)[:headerBytes+size])
	binary.LittleEndian.PutUint64(l, g.present)
	l[formatAt], l[widthAt] = byte(format), byte(rowBytes-1)
	switch body := l[headerBytes:]; format {
	case grid:
		g.fillGrid(body, rowBytes)
	case singles:
		narrow(body, g.offsets)
	case list:
		narrow(body, g.bounds[1:g.rows+1])
		narrow(body[g.rows:], g.offsets)
	default:
		widen(body, g.bounds[1:g.rows+1])
		widen(body[2*g.rows:], g.offsets)
	}
	return l
}

func narrow[T uint16 | int32](dst []byte, numbers []T) {
	dst = dst[:len(numbers)]
	for i, n := range numbers {
		dst[i] = byte(n)
	}
}

func widen[T uint16 | int32](dst []byte, numbers []T) {
	for i, n := range numbers {
		binary.LittleEndian.PutUint16(dst[2*i:], uint16(n))
	}
}

func (g *group) fillGrid(body []byte, rowBytes int) {
	if rowBytes <= 8 {
		// A row is made in a register, and the next one overwrites its excess.
		for r := range g.rows {
			binary.LittleEndian.PutUint64(body[r*rowBytes:], wordOf(g.row(r)))
		}
		return
	}
	clear(body)
	for r := range g.rows {
		row := body[r*rowBytes:]
		for _, offset := range g.row(r) {
			row[offset>>3] |= 1 << (offset & 7)
		}
	}
}

// wordOf returns the bitmap of offsets that are below 64.
func wordOf(offsets []uint16) uint64 {
	var even, odd uint64
	i := 0
	for ; i < len(offsets)-3; i += 4 {
		four := (*[4]uint16)(offsets[i : i+4 : i+4])
		even |= 1 << (four[0] & 63)
		odd |= 1 << (four[1] & 63)
		even |= 1 << (four[2] & 63)
		odd |= 1 << (four[3] & 63)
	}
	for ; i < len(offsets); i++ {
		even |= 1 << (offsets[i] & 63)
	}
	return even | odd
}

// rank returns the number of t's row, and 1 if the block is present or else 0.
func (l leaf) rank(t tid.TID) (row, present uint) {
	upTo := l.present() << (^t.Block() % groupBlocks)
	return uint(bits.OnesCount64(upTo << 1)), uint(upTo >> 63)
}

// gridBit returns 1 if a grid has an offset in a row. It has no branch to mispredict.
func (l leaf) gridBit(row, present, offset uint) uint {
	rowBytes := uint(l[widthAt]) + 1
	possible := present & ((offset>>3 - rowBytes) >> (bits.UintSize - 1))
	return uint(l[(headerBytes+row*rowBytes+offset>>3)&-possible]) >> (offset & 7) & possible
}

// singleBit is gridBit for singles.
func (l leaf) singleBit(row, present, offset uint) uint {
	return present & ((uint(l[(headerBytes+row)&-present]) ^ offset - 1) >> (bits.UintSize - 1))
}

// listed is for both kinds of list, and a row that is present.
func (l leaf) listed(row, offset uint) bool {
	numbers, rows := l.numbers(), uint(bits.OnesCount64(l.present()))
	first := uint(0)
	if row > 0 {
		first = numbers.at(row - 1)
	}
	found := false
	for i, end := rows+first, rows+numbers.at(row); i < end; i++ {
		if numbers.at(i) == offset {
			found = true
		}
	}
	return found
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
