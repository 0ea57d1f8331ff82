package heappage

import (
	"testing"

	"github.com/pgsift/pgsift/internal/format/page"
)

func FuzzTuple(f *testing.F) {
	f.Add([]byte("xminxmaxcid.ctid..\x02\x00\x00\x09\x18\x00data"))
	f.Add([]byte("xminxmaxcid.ctid..\x09\x00\x01\x09\x20\xfe\x01.......data"))
	f.Add([]byte("xminxmaxcid.ctid..\xff\x07\x01\x09\x18\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		tuple := Tuple(append(data, make([]byte, max(MinTupleSize-len(data), 0))...))
		bitmap, ok := tuple.NullBitmap()
		if ok && (tuple.DataOffset() > len(tuple) || bitmap != nil && 8*len(bitmap) < tuple.Attributes()) {
			t.Fatal("the header does not fit, yet it passed")
		}
		plain := tuple.Infomask()&HasNull == 0 && tuple.DataOffset() == MinTupleSize && tuple.Attributes() > 1
		if tuple.IsPlainThrough(1) != plain {
			t.Fatalf("IsPlainThrough is not %v", plain)
		}
	})
}

func TestLastMarked(t *testing.T) {
	var p page.Page
	for _, block := range []int{-1, 0, 3, 4, 1001, BlocksPerMapPage - 1} {
		if block >= 0 {
			p[page.HeaderSize+block/4] |= 1 << (block%4*2 + block%2)
		}
		if got := LastMarked(&p); got != block {
			t.Errorf("got %d, want %d", got, block)
		}
	}
}
