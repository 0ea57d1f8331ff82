package ginpage

import (
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/pgsift/pgsift/tid"
)

// A quad is four varints of at most shortDeltaSize bytes each.
const (
	quadLength  = 4
	maxQuadSize = quadLength * shortDeltaSize
	quadShapes  = shortDeltaSize * shortDeltaSize * shortDeltaSize * shortDeltaSize
)

// quadTables says how to take a quad apart.
type quadTables struct {
	// byContinuation is indexed by the continuation bits of maxQuadSize bytes.
	// The size is 0 if they do not start with a quad.
	byContinuation [1 << maxQuadSize]struct{ size, shape uint8 }
	// shuffles moves each varint of a shape into a 32-bit lane of its own.
	shuffles [quadShapes][16]byte
}

var sharedQuadTables = sync.OnceValue(func() *quadTables {
	const zeroByte = 0x80
	t := new(quadTables)
	for shape := range t.shuffles {
		size, continued := 0, 0
		for lane, rest := 0, shape; lane < quadLength; lane, rest = lane+1, rest/shortDeltaSize {
			length := 1 + rest%shortDeltaSize
			for i := range 4 {
				t.shuffles[shape][4*lane+i] = zeroByte
				if i < length {
					t.shuffles[shape][4*lane+i] = byte(size + i)
				}
			}
			continued |= (1<<(length-1) - 1) << size
			size += length
		}
		for bits := continued; bits < len(t.byContinuation); bits += 1 << size {
			t.byContinuation[bits].size, t.byContinuation[bits].shape = uint8(size), uint8(shape)
		}
	}
	return t
})

// decodeQuads decodes as many of the leading deltas as it can do quickly. It
// returns how many TIDs it wrote, how many bytes it read, and the last TID,
// packed. out must be at least as long as deltas.
func decodeQuads(out []tid.TID, deltas []byte, packed uint64) (count, size int, last uint64) {
	if !cpu.X86.HasAVX2 {
		return 0, 0, packed
	}
	return decodeQuadsAVX2(out[:len(deltas)], deltas, packed, sharedQuadTables())
}

//go:noescape
func decodeQuadsAVX2(out []tid.TID, deltas []byte, packed uint64, tables *quadTables) (count, size int, last uint64)
