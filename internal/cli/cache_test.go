package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/cache"
)

func TestCacheCommand(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	notes := filepath.Join(dir, "notes")
	must(t, os.WriteFile(notes, nil, 0o600))
	entry, err := cache.Lease(cache.Options{Dir: dir}, "a tar file", "/backups/\x1b[2J/base.tar.gz")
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

func TestAnEncryptedBucketIsCachedAsItIsStored(t *testing.T) {
	t.Parallel()
	fixture, dir := pgtest.Fixture(t, "pgbackrest-aes-timeline-pg16"), t.TempDir()
	variables := append(keysOf(fixture), pgtest.S3Environment(pgtest.ServeS3(t, fixture.Dir))...)
	requests := func() (count int) {
		got := runWith(t, variables, "query", "-D", "s3://backups", "--cache-dir", dir, "-c", "SELECT count(*) FROM orders")
		_, traffic, _ := strings.Cut(got.stderr, " MB from ")
		if _, err := fmt.Sscanf(traffic, "%s in %d requests", new(string), &count); err != nil || got.status != statusDone {
			t.Fatalf("%v: %+v", err, got)
		}
		return count
	}
	if cold, warm := requests(), requests(); warm > cold/2 {
		t.Errorf("the first query made %d requests, and the second %d", cold, warm)
	}
	wantParts(t, run(t, "cache", "--cache-dir", dir).stdout, "s3://backups", "| fetched |")
	// Each of this repository's objects is read from its start.
	pieces, err := filepath.Glob(filepath.Join(dir, "*", "*", "0-*"))
	if len(pieces) == 0 {
		t.Fatalf("nothing was kept (%v)", err)
	}
	for _, path := range pieces {
		if data, err := os.ReadFile(path); !strings.HasPrefix(string(data), "Salted__") {
			t.Errorf("%s starts with %.20q (%v)", path, data, err)
		}
	}
}
