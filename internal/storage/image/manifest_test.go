package image_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/storage/image"
)

// t is too large to be checked whenever it is opened, and small is not.
const largeAndSmall = `CREATE TABLE t AS SELECT n, repeat('x', 100) AS pad FROM generate_series(1, 12000) n;
	CREATE TABLE small AS SELECT 'sound' AS word`

func wipePages(data []byte) []byte {
	clear(data[10*page.Size : 100*page.Size])
	return data
}

func replacing(old, with string) func([]byte) []byte {
	return func(data []byte) []byte { return bytes.Replace(data, []byte(old), []byte(with), 1) }
}

// edited runs a check while a file is changed. An edit that returns nil removes it.
func edited(t *testing.T, path string, edit func([]byte) []byte, check func()) {
	t.Helper()
	sound := read(t, path)
	if data := edit(bytes.Clone(sound)); data == nil {
		must(t, os.Remove(path))
	} else {
		write(t, path, data)
	}
	check()
	write(t, path, sound)
}

func TestFilesAreHeldToTheManifest(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.InitDB("--no-data-checksums"))
	c := server.Connect(t, "postgres")
	server.Script(t, "postgres", largeAndSmall)
	large, small := fileOf(t, c, "t"), fileOf(t, c, "small")
	older, none := takeBackup(t, server, "--manifest-checksums=SHA384", "--manifest-force-encode"), image.Options{}
	backup := takeBackup(t, server)

	for _, dir := range []string{older, backup} {
		for _, damage := range []struct {
			name, sql string
			edit      func([]byte) []byte
		}{
			{large, countRows, func(data []byte) []byte { return data[:0] }},
			{large, countRows, func(data []byte) []byte { return data[:1<<20] }},
			{large, countRows, func(data []byte) []byte { return append(data, data[:page.Size]...) }},
			{large, countRows, func([]byte) []byte { return nil }},
			{large, "SELECT count(*) FROM t WHERE ctid = '(20,1)'", wipePages},
			{large, "SELECT max(pad) FROM t", replacing("xxxx", "xyxx")},
			{small, "TABLE small", replacing("sound", "round")},
		} {
			edited(t, filepath.Join(dir, damage.name), damage.edit, func() { wantFailure(t, dir, none, damage.sql, damage.name, "manifest") })
		}
	}
	// One row reads no more than it did, and salvage gives what is left.
	edited(t, filepath.Join(backup, large), wipePages, func() {
		wantRows(t, backup, none, "SELECT n FROM t WHERE ctid = '(0,1)'", "1")
		wantRows(t, backup, none, "TABLE small", "sound")
	})
	edited(t, filepath.Join(backup, large), func(data []byte) []byte { return data[:page.Size] }, func() {
		wantRows(t, backup, none, "SET pgsift.salvage = on; "+countRows, "58")
	})
	edited(t, filepath.Join(backup, "pg_xact/0000"), func(data []byte) []byte { return make([]byte, len(data)) }, func() {
		wantDamage(t, backup, countRows)
	})
	edited(t, filepath.Join(backup, "postgresql.conf"), replacing("#", "# edited "), func() { wantRows(t, backup, none, countRows, "12000") })

	manifest := filepath.Join(backup, "backup_manifest")
	edited(t, manifest, replacing("8192", "8191"), func() { wantSalvage(t, backup, none, "backup_manifest\" is damaged", countRows, "12000") })
	// A cluster that was restored keeps its manifest, and a later copy of it has that.
	edited(t, manifest, func([]byte) []byte { return read(t, filepath.Join(older, "backup_manifest")) }, func() {
		wantRows(t, backup, none, countRows, "12000")
	})
	restored := pgtest.StartCopy(t, backup)
	restored.Script(t, "postgres", "DELETE FROM t WHERE n > 5; VACUUM t")
	wantRows(t, restored.Crash(t), none, countRows, "5")

	packed := takeBackup(t, server, "--format=tar")
	wantRows(t, packed, none, "TABLE small", "sound")
	edited(t, filepath.Join(packed, "base.tar"), replacing("\x0dsound", "\x0dround"), func() { wantFailure(t, packed, none, "TABLE small", "manifest") })
}

