package archive

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNoRoom(t *testing.T) {
	c := &cache{dir: t.TempDir()}
	if err := c.store(member{Size: 1 << 60}, nil); !sqlstate.Is(err, sqlstate.DiskFull) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyExpiredCachesAreDeleted(t *testing.T) {
	home := t.TempDir()
	open := func(contents string) *cache {
		tar, err := os.Create(filepath.Join(t.TempDir(), "base.tar.gz"))
		must(t, err)
		_, err = tar.WriteString(contents)
		must(t, err)
		c, err := openCache(tar, Options{CacheDir: home, Veto: func(string) error { return nil }})
		must(t, err)
		must(t, c.writeListing([]member{{}}))
		must(t, tar.Close())
		return c
	}
	expired, inUse, recent, annotated, renamed := open("a"), open("b"), open("c"), open("d"), open("e")
	for _, c := range []*cache{expired, recent, annotated, renamed} {
		must(t, c.close())
	}
	for _, c := range []*cache{expired, inUse, annotated, renamed} {
		must(t, os.Chtimes(c.lease.Name(), time.Time{}, time.Now().Add(-cacheLifetime-time.Hour)))
	}
	must(t, os.WriteFile(filepath.Join(annotated.dir, "notes"), nil, 0o600))
	must(t, os.Rename(renamed.dir, renamed.dir+"-kept"))

	must(t, open("f").close())
	for path, want := range map[string]bool{
		expired.dir: false, inUse.dir + "/listing": true, recent.dir + "/listing": true,
		annotated.dir + "/listing": false, annotated.dir + "/notes": true, renamed.dir + "-kept/listing": true,
	} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: got %v, and want it kept: %v", path, err, want)
		}
	}
	must(t, inUse.close())
}
