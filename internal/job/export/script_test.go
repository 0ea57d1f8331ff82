package export_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/job/export"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// load runs a script in a new database, and connects to that.
func (o *outcome) load(t *testing.T, server *pgtest.Server, name, options string) *pgtest.Conn {
	t.Helper()
	lines(t, server.Connect(t, "postgres"), "CREATE DATABASE "+name+" TEMPLATE template0 "+options)
	if out, err := o.runScript(t, server, name); err != nil {
		t.Fatalf("psql: %v\n%s", err, out[max(len(out)-1000, 0):])
	}
	return server.Connect(t, name)
}

func (o *outcome) runScript(t *testing.T, server *pgtest.Server, database string) (string, error) {
	psql := server.Command(t, "psql", "-X", "-q", "-d", database, "-f", "-")
	psql.Stdin = strings.NewReader(differential.ReadFile(t, o.Files[0]))
	out, err := psql.CombinedOutput()
	return string(out), err
}

// wantSameRows compares every table of the copy, row by row in stored order.
func wantSameRows(t *testing.T, original, loaded *pgtest.Conn) {
	t.Helper()
	const settings = "SET search_path = pg_catalog; SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 1; SET client_encoding = UTF8;"
	lines(t, original, settings)
	result, err := loaded.Query(settings + "SELECT oid::regclass FROM pg_class WHERE oid >= 16384 AND relkind = 'r'")
	must(t, err)
	if len(result.Rows) == 0 {
		t.Error("no table was loaded")
	}
	for _, row := range result.Rows {
		query := "SELECT * FROM ONLY " + *row[0]
		if got, want := lines(t, loaded, query), lines(t, original, query); !slices.Equal(got, want) {
			t.Errorf("%s has %.300q, want %.300q", *row[0], got, want)
		}
	}
}

// wantLeftOut compares the objects that something kept out, which mention a word.
func (o *outcome) wantLeftOut(t *testing.T, word string, want ...string) {
	t.Helper()
	var got []string
	for _, entry := range o.LeftOut {
		if what, _, needs := strings.Cut(entry, ", which needs"); needs && strings.Contains(entry, word) {
			got = append(got, what)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("left out:\n%s", strings.Join(got, "\n"))
	}
}

// oddStyle is how the source prints values, which a script must not depend on.
const oddStyle = `
ALTER DATABASE postgres SET DateStyle = 'SQL, DMY'; ALTER DATABASE postgres SET IntervalStyle = sql_standard; ALTER DATABASE postgres SET extra_float_digits = -3;
`

func TestScriptLoads(t *testing.T) {
	t.Parallel()
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		c := differential.Build(t, differential.ReadFile(t, "../../sql/deparse/testdata/schema.sql")+differential.ReadFile(t, "testdata/shapes.sql")+oddStyle, pgtest.Major(major))
		original := c.Oracle.Connect(t, "postgres")
		o := run(t, c, "postgres", export.SQL)
		loaded := o.load(t, c.Oracle, "whole", "")
		wantSameRows(t, original, loaded)
		// pg_dump cannot restore this one.
		const unnamed = "SELECT returned(1, 5); DROP FUNCTION returned CASCADE"
		c.Oracle.Script(t, "postgres", unnamed)
		c.Oracle.Script(t, "whole", unnamed)
		wantSameDump(t, c.Oracle, "whole")
		o.wantLeftOut(t, "")
		if major != pgtest.DefaultMajor {
			return
		}
		o = run(t, c, "postgres", export.SQL, "shapes.events", "shapes.derived")
		loaded = o.load(t, c.Oracle, "part", "")
		wantSameRows(t, original, loaded)
		o.wantLeftOut(t, "", "constraint events_owner_fkey on table shapes.events",
			"the link from table shapes.derived to its parent", "the link from table shapes.derived to its parent")
		if got := lines(t, loaded, "SELECT count(*) FROM shapes.events"); got[0] != "20" {
			t.Errorf("%s events", got)
		}
	})
}

