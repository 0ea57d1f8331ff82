package page

import (
	"encoding/binary"
	"testing"
)

func FuzzPage(f *testing.F) {
	f.Add([]byte{}, uint32(0))
	f.Add([]byte{1}, uint32(0))
	f.Add([]byte("LSN.....\x00\x00\x04\x00\x20\x00\xe0\x1f\x00\x20\x04\x20xid.\xe0\x9f\x40\x00\xff\xff\xff\xff"), uint32(SegmentBlocks))
	f.Fuzz(func(t *testing.T, start []byte, block uint32) {
		var p Page
		copy(p[:], start)
		if p.Verify(block, false) != nil || p.IsNew() {
			return
		}
		if p.Lower()+len(p.Special()) > Size {
			t.Fatal("the line pointers overlap the special space")
		}
		for n := 1; n <= p.Lines(); n++ {
			if item := p.Item(p.Line(n), 8); item != nil && len(item) < 8 {
				t.Fatalf("item %d has %d bytes", n, len(item))
			}
		}
		binary.LittleEndian.PutUint16(p[checksumOffset:], p.Checksum(block))
		if err := p.Verify(block, true); err != nil || p.Verify(block^1, true) == nil {
			t.Fatalf("the checksum must hold at its own block alone: %v", err)
		}
	})
}
