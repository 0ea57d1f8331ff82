package pgtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Python prepares a Python that has pandas, Polars, DuckDB, openpyxl and Spark, with the checkout's data source. Spark listens on loopback.
func Python(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	root, err := ModuleRoot()
	must(t, err)
	python := filepath.Join(install(t, "install-python"), "python")
	java, jar, _ := strings.Cut(install(t, "install-jdbc"), "\n")
	scratch := t.TempDir()
	cmd := exec.Command(python, args...)
	cmd.Env = append(os.Environ(), "PYTHONPATH="+filepath.Join(root, "integrations/spark"), "PYTHONDONTWRITEBYTECODE=1", "PYSPARK_PYTHON="+python,
		"JAVA_HOME="+filepath.Dir(filepath.Dir(java)), "JDBC_JAR="+jar, "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_DIRS="+scratch, "SPARK_SCALA_VERSION=2.13",
		"SPARK_HOME="+filepath.Join(filepath.Dir(python), "../lib/python3.12/site-packages/pyspark"))
	return cmd
}

// Output returns what a command prints, and fails the test if it fails.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var messages strings.Builder
	cmd.Stderr = &messages
	out, err := cmd.Output()
	if text := messages.String(); err != nil {
		t.Fatalf("%s: %v\n%.1000s\n%s", filepath.Base(cmd.Path), err, out, text[max(len(text)-3000, 0):])
	}
	return string(out)
}