const encodedScript = `
CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1';
CREATE DATABASE bytes TEMPLATE template0 ENCODING 'SQL_ASCII';
CREATE DATABASE deleted;
CREATE TABLE hashed (m mood) PARTITION BY HASH (m);
SELECT format('CREATE TABLE hashed_%s PARTITION OF hashed FOR VALUES WITH (MODULUS 8, REMAINDER %1$s)', i) FROM generate_series(0, 7) i \gexec
INSERT INTO hashed SELECT unnest(enum_range(NULL::mood));
\c latin
SET client_encoding = UTF8;
CREATE TYPE "é" AS ENUM ('ü');
CREATE TABLE "Größe" ("ñ" text DEFAULT 'å' CHECK ("ñ" <> 'ø'), e "é"[]);
INSERT INTO "Größe" VALUES ('çÿ', '{ü}');
\c bytes
SET client_encoding = SQL_ASCII;
SELECT format('CREATE TABLE %I AS SELECT %L::text AS %1$I', E'\xe9', E'\xff') \gexec
\c deleted
CREATE TABLE parent (id int PRIMARY KEY, s text);
CREATE TABLE child (id int REFERENCES parent);
INSERT INTO parent VALUES (1, NULL), (2, 'kept');
INSERT INTO child VALUES (2);
DELETE FROM child; DELETE FROM parent WHERE id = 1;
ALTER TABLE parent ALTER s SET NOT NULL;
`

func TestScriptKeepsValues(t *testing.T) {
	t.Parallel()
	c := differential.Build(t, differential.ReadFile(t, "../../value/types/testdata/setup.sql")+extendedTable+encodedScript)

	t.Run("types", func(t *testing.T) {
		if o := attempt(context.Background(), t, c, "postgres", export.Options{Format: export.SQL}); !sqlstate.Is(o.err, sqlstate.FeatureNotSupported) || len(o.names(t)) > 0 {
			t.Errorf("with a column of an unknown type: error %v, files %q", o.err, o.names(t))
		}
		o := run(t, c, "postgres", export.SQL, "public.aged", "public.rowtypes", "public.sources", "public.images", "public.extended")
		wantSameRows(t, c.Oracle.Connect(t, "postgres"), o.load(t, c.Oracle, "types", ""))
	})
	t.Run("hashes that change", func(t *testing.T) {
		if got := lines(t, run(t, c, "postgres", export.SQL, "public.hashed").load(t, c.Oracle, "rehashed", ""), "TABLE hashed"); len(got) != 3 {
			t.Errorf("got %q", got)
		}
	})
	t.Run("LATIN1 into UTF8", func(t *testing.T) {
		wantSameRows(t, c.Oracle.Connect(t, "latin"), run(t, c, "latin", export.SQL).load(t, c.Oracle, "unicode", ""))
	})
	t.Run("SQL_ASCII", func(t *testing.T) {
		loaded := run(t, c, "bytes", export.SQL).load(t, c.Oracle, "raw", "ENCODING 'SQL_ASCII'")
		if got := lines(t, loaded, "TABLE \"\xe9\""); !slices.Equal(got, []string{"\xff"}) {
			t.Errorf("got %q", got)
		}
		if got := pgtest.DuckDB(t, "SELECT hex(#1) FROM '"+run(t, c, "bytes", export.Parquet).folder+"/public.%E9.parquet'"); got != "FF\n" {
			t.Errorf("Parquet has %q", got)
		}
	})
	t.Run("deleted rows that break constraints", func(t *testing.T) {
		c.Engine.Preset("pgsift.rows", "deleted")
		o := attempt(context.Background(), t, c, "deleted", export.Options{Format: export.SQL, Rows: heap.Deleted})
		must(t, o.err)
		if got := lines(t, o.load(t, c.Oracle, "undeleted", ""), "SELECT * FROM parent, child"); !slices.Equal(got, []string{"1\t\\N\t2"}) {
			t.Errorf("got %q", got)
		}
	})
}

const extendedTable = `
CREATE TABLE extended (c citext UNIQUE, h hstore, l ltree, r citextrange, n nested, d pairdomain, b shortbits, a arrayrange, o text COLLATE hidden."My c");
INSERT INTO extended VALUES ('Ab', 'a=>"\\"', 'a.b', '[a,B]', '(t,"(1,x)",{},ok,"[1,2]",2020-01-01,w,c)', '(1,y)', '101', '[{1},{2})', 'x');
`
