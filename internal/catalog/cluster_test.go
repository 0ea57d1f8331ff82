package catalog_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/datadir"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ask opens a cluster afresh, and returns the last statement's rows.
func ask(dir string, options datadir.Options, database, sql string) ([]string, error) {
	src, err := datadir.Open(dir, options)
	if err != nil {
		return nil, err
	}
	defer func() { _ = src.Close() }()
	engine, err := conn.NewEngine(src)
	if err != nil {
		return nil, err
	}
	defer engine.Pool().SetRetain(0)
	c, err := engine.Connect(database)
	if err != nil {
		return nil, err
	}
	result, err := differential.Query(context.Background(), c, sql)
	return differential.Lines(result), err
}

// wantError requires an error of a code, with a next step, that says each of some words.
func wantError(t *testing.T, err error, code sqlstate.Code, words ...string) {
	t.Helper()
	if !sqlstate.Is(err, code) {
		t.Errorf("got %v, want SQLSTATE %s", err, code)
		return
	}
	e := sqlstate.From(err)
	text := e.Message + " " + e.Detail + " " + e.Hint
	if e.Hint == "" || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) }) {
		t.Errorf("%q lacks a hint, or one of %q", text, words)
	}
}

const elsewhere = `
CREATE TABLESPACE far LOCATION '%s';
CREATE TABLE moved (id int PRIMARY KEY USING INDEX TABLESPACE far, v text);
INSERT INTO moved SELECT g, (SELECT string_agg(md5(i::text), '') FROM generate_series(1, g * 9) i) FROM generate_series(1, 30) g;
ALTER TABLE moved SET TABLESPACE far;
CREATE SEQUENCE counter; SELECT nextval('counter'); CREATE UNLOGGED SEQUENCE unused AS int2 START 7;
CREATE MATERIALIZED VIEW unpopulated AS SELECT 1 WITH NO DATA;
CREATE TABLE virtual (a int, b int GENERATED ALWAYS AS (a + 1) VIRTUAL NOT NULL, c text); INSERT INTO virtual (a, c) VALUES (1, 'c');
CREATE TABLE secured (id int); INSERT INTO secured VALUES (1); ALTER TABLE secured ENABLE ROW LEVEL SECURITY;
CREATE SCHEMA other; CREATE TABLE other.moved AS SELECT 'shadow' AS v;
CREATE DATABASE afar TABLESPACE far;
CREATE DATABASE ascii ENCODING 'SQL_ASCII' TEMPLATE template0;
CREATE DATABASE mule ENCODING 'MULE_INTERNAL' TEMPLATE template0;
ALTER SYSTEM SET IntervalStyle = 'iso_8601';
ALTER ROLE ALL SET extra_float_digits = 0;
ALTER ROLE ALL SET DateStyle = 'Postgres, YMD';
ALTER DATABASE afar SET DateStyle = 'SQL';
ALTER DATABASE afar SET TimeZone = 'America/St_Johns';
ALTER DATABASE ascii SET bytea_output = 'hex';
ALTER ROLE postgres SET bytea_output = 'escape';
ALTER ROLE postgres IN DATABASE ascii SET TimeZone = 'Asia/Tokyo';
CREATE ROLE stranger; ALTER ROLE stranger SET TimeZone = 'Africa/Cairo';
\c afar
CREATE TABLE here (id int PRIMARY KEY); CREATE TABLE home (id int PRIMARY KEY) TABLESPACE pg_default;
INSERT INTO here VALUES (1); INSERT INTO home VALUES (2);
VACUUM FULL pg_class, pg_proc; REINDEX TABLE pg_attribute;
\c ascii
CREATE TABLE bytes (id int, t text PRIMARY KEY, c char(3));
INSERT INTO bytes VALUES (1, E'\xff\xfe', E'\xe9'), (2, 'é', 'é'), (3, 'a', 'a');
`

