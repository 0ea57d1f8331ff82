package outfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNameTakenMeanwhile(t *testing.T) {
	for _, force := range []bool{false, true} {
		folder := t.TempDir()
		path := filepath.Join(folder, "file")
		f, err := Rules{Force: force, IsInSource: func(string) bool { return false }}.Create(path)
		must(t, err)
		_, err = f.Write([]byte("ours"))
		must(t, err)
		must(t, os.WriteFile(path, []byte("theirs"), 0o600))

		want := map[bool]string{false: "theirs", true: "ours"}[force]
		if err := f.Commit(); force != (err == nil) || !force && !sqlstate.Is(err, sqlstate.DuplicateFile) {
			t.Errorf("force %v: %v", force, err)
		}
		f.Discard()
		got, err := os.ReadFile(path)
		must(t, err)
		if entries, _ := os.ReadDir(folder); string(got) != want || len(entries) != 1 {
			t.Errorf("force %v: the file has %q, and the folder %v", force, got, entries)
		}
	}
}
