package pgbackrest

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const sampleManifest = `[backrest]
backrest-format=5

[backup]
backup-label="20270101-222106F"
backup-reference="20270101-222106F"

[backup:option]
option-compress=true

[target:file]
pg_data/PG_VERSION={"checksum":"24b9c1f3fddff79893e5304f998f2f95ebebd149","size":3}
pg_data/base/1/1247={"bi":1,"bim":109,"bni":1,"bno":147611,"checksum":"3758","repo-size":1070,"size":122880}
pg_data/x=y={"size":0}

[target:path]
pg_data={}
`

// sampleMap has five blocks, with checksums of one byte. A second backup holds the second.
var sampleMap, _ = hex.DecodeString("00" + "06029df72497eb010a00a0" + "0e01fdf107a9be01a1" + "070501a2a3a4")

func TestBlockMap(t *testing.T) {
	file := fileEntry{Size: 5 * blockSizeUnit, BlockUnits: 1, ChecksumSize: 1}
	got, err := decodeBlockMap(sampleMap, file, 2)
	must(t, err)
	want := &blockMap{
		superBlocks: []superBlock{{0, 2, 605085, 3762, []stretch{{0, 0, 1}, {2, 2, 3}}}, {1, 1, 129277, 2239, []stretch{{1, 0, 1}}}},
		owners:      []int32{0, 1, 0, 0, 0},
		checksums:   []byte{0xa0, 0xa1, 0xa2, 0xa3, 0xa4},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for end := range sampleMap {
		if _, err := decodeBlockMap(sampleMap[:end], file, 2); err == nil {
			t.Errorf("its first %d bytes are accepted", end)
		}
	}
	if _, err := decodeBlockMap(sampleMap, file, 1); err == nil {
		t.Error("a reference that the manifest lacks is accepted")
	}
}

func FuzzBlockMap(f *testing.F) {
	f.Add(sampleMap, uint32(5*blockSizeUnit), uint8(0), uint8(0))
	f.Fuzz(func(t *testing.T, data []byte, size uint32, units, checksumSize uint8) {
		file := fileEntry{Size: int64(size), BlockUnits: int64(units) + 1, ChecksumSize: int(checksumSize)%maxChecksumSize + 1}
		m, err := decodeBlockMap(data, file, 3)
		if err != nil {
			return
		}
		placed := 0
		for i, super := range m.superBlocks {
			if super.offset < 0 || super.length <= 0 || len(super.stretches) == 0 {
				t.Fatalf("a super block is %+v", super)
			}
			for _, s := range super.stretches {
				placed += int(s.count)
				if slices.ContainsFunc(m.owners[s.inFile:][:s.count], func(owner int32) bool { return int(owner) != i }) {
					t.Fatalf("%+v is not all in super block %d", s, i)
				}
			}
		}
		if placed != len(m.owners) || len(m.checksums) != placed*file.ChecksumSize {
			t.Fatalf("%d of %d blocks are placed, with %d bytes of checksums", placed, len(m.owners), len(m.checksums))
		}
	})
}

func TestManifestOfAnOldRelease(t *testing.T) {
	parsed, err := parseInfo(signed(sampleManifest))
	must(t, err)
	m, err := decodeManifest(parsed)
	must(t, err)
	value, _ := find(m.files, "pg_data/PG_VERSION")
	entry, err := m.decodeFile(value)
	must(t, err)
	if m.compression != "gz" || entry.StoredSize != 3 || entry.Reference != m.backup.Label || !slices.Equal(m.list(dataTarget), []string{"PG_VERSION", "x=y"}) {
		t.Errorf("compression %q, entry %+v, files %q", m.compression, entry, m.list(dataTarget))
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(sampleManifest)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parseInfo([]byte(text))
		// With the right checksum, the rest gets to see it.
		parsed, err := parseInfo(signed(text))
		if err != nil {
			return
		}
		_, _ = decodeCatalog(parsed)
		_, _ = decodeArchives(parsed)
		m, err := decodeManifest(parsed)
		if err != nil {
			return
		}
		for _, name := range m.list(dataTarget) {
			if _, ok := find(m.files, dataTarget+"/"+name); !ok {
				t.Fatalf("%q is listed, but not found", name)
			}
		}
		for _, e := range m.files {
			entry, err := m.decodeFile(e.value)
			if err == nil && entry.MapSize > 0 {
				_, _ = decodeBlockMap(sampleMap, entry, len(m.references))
			}
		}
	})
}

func FuzzFraming(f *testing.F) {
	f.Add([]byte("Salted__12345678sixteen bytes..."), uint8(0), true, false)
	f.Add([]byte("\x78\x9c\x03\x00\x00\x00\x00\x01"), uint8(1), false, true)
	f.Fuzz(func(t *testing.T, stored []byte, kind uint8, encrypted, raw bool) {
		framing := framing{compression: []compression{"", "gz", "zst", "lz4", "bz2"}[kind%5], raw: raw}
		if encrypted {
			framing.passphrase = "x"
		}
		plain := framing.open(bytes.NewReader(stored))
		_, _ = io.CopyN(io.Discard, plain, 1<<20)
		must(t, plain.Close())
	})
}

func manifestOf(files int) []byte {
	var lines strings.Builder
	for i := range files {
		fmt.Fprintf(&lines, `pg_data/base/5/%07d={"bni":2,"bno":%d,"checksum":"%040x","checksum-page":true,"rck":"%040x","repo-size":57,"size":8192}`+"\n", i, i, i, i)
	}
	return signed(strings.Replace(sampleManifest, "pg_data/x=y", lines.String()+"pg_data/x=y", 1))
}

func TestManifestAllocatesNothingForEachFile(t *testing.T) {
	text := manifestOf(20_000)
	allocations := testing.AllocsPerRun(1, func() {
		parsed, err := parseInfo(text)
		must(t, err)
		_, err = decodeManifest(parsed)
		must(t, err)
	})
	if allocations > 400 {
		t.Errorf("it takes %.0f allocations", allocations)
	}
}
