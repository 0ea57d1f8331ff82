package spill

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func TestArenaKeepsItsBytesPastTheBudget(t *testing.T) {
	arena := NewFolder(t.TempDir()).NewArena(arenaBlock)
	var taken [][]byte
	for i, size := range []int{100, arenaBlock - 200, 8192, arenaBlock + 1, 1, arenaBlock} {
		b, err := arena.Alloc(size)
		if err != nil || len(b) != size || bytes.Count(b, []byte{0}) != size {
			t.Fatalf("%d bytes gave %d, not all zeros (%v)", size, len(b), err)
		}
		b[0], b[size-1] = byte(i+1), byte(i+1)
		taken = append(taken, b)
		if spilled := arena.file.Size() > 0; spilled != (i >= 2) {
			t.Errorf("after allocation %d, the file has %d bytes", i, arena.file.Size())
		}
	}
	if size, held := arena.file.Size(), arena.Fit(arenaBlock-1); held != 0 || arena.file.Size() != size+arenaBlock {
		t.Errorf("under a lower budget it holds %d bytes, and the file went from %d to %d", held, size, arena.file.Size())
	}
	if held := arena.Fit(2 * arenaBlock); held != arenaBlock {
		t.Errorf("the budget rose to %d", held)
	}
	for i, b := range taken {
		if b[0] != byte(i+1) || b[len(b)-1] != byte(i+1) {
			t.Errorf("allocation %d has changed", i)
		}
	}
	if err := arena.Close(); err != nil {
		t.Error(err)
	}
	if _, err := NewFolder(filepath.Join(t.TempDir(), "absent")).NewArena(0).Alloc(1); !sqlstate.Is(err, sqlstate.UndefinedFile) {
		t.Errorf("a missing folder gave %v", err)
	}
}
