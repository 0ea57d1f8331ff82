package basebackup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

func write(t *testing.T, name string, data []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestWALFolder(t *testing.T) {
	const from = "000000030000000A00000005"
	later := []string{
		"00000002.history", "00000003.history.gz", "000000030000000A/000000030000000A00000006.gz", from,
		"000000030000000B/000000030000000B00000000", "00000004.history", "000000040000000B00000001.partial",
		"pg_wal/00000002.history", "pg_wal/000000040000000B00000002",
	}
	earlier := []string{"000000010000000000000001", "0000000300000009/0000000300000009000000FF", "000000030000000A00000004"}
	// Each timeline has more earlier segments than a request lists.
	for i := range 2 * repository.EntriesAtMost {
		earlier = append(earlier, fmt.Sprintf("%08X00000001%08X", 2+i%2, i))
	}
	histories := slices.DeleteFunc(slices.Clone(later), func(name string) bool { return !strings.Contains(name, ".history") })
	folder := t.TempDir()
	for _, name := range slices.Concat(later, earlier, []string{"xlog.db", "spare/000000040000000B00000003"}) {
		write(t, filepath.Join(folder, name), nil)
	}
	for start, want := range map[string][]string{from: later, "": slices.Concat(later, earlier), strings.Repeat("F", len(from)): histories} {
		objects, err := WALFolder(blob.Local, folder[1:]).List(t.Context(), repository.Segments{From: start})
		var got []string
		for _, object := range objects {
			got = append(got, strings.TrimPrefix(object.Key, folder[1:]+"/"))
		}
		if err != nil || !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("from %q: got %d files, %v", start, len(got), err)
		}
	}
	objects, err := WALFolder(blob.Local, folder[1:]).List(t.Context(), repository.Segments{Horizon: "00000000"})
	if err != nil || len(objects) != 1+len(histories) {
		t.Errorf("up to a horizon: got %v, %v", objects, err)
	}
}
