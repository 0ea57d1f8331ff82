package export_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/job/export"
	"github.com/pgsift/pgsift/internal/job/export/outfile"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/storage/image"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// outcome is what came of an export.
type outcome struct {
	export.Report
	folder   string
	warnings []string
	err      error
}

// attempt exports a database, or some tables of it, each named as SCHEMA.TABLE without quotes.
func attempt(ctx context.Context, t testing.TB, c *differential.Cluster, database string, options export.Options, tables ...string) *outcome {
	t.Helper()
	db, err := c.Engine.Cluster().Database(database)
	must(t, err)
	for _, table := range tables {
		schema, name, _ := strings.Cut(table, ".")
		r, err := db.FindRelation(schema, name, catalog.Path{})
		must(t, err)
		options.Tables = append(options.Tables, r)
	}
	o := &outcome{folder: pgtest.TempDir(t)}
	options.Folder, options.Workers, options.Rules = o.folder, 3, outfile.Rules{IsInSource: image.IsInCluster}
	options.Warn = func(w *sqlstate.Error) { o.warnings = append(o.warnings, w.Message) }
	if options.Progress == nil {
		options.Progress = func(int64, int64) {}
	}
	o.Report, o.err = export.Run(ctx, c.Engine, db, options)
	return o
}

func run(t testing.TB, c *differential.Cluster, database string, format export.Format, tables ...string) *outcome {
	t.Helper()
	o := attempt(context.Background(), t, c, database, export.Options{Format: format}, tables...)
	must(t, o.err)
	return o
}

func (o *outcome) read(t testing.TB, name string) string {
	t.Helper()
	return differential.ReadFile(t, filepath.Join(o.folder, name))
}

func (o *outcome) names(t testing.TB) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(o.folder)
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func lines(t testing.TB, c *pgtest.Conn, sql string) []string {
	t.Helper()
	result, err := c.Query(sql)
	if err != nil {
		t.Fatalf("%.200s: %v", sql, err)
	}
	return differential.Lines(result)
}

const filesScript = `
CREATE TABLE large AS SELECT i, -i::int8 * 1000003 AS j, CASE WHEN i % 7 > 0 THEN 'a,"' || i END AS s FROM generate_series(1, 150000) i;
DELETE FROM large WHERE i % 1000 < 300;
CREATE TABLE integers AS SELECT i::int2, i::int8 * i * i * i AS j, nullif(-i, -3000) FROM generate_series(0, 5000) i;
CREATE TABLE wide AS SELECT i, repeat(md5(i::text), 30000) AS s FROM generate_series(1, 20) i;
CREATE TABLE parted (a int, s text) PARTITION BY LIST (a);
CREATE TABLE part_1 PARTITION OF parted FOR VALUES IN (1);
CREATE TABLE part_2 (s text, a int);
ALTER TABLE parted ATTACH PARTITION part_2 FOR VALUES IN (2);
INSERT INTO parted VALUES (2, 'b'), (1, 'a');
CREATE TABLE childless (a int) PARTITION BY LIST (a);
CREATE SCHEMA "-..";
CREATE TABLE "-.."."../x" (); CREATE TABLE U&"new\000aline" (); CREATE TABLE twin (); CREATE TABLE "Twin" (); CREATE TABLE "é" ();
CREATE SCHEMA "////////////////////////////////////////////////////////////";
CREATE TABLE "////////////////////////////////////////////////////////////"."//////////////////////////////1" ();
CREATE TABLE "////////////////////////////////////////////////////////////"."//////////////////////////////2" ();
CREATE VIEW seen AS SELECT 1;
CREATE MATERIALIZED VIEW unfilled AS SELECT 1 WITH NO DATA;
CREATE DATABASE typed;
\c typed
`

func TestFiles(t *testing.T) {
	t.Parallel()
	c := differential.Build(t, filesScript+differential.ReadFile(t, "testdata/typed.sql"))
	pair := c.Connect(t, "postgres")
	all := run(t, c, "postgres", export.CSV)

	t.Run("csv is COPY's, in its order", func(t *testing.T) {
		for _, table := range []string{"large", "integers", "wide", "parted", "childless", "twin"} {
			want, err := pair.Theirs.CopyOut("COPY (TABLE " + table + ") TO STDOUT (FORMAT csv, HEADER)")
			must(t, err)
			if all.read(t, "public."+table+".csv") != string(want) {
				t.Errorf("%s differs", table)
			}
		}
		if want := []string{"view public.seen", "materialized view public.unfilled, which has not been populated"}; !slices.Equal(all.LeftOut, want) {
			t.Errorf("left out %q", all.LeftOut)
		}
	})
	t.Run("jsonl", func(t *testing.T) {
		if got := run(t, c, "postgres", export.JSONL, "public.parted").read(t, "public.parted.jsonl"); got != "{\"a\":1,\"s\":\"a\"}\n{\"a\":2,\"s\":\"b\"}\n" {
			t.Errorf("got %q", got)
		}
	})
	t.Run("names", func(t *testing.T) {
		names := all.names(t)
		twin := "public.Twin~" + lines(t, pair.Theirs, `SELECT '"Twin"'::regclass::oid`)[0] + ".csv"
		for _, want := range []string{"%2D%2E%2E.%2E%2E%2Fx.csv", "public.new%0Aline.csv", "public.é.csv", twin} {
			if !slices.Contains(names, want) || len(names) != 12 {
				t.Errorf("want %q among 12 files, got %q", want, names)
			}
		}
	})
	t.Run("cancelling leaves nothing", func(t *testing.T) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		o := attempt(ctx, t, c, "postgres", export.Options{Format: export.CSV, Progress: func(int64, int64) { cancel() }}, "public.large")
		if !sqlstate.Is(o.err, sqlstate.QueryCanceled) || len(o.names(t)) > 0 {
			t.Errorf("error %v, files %q", o.err, o.names(t))
		}
	})
	t.Run("parquet", func(t *testing.T) { checkParquet(t, c) })
}

// TestLargeValuesUnderALimit has values of which one fits the limit, but not one for each worker.
func TestLargeValuesUnderALimit(t *testing.T) {
	t.Parallel()
	const tables, valueBytes = 5, 60 << 20
	c := differential.Build(t, fmt.Sprintf(`CREATE TABLE t1 AS SELECT repeat('x', %d) AS s;
		SELECT format('CREATE TABLE t%%s AS TABLE t1', i) FROM generate_series(2, %d) i \gexec`, valueBytes, tables))
	c.Engine.LimitMemory(160 << 20)
	o := run(t, c, "postgres", export.CSV)
	for _, path := range o.Files {
		if info, err := os.Stat(path); err != nil || info.Size() != valueBytes+3 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	if len(o.Files) != tables || o.Rows != tables {
		t.Errorf("%d rows in %q", o.Rows, o.Files)
	}
}
