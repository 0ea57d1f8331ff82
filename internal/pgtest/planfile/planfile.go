// Package planfile runs golden tests of plans, with no server.
//
// A folder has a schema.sql, which declares tables, indexes and their statistics (see Open), and files named *.plans.
// Such a file has cases, with an empty line between them:
//
//	-- A comment.
//	SET enable_seqscan = off;
//	SELECT * FROM t WHERE id = 5
//	----
//	Bitmap Heap Scan on t
//	  ...
//
// A query is explained without costs, and for one core unless the case sets otherwise. One that is
// written with EXPLAIN shows the estimated rows too. The flag -update rewrites what follows each "----".
package planfile

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

var update = flag.Bool("update", false, "rewrite the plans in *.plans")

const separator = "\n----\n"

// Printer returns the text of a case's last statement, on a connection that has run those before it.
type Printer func(t *testing.T, c *conn.Conn, sql string) string

// Run checks each file of a folder in a subtest, by EXPLAIN.
func Run(t *testing.T, folder string) { RunWith(t, folder, Explain) }

// RunWith is Run with another Printer.
func RunWith(t *testing.T, folder string, printer Printer) {
	c := Open(t, differential.ReadFile(t, filepath.Join(folder, "schema.sql")))
	paths, err := filepath.Glob(filepath.Join(folder, "*.plans"))
	if len(paths) == 0 {
		t.Fatalf("%s has no *.plans (%v)", folder, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".plans"), func(t *testing.T) { checkFile(t, c, path, printer) })
	}
}

func checkFile(t *testing.T, c *conn.Conn, path string, printer Printer) {
	cases := strings.Split(strings.TrimSpace(differential.ReadFile(t, path)), "\n\n")
	for i, written := range cases {
		script, want, _ := strings.Cut(written+"\n", separator)
		script = strings.TrimSpace(script)
		got := printer(t, c, prepare(t, c, script))
		want = strings.TrimSuffix(want, "\n")
		if got != want && !*update {
			t.Errorf("%s\n---- got:\n%s\n---- want (-update rewrites it):\n%s", script, got, want)
		}
		cases[i] = script + separator + got
	}
	if *update {
		must(t, os.WriteFile(path, []byte(strings.Join(cases, "\n\n")+"\n"), 0o600))
	}
}

var (
	comment      = regexp.MustCompile(`(?m)^--.*\n`)
	costAndWidth = regexp.MustCompile(`cost=\S+ | width=\d+`)
)

// prepare runs all of a script's statements but the last, which it returns.
func prepare(t *testing.T, c *conn.Conn, script string) string {
	statements := strings.Split(comment.ReplaceAllString(script, ""), ";\n")
	last := len(statements) - 1
	settings := "RESET ALL; DEALLOCATE ALL; SET max_parallel_workers_per_gather = 0;" + strings.Join(statements[:last], ";")
	_, err := differential.Query(t.Context(), c, settings)
	must(t, err)
	return statements[last]
}

// Explain is the Printer of physical plans. Costs are left out, so that tuning one changes only the plans that it changes.
func Explain(t *testing.T, c *conn.Conn, sql string) string {
	if !strings.HasPrefix(sql, "EXPLAIN") {
		sql = "EXPLAIN (COSTS off) " + sql
	}
	result, err := differential.Query(t.Context(), c, sql)
	if err != nil {
		return "ERROR: " + err.Error()
	}
	return costAndWidth.ReplaceAllString(strings.Join(differential.Lines(result), "\n"), "")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
