package toast

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
)

// pageWith returns a page whose only line is a tuple.
func pageWith(tuple []byte) *page.Page {
	const lowerAt, start, normal = 12, 64, 1 << 15
	p := new(page.Page)
	length := copy(p[start:], tuple)
	binary.LittleEndian.PutUint16(p[lowerAt:], page.HeaderSize+4)
	binary.LittleEndian.PutUint32(p[page.HeaderSize:], start|normal|uint32(length)<<17)
	return p
}

// FuzzChunk requires that any tuple is either left out of a value, or fills exactly its own part.
// Real TOAST tables are read in the tests of package heap.
func FuzzChunk(f *testing.F) {
	const header = "xminxmaxcid.ctid..\x03\x00\x02\x09\x18\x00\x07\x00\x00\x00"
	f.Add([]byte(header+"\x00\x00\x00\x00\x09abc"), uint16(3))
	f.Add([]byte(header+"\x01\x00\x00\x00\x1c\x00\x00\x00abc"), uint16(attr.ChunkSize+3))
	f.Add([]byte(header+"\xff\xff\xff\xff\x03"), uint16(0))
	f.Add([]byte("short"), uint16(9))
	f.Fuzz(func(t *testing.T, tuple []byte, size uint16) {
		p, count := pageWith(tuple), (int(size)+attr.ChunkSize-1)/attr.ChunkSize
		a := assembly{value: 7, owned: func(heappage.Tuple) bool { return true }, whole: make([]byte, size), have: make([]bool, count), missing: count}
		a.offer(p, 1)
		a.offer(p, 1)
		a.offer(p, 2)
		switch c, err := chunkAt(p, 1); {
		case a.missing == count:
		case err != nil || a.missing != count-1 || !bytes.HasPrefix(a.whole[c.number*attr.ChunkSize:], c.data):
			t.Errorf("%d of %d chunks are missing after one was offered (%v)", a.missing, count, err)
		}
	})
}
