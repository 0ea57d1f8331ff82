package cli

import (
	"crypto/md5"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

const salvageScript = `
	CREATE DATABASE shop;
	\c shop
	CREATE TYPE mood AS ENUM ('sad', 'ok');
	CREATE TABLE t (id serial PRIMARY KEY, gone text, m mood DEFAULT 'ok' CHECK (m IS NOT NULL), n numeric(8,2), body text);
	COMMENT ON TABLE t IS 'kept';
	INSERT INTO t (gone, n, body) SELECT 'g' || g, g / 4.0, CASE WHEN g % 100 = 0 THEN (SELECT string_agg(md5(g || ':' || i), '') FROM generate_series(1, 200) i) END
	  FROM generate_series(1, 400) g;
	UPDATE t SET gone = body WHERE id = 100;
	ALTER TABLE t DROP gone;
	CREATE VIEW v AS SELECT id FROM t;
	CHECKPOINT;
	DELETE FROM t WHERE id % 50 = 1;
	BEGIN; UPDATE t SET n = -1 WHERE id < 9; INSERT INTO t (id) VALUES (-1); ROLLBACK;
	BEGIN; SELECT FROM t WHERE id BETWEEN 10 AND 30 FOR KEY SHARE;
	SAVEPOINT a; UPDATE t SET n = 0 WHERE id BETWEEN 10 AND 15; RELEASE a;
	SAVEPOINT b; UPDATE t SET n = -1 WHERE id BETWEEN 20 AND 25; ROLLBACK TO b; COMMIT;`

// salvageScene is one cluster at three points, with the rows of t and the places of its files.
type salvageScene struct {
	backup, crashed, stopped   string
	rows, folder, table, toast string
	// describing has the files that t cannot be read without.
	describing []string
}

func newSalvageScene(t *testing.T, more string, options ...pgtest.Option) *salvageScene {
	server := pgtest.Start(t, options...)
	server.Script(t, "postgres", salvageScript+more)
	s := &salvageScene{crashed: pgtest.Copy(t, server.Crash(t))}
	server.Restart(t)
	s.stopped = pgtest.Copy(t, server.Stop(t))
	server.Restart(t)
	c := server.Connect(t, "shop")
	rows, err := c.CopyOut("COPY t TO STDOUT")
	must(t, err)
	if server.Major() != pgtest.EmbeddedMajor {
		s.backup = filepath.Join(t.TempDir(), "backup")
		must(t, server.Command(t, "pg_basebackup", "-D", s.backup, "-c", "fast", "--no-sync").Run())
	}
	s.rows, s.table = string(rows), c.Value(t, "SELECT pg_relation_filepath('t')")
	s.folder, s.toast = filepath.Dir(s.table), c.Value(t, "SELECT pg_relation_filepath(reltoastrelid) FROM pg_class WHERE relname = 't'")
	s.describing = strings.Fields(c.Value(t, `SELECT string_agg(pg_relation_filepath(name), ' ')
		FROM unnest('{pg_class,pg_attribute,pg_type,pg_enum,pg_namespace}'::regclass[]) name`))
	return s
}

// without runs a check while some files of a directory are moved aside.
func without(t *testing.T, dir string, check func(), names ...string) {
	t.Helper()
	aside := t.TempDir()
	move := func(back bool) {
		for i, name := range names {
			from, to := filepath.Join(dir, name), filepath.Join(aside, strconv.Itoa(i))
			if back {
				from, to = to, from
			}
			must(t, os.Rename(from, to))
		}
	}
	move(false)
	defer move(true)
	check()
}

func (s *salvageScene) query(t *testing.T, dir, sql string, more ...string) outcome {
	return run(t, append([]string{"query", "-D", dir, "--format", "copy", "-c", sql}, more...)...)
}

// wantSalvaged requires status 3, exactly some output, and some parts of messages.
func (o outcome) wantSalvaged(t *testing.T, want string, parts ...string) {
	t.Helper()
	if o.status != statusLosses || o.stdout != want {
		t.Errorf("status %d and %d bytes, want 3 and %d:\n%.300s\n%.1500s", o.status, len(o.stdout), len(want), o.stdout, o.stderr)
	}
	wantParts(t, o.stderr, parts...)
}

func anyFileHas(t *testing.T, dir, part string) (found bool) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var text []byte
			text, err = os.ReadFile(path)
			found = found || strings.Contains(string(text), part)
		}
		return err
	}))
	return found
}

