package ginpage

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/indextuple"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/tid"
)

var le = binary.LittleEndian

func storeTID(dst []byte, id tid.TID) []byte {
	return le.AppendUint16(le.AppendUint16(le.AppendUint16(dst, uint16(id.Block()>>16)), uint16(id.Block())), id.Offset())
}

func pack(id tid.TID) uint64 { return uint64(id.Block())<<offsetBits | uint64(id.Offset()) }

func unpack(packed uint64) tid.TID {
	return tid.New(uint32(packed>>offsetBits), uint16(packed&offsetMask))
}

func storeSegment(dst []byte, tids []tid.TID) []byte {
	var deltas []byte
	for i := 1; i < len(tids); i++ {
		deltas = binary.AppendUvarint(deltas, pack(tids[i])-pack(tids[i-1]))
	}
	dst = append(le.AppendUint16(storeTID(dst, tids[0]), uint16(len(deltas))), deltas...)
	return append(dst, make([]byte, len(deltas)%2)...)
}

// randomTIDs ascend, by differences of up to so many bits.
func randomTIDs(random *rand.Rand, count, deltaBits int) (tids []tid.TID) {
	for packed := uint64(1); len(tids) < count && packed < 1<<packedBits; packed += 1 + random.Uint64N(1<<random.IntN(deltaBits+1)) {
		tids = append(tids, unpack(packed))
	}
	return tids
}

func leafPage(data []byte, count int, flags uint16) *page.Page {
	p := new(page.Page)
	le.PutUint16(p[12:], uint16(DataStart+copy(p[DataStart:dataEnd], data)))
	le.PutUint16(p[14:], dataEnd)
	le.PutUint16(p[16:], dataEnd)
	le.PutUint16(p[18:], page.Size|4)
	le.PutUint32(p[dataEnd:], NoBlock)
	le.PutUint16(p[dataEnd+4:], uint16(count))
	le.PutUint16(p[dataEnd+6:], flags)
	return p
}

func TestPostingsInBothForms(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		want := randomTIDs(random, 1+random.IntN(400), 1+random.IntN(packedBits))
		var plain, segments []byte
		for _, id := range want {
			plain = storeTID(plain, id)
		}
		for run := range slices.Chunk(want, 1+random.IntN(150)) {
			segments = storeSegment(segments, run)
		}
		for _, p := range []*page.Page{leafPage(plain, len(want), FlagData|FlagLeaf), leafPage(segments, 0, FlagData|FlagLeaf|FlagCompressed)} {
			n, err := Decode(p, PostingTree)
			var got []tid.TID
			for part, parts := 0, 1+random.IntN(9); part < parts && err == nil; part++ {
				got, err = n.AppendTIDs(got, part, parts)
			}
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("from a page: got %v, %v; want %v", got, err, want)
			}
		}
		for place, list := range map[uint32][]byte{8: plain, 8 | listCompressed: storeSegment(nil, want)} {
			entry := slices.Concat(storeTID(nil, tid.New(place, uint16(len(want)))), []byte{0, 0}, list)
			if got, err := AppendList(nil, slices.Clip(entry)); err != nil || !slices.Equal(got, want) {
				t.Fatalf("from an entry: got %v, %v; want %v", got, err, want)
			}
		}
	}
}

// plainDeltas is the model of appendSegment, for a segment that starts at TID 0.
func plainDeltas(deltas []byte) (tids []tid.TID, ok bool) {
	tids = []tid.TID{0}
	for packed := uint64(0); len(deltas) > 0; {
		delta, size := binary.Uvarint(deltas)
		if size <= 0 || size > maxDeltaSize || packed+delta >= 1<<packedBits {
			return nil, false
		}
		packed, deltas = packed+delta, deltas[size:]
		tids = append(tids, unpack(packed))
	}
	return tids, true
}

func FuzzSegment(f *testing.F) {
	f.Add([]byte{1, 0x80, 1, 0xFF, 0xFF, 0x7F})
	f.Add([]byte{0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 1})
	f.Add([]byte{0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 2})
	f.Add([]byte{0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0})
	f.Add([]byte{1, 0x80})
	f.Add(slices.Repeat([]byte{0x81}, 100))
	f.Add(slices.Repeat([]byte{0x81, 0x82, 3}, 100))
	f.Fuzz(func(t *testing.T, deltas []byte) {
		want, ok := plainDeltas(deltas)
		got, err := appendSegment(nil, append(make([]byte, segmentHeaderSize), deltas...))
		if (err == nil) != ok || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func FuzzEntry(f *testing.F) {
	f.Add(storeSegment([]byte{0, 0x80, 16, 0, 2, 0, 0, 0, 1, 0, 0, 0, 7, 0, 0, 0}, []tid.TID{1, 2}))
	f.Add([]byte{0, 0, 9, 0, 0xFF, 0xFF, 0, 0x80, 1, 0, 0, 0, 0, 0, 0, 0, 2, 0, 3})
	f.Fuzz(func(t *testing.T, tuple []byte) {
		if len(tuple) < indextuple.HeaderSize {
			return
		}
		for columns := 1; columns <= 2; columns++ {
			var k Key
			if k.Open(tuple, columns) != nil {
				continue
			}
			if k.Column >= columns || k.Category > NullItem {
				t.Fatalf("decoded column %d, category %d", k.Column, k.Category)
			}
			if stored, err := k.Stored(attr.Layout{Length: attr.Varlena, Align: 4}); k.Category == Value && err == nil && stored == nil {
				t.Fatal("a value decoded as NULL")
			}
		}
		if tids, err := AppendList(nil, tuple); err == nil && len(tids) != ListLength(tuple) {
			t.Fatalf("%d TIDs in a list of %d", len(tids), ListLength(tuple))
		}
	})
}

func FuzzPostingPage(f *testing.F) {
	f.Add(storeSegment(nil, []tid.TID{1, 2, 1 << 30}), uint16(0), uint16(FlagData|FlagLeaf|FlagCompressed))
	f.Add(storeTID(nil, 1), uint16(1), uint16(FlagData|FlagLeaf))
	f.Add([]byte{0, 0, 5, 0}, uint16(815), uint16(FlagData))
	f.Fuzz(func(t *testing.T, data []byte, count, flags uint16) {
		n, err := Decode(leafPage(data, int(count), flags), PostingTree)
		if err != nil {
			return
		}
		if !n.Leaf {
			n.ChildAt(n.Children() - 1)
			return
		}
		_, estimateErr := n.EstimateTIDs()
		if tids, err := n.AppendTIDs(nil, 0, 1); err == nil && (estimateErr != nil || len(tids) > page.Size) {
			t.Fatalf("%d TIDs, and the estimate gave %v", len(tids), estimateErr)
		}
	})
}
