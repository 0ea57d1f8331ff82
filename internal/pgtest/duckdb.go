package pgtest

import (
	"os/exec"
	"strings"
	"testing"
)

// DuckDB runs a script in an empty DuckDB, and returns the rows that it prints, with | between values.
func DuckDB(t testing.TB, script string) string {
	t.Helper()
	return DuckDBOn(t, ":memory:", script)
}

// DuckDBOn is DuckDB for a database in a file.
func DuckDBOn(t testing.TB, file, script string) string {
	t.Helper()
	cmd := exec.Command(install(t, "install-duckdb"), "-init", "/dev/null", "-batch", "-bail", "-list", "-noheader", file)
	cmd.Stdin = strings.NewReader("SET autoinstall_known_extensions = false;\n" + script + "\n;")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("duckdb: %v\n%s", err, out)
	}
	return string(out)
}
