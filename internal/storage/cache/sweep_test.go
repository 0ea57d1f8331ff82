package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// age makes it look as if the files in a folder were last used some time ago.
func age(t *testing.T, dir string, by time.Duration) {
	t.Helper()
	paths, _ := filesIn(t, dir)
	for _, path := range paths {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-by)))
	}
}

func unpack(t *testing.T, c *Cache, identity string, sizes map[string]int) *Entry {
	t.Helper()
	e, err := Lease(Options{Dir: c.dir, Limit: c.limit}, identity, identity+".tar.gz")
	must(t, err)
	for name, size := range sizes {
		must(t, e.File(name, int64(size)).Copy(bytes.NewReader(make([]byte, size))))
	}
	return e
}

func wantKept(t *testing.T, kept map[string]bool) {
	t.Helper()
	for path, want := range kept {
		if exists(path) != want {
			t.Errorf("%s: want it kept: %v", path, want)
		}
	}
}

func TestNoRoom(t *testing.T) {
	e := unpack(t, &Cache{dir: t.TempDir()}, "a", nil)
	if err := e.File("0", 1<<61).Copy(nil); !sqlstate.Is(err, sqlstate.DiskFull) {
		t.Errorf("got %v", err)
	}
	must(t, e.Close())
}

func TestOnlyExpiredEntriesAreDeleted(t *testing.T) {
	c := &Cache{dir: t.TempDir()}
	open := func(identity string) *Entry { return unpack(t, c, identity, map[string]int{ListingName: 1}) }
	expired, inUse, recent, annotated, renamed := open("a"), open("b"), open("c"), open("d"), open("e")
	for _, e := range []*Entry{expired, recent, annotated, renamed} {
		must(t, e.Close())
	}
	for _, e := range []*Entry{expired, inUse, annotated, renamed} {
		age(t, e.Dir(), lifetime+time.Hour)
	}
	must(t, os.WriteFile(filepath.Join(annotated.Dir(), "notes"), nil, 0o600))
	must(t, os.Rename(renamed.Dir(), renamed.Dir()+"-kept"))
	c.withLedger(func(l *ledger) { l.Swept -= int64(sweepInterval.Seconds()) })

	must(t, open("f").Close())
	wantKept(t, map[string]bool{
		expired.Dir(): false, inUse.Dir() + "/listing": true, recent.Dir() + "/listing": true,
		annotated.Dir() + "/listing": false, annotated.Dir() + "/notes": true, renamed.Dir() + "-kept/listing": true,
	})
	must(t, inUse.Close())
}

func TestADeletedEntryIsLeasedAgain(t *testing.T) {
	c := &Cache{dir: t.TempDir()}
	e := unpack(t, c, "a", nil)
	must(t, os.RemoveAll(c.dir))
	must(t, e.Locked(func() error { return e.File("1", 1).Write([]byte{1}) }))
	_, err := c.Clear()
	must(t, err)
	wantKept(t, map[string]bool{e.Dir() + "/1": true})
	must(t, e.Close())
}

func TestOneCapForBoth(t *testing.T) {
	options, b := Options{Dir: t.TempDir(), Limit: 200_000}, newBucket(100_000)
	c, err := Open(options)
	must(t, err)
	all := request{0, 100_000}
	b.expect(t, options, payslips, all, all)
	e := unpack(t, c, "a", map[string]int{ListingName: 50_000, "1": 300_000, "2": 8192})
	b.expect(t, options, payslips, all, all)
	wantKept(t, map[string]bool{e.Dir() + "/1": true})
	must(t, e.Close())
	wantKept(t, map[string]bool{e.Dir() + "/1": false, e.Dir() + "/2": true, e.Dir() + "/listing": true})
	if listing, isSound := e.ReadFile(ListingName); !isSound || len(listing) != 50_000 {
		t.Errorf("the listing has %d bytes, sound: %v", len(listing), isSound)
	}
}

func TestClearDeletesOnlyItsOwn(t *testing.T) {
	c, b := &Cache{dir: t.TempDir()}, newBucket(10)
	b.expect(t, Options{Dir: c.dir}, payslips, request{0, 10}, request{0, 10})
	idle, inUse := unpack(t, c, "a", map[string]int{"1": 10}), unpack(t, c, "b", map[string]int{"1": 10})
	must(t, idle.Close())
	elsewhere := unpack(t, &Cache{dir: t.TempDir()}, "c", map[string]int{"1": 10})
	must(t, elsewhere.Close())
	must(t, os.Symlink(elsewhere.Dir(), filepath.Join(c.dir, hashOf("link"))))
	kept := map[string]bool{idle.Dir(): false, inUse.Dir() + "/1": true, elsewhere.Dir() + "/1": true, filepath.Join(c.dir, hashOf("fetched", b.URL(""))): false}
	for _, name := range []string{"1", "photos/1", hashOf("another program's") + "/1"} {
		path := filepath.Join(c.dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, nil, 0o600))
		kept[path] = true
	}
	before, err := c.Report()
	must(t, err)
	freed, err := c.Clear()
	must(t, err)
	wantKept(t, kept)
	after, err := c.Report()
	must(t, err)
	if len(before.Entries) != 3 || len(after.Entries) != 1 || after.Entries[0].Source != "b.tar.gz" || !after.Entries[0].InUse || freed != before.Size-after.Size {
		t.Errorf("freeing %d bytes of %+v left %+v", freed, before, after)
	}
	must(t, inUse.Close())
}
