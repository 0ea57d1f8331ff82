package catalog_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const everything = "SELECT * FROM t"

const victims = `
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE t (id int PRIMARY KEY, k text, n numeric, j jsonb, a int[], m mood, big text, l text COMPRESSION lz4);
CREATE INDEX t_k ON t (k DESC, n);
INSERT INTO t SELECT g, repeat('k', 200) || g % 70, g / 7.0, jsonb_build_object('g', g), ARRAY[g, NULL], 'glad', s, s FROM generate_series(1, 900) g,
  LATERAL (SELECT string_agg(repeat(md5(i::text), 3), '') FROM generate_series(1, CASE WHEN g % 200 < 2 THEN g / 2 ELSE 0 END) i) v (s);
CREATE INDEX t_j ON t USING gin (j); CREATE INDEX t_n ON t USING brin (n) WITH (pages_per_range = 1);
CREATE TABLE tagged AS SELECT g AS id, ARRAY[1, g % 500] AS tags FROM generate_series(1, 9000) g;
CREATE INDEX tagged_tags ON tagged USING gin (tags); INSERT INTO tagged VALUES (0, '{1}');
ALTER TABLE t ADD late text DEFAULT 'late';
ANALYZE t;
UPDATE t SET m = 'sad' WHERE id % 50 = 0;
DELETE FROM t WHERE id IN (401, 555);
CREATE TABLE parts (id int) PARTITION BY LIST (id);
CREATE TABLE part1 PARTITION OF parts FOR VALUES IN (1, 2); CREATE TABLE part2 PARTITION OF parts DEFAULT;
INSERT INTO parts VALUES (1), (3);
CREATE TABLE vacuumed AS SELECT generate_series(1, 1000) id; VACUUM vacuumed;
CREATE TABLE fresh (id int PRIMARY KEY); INSERT INTO fresh SELECT generate_series(1, 1000);
CREATE TABLE descending (id int PRIMARY KEY); INSERT INTO descending SELECT generate_series(5000, 1, -1);
CREATE TABLE bare AS SELECT generate_series(1, 1000) id; ANALYZE bare;
CREATE TABLE roomy WITH (fillfactor = 50) AS TABLE bare; ANALYZE roomy;
CREATE SEQUENCE counter;
`

// victim is a stopped cluster whose files a test may damage.
type victim struct {
	dir string
	// files has the path of each relation, with "toast" and "toast_index" for those of t.
	files map[string]string
}

// unwatched does not notice that a file has changed, as nothing would before the next sweep, or if its disk failed.
type unwatched struct{ source.Source }

func (unwatched) CheckUnchanged() error { return nil }

func newVictim(t *testing.T, options ...pgtest.Option) *victim {
	t.Helper()
	return victimOf(t, victims, options...)
}

func victimOf(t *testing.T, script string, options ...pgtest.Option) *victim {
	t.Helper()
	server := pgtest.Start(t, options...)
	server.Script(t, "postgres", script)
	paths, err := server.Connect(t, "postgres").Query(`SELECT replace(relname, concat('pg_toast_', to_regclass('t')::oid), 'toast'), pg_relation_filepath(oid)
		FROM pg_class WHERE pg_relation_filepath(oid) IS NOT NULL`)
	must(t, err)
	v := &victim{server.Stop(t), map[string]string{}}
	for _, row := range paths.Rows {
		v.files[*row[0]] = filepath.Join(v.dir, *row[1])
	}
	return v
}

func (v *victim) ask(sql string) ([]string, error) {
	return ask(v.dir, datadir.Options{}, "postgres", sql)
}

// warnings returns those of a statement, which must succeed.
func (v *victim) warnings(t *testing.T, sql string) []*sqlstate.Error {
	t.Helper()
	c, err := differential.OpenEngine(t, v.dir).Connect("postgres")
	must(t, err)
	var sink differential.Recorder
	must(t, c.Exec(context.Background(), sql, &sink))
	return sink.Warnings
}

// change replaces a file's contents, and returns the function that restores them.
func change(t *testing.T, path string, edit func([]byte) []byte) (restore func()) {
	t.Helper()
	original, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, edit(bytes.Clone(original)), 0o600))
	return func() { must(t, os.WriteFile(path, original, 0o600)) }
}

func keepPages(n int) func([]byte) []byte { return func(b []byte) []byte { return b[:n*page.Size] } }

func wipeFirstPage(b []byte) []byte {
	clear(b[:page.Size])
	return b
}

