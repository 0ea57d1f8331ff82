package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/peterh/liner"

	"github.com/pgsift/pgsift/internal/cli/script"
)

func TestHistoryIsPrivateAndJoinsLines(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	h := loadHistory(new(liner.State))
	var splitter script.Splitter
	for _, line := range []string{"SELECT (1", ");", "", `\dt`, "SELECT -- why", "'a", "b';"} {
		splitter.Feed(line)
		h.addLine(line, splitter.Pending())
	}
	saved, err := os.ReadFile(h.path)
	if want := "SELECT (1 );\n\\dt\nSELECT -- why\n'a\nb';\n"; err != nil || string(saved) != want {
		t.Errorf("saved %q (%v), want %q", saved, err, want)
	}
	if info, err := os.Stat(h.path); err != nil || info.Mode() != 0o600 {
		t.Errorf("the file is %v (%v)", info, err)
	}
}

func TestHistoryStaysOutOfClusters(t *testing.T) {
	for _, marker := range []string{"global/pg_control", "PG_18_202506291"} {
		cluster, link := t.TempDir(), filepath.Join(t.TempDir(), "home")
		must(t, os.MkdirAll(filepath.Join(cluster, marker), 0o700))
		must(t, os.Mkdir(filepath.Join(cluster, "inner"), 0o700))
		must(t, os.Symlink(filepath.Join(cluster, "inner"), link))
		t.Setenv("XDG_STATE_HOME", "")
		for _, home := range []string{cluster, link} {
			t.Setenv("HOME", home)
			if path := historyPath(); path != "" {
				t.Errorf("history would go to %s", path)
			}
		}
	}
}
