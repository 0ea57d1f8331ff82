package backup

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const manifestBody = `{ "PostgreSQL-Backup-Manifest-Version": 1,
"Files": [
{ "Path": "base/5/1", "Size": 9, "Last-Modified": "2026-03-02 14:05:00 GMT", "Checksum-Algorithm": "CRC32C", "Checksum": "839206e3" },
{ "Encoded-Path": "ff", "Size": 0, "Last-Modified": "2026-03-02 14:05:00 GMT" },
{ "Path": "base/5/2", "Size": 8192, "Last-Modified": "2026-03-02 14:05:00 GMT" }
],
"WAL-Ranges": [
{ "Timeline": 2, "Start-LSN": "0/3000000", "End-LSN": "0/3000100" },
{ "Timeline": 1, "Start-LSN": "0/2000028", "End-LSN": "0/3000000" }
],
`

func sealed(body string) []byte {
	return fmt.Appendf(nil, "%s\"Manifest-Checksum\": \"%x\"}\n", body, sha256.Sum256([]byte(body)))
}

func TestManifest(t *testing.T) {
	text := sealed(manifestBody)
	m, err := DecodeManifest(text)
	if err != nil || m.Start != 0x2000028 {
		t.Fatalf("got %+v, %v", m, err)
	}
	checked, _ := m.Entry("base/5/1")
	digest := checked.NewHash()
	digest.Write([]byte("123456789"))
	if checked.Size != 9 || !bytes.Equal(digest.Sum(nil), checked.Checksum) {
		t.Errorf("the entry is %+v", checked)
	}
	if unchecked, err := m.Entry("base/5/2"); err != nil || unchecked.Size != 8192 || unchecked.NewHash != nil {
		t.Errorf("the entry with no checksum is %+v, %v", unchecked, err)
	}
	if absent, err := m.Entry("base/5/3"); absent != nil || err != nil {
		t.Errorf("the absent entry is %+v, %v", absent, err)
	}
	for _, damaged := range [][]byte{nil, text[:len(text)/2], bytes.Replace(text, []byte("8192"), []byte("8193"), 1)} {
		if _, err := DecodeManifest(damaged); !sqlstate.Is(err, sqlstate.DataCorrupted) {
			t.Errorf("%q gave %v", damaged, err)
		}
	}
}

func FuzzManifest(f *testing.F) {
	f.Add(manifestBody)
	f.Add(`{ "Path": "base/5/1", "Size": "x", "Checksum-Algorithm": "MD5", "Checksum": "0" }`)
	f.Fuzz(func(t *testing.T, body string) {
		m, err := DecodeManifest(sealed(body + "\n"))
		if err != nil {
			t.Fatal(err)
		}
		for path := range m.lines {
			entry, err := m.Entry(path)
			if (entry == nil) != sqlstate.Is(err, sqlstate.DataCorrupted) {
				t.Errorf("%q gave %+v, %v", path, entry, err)
			}
		}
	})
}