func TestADamagedCacheIsUnpackedAgain(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	server.Script(t, "postgres", largeAndSmall)
	backup := takeBackup(t, server, "--format=tar", "--compress=lz4", "--no-manifest")
	options := image.Options{CacheDir: t.TempDir()}
	wantRows(t, backup, options, countRows, "12000")
	cached, err := filepath.Glob(filepath.Join(options.CacheDir, "*", "*"))
	must(t, err)
	var table string
	for _, path := range cached {
		if bytes.Count(read(t, path), []byte("xxxxxxxxxx")) == 120000 {
			table = path
		}
	}
	listings, err := filepath.Glob(filepath.Join(options.CacheDir, "*", "listing"))
	must(t, err)
	write(t, table, wipePages(read(t, table)))
	wantRows(t, backup, options, countRows, "12000")
	for _, name := range []string{"global/pg_control", "PG_VERSION"} {
		for _, path := range listings {
			write(t, path, replacing(name, "X"+name[1:])(read(t, path)))
		}
	}
	wantRows(t, backup, options, countRows, "12000")
	for _, path := range cached {
		if data := read(t, path); filepath.Base(path) != "listing" && len(data) > 0 {
			clear(data[:min(len(data), page.Size)])
			write(t, path, data)
		}
	}
	wantRows(t, backup, options, countRows, "12000")

	// Pages that have passed are not checked again, so it must not go unnoticed if they change.
	wantStatementsToFail(t, backup, options, func() { write(t, table, wipePages(read(t, table))) })
}

// wantStatementsToFail changes the files under a connection that has read t.
func wantStatementsToFail(t *testing.T, dir string, options image.Options, change func()) {
	t.Helper()
	src, err := image.Open(dir, options)
	must(t, err)
	c, err := differential.EngineOn(t, src).Connect("postgres")
	must(t, err)
	_, err = differential.Query(context.Background(), c, countRows)
	must(t, err)
	// A file's times come from a clock that ticks only now and then.
	time.Sleep(20 * time.Millisecond)
	change()
	await(t, "a statement to fail", func() bool {
		_, err = differential.Query(context.Background(), c, "TABLE small")
		return err != nil
	})
	if _, again := differential.Query(context.Background(), c, "SELECT 1"); !sqlstate.Is(err, sqlstate.ObjectInUse) || again == nil {
		t.Errorf("got %v, and then %v", err, again)
	}
}

func TestFilesThatAreReplacedWhileOpen(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	c := server.Connect(t, "postgres")
	server.Script(t, "postgres", largeAndSmall)
	large, small := fileOf(t, c, "t"), fileOf(t, c, "small")
	packed := takeBackup(t, server, "--format=tar")
	stopped := server.Stop(t)
	twin := pgtest.Copy(t, stopped)
	swap := func(name string) func() {
		return func() {
			ours, theirs := filepath.Join(stopped, name), filepath.Join(twin, name)
			must(t, os.Rename(ours, ours+".aside"))
			must(t, os.Rename(theirs, ours))
			must(t, os.Rename(ours+".aside", theirs))
		}
	}
	rewrite := func(path string) func() { return func() { write(t, path, read(t, path)) } }
	for _, change := range []func(){swap(""), swap("base"), swap(large), swap(small), rewrite(filepath.Join(stopped, large)), rewrite(filepath.Join(stopped, small))} {
		wantStatementsToFail(t, stopped, image.Options{}, change)
	}
	wantStatementsToFail(t, packed, image.Options{}, rewrite(filepath.Join(packed, "base.tar")))

	// Reading the files, or putting a note beside them, changes nothing.
	src, err := image.Open(stopped, image.Options{})
	must(t, err)
	reader, err := differential.EngineOn(t, src).Connect("postgres")
	must(t, err)
	write(t, filepath.Join(stopped, "NOTES"), nil)
	must(t, exec.Command("cp", "-r", stopped, t.TempDir()).Run())
	_, err = differential.Query(context.Background(), reader, countRows)
	must(t, err)
}
