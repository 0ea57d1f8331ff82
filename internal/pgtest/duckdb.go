package pgtest

import (
	"os/exec"
	"testing"
)

// DuckDB runs a script in an empty DuckDB, and returns the rows that it prints, with | between values.
func DuckDB(t testing.TB, script string) string {
	t.Helper()
	out, err := exec.Command(install(t, "install-duckdb"), "-init", "/dev/null", "-batch", "-bail", "-list", "-noheader",
		"-c", "SET autoinstall_known_extensions = false; "+script).CombinedOutput()
	if err != nil {
		t.Fatalf("duckdb: %v\n%s", err, out)
	}
	return string(out)
}
