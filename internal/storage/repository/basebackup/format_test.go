package basebackup

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/compressed"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	run(t, cmd)
}

func recognise(t *testing.T, store blob.Store, location string) (repository.Repository, string) {
	t.Helper()
	place := repository.Place{Store: store, TempFile: func() (*os.File, error) { return os.CreateTemp(t.TempDir(), "") }}
	r, label, err := Format(t.Context(), must(place.At(t.Context(), location[1:])))
	if r == nil {
		t.Fatalf("%s is not recognised (%v)", location, err)
	}
	return r, label
}

func filesAt(t *testing.T, store blob.Store, location string) (repository.Tree, error) {
	t.Helper()
	r, label := recognise(t, store, location)
	tree, err := r.Files(t.Context(), label)
	if err == nil {
		t.Cleanup(func() { must(0, tree.Close()) })
	}
	return tree, err
}

// checkSame compares the relations, the commit log and the label with those of a folder.
func checkSame(t *testing.T, tree repository.Tree, folder, tablespace string, isChain bool) {
	t.Helper()
	for _, top := range []string{"global", "base/5", "pg_xact", tablespace} {
		must(0, fs.WalkDir(os.DirFS(folder), top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			got, want := must(readFile(t.Context(), tree, name)), must(os.ReadFile(filepath.Join(folder, name)))
			if isChain && isVisibilityMap(name) && !bytes.Equal(got, want) {
				clear(want)
			}
			if !bytes.Equal(got, want) {
				t.Errorf("%s differs", tree.Path(name))
			}
			return nil
		}))
	}
	var names []string
	for _, entry := range must(os.ReadDir(filepath.Join(folder, "base/5"))) {
		names = append(names, entry.Name())
	}
	if got := must(tree.List(t.Context(), "base/5")); !slices.Equal(slices.Sorted(slices.Values(got)), names) {
		t.Errorf("the database has %q", got)
	}
	if got := must(readFile(t.Context(), tree, backup.LabelFile)); !bytes.Equal(got, must(os.ReadFile(filepath.Join(folder, backup.LabelFile)))) {
		t.Errorf("the label is %q", got)
	}
}

// scene is a folder with a plain full backup a, an incremental one b in tar format, and a plain incremental one c.
type scene struct {
	home, backups string
	// location and oid are the tablespace's. The others are the files of tables.
	location, oid               string
	large, small, cold, dropped string
}

func newScene(t *testing.T) *scene {
	s := &scene{home: pgtest.TempDir(t), location: pgtest.TempDir(t), backups: pgtest.TempDir(t)}
	server := pgtest.Start(t, pgtest.Major(18), pgtest.Config("summarize_wal=on", "wal_level=replica", "max_wal_senders=4"), pgtest.InitDB("--wal-segsize=1"))
	take := func(name, sql string, args ...string) {
		server.Script(t, "postgres", sql)
		args = append(args, "-c", "fast", "--no-sync", "-D", filepath.Join(s.backups, name))
		run(t, server.Command(t, "pg_basebackup", args...))
	}
	value := func(sql string) string { return *must(server.Connect(t, "postgres").Query(sql)).Rows[0][0] }
	take("a", fmt.Sprintf(`CREATE TABLESPACE far LOCATION '%s';
		CREATE TABLE large AS SELECT i AS id, repeat('x', 500) AS pad FROM generate_series(1, 30000) i;
		CREATE TABLE small AS SELECT generate_series(1, 3000) AS id;
		CREATE TABLE cold TABLESPACE far AS SELECT generate_series(1, 3000) AS id;
		CREATE TABLE dropped AS SELECT 1;
		VACUUM large, small, cold;`, s.location), "-T", s.location+"="+s.home+"/a.far")
	s.oid = value("SELECT oid FROM pg_tablespace WHERE spcname = 'far'")
	for table, into := range map[string]*string{"large": &s.large, "small": &s.small, "cold": &s.cold, "dropped": &s.dropped} {
		*into = value("SELECT pg_relation_filepath('" + table + "')")
	}
	take("b", `DELETE FROM large WHERE id > 25000 OR id = 7; VACUUM large; DELETE FROM cold WHERE id = 1; DROP TABLE dropped;`,
		"-Ft", "--compress=zstd:1", "-i", s.backups+"/a/backup_manifest")
	take("c", `INSERT INTO large SELECT i, repeat('y', 500) FROM generate_series(1, 3000) i; DELETE FROM small WHERE id = 1; CREATE TABLE young AS SELECT 1;`,
		"-i", s.backups+"/b/backup_manifest", "-T", s.location+"="+s.home+"/c.far")
	server.Stop(t)
	return s
}