// writeConfiguration hides the settings that hold among included files, and behind ones that do not.
func writeConfiguration(t *testing.T, dir string) {
	t.Helper()
	main, err := os.ReadFile(filepath.Join(dir, "postgresql.conf"))
	must(t, err)
	must(t, os.Mkdir(filepath.Join(dir, "conf.d"), 0o755))
	for name, text := range map[string]string{
		"postgresql.conf":   string(main) + "datestyle = 'German'\ninclude_dir 'conf.d'\ninclude_if_exists = 'absent'\nIntervalStyle sql_standard\n",
		"conf.d/1.conf":     "timezone = 'Europe/Paris'\n",
		"conf.d/2.conf":     "include '../zone'\n\tDateStyle=iso # 'SQL'\r\n",
		"conf.d/3.disabled": "timezone = 'Europe/Rome'\n",
		"zone":              "TimeZone Asia/Kolkata",
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
}

func TestCatalogsEqualPostgreSQLs(t *testing.T) {
	t.Parallel()
	far := pgtest.TempDir(t)
	server := pgtest.Start(t)
	server.Script(t, "postgres", differential.ReadFile(t, "testdata/families.sql")+fmt.Sprintf(elsewhere, far))
	dir := server.Stop(t)
	writeConfiguration(t, dir)
	cluster := differential.Open(t, dir)
	pair := cluster.Connect(t, "postgres")

	t.Run("families", func(t *testing.T) {
		for _, sequential := range []string{"off", "on"} {
			pair.Run(t, "SET enable_seqscan = "+sequential)
			for _, from := range []string{"ranged", "ranged_high", "ranged_bare", "ONLY ranged", "listed", "hashed", "top", "ONLY top", "lefty", "righty *", "moved"} {
				pair.Check(t, "SELECT tableoid::regclass, ctid, xmin, xmax, * FROM "+from+" WHERE id > 0")
			}
		}
		pair.Check(t, "SELECT sum(f) FROM hashed")
	})
	t.Run("kinds of relation", func(t *testing.T) {
		for _, sql := range []string{"last_value, is_called, xmin, ctid FROM counter", "* FROM unused", "a, c FROM virtual", "* FROM secured", "* FROM other.moved"} {
			pair.Check(t, "SELECT "+sql)
		}
		pair.CheckFails(t, "SELECT * FROM unpopulated")
		pair.CheckFails(t, "SELECT * FROM moved_pkey")
		pair.Check(t, "SELECT b FROM virtual")
		pair.Check(t, "SELECT * FROM pg_toast.pg_toast_"+pair.Run(t, "SELECT 'moved'::regclass::oid")[0])
	})
	t.Run("catalogs", func(t *testing.T) { checkCatalogs(t, pair) })
	t.Run("settings", func(t *testing.T) {
		for _, database := range []string{"postgres", "afar", "ascii"} {
			pair := cluster.Connect(t, database)
			for _, name := range []string{"TimeZone", "DateStyle", "IntervalStyle", "bytea_output", "extra_float_digits"} {
				pair.Check(t, "SHOW "+name)
			}
			pair.Check(t, `SELECT timestamptz '2020-03-04 05:06+00', interval '1 day 2 s', bytea 'a\001', 1 / 3::float8`)
		}
	})
	t.Run("encodings", func(t *testing.T) {
		ascii := cluster.Connect(t, "ascii")
		ascii.Check(t, "SELECT id, length(t), length(c), octet_length(c) FROM bytes ORDER BY t")
		ascii.Check(t, "SELECT t, c FROM bytes WHERE id > 1")
		_, err := cluster.Engine.Connect("mule")
		wantError(t, err, sqlstate.FeatureNotSupported, "MULE_INTERNAL")
	})
	t.Run("tablespaces", func(t *testing.T) {
		afar := cluster.Connect(t, "afar")
		afar.Check(t, "SELECT * FROM here")
		afar.Check(t, "SELECT * FROM home")

		must(t, os.Rename(far, far+".moved"))
		defer func() { must(t, os.Rename(far+".moved", far)) }()
		_, err := ask(dir, datadir.Options{}, "postgres", "SELECT * FROM moved")
		wantError(t, err, sqlstate.IOError, "--tablespace-mapping "+far, "public.moved")
		rows, err := ask(dir, datadir.Options{TablespaceMapping: map[string]string{far: far + ".moved"}}, "afar", "SELECT * FROM here")
		if err != nil || !slices.Equal(rows, []string{"1"}) {
			t.Errorf("through a mapping: %q, %v", rows, err)
		}
	})
}

// checkCatalogs reads each catalog as a table, leaving out the columns whose types are refused.
func checkCatalogs(t *testing.T, pair *differential.Pair) {
	catalogs, err := pair.Theirs.Query(`SELECT relname, string_agg(quote_ident(attname), ' ' ORDER BY attnum)
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid WHERE relnamespace = 11 AND relkind = 'r' AND attnum > 0 GROUP BY 1`)
	must(t, err)
	for _, catalog := range catalogs.Rows {
		from := " FROM " + *catalog[0]
		readable := slices.DeleteFunc(strings.Fields(*catalog[1]), func(column string) bool {
			_, err := differential.Query(context.Background(), pair.Ours, "SELECT "+column+from+" LIMIT 0")
			return sqlstate.Is(err, sqlstate.FeatureNotSupported)
		})
		pair.Check(t, "SELECT "+strings.Join(append(readable, "ctid", "xmin"), ", ")+from)
	}
	pair.Run(t, "SET enable_seqscan = off")
	pair.Check(t, "SELECT oid, relname FROM pg_class WHERE relname >= 'pg_t' AND relname < 'ranged_h'")
	pair.Check(t, "SELECT attname FROM pg_attribute WHERE attrelid = 'ranged_middle'::regclass AND attnum > -2")
	pair.Check(t, "SELECT oid FROM pg_proc WHERE proname = 'sum'")
}
