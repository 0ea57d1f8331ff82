package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/storage/cache"
)

func TestCacheCommand(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	notes := filepath.Join(dir, "notes")
	must(t, os.WriteFile(notes, nil, 0o600))
	c, err := cache.Open(cache.Options{Dir: dir})
	must(t, err)
	entry, err := c.Lease("a tar file", "/backups/\x1b[2J/base.tar.gz")
	must(t, err)
	must(t, entry.File("512", 20000).Write(make([]byte, 20000)))

	wantParts(t, run(t, "cache", "--cache-dir", dir, "--cache-size", "20GB").stdout,
		"has 20 kB, of at most 20 GB.", `/backups/\x1B[2J/base.tar.gz | unpacked |     1 | 20 kB | in use`)
	run(t, "cache", "clear", "--cache-dir", dir).wantError(t, "20 kB of the cache could not be deleted")
	must(t, entry.Close())
	var report cache.Report
	must(t, json.Unmarshal([]byte(run(t, "cache", "--cache-dir", dir, "--json").stdout), &report))
	if len(report.Entries) != 1 || report.Entries[0].InUse || report.Dir != dir {
		t.Errorf("got %+v", report)
	}
	for _, args := range [][]string{{"cache", "clean"}, {"cache", "clear", dir}, {"cache", "clear", "--cache-dir", ""}} {
		if got := run(t, args...); got.status != statusUsage {
			t.Errorf("%q gave %+v", args, got)
		}
	}
	if got := run(t, "cache", "--clear", "--cache-dir", dir); got.status != statusDone || !strings.HasPrefix(got.stdout, "Deleted 20 kB.") {
		t.Errorf("got %+v", got)
	}
	if left, err := filepath.Glob(filepath.Join(dir, "*")); len(left) != 1 || left[0] != notes {
		t.Errorf("the folder has %q (%v)", left, err)
	}
	run(t, "cache", "--cache-dir", notes).wantError(t, "could not use the cache folder")
}
