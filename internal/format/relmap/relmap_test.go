package relmap

import (
	"encoding/binary"
	"hash/crc32"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
)

func FuzzDecode(f *testing.F) {
	release, err := version.ByMajor("18")
	if err != nil {
		f.Fatal(err)
	}
	const end = 520
	for _, count := range []byte{0, 3, 64, 65} {
		f.Add(append([]byte{0x17, 0x27, 0x59, 0, count}, make([]byte, end-1)...))
	}
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) >= end+4 {
			binary.LittleEndian.PutUint32(data[end:], crc32.Checksum(data[:end], crc32.MakeTable(crc32.Castagnoli)))
		}
		if files, err := Decode(data, release); err == nil && len(files) <= release.RelationMapSlots {
			data[9]++
		}
		if _, err := Decode(data, release); !sqlstate.Is(err, sqlstate.DataCorrupted) {
			t.Fatalf("a damaged map gave %v", err)
		}
	})
}