func TestExportAfterTheLossOfAnyOneFile(t *testing.T) {
	t.Parallel()
	s := newSalvageScene(t, "")
	for kind, dir := range map[string]string{"stopped": s.stopped, "crashed": s.crashed, "backup": s.backup} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			var names []string
			must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
				isOthers := strings.HasPrefix(name, "base/") && !strings.HasPrefix(name, s.folder)
				// The WAL since a crashed cluster's checkpoint is the table's own, in effect. Catalogs differ only in the stopped one.
				isLeftOut := kind != "stopped" && (strings.HasPrefix(name, "base/1") || strings.HasPrefix(name, "global/") && !strings.Contains(name, "pg_")) ||
					kind == "crashed" && strings.HasPrefix(name, "pg_wal/")
				if err == nil && !entry.IsDir() && !isOthers && !isLeftOut && name != s.table && name != s.toast && !slices.Contains(s.describing, name) {
					names = append(names, name)
				}
				return err
			}))
			if len(names) < 10 {
				t.Fatalf("only these files were found: %q", names)
			}
			for _, name := range names {
				without(t, dir, func() {
					out := filepath.Join(t.TempDir(), "out")
					o := run(t, "export", "-D", dir, "--salvage", "-o", out)
					if o.status != statusDone && o.status != statusLosses || !anyFileHas(t, out, "FROM stdin;\n"+s.rows+"\\.\n") {
						t.Errorf("without %s, status %d:\n%.700s", name, o.status, o.stderr)
					}
				}, name)
			}
		})
	}
}

func TestSalvageInfersSmallFiles(t *testing.T) {
	t.Parallel()
	pgtest.AllMajors(t, func(t *testing.T, major int) {
		rewrite := "VACUUM FULL pg_class; VACUUM FULL pg_attribute; VACUUM FULL pg_type; VACUUM FULL pg_proc; VACUUM FULL pg_database; CHECKPOINT;"
		s := newSalvageScene(t, rewrite, pgtest.Major(major))
		for part, names := range map[string][]string{
			"assumed the checkpoint":                  {"global/pg_control"},
			"assumed PostgreSQL " + fmt.Sprint(major): {"PG_VERSION", s.folder + "/PG_VERSION", "global/pg_control", "pg_wal", "base/1"},
			"by their contents":                       {"global/pg_filenode.map", s.folder + "/pg_filenode.map"},
		} {
			without(t, s.stopped, func() {
				s.query(t, s.stopped, "TABLE t").wantError(t, "--salvage")
				s.query(t, s.stopped, "TABLE t", "--salvage").wantSalvaged(t, s.rows, part)
			}, names...)
		}
		alone := filepath.Join(t.TempDir(), "found")
		must(t, os.CopyFS(alone, os.DirFS(filepath.Join(s.stopped, s.folder))))
		must(t, os.Remove(filepath.Join(alone, "PG_VERSION")))
		s.query(t, alone, "TABLE t").wantError(t, "--salvage")
		s.query(t, alone+"/", "SELECT count(*) FROM t WHERE id > 400", "--salvage").wantSalvaged(t, "0\n", "in UTF8 and the C locale", fmt.Sprint("PostgreSQL ", major))
	})
}