// combined returns what pg_combinebackup makes of the three.
func (s *scene) combined(t *testing.T) string {
	for from, to := range map[string]string{"base": "b", s.oid: "b.far"} {
		must(0, os.Mkdir(filepath.Join(s.home, to), 0o700))
		untar := exec.Command("tar", "-xf", "-", "-C", filepath.Join(s.home, to))
		packed := must(os.ReadFile(filepath.Join(s.backups, "b", from+".tar.zst")))
		untar.Stdin = must(compressed.Detect(packed)(bytes.NewReader(packed)))
		run(t, untar)
	}
	shell(t, s.home, fmt.Sprintf("ln -s $PWD/b.far b/pg_tblspc/%s; cp %s/b/backup_manifest b", s.oid, s.backups))
	run(t, exec.Command(pgtest.Program(t, 18, "pg_combinebackup"), "--no-sync", "-o", s.home+"/all", "-T", s.home+"/c.far="+s.home+"/all.far",
		s.backups+"/a", s.home+"/b", s.backups+"/c"))
	return s.home + "/all"
}

func TestRealBackups(t *testing.T) {
	s := newScene(t)
	tablespace := path.Join(source.TablespacesFolder, s.oid)

	t.Run("the folder lists the chain", func(t *testing.T) {
		r, label := recognise(t, blob.Local, s.backups)
		var got []string
		backups := must(r.Backups(t.Context()))
		for _, b := range backups {
			got = append(got, fmt.Sprintf("%s %s %s", b.Label, b.Kind, b.Parent))
			if b.Stop <= b.Start || b.Timeline != 1 || b.SystemID == 0 || b.SystemID != backups[0].SystemID || b.Began.IsZero() || b.Unusable != "" {
				t.Errorf("a backup is %+v", b)
			}
		}
		if label != "" || !slices.Equal(got, []string{"a full ", "b incr a", "c incr b"}) {
			t.Errorf("got %q, and the label %q", got, label)
		}
	})

	t.Run("an older backup does not answer for a broken chain", func(t *testing.T) {
		for damage, want := range map[string]string{"rm -r b": "c", "mv c/backup_manifest c/backup_manifest.tmp": ""} {
			copied := pgtest.TempDir(t)
			shell(t, copied, "cp -al "+s.backups+"/. .; "+damage)
			if _, label := recognise(t, blob.Local, copied); label != want {
				t.Errorf("after %s, it chooses %q", damage, label)
			}
		}
	})

	t.Run("a chain is what pg_combinebackup makes", func(t *testing.T) {
		tree := must(filesAt(t, blob.Local, s.backups+"/c"))
		checkSame(t, tree, s.combined(t), tablespace, true)
		for _, name := range []string{s.dropped, backup.ManifestFile, s.large + ".1"} {
			if _, err := tree.Open(t.Context(), name); !source.IsMissing(err) {
				t.Errorf("%s gave %v", name, err)
			}
		}
		if stale := must(readFile(t.Context(), tree, s.cold+"_vm")); !bytes.Equal(stale, make([]byte, page.Size)) {
			t.Error("the visibility map of a page that was changed has bits")
		}
		tar := must(filesAt(t, blob.Local, s.backups+"/b/base.tar.zst"))
		if got := tar.TablespaceLocation(uint32(must(strconv.Atoi(s.oid)))); got != s.location || len(must(tar.List(t.Context(), "pg_wal"))) == 0 {
			t.Errorf("the tablespace is at %q, or there is no WAL", got)
		}
	})

	t.Run("a page costs little more than itself", func(t *testing.T) {
		store, traffic := blob.Count(blob.Local)
		tree := must(filesAt(t, store, s.backups+"/c"))
		before := traffic.Bytes.Load()
		must(readSpan(t.Context(), must(tree.Open(t.Context(), s.large)), repository.Span{Offset: 900 * page.Size, Length: page.Size}))
		if read := traffic.Bytes.Load() - before; read > 2*page.Size {
			t.Errorf("it read %d bytes", read)
		}
	})

	t.Run("one full backup, in any wrapping", func(t *testing.T) {
		shell(t, s.home, fmt.Sprintf("tar -chf top.tar -C %[1]s/a --exclude=base/[14] .; tar -chf deep.tar -C %[1]s --exclude=base/[14] a; tar -cf link.tar -C %[1]s --exclude=base a", s.backups))
		for _, location := range []string{s.backups + "/a", s.home + "/top.tar", s.home + "/deep.tar"} {
			tree := must(filesAt(t, blob.Local, location))
			checkSame(t, tree, s.backups+"/a", tablespace, false)
			must(tree.Open(t.Context(), backup.ManifestFile))
		}
		_, err := must(filesAt(t, blob.Local, s.home+"/link.tar")).Open(t.Context(), s.cold)
		if err == nil || source.IsMissing(err) {
			t.Errorf("a tablespace of which there is only the link gave %v", err)
		}
	})

	increment := func(name string) string { return path.Join(path.Dir(name), backup.IncrementPrefix+path.Base(name)) }
	// The copies are hard links, so a file is replaced before it is changed.
	overwrite := func(name string, block, count int, from string) string {
		return fmt.Sprintf("cp %[1]s x; mv x %[1]s; dd if=%[4]s of=%[1]s bs=8192 seek=%[2]d count=%[3]d conv=notrunc", name, block, count, from)
	}
	for _, c := range []struct{ name, damage, file, want string }{
		{"the full backup is gone", "rm -r a", s.small, "no folder beside it holds a usable one"},
		{"the middle one is unfinished", "mv b/backup_manifest b/backup_manifest.tmp", s.small, "no folder beside it holds a usable one"},
		{"a parent's file is gone", "rm a/" + s.small, s.small, "is missing, but is in the backup's manifest"},
		{"so is its manifest", "rm a/backup_manifest a/" + s.small, s.small, "does not have that file"},
		{"an increment is gone", "rm c/" + increment(s.small), s.small, "is missing, but is in the backup's manifest"},
		{"an increment is cut short", fmt.Sprintf("rm c/backup_manifest; head -c 8192 c/%[1]s >x; mv x c/%[1]s", increment(s.small)), s.small, "by its header"},
		{"a parent's file is cut short", fmt.Sprintf("head -c 8192 a/%[1]s >x; mv x a/%[1]s", s.large), s.large, "in the backup's manifest"},
		{"a small file has changed", overwrite("a/"+s.small, 5, 1, "a/"+s.large), s.small, "its checksum is not"},
		{"a large file has a hole", overwrite("a/"+s.large, 500, 1, "/dev/zero"), s.large, "its checksum is not"},
		{"a tablespace's tar is gone", "rm b/" + s.oid + ".tar.zst", s.cold, "tablespace " + s.oid + " is missing"},
		{"the manifest is another's", "ln -f b/backup_manifest c", s.small, "not of the same backup"},
	} {
		t.Run(c.name, func(t *testing.T) {
			copied := pgtest.TempDir(t)
			shell(t, copied, "cp -al "+s.backups+"/. .; "+c.damage)
			tree, err := filesAt(t, blob.Local, copied+"/c")
			if err == nil {
				_, err = readFile(t.Context(), tree, c.file)
			}
			if err == nil || source.IsMissing(err) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestFolderOfManyFiles(t *testing.T) {
	home := t.TempDir()
	for i := range repository.EntriesAtMost + 5 {
		write(t, filepath.Join(home, fmt.Sprintf("%04d", i)), []byte{1})
	}
	must(0, os.Symlink("nowhere", filepath.Join(home, "0000.1")))
	f := &folder{store: blob.Local, key: home[1:]}
	if got := len(must(f.List(t.Context(), "."))); got != repository.EntriesAtMost+6 || must(f.Open(t.Context(), "1003")).Size() != 1 {
		t.Errorf("it lists %d files", got)
	}
	for name, isMissing := range map[string]bool{"0001.1": true, "1003.1": true, "0000.1": false} {
		if _, err := f.Open(t.Context(), name); err == nil || source.IsMissing(err) != isMissing {
			t.Errorf("%s gave %v", name, err)
		}
	}
}
