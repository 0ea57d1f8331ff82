package twophase

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strconv"
	"testing"

	"github.com/pgsift/pgsift/internal/format/version"
)

// seal gives any contents a good length and checksum. Real files are decoded in the tests of package vacuum.
func seal(contents []byte) []byte {
	data := append(make([]byte, xidAt), contents...)
	binary.LittleEndian.PutUint32(data, magicWithOrigin)
	binary.LittleEndian.PutUint32(data[lengthAt:], uint32(len(data)+checksumBytes))
	return binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)))
}

func release(t testing.TB, major string) *version.Release {
	t.Helper()
	r, err := version.ByMajor(major)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestRecordsMustEnd(t *testing.T) {
	for major, headerBytes := range map[string]int{"14": 64, "15": 72, "18": 72} {
		for size := range headerBytes + recordHeaderBytes + 1 - xidAt {
			if _, err := Decode(seal(make([]byte, size)), release(t, major)); (err == nil) != (xidAt+size == headerBytes+recordHeaderBytes) {
				t.Errorf("version %s, %d bytes: %v", major, size, err)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte{}, uint(0))
	f.Add(make([]byte, 200), uint(90))
	f.Add(slices.Repeat([]byte{0xFF}, 200), uint(5))
	f.Add(slices.Repeat([]byte{1, 0, 0, 0}, 80), uint(30))
	f.Fuzz(func(t *testing.T, contents []byte, at uint) {
		data, r := seal(contents), release(t, strconv.Itoa(14+int(at%5)))
		if got, _ := Decode(data, r); len(got.Name)+4*len(got.Subtransactions)+lockTagBytes*len(got.Locked) > len(data) {
			t.Errorf("%+v is more than the file holds", got)
		}
		data[at%uint(len(data))]++
		if _, err := Decode(data, r); err == nil {
			t.Error("a changed byte went unnoticed")
		}
	})
}
