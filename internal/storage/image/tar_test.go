package image_test

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/image"
)

const (
	bigBytes      = 5 << 20
	smallQuery    = "SELECT sum(n) FROM distant WHERE n > 0"
	locationQuery = "SELECT max(pg_tablespace_location(oid)) FROM pg_tablespace"
	bigQuery      = "SELECT count(*) FROM big"
)

func wantRows(t *testing.T, dir string, options image.Options, sql, want string) {
	t.Helper()
	if rows, err := ask(t, dir, options, sql); err != nil || !slices.Equal(rows, []string{want}) {
		t.Errorf("%s gave %q, %v; want %s", sql, rows, err, want)
	}
}

// largestIn returns the size of the largest file in a cache, all of which must be private.
func largestIn(t *testing.T, cache string) (largest int64) {
	must(t, filepath.Walk(cache, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		largest = max(largest, info.Size())
		return err
	}))
	return largest
}

func TestTarFormat(t *testing.T) {
	far := pgtest.TempDir(t)
	server := pgtest.Start(t, pgtest.Config("summarize_wal=on"))
	server.Script(t, "postgres", `CREATE TABLESPACE far LOCATION '`+far+`';
		CREATE TABLE distant (n int PRIMARY KEY) TABLESPACE far; INSERT INTO distant SELECT generate_series(1, 100);
		CREATE TABLE big WITH (fillfactor = 10) AS SELECT n, repeat('x', 500) FROM generate_series(1, 700) n;
		CREATE TABLE parted (n int) PARTITION BY HASH (n);
		SELECT format('CREATE TABLE p%s PARTITION OF parted FOR VALUES WITH (MODULUS 40, REMAINDER %s)', i, i) FROM generate_series(0, 39) i \gexec
		INSERT INTO parted SELECT generate_series(1, 1000)`)

	for _, method := range []string{"gzip:1", "lz4", "zstd:1"} {
		t.Run(method, func(t *testing.T) {
			backup := takeBackup(t, server, "--format=tar", "--compress="+method)
			tasks := map[string]bool{}
			options := image.Options{CacheDir: filepath.Join(t.TempDir(), "cache"), Progress: func(task string, _, total int64) {
				if total > 0 {
					tasks[task] = true
				}
			}}
			wantRows(t, backup, options, smallQuery, "5050")
			if largestIn(t, options.CacheDir) >= bigBytes || len(tasks) == 0 {
				t.Errorf("a table that was not asked for was unpacked, or there was no progress: %v", tasks)
			}
			wantRows(t, backup, options, bigQuery, "700")
			clear(tasks)
			wantRows(t, backup, options, "SELECT count(*) FROM parted", "1000")
			if len(tasks) > 20 {
				t.Errorf("40 partitions were unpacked in %d goes", len(tasks))
			}
			clear(tasks)
			wantRows(t, backup, options, bigQuery, "700")
			if len(tasks) > 0 {
				t.Errorf("the cache was not reused: %v", tasks)
			}

			wantRefusal(t, backup, image.Options{CacheDir: filepath.Join(backup, "cache")}, "is inside the backup", "--cache-dir")
			base, err := filepath.Glob(filepath.Join(backup, "base.tar*"))
			must(t, err)
			must(t, os.Truncate(base[0], int64(len(read(t, base[0]))-20)))
			wantRefusal(t, backup, options, "cannot be read as a tar file")
		})
	}

	backup := takeBackup(t, server, "--format=tar")
	incremental := takeBackup(t, server, "--format=tar", "--incremental", filepath.Join(backup, "backup_manifest"))
	wantRefusal(t, incremental, image.Options{}, "builds on a backup", "no folder beside it")
	// A plain file is read in place.
	noCache := image.Options{CacheDir: filepath.Join(backup, "base.tar", "impossible")}
	for _, path := range []string{backup, backup + "/", filepath.Join(backup, "base.tar")} {
		wantRows(t, path, noCache, smallQuery, "5050")
	}
	wantRows(t, backup, noCache, locationQuery, far)
	wantRows(t, filepath.Dir(backup), noCache, smallQuery, "5050")
	wantRefusal(t, filepath.Join(backup, "backup_manifest"), noCache, "does not start with a tar header", "pg_restore")
	t.Run("unpacked", func(t *testing.T) { testUnpacked(t, backup, far) })

	tablespaces, err := filepath.Glob(filepath.Join(backup, "[0-9]*.tar"))
	must(t, err)
	must(t, os.Remove(tablespaces[0]))
	wantRows(t, backup, noCache, bigQuery, "700")
	if _, err := ask(t, backup, noCache, smallQuery); err == nil || !strings.Contains(err.Error(), "is missing from the backup") {
		t.Errorf("a lost tablespace gave %v", err)
	}
}

// Unpacked by hand, a backup has a tablespace_map in place of links.
func testUnpacked(t *testing.T, backup, far string) {
	dir, moved := t.TempDir(), t.TempDir()
	for pattern, into := range map[string]string{"base.tar": dir, "pg_wal.tar": filepath.Join(dir, "pg_wal"), "[0-9]*.tar": moved} {
		names, err := filepath.Glob(filepath.Join(backup, pattern))
		must(t, err)
		must(t, os.MkdirAll(into, 0o700))
		must(t, exec.Command("tar", "-xf", names[0], "-C", into).Run())
	}
	if _, err := ask(t, dir, image.Options{}, smallQuery); err == nil || !strings.Contains(err.Error(), "live cluster") {
		t.Errorf("the running server's tablespace gave %v", err)
	}
	wantRows(t, dir, image.Options{TablespaceMapping: map[string]string{far: moved}}, smallQuery, "5050")
	wantRows(t, dir, image.Options{}, locationQuery, far)

	half := t.TempDir()
	must(t, exec.Command("tar", "-xf", filepath.Join(backup, "base.tar"), "-C", half).Run())
	must(t, os.Symlink(filepath.Join(backup, "pg_wal.tar"), filepath.Join(half, "pg_wal.tar")))
	wantRefusal(t, half, image.Options{}, "Unpack", "pg_wal.tar")

	// Anyone's tar file of a data directory will do, and its names lead nowhere.
	home := t.TempDir()
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, name := range []string{"../escaped", filepath.Join(home, "escaped"), "a/../../escaped", "\x1b[2J\n"} {
		must(t, w.WriteHeader(&tar.Header{Name: name, Size: 1}))
		_, err := w.Write([]byte{1})
		must(t, err)
	}
	must(t, w.WriteHeader(&tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: home}))
	must(t, w.Flush())
	rest, err := exec.Command("tar", "-cf", "-", "-C", filepath.Dir(dir), "./"+filepath.Base(dir)).Output()
	must(t, err)
	path := filepath.Join(t.TempDir(), "snapshot")
	must(t, os.WriteFile(path, compress(t, ".zst", append(packed.Bytes(), rest...)), 0o600))
	wantRows(t, path, image.Options{CacheDir: home}, bigQuery, "700")
	// The cache's ledger has a folder too.
	if made, err := os.ReadDir(home); err != nil || len(made) != 2 || exists(filepath.Join(home, "../escaped")) {
		t.Errorf("the cache has %v (%v)", made, err)
	}
}