func TestSalvageWithAFileOfAnotherVersion(t *testing.T) {
	t.Parallel()
	s, other := newSalvageScene(t, "", pgtest.Major(18)), newSalvageScene(t, "", pgtest.Major(14))
	for name, assumed := range map[string]string{"PG_VERSION": "assumed PostgreSQL 18", "global/pg_control": "assumed the checkpoint"} {
		mixed := pgtest.Copy(t, s.stopped)
		foreign, err := os.ReadFile(filepath.Join(other.stopped, name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(mixed, name), foreign, 0o600))
		s.query(t, mixed, "TABLE t").wantError(t, "XX001", "PG_VERSION", "--salvage")
		s.query(t, mixed, "TABLE t", "--salvage").wantSalvaged(t, s.rows, assumed)
		if got := run(t, "verify", "-D", mixed); got.status != statusLosses {
			t.Errorf("with another's %s, verify gave %+v", name, got)
		}
	}
}

func damageAt(t *testing.T, path string, offset int64, with string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	_, err = file.WriteAt([]byte(with), offset)
	must(t, errors.Join(err, file.Close()))
}

func TestSalvageSaysWhatItAssumes(t *testing.T) {
	t.Parallel()
	s := newSalvageScene(t, "")
	const states = "SELECT pgsift_state, count(*) FROM t GROUP BY 1 ORDER BY 1"
	t.Run("names", func(t *testing.T) {
		without(t, s.stopped, func() {
			s.query(t, s.stopped, "TABLE t").wantError(t, "--salvage")
			s.query(t, s.stopped, "TABLE t", "--salvage", "-d", "shop").wantSalvaged(t, s.rows, `is database "shop"`)
		}, "global/1262")
	})
	t.Run("transactions", func(t *testing.T) {
		dir := pgtest.Copy(t, s.stopped)
		must(t, os.RemoveAll(filepath.Join(dir, "pg_xact")))
		s.query(t, dir, "TABLE t").wantError(t, "--salvage")
		s.query(t, dir, states, "--salvage").wantOutput(t, "live\t392\n")
		must(t, os.RemoveAll(filepath.Join(dir, "pg_wal")))
		s.query(t, dir, "SELECT pgsift_state, n FROM t WHERE id IN (-1, 399) ORDER BY id", "--salvage").
			wantSalvaged(t, "doubtful\t\\N\nlive\t99.75\n", "assumed that the transactions with no known outcome committed", "rows of table public.t are doubtful")
	})
	t.Run("no WAL", func(t *testing.T) {
		without(t, s.crashed, func() {
			if o := s.query(t, s.crashed, "TABLE t"); strings.Contains(o.stderr, "pg_resetwal") {
				t.Error(o.stderr)
			} else {
				o.wantError(t, "--salvage")
			}
			s.query(t, s.crashed, "SELECT count(*) FROM t", "--salvage").wantSalvaged(t, "400\n", "missing or half done")
		}, "pg_wal")
	})
	t.Run("pages", func(t *testing.T) {
		dir := pgtest.Copy(t, s.stopped)
		damageAt(t, filepath.Join(dir, s.describing[1]), 8188, "ZZ")
		damageAt(t, filepath.Join(dir, s.describing[2]), 0, strings.Repeat("\xFF", 8192))
		s.query(t, dir, "TABLE t", "--salvage").wantSalvaged(t, s.rows, "took the built-in rows")
		damageAt(t, filepath.Join(dir, s.table), 8192+12, "\xFF\xFF\xFF\xFF")
		damageAt(t, filepath.Join(dir, s.toast), 8, "ZZ")
		s.query(t, dir, "TABLE t", "--salvage").wantSalvaged(t, s.rows, "still decode there, as doubtful", "which may be wrong")
		s.query(t, dir, "SELECT DISTINCT pgsift_state, (ctid::text::point)[0] = 1 FROM t ORDER BY 1", "--salvage").wantSalvaged(t, "doubtful\tt\nlive\tf\n")
	})
}

