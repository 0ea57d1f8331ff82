package basebackup

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// The file is cut, regrown with zeros and changed between backups. Each edition gives all of itself, as a stream would.
func TestRebuiltIsTheFileAtItsLastBackup(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	newPage := func() []byte { return bytes.Repeat([]byte{byte(1 + random.IntN(255))}, page.Size) }
	for range 200 {
		var file []byte
		for range random.IntN(12) {
			file = append(file, newPage()...)
		}
		editions := []edition{{File: text(bytes.Clone(file))}}
		for range 1 + random.IntN(3) {
			increment := &backup.Increment{Offset: page.Size, TruncationLength: random.Uint32N(14)}
			kept := int(increment.TruncationLength) * page.Size
			file = append(file[:min(kept, len(file))], make([]byte, 16*page.Size)...)
			stored := bytes.Repeat([]byte{0xEE}, page.Size)
			for block := range uint32(16) {
				if random.IntN(4) == 0 {
					increment.Blocks, stored = append(increment.Blocks, block), append(stored, newPage()...)
					copy(file[block*page.Size:], stored[len(stored)-page.Size:])
				}
			}
			file = file[:increment.Length()*page.Size]
			editions = append([]edition{{text(stored), increment}}, editions...)
		}
		got := rebuilt{uint32(len(file) / page.Size), editions}
		first := random.Int64N(int64(got.blocks)+1) * page.Size
		given := make([]bool, got.blocks)
		err := got.Fetch(t.Context(), []repository.Span{{Offset: first, Length: got.Size() - first}}, func(offset int64, data []byte) error {
			if !bytes.HasPrefix(file[offset:], data) {
				t.Errorf("the %d bytes at %d differ", len(data), offset)
			}
			for at := range len(data) / page.Size {
				given[int(offset/page.Size)+at] = true
			}
			return nil
		})
		if err != nil || slices.Contains(given[first/page.Size:], false) {
			t.Fatalf("from %d it gave %v (%v)", first, given, err)
		}
	}
}
