package export_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/job/export"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

const typedColumns = "z BOOLEAN, i2 SMALLINT, i4 INTEGER, i8 BIGINT, o UINTEGER, f4 FLOAT, f8 DOUBLE, p DECIMAL(8,2), n18 DECIMAL(18,4), n38 DECIMAL(38,10), " +
	"hundreds DECIMAL(5,0), tiny DECIMAL(5,5), n VARCHAR, n50 VARCHAR, d DATE, t TIME, ts TIMESTAMP, tz TIMESTAMP WITH TIME ZONE, u UUID, j JSON, jb JSON, " +
	"b BLOB, m VARCHAR, s VARCHAR, iv VARCHAR, ints INTEGER[], prices DECIMAL(5,1)[], texts VARCHAR[], moods VARCHAR[], days DATE[]"

// checkParquet has DuckDB compare each file with PostgreSQL's own text, which it reads as the file's types.
func checkParquet(t *testing.T, c *differential.Cluster) {
	o, server := run(t, c, "typed", export.Parquet), c.Connect(t, "typed").Theirs
	tables := map[string]string{
		"typed":  typedColumns,
		"unfit":  "kept DATE, n VARCHAR, d VARCHAR, ts VARCHAR, late VARCHAR, t VARCHAR, square VARCHAR, shifted VARCHAR, inside VARCHAR",
		"nested": "a INTEGER, list INTEGER[]",
	}
	for table, columns := range tables {
		var theirs, ours []string
		for column := range strings.SplitSeq(columns, ", ") {
			name, kind, _ := strings.Cut(column, " ")
			text, value := name, "CAST("+name+" AS "+kind+")"
			if kind == "BLOB" {
				text, value = "encode("+name+", 'hex')", "unhex("+name+")"
			} else if strings.HasSuffix(kind, "[]") {
				text, value = "to_json("+name+")", "CAST("+name+"::JSON AS "+kind+")"
			}
			theirs, ours = append(theirs, text+" AS "+name), append(ours, value)
		}
		text, err := server.CopyOut("COPY (SELECT " + strings.Join(theirs, ", ") + " FROM " + table + ") TO STDOUT (FORMAT csv, HEADER)")
		must(t, err)
		csv := writeTemporary(t, text)
		got := pgtest.DuckDB(t, "CREATE VIEW got AS FROM '"+o.folder+"/public."+table+".parquet';"+
			"CREATE VIEW want AS SELECT "+strings.Join(ours, ", ")+" FROM read_csv('"+csv+`', header = true, all_varchar = true, allow_quoted_nulls = false, delim = ',', quote = '"', escape = '"');`+
			"SELECT string_agg(column_name || ' ' || column_type, ', ') FROM (DESCRIBE got);"+
			"(FROM got EXCEPT ALL FROM want) UNION ALL (FROM want EXCEPT ALL FROM got) LIMIT 4")
		if got != columns+"\n" {
			t.Errorf("%s: the columns, and the rows that differ:\n%s", table, got)
		}
	}
	if got := pgtest.DuckDB(t, "SELECT count(*) FROM '"+o.folder+"/public.typed.parquet' WHERE f4 > 0 AND s < 'a'"); got != "1\n" {
		t.Errorf("a filter finds %s rows with NaN", got)
	}
	kinds := "SELECT DISTINCT converted_type FROM parquet_schema('" + o.folder + "/public.moods.parquet') WHERE type = 'BYTE_ARRAY'"
	if got := pgtest.DuckDB(t, kinds); got != "UTF8\n" {
		t.Errorf("enums are written as %q", got)
	}
	if len(o.warnings) != 8 {
		t.Errorf("want a warning for each column that became text, got %q", o.warnings)
	}
}

func writeTemporary(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "want.csv")
	must(t, os.WriteFile(path, data, 0o600))
	return path
}
