package tidstore

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// encoder makes leaves. Each lives until the next.
type encoder struct {
	leaf    leaf
	numbers []uint16
}

// encode returns the smallest leaf for a group.
func (e *encoder) encode(g *group) leaf {
	rows, tids := bits.OnesCount64(g.present), g.size()
	if g.mapped == 0 && fillSingles(e.start(g, singles, rows), g) {
		return e.leaf
	}
	highest := g.highest()
	format, listSize := list, rows+tids
	if highest > math.MaxUint8 || tids > math.MaxUint8 {
		format, listSize = wideList, 2*listSize
	}
	rowBytes := int(highest/8) + 1
	if gridSize := rows*rowBytes + padding; gridSize <= listSize {
		fillGrid(e.start(g, grid, gridSize), g, rowBytes)
		e.leaf[widthAt] = byte(rowBytes - 1)
		return e.leaf
	}
	numbers := slices.Grow(e.numbers[:0], rows+tids)[:rows]
	for row, left := 0, g.present; left != 0; row, left = row+1, left&(left-1) {
		numbers = g.appendRow(numbers, firstOf(left))
		numbers[row] = uint16(len(numbers) - rows)
	}
	e.numbers = numbers
	if format == list {
		body := e.start(g, list, len(numbers))[:len(numbers)]
		for i, n := range numbers {
			body[i] = byte(n)
		}
		return e.leaf
	}
	body := e.start(g, wideList, 2*len(numbers))
	for i, n := range numbers {
		binary.LittleEndian.PutUint16(body[2*i:], n)
	}
	return e.leaf
}

// start writes a leaf's header, and returns its body.
func (e *encoder) start(g *group, format, bodyBytes int) []byte {
	e.leaf = slices.Grow(e.leaf[:0], headerBytes+bodyBytes)[:headerBytes+bodyBytes]
	binary.LittleEndian.PutUint64(e.leaf, g.present)
	e.leaf[formatAt], e.leaf[widthAt] = byte(format), 0
	return e.leaf[headerBytes:]
}

// fillSingles returns false if an offset does not fit in a byte.
func fillSingles(body []byte, g *group) bool {
	if len(body) == groupBlocks {
		// Four offsets at a time are squeezed from the lanes of a word.
		var union uint64
		for i := 0; i < groupBlocks; i += 4 {
			four := lanes(g.single[i&60:][:4])
			pairs := four | four>>8
			binary.LittleEndian.PutUint32((*[groupBlocks]byte)(body)[i&60:][:4], uint32(pairs&0xFFFF|pairs>>32<<16))
			union |= four
		}
		return union&^(math.MaxUint8*laneOnes) == 0
	}
	var union uint16
	left := g.present
	for i := range body {
		offset := g.single[firstOf(left)]
		body[i], union, left = byte(offset), union|offset, left&(left-1)
	}
	return union <= math.MaxUint8
}

// fillGrid writes whole words. The next row overwrites the excess of each.
func fillGrid(body []byte, g *group, rowBytes int) {
	g.mapSingles(g.present)
	if g.present == math.MaxUint64 && rowBytes <= 8 {
		for at, word := range &g.bitmaps[0] {
			binary.LittleEndian.PutUint64(body[at*rowBytes:at*rowBytes+8:at*rowBytes+8], word)
		}
		return
	}
	for start, left := 0, g.present; left != 0; start, left = start+rowBytes, left&(left-1) {
		at := firstOf(left)
		binary.LittleEndian.PutUint64(body[start:start+8:start+8], g.bitmaps[0][at])
		for i := 8; i < rowBytes; i += 8 {
			binary.LittleEndian.PutUint64(body[start+i:], g.bitmaps[i/8][at])
		}
	}
}