func TestSalvageGoesOnPastAGapInTheWAL(t *testing.T) {
	t.Parallel()
	s := newSalvageScene(t, "SELECT pg_switch_wal(); CREATE TABLE middle (); SELECT pg_switch_wal(); CHECKPOINT; SELECT pg_switch_wal(); CREATE TABLE late AS SELECT 7;",
		pgtest.Config("wal_keep_size=1GB"))
	segments, err := filepath.Glob(filepath.Join(s.crashed, "pg_wal", "0*"))
	must(t, err)
	must(t, os.Remove(segments[len(segments)-2]))
	s.query(t, s.crashed, "TABLE late").wantError(t, "--salvage")
	s.query(t, s.crashed, "TABLE late", "--salvage").wantSalvaged(t, "7\n", "missing or half done")
}

func TestSalvageOfATarFileThatIsCutShort(t *testing.T) {
	t.Parallel()
	s := newSalvageScene(t, "")
	for _, compression := range []string{"--no-auto-compress", "--gzip"} {
		path := filepath.Join(t.TempDir(), "copy.tar")
		must(t, exec.Command("tar", "-C", s.stopped, compression, "-cf", path, "PG_VERSION", s.folder, "pg_xact", "pg_multixact", "base/1", "global").Run())
		info, err := os.Stat(path)
		must(t, err)
		must(t, os.Truncate(path, info.Size()*3/4))
		s.query(t, path, "TABLE t", "--cache-dir", t.TempDir()).wantError(t, "cut short", "--salvage")
		s.query(t, path, "TABLE t", "--salvage").wantSalvaged(t, s.rows, "cut short; read the files before that place")
	}
}

func TestDroppedColumnsAndLoneFiles(t *testing.T) {
	t.Parallel()
	s := newSalvageScene(t, "")
	s.query(t, s.stopped, "SELECT id, left(pgsift_dropped(x, 2, NULL::text), 4), length(pgsift_dropped(x, 2, NULL::text)) FROM t x WHERE id IN (10, 99, 100) ORDER BY 1").
		wantOutput(t, "10\t\\N\t\\N\n99\tg99\t3\n100\t"+fmt.Sprintf("%x", md5.Sum([]byte("100:1")))[:4]+"\t6400\n")
	s.query(t, s.stopped, "SELECT pgsift_dropped(t, 2, NULL::int) FROM t").wantError(t, "was not of type integer")
	s.query(t, s.stopped, "SELECT pgsift_dropped(t, 1, NULL::int) FROM t").wantError(t, "Its dropped columns are: 2.")
	s.query(t, s.stopped, "SELECT pgsift_dropped(id, 2, NULL::text) FROM t").wantError(t, "SELECT pgsift_dropped(t, 2, NULL::text) FROM t")

	lone := func(columns, sql string, more ...string) outcome {
		return run(t, append([]string{"query", "--table-file", filepath.Join(s.backup, s.table), "--columns", columns, "--format", "copy", "-c", sql}, more...)...)
	}
	const columns = "ID serial PRIMARY KEY, gone text, m oid, n numeric(8,2),\r\n body text"
	const long = "SELECT count(*), sum(length(body)), max(n) FROM t WHERE id BETWEEN 200 AND 300"
	if o := lone(columns, long, "--toast-file", filepath.Join(s.backup, s.toast)); o.stdout != "99\t12800\t75.00\n" {
		t.Errorf("got %+v", o)
	}
	lone(columns, long).wantSalvaged(t, "99\t\\N\t75.00\n", "--toast-file")
	if o := lone(columns, "SELECT row_to_json(t)->'gone' FROM t WHERE id = 7"); o.stdout != "\"g7\"\n" {
		t.Errorf("got %+v", o)
	}
	lone(columns, "TABLE orders").wantError(t, "does not exist")
	lone("id int, gone text", long).wantError(t, "up to 5 columns, and 2 are given")
	lone("id int, m mood", long).wantError(t, "Give an enum as oid")
	lone("id int,,", long).wantError(t, "is not a list of columns")
}

func TestMoneyFromWindows(t *testing.T) {
	run(t, "query", "--demo", "--format", "copy", "-c", "SET lc_monetary = 'English_United States.1252'", "-c", "SELECT 1234.5::money, '($0.10)'::money").
		wantOutput(t, "$1,234.50\t($0.10)\n")
}
