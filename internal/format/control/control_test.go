package control

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
)

func FuzzDecode(f *testing.F) {
	release, err := version.ByMajor("18")
	if err != nil {
		f.Fatal(err)
	}
	end := release.Control.CRC
	valid := make([]byte, end+4)
	for offset, word := range map[int]uint32{12: release.Catalog, 16: 1, 204: 8, 216: 8192, 220: 131072, 224: 8192, 228: 1 << 24, 232: 64, 236: 32, 240: 1996} {
		binary.LittleEndian.PutUint32(valid[offset:], word)
	}
	binary.LittleEndian.PutUint64(valid[208:], math.Float64bits(1234567))
	f.Add(valid)
	f.Add(valid[:100])
	f.Add(make([]byte, 512))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) >= end+4 {
			binary.LittleEndian.PutUint32(data[end:], crc32.Checksum(data[:end], crc32.MakeTable(crc32.Castagnoli)))
		}
		file, err := Decode(data, release)
		if err != nil {
			if !sqlstate.Is(err, sqlstate.DataCorrupted) && !sqlstate.Is(err, sqlstate.FeatureNotSupported) {
				t.Fatal(err)
			}
			return
		}
		if size := binary.LittleEndian.Uint32(data[216:]); size != 8192 || file.State.String() == "" {
			t.Fatalf("accepted the block size %d in state %q", size, file.State)
		}
		data[64]++
		if _, err := Decode(data, release); !sqlstate.Is(err, sqlstate.DataCorrupted) {
			t.Fatalf("a changed byte gave %v", err)
		}
	})
}
