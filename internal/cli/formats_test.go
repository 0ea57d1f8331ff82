package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

var formatQueries = []string{
	"SELECT * FROM words",
	"SELECT word FROM words",
	`SELECT id, "two
lines" FROM words`,
	"SELECT * FROM words WHERE id = 0",
	"SELECT id FROM words WHERE id = 1",
	"SELECT FROM words",
	`SELECT 1 AS "\."`,
	"SELECT * FROM kinds",
	"SELECT * FROM many WHERE i < 5000",
}

// jsonSettings change how timestamps print, which jsonl must partly ignore.
var jsonSettings = []string{"SET TimeZone = 'UTC'", "SET TimeZone = 'Asia/Kolkata'", "SET DateStyle = 'SQL, DMY'"}

func TestFormatsMatchPostgreSQL(t *testing.T) {
	values, err := os.ReadFile("testdata/values.sql")
	must(t, err)
	server := pgtest.Start(t)
	server.Script(t, "postgres", string(values))
	dir := server.Stop(t)
	before := pgtest.Fingerprint(t, dir)
	oracle := pgtest.StartCopy(t, dir)
	pg := oracle.Connect(t, "postgres")

	for format, options := range map[string]string{"copy": "", "csv": "(FORMAT csv, HEADER)"} {
		t.Run(format, func(t *testing.T) {
			for _, sql := range append(formatQueries, "SELECT * FROM many") {
				want, err := pg.CopyOut(fmt.Sprintf("COPY (%s) TO STDOUT %s", sql, options))
				must(t, err)
				run(t, "query", "-D", dir, "--format", format, "-c", sql).wantOutput(t, string(want))
			}
		})
	}

	t.Run("table", func(t *testing.T) {
		for _, expanded := range []string{`\x off`, `\x on`} {
			for _, sql := range append(formatQueries, "SET work_mem = '5MB'; SHOW work_mem") {
				want := finish(t, oracle.Command(t, "psql", "-X", "-c", expanded, "-c", sql))
				run(t, "query", "-D", dir, "-c", expanded, "-c", sql).wantOutput(t, want.stdout)
			}
		}
	})

	t.Run("table past the measured rows", func(t *testing.T) {
		wantParts(t, run(t, "query", "-D", dir, "-c", "SELECT CASE i WHEN 20000 THEN 'a wider value' ELSE xs END AS xs, i FROM many").stdout,
			"   xs   |   i   \n", "\n a wider value | 20000\n xx     | 20001\n", " xxx    | 25000\n(25000 rows)\n\n")
	})

	t.Run("jsonl", func(t *testing.T) {
		for _, setting := range jsonSettings {
			for _, sql := range formatQueries {
				got := run(t, "query", "-D", dir, "--format", "jsonl", "-c", setting, "-c", sql)
				list := strings.ReplaceAll(strings.TrimSuffix(got.stdout, "\n"), "\n", ",")
				result, err := pg.Query(fmt.Sprintf(
					"RESET ALL; %s; SELECT coalesce(jsonb_agg(to_jsonb(q)), '[]') = $got$[%s]$got$, jsonb_agg(q) FROM (%s) q", setting, list, sql))
				if err != nil || *result.Rows[0][0] != "t" || got.status != statusDone {
					t.Errorf("%s; %s: %v: got %+v", setting, sql, err, got)
				}
			}
		}
		wantParts(t, run(t, "query", "-D", dir, "--format", "jsonl", "-c", "SELECT 1 AS a, 2 AS a").stderr, "WARNING:", `named "a"`)
	})

	t.Run("a failure ends on a whole row", func(t *testing.T) {
		for format, rowEnd := range map[string]string{"copy": "\t0\n", "csv": ",0\n", "jsonl": ":0}\n", "table": " 0\n"} {
			got := run(t, "query", "-D", dir, "--format", format, "-c", "SELECT xs, 0 / (i - 20000) AS zero FROM many")
			got.wantError(t, "22012: division by zero")
			if !strings.HasSuffix(got.stdout, rowEnd) {
				t.Errorf("%s ends with %q", format, got.stdout[max(len(got.stdout)-20, 0):])
			}
		}
	})

	if pgtest.Fingerprint(t, dir) != before {
		t.Error("the data directory changed")
	}
}

func TestJSONRefusesTextThatIsNotUTF8(t *testing.T) {
	server := pgtest.Start(t, pgtest.InitDB("--encoding=SQL_ASCII"))
	server.Script(t, "postgres", "CREATE TABLE t AS SELECT 1 AS id, 'caf\xE9'::text AS word")
	dir := server.Stop(t)

	got := run(t, "query", "-D", dir, "--format", "jsonl", "-c", "SELECT * FROM t")
	got.wantError(t, "not valid UTF-8", "--format csv")
	if got.stdout != "" {
		t.Errorf("half a row: %q", got.stdout)
	}
	run(t, "query", "-D", dir, "--format", "copy", "-c", "SELECT * FROM t").wantOutput(t, "1\tcaf\xE9\n")
	wantParts(t, run(t, "query", "-D", dir, "-c", "SELECT * FROM t").stdout, `caf\xE9`)
}
