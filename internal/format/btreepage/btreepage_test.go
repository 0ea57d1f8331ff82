package btreepage

import (
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
)

func FuzzNode(f *testing.F) {
	const header = "LSN.....\x00\x00\x00\x00\x1c\x00\xd0\x1f\xf0\x1f\x04\x20xid.\xd0\x9f\x40\x00"
	const leaf = "left\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00"
	f.Add([]byte(header), []byte("\x00\x00\x01\x00\x01\x00\x20\x00a key of 24 bytes......."+leaf))
	f.Add([]byte(header), []byte("\x00\x00\x10\x00\x02\x20\x20\x20a key...tid 1.tid 2....."+leaf))
	f.Add([]byte(header), []byte("leftrght\x01\x00\x00\x00\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, start, end []byte) {
		var p page.Page
		copy(p[:], start)
		copy(p[max(page.Size-len(end), 0):], end)
		if p.Verify(1, false) != nil {
			return
		}
		if _, err := Root(&p); err != nil && !sqlstate.Is(err, sqlstate.DataCorrupted) {
			t.Fatal(err)
		}
		var node Node
		err := node.Decode(&p)
		if err == nil {
			if node.Last < node.First-1 || node.Last > p.Lines() {
				t.Fatalf("lines %d to %d of %d", node.First, node.Last, p.Lines())
			}
			_, err = node.AppendTIDs(nil, node.First, node.Last)
		}
		if err != nil && !sqlstate.Is(err, sqlstate.DataCorrupted) {
			t.Fatal(err)
		}
	})
}
