package slot

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"
)

// seal gives any contents a good header. Real files are decoded in the tests of package vacuum.
func seal(contents []byte) []byte {
	data := append(make([]byte, nameAt), contents...)
	binary.LittleEndian.PutUint32(data, magic)
	binary.LittleEndian.PutUint32(data[versionAt:], newestFormat)
	binary.LittleEndian.PutUint32(data[lengthAt:], uint32(len(contents)))
	binary.LittleEndian.PutUint32(data[checksumAt:], crc32.Checksum(data[versionAt:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte{}, uint(0))
	f.Add(append([]byte("standby"), make([]byte, 177)...), uint(90))
	f.Add(slices.Repeat([]byte{'x'}, 184), uint(13))
	f.Fuzz(func(t *testing.T, contents []byte, at uint) {
		data := seal(contents)
		if state, err := Decode(data); (err == nil) != (len(data) >= minBytes) || len(state.Name) > databaseAt-nameAt {
			t.Errorf("got %+v and %v", state, err)
		}
		data[at%uint(len(data))]++
		if _, err := Decode(data); err == nil {
			t.Error("a changed byte went unnoticed")
		}
	})
}