func TestLostAndDamagedFiles(t *testing.T) {
	v := newVictim(t)
	for _, c := range []struct {
		relation, sql string
		edit          func([]byte) []byte
		words         []string
	}{
		{"vacuumed", "SELECT count(*) FROM vacuumed", keepPages(2), []string{"cut short", "table public.vacuumed"}},
		{"vacuumed", "SELECT count(*) FROM vacuumed", wipeFirstPage, []string{"zeros", "block 0", "table public.vacuumed"}},
		{"fresh", "SELECT * FROM fresh WHERE id = 1", wipeFirstPage, []string{"zeros", "block 0", "table public.fresh"}},
		{"fresh", "SELECT count(*) FROM fresh", wipeFirstPage, []string{"zeros", "block 0", "table public.fresh"}},
		{"fresh", "SELECT count(*) FROM fresh", func(b []byte) []byte { clear(b[len(b)-page.Size:]); return b }, []string{"zeros", "block 4"}},
		{"descending", "SELECT count(*) FROM descending", keepPages(20), []string{"cut short", "table public.descending"}},
		{"bare", "SELECT count(*) FROM bare", keepPages(2), []string{"cut short", "at its last VACUUM or ANALYZE"}},
		{"bare", "SELECT count(*) FROM bare", keepPages(0), []string{"cut short", "at its last VACUUM or ANALYZE"}},
		{"roomy", "SELECT count(*) FROM roomy", keepPages(2), []string{"cut short", "at its last VACUUM or ANALYZE"}},
		{"counter", "TABLE counter", wipeFirstPage, []string{"zeros", "sequence public.counter"}},
		{"counter", "TABLE counter", keepPages(0), []string{"cut short", "sequence public.counter"}},
		{"t", "SELECT count(*) FROM t", keepPages(2), []string{"cut short", "table public.t"}},
		{"fresh", "SELECT count(*) FROM fresh", keepPages(0), []string{"cut short"}},
		{"fresh", "SELECT count(*) FROM fresh", keepPages(4), []string{"cut short"}},
		{"fresh", "SELECT * FROM fresh", func(b []byte) []byte { return b[:9000] }, []string{"whole number of pages", "public.fresh"}},
		{"fresh", "SELECT * FROM fresh", func(b []byte) []byte { b[16000]++; return b }, []string{"checksum", "block 1", "public.fresh"}},
		{"fresh_pkey", "SELECT * FROM fresh WHERE id = 999", keepPages(2), []string{"cut short", "index public.fresh_pkey"}},
		{"toast", "SELECT big FROM t", keepPages(1), []string{"public.t"}},
		{"pg_inherits", "SELECT * FROM parts", keepPages(0), []string{"cut short", "pg_inherits"}},
		{"pg_inherits", "SELECT * FROM parts", func(b []byte) []byte { clear(b); return b }, []string{"zeros", "pg_inherits"}},
		{"pg_class", "SELECT * FROM fresh", func(b []byte) []byte { return b[:len(b)-page.Size] }, []string{"cut short", "pg_class"}},
		{"pg_database", "SELECT 1", keepPages(0), []string{"cut short", "pg_database"}},
	} {
		restore := change(t, v.files[c.relation], c.edit)
		_, err := v.ask("SET enable_seqscan = off; " + c.sql)
		wantError(t, err, sqlstate.DataCorrupted, append(c.words, v.files[c.relation])...)
		restore()
	}

	t.Run("includes that loop or leave the directory", func(t *testing.T) {
		for text, warnings := range map[string]int{"include 'postgresql.conf'\ninclude_dir '.'": 0, "include '../outside.conf'": 1} {
			restore := change(t, v.dir+"/postgresql.conf", func([]byte) []byte { return []byte(text) })
			if got := v.warnings(t, "SELECT 1"); len(got) != warnings {
				t.Errorf("%s gave the warnings %v", text, got)
			}
			restore()
		}
	})
	t.Run("a damaged catalog index costs nothing", func(t *testing.T) {
		defer change(t, v.files["pg_class_oid_index"], keepPages(2))()
		defer change(t, v.files["pg_type_oid_index"], func(b []byte) []byte { return b[1:] })()
		_, err := v.ask(everything)
		must(t, err)
	})
	t.Run("missing", func(t *testing.T) {
		for _, path := range []string{v.files["fresh"], filepath.Dir(v.files["t"]), v.dir + "/pg_xact", v.dir + "/PG_VERSION", v.dir + "/global/pg_control"} {
			must(t, os.Rename(path, path+"~"))
			_, err := v.ask("SELECT * FROM fresh")
			wantError(t, err, sqlstate.UndefinedFile, path, "is missing")
			must(t, os.Rename(path+"~", path))
		}
	})
	t.Run("versions", func(t *testing.T) {
		for text, code := range map[string]sqlstate.Code{
			"": sqlstate.DataCorrupted, "\x00\x00\x00": sqlstate.DataCorrupted,
			"1": sqlstate.DataCorrupted, "13\n": sqlstate.DataCorrupted, "19\n": sqlstate.DataCorrupted,
		} {
			restore := change(t, v.dir+"/PG_VERSION", func([]byte) []byte { return []byte(text) })
			_, err := v.ask("SELECT 1")
			wantError(t, err, code, "version", strings.Trim(text, "\n\x00"))
			restore()
		}
	})
	t.Run("a file that shrinks while it is mapped", func(t *testing.T) {
		src, err := datadir.Open(v.dir, datadir.Options{})
		must(t, err)
		c, err := differential.EngineOn(t, unwatched{src}).Connect("postgres")
		must(t, err)
		_, err = differential.Query(context.Background(), c, "SELECT * FROM fresh")
		must(t, err)
		defer change(t, v.files["fresh"], keepPages(1))()
		_, err = differential.Query(context.Background(), c, "SELECT * FROM fresh")
		wantError(t, err, sqlstate.IOError, "shrank", v.files["fresh"])

		// A bad sector faults in the same way.
		result, err := differential.Query(context.Background(), c, "SET pgsift.salvage = on; SELECT max(id) FROM fresh")
		if rows := differential.Lines(result); err != nil || rows[0] != "226" {
			t.Errorf("salvage gave %v and %v", rows, err)
		}
	})
	t.Run("salvage", v.testSalvage)
	t.Run("mutations", func(t *testing.T) { v.mutate(t, true) })
}
