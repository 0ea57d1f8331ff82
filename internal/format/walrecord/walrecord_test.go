package walrecord

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
)

// Real records are checked where they are replayed. These are the edges that a server does not write.

func release(t testing.TB, major string) *version.Release {
	t.Helper()
	r, err := version.ByMajor(major)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func seal(manager Manager, info byte, body []byte) []byte {
	whole := append(make([]byte, HeaderSize), body...)
	binary.LittleEndian.PutUint32(whole, uint32(len(whole)))
	whole[16], whole[17] = info, byte(manager)
	binary.LittleEndian.PutUint32(whole[crcOffset:], crc32.Checksum(slices.Concat(body, whole[:crcOffset]), castagnoli))
	return whole
}

func shorts(values ...int) (data []byte) {
	for _, v := range values {
		data = binary.LittleEndian.AppendUint16(data, uint16(v))
	}
	return data
}

// imageBody has one block, with an image whose hole starts at byte 100.
func imageBody(flags byte, stored []byte, holeLength ...int) []byte {
	return slices.Concat([]byte{0, blockHasImage, 0, 0}, shorts(len(stored), 100), []byte{flags}, shorts(holeLength...), make([]byte, 16), stored)
}

// imageBodies returns a page with a hole, and bodies that hold it in each form.
func imageBodies(t testing.TB) (page.Page, [][]byte) {
	packed := bytes.Repeat([]byte("tuple"), 100)
	var want page.Page
	hole := page.Size - len(packed)
	copy(want[:], packed[:100])
	copy(want[100+hole:], packed[100:])
	encoder, err := zstd.NewWriter(nil)
	block := make([]byte, page.Size)
	size, lz4Err := lz4.CompressBlock(packed, block, nil)
	if err != nil || lz4Err != nil {
		t.Fatal(err, lz4Err)
	}
	pglz := []byte{0x60, 't', 'u', 'p', 'l', 'e', 0x0F, 5, 255, 0x0F, 5, 204}
	return want, [][]byte{
		imageBody(0x03, packed), imageBody(0x07, pglz, hole), imageBody(0x0B, block[:size], hole),
		imageBody(0x13, encoder.EncodeAll(packed, nil), hole),
	}
}

func TestImagesOverwriteTheWholePage(t *testing.T) {
	want, bodies := imageBodies(t)
	newest := release(t, "18")
	for i, body := range bodies {
		var r Record
		whole, got := seal(XLogManager, 0xB0, body), page.Page(bytes.Repeat([]byte{0xEE}, page.Size))
		if err := r.Decode(whole, newest); err != nil || !CheckCRC(whole) || r.Kind != PageImage || !r.Blocks[0].Replaces() {
			t.Fatalf("form %d: %+v, error %v", i, r, err)
		}
		if err := r.Blocks[0].Image(&got); err != nil || got != want {
			t.Errorf("form %d gives another page (error %v)", i, err)
		}
		if n := testing.AllocsPerRun(10, func() { _ = r.Decode(whole, newest) }); n > 0 {
			t.Errorf("decoding form %d allocates %v times", i, n)
		}
		whole[len(whole)-1]++
		if CheckCRC(whole) {
			t.Errorf("form %d passes its CRC with a byte changed", i)
		}
	}
}

func TestMalformedRecordsAreCorrupt(t *testing.T) {
	block := func(id, flags byte) []byte { return append([]byte{id, flags, 0, 0}, make([]byte, 16)...) }
	for name, body := range map[string][]byte{
		"main data cut short":     {idShortMain, 5, 1},
		"bytes left over":         {idShortMain, 1, 1, 2},
		"huge main data":          {idLongMain, 0xFF, 0xFF, 0xFF, 0xFF},
		"a header cut short":      block(0, 0)[:10],
		"blocks out of order":     slices.Concat(block(1, 0), block(0, 0)),
		"an ID out of range":      block(33, 0),
		"an unknown fork":         block(0, 4),
		"no file to be the same":  block(0, blockSameFile),
		"data without a length":   block(0, blockHasData),
		"a hole past the end":     imageBody(0x07, []byte{1}, page.Size),
		"an image without a hole": imageBody(0x02, make([]byte, 200)),
	} {
		var r Record
		if err := r.Decode(seal(HeapManager, 0, body), release(t, "18")); !sqlstate.Is(err, sqlstate.DataCorrupted) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}

func TestParseLSN(t *testing.T) {
	if got, err := ParseLSN(" 1a/000000ff\r\n"); err != nil || got != 0x1A000000FF || got.String() != "1A/FF" {
		t.Errorf("got %s, error %v", got, err)
	}
	for _, text := range []string{"", "12", "/1", "1/", "1/2/3", "100000000/0", "-1/0", "0x1/2"} {
		if _, err := ParseLSN(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzDecode(f *testing.F) {
	_, bodies := imageBodies(f)
	for _, body := range bodies {
		f.Add(byte(XLogManager), byte(0xB0), true, body)
	}
	f.Add(byte(TransactionManager), byte(0x80), true, slices.Concat([]byte{idShortMain, 20}, make([]byte, 8), shorts(2, 0, 1, 0, 77, 0)))
	f.Add(byte(Heap2Manager), byte(0x30), false,
		slices.Concat([]byte{0, blockHasData, 12, 0}, make([]byte, 16), []byte{idShortMain, 6}, make([]byte, 12), shorts(0, 0, 1)))
	f.Fuzz(func(t *testing.T, manager, info byte, newest bool, body []byte) {
		var r Record
		if r.Decode(seal(Manager(manager), info, body), release(t, map[bool]string{false: "14", true: "18"}[newest])) != nil {
			return
		}
		size := len(r.Main)
		for i := range r.Blocks {
			b := &r.Blocks[i]
			size += len(b.Data) + len(b.image.stored)
			if b.HasImage {
				_ = b.Image(new(page.Page))
			}
			if work, err := r.Cleanup(b.Data); err == nil {
				if frozen := maps.Collect(work.Freezes()); 2*len(frozen) > len(b.Data) {
					t.Errorf("%d bytes freeze %d lines", len(b.Data), len(frozen))
				}
			}
		}
		if rows, err := r.RowChange(); err == nil && rows.New != nil {
			data := Read(rows.New.Data)
			for i := range rows.Added {
				_, _ = rows.NewLine(i), rows.NextRow(&data)
			}
		}
		end, _ := r.TransactionEnd()
		multi, _ := r.MultiXact()
		if size > len(body) || 4*len(end.Subtransactions)+fileBytes*len(end.Dropped) > size || 8*len(multi.Members) > size {
			t.Errorf("%d bytes decode to more than they hold", len(body))
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	insert := slices.Concat([]byte{0, blockHasData, 40, 0}, make([]byte, 16), []byte{idShortMain, 3}, make([]byte, 43))
	whole, newest := seal(HeapManager, 0, insert), release(b, "18")
	var r Record
	for b.Loop() {
		if err := r.Decode(whole, newest); err != nil {
			b.Fatal(err)
		}
	}
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)
