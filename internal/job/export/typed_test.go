package export_test

import (
	"context"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/job/export"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// Parquet has been compared with PostgreSQL, so each reader must find Arrow equal to that.
func TestArrowEqualsParquet(t *testing.T) {
	t.Parallel()
	c := differential.Build(t, differential.ReadFile(t, "testdata/typed.sql")+"CREATE TABLE empty (a int, b text[]);")
	got := pgtest.Output(t, pgtest.Python(t, "testdata/readers.py", "arrow", run(t, c, "postgres", export.Arrow).folder, run(t, c, "postgres", export.Parquet).folder))
	if want := "empty 0\nmoods 1\nnested 50000\ntyped 3\nunfit 2\n"; got != want {
		t.Errorf("the readers say:\n%s", got)
	}
}

const sheetScript = `
	ALTER DATABASE postgres SET TimeZone = 'Asia/Tokyo';
	CREATE TABLE cells AS SELECT '=1+1' AS "=heading", ' 007 ' AS padded, E'a<b&\r\n\x01_x0041_é' AS odd, '' AS empty, NULL::int AS absent, true AS yes,
	  999999999999999 AS exact, 1234567890123456789 AS long, 12.50 AS price, 0.1234567890123456789 AS fine, 'NaN'::numeric AS nan, 1e-3::float8 AS f, 'inf'::float8 AS inf,
	  date '2024-02-29' AS d, date '1899-12-31' AS early, timestamptz '2024-01-01 00:00:01.5Z' AS tz, timestamp 'infinity' AS never, time '12:00' AS t, '{1,2}'::int[] AS list;
	CREATE TABLE filled AS SELECT generate_series(1, 1048576) AS n;
	CREATE TABLE wordy AS SELECT repeat('😀', 16384) AS s;`

func TestWorkbook(t *testing.T) {
	t.Parallel()
	c := differential.Build(t, sheetScript)
	got := pgtest.Output(t, pgtest.Python(t, "testdata/readers.py", "xlsx", run(t, c, "postgres", export.XLSX, "public.cells").Files[0]))
	want := []string{
		"s '=heading'", "s '=1+1'", "s ' 007 '", `s 'a<b&\r\n\x01_x0041_é'`, "s ''", "n None", "b True", "n 999999999999999", "s '1234567890123456789'", "n 12.5",
		"s '0.1234567890123456789'", "s 'NaN'", "n 0.001", "s 'Infinity'", "d datetime.datetime(2024, 2, 29, 0, 0)", "s '1899-12-31'",
		"d datetime.datetime(2024, 1, 1, 9, 0, 1, 500000)", "s 'infinity'", "d datetime.time(12, 0)", "s '{1,2}'", "",
	}
	if got != strings.Join(want, "\n") {
		t.Errorf("the cells are:\n%s", got)
	}
	for _, table := range []string{"public.filled", "public.wordy"} {
		o := attempt(context.Background(), t, c, "postgres", export.Options{Format: export.XLSX}, table)
		if !sqlstate.Is(o.err, sqlstate.ProgramLimitExceeded) || !strings.Contains(o.err.Error(), table) || len(o.names(t)) > 0 {
			t.Errorf("%s: the error is %v, and the files %q", table, o.err, o.names(t))
		}
	}
}
