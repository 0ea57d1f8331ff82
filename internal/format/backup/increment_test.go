package backup

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
)

func incrementHead(truncation uint32, blocks ...uint32) []byte {
	head, _ := binary.Append(nil, binary.LittleEndian, append([]uint32{incrementalMagic, uint32(len(blocks)), truncation}, blocks...))
	return head
}

// decodeStart gives DecodeIncrement what it asks for of a file that goes on with zeros.
func decodeStart(start []byte, size int64) (Increment, error) {
	head := make([]byte, IncrementHeadBytes(size))
	copy(head, start)
	return DecodeIncrement(head, size)
}

func TestIncrement(t *testing.T) {
	many := make([]uint32, 2046)
	for i := range many {
		many[i] = uint32(i)
	}
	for _, c := range []struct {
		blocks             []uint32
		truncation, length uint32
		offset             int64
	}{
		{nil, 7, 7, 12},
		{[]uint32{1, 9}, 4, 10, page.Size},
		{many[:2045], 3000, 3000, page.Size},
		{many, 0, 2046, 2 * page.Size},
	} {
		got, err := decodeStart(incrementHead(c.truncation, c.blocks...), c.offset+int64(len(c.blocks))*page.Size)
		if err != nil || !slices.Equal(got.Blocks, c.blocks) || got.Offset != c.offset || got.Length() != c.length {
			t.Errorf("%d pages: offset %d, length %d, %v", len(c.blocks), got.Offset, got.Length(), err)
		}
	}
	for _, head := range [][]byte{
		nil, incrementHead(0, 1), incrementHead(0, 2, 2), incrementHead(0, 1, page.SegmentBlocks), incrementHead(page.SegmentBlocks+1, 1, 2),
	} {
		if _, err := decodeStart(head, 3*page.Size); !sqlstate.Is(err, sqlstate.DataCorrupted) {
			t.Errorf("%x gave %v", head, err)
		}
	}
}

func TestIncrementalLabel(t *testing.T) {
	text := label + "INCREMENTAL FROM LSN: 1/2000028\nINCREMENTAL FROM TLI: 2\n"
	if got, err := DecodeLabel(text); err != nil || got.ParentStart != 0x102000028 || got.ParentTimeline != 2 || CombinedLabel(text) != label {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := DecodeLabel(label + "INCREMENTAL FROM LSN: 1/A000028\nINCREMENTAL FROM TLI: 3\n"); err == nil {
		t.Error("a backup is its own parent")
	}
}

func FuzzIncrement(f *testing.F) {
	f.Add(incrementHead(7), uint64(12))
	f.Add(incrementHead(4, 1, 9), uint64(3*page.Size))
	f.Fuzz(func(t *testing.T, start []byte, unsigned uint64) {
		size := int64(unsigned &^ (1 << 63))
		got, err := decodeStart(start, size)
		if err != nil && !sqlstate.Is(err, sqlstate.DataCorrupted) {
			t.Fatal(err)
		}
		if err == nil && (!slices.IsSorted(got.Blocks) || got.Length() > page.SegmentBlocks || got.Offset+int64(len(got.Blocks))*page.Size != size) {
			t.Errorf("a file of %d bytes is %+v", size, got)
		}
	})
}
