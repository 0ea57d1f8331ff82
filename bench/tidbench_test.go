package bench

import (
	"os"
	"os/exec"
	"testing"
)

// runScript runs one of the benchmarks that need more than Go, and lets it print its own table.
func runScript(b *testing.B, path string, args ...string) {
	cmd := exec.Command(path, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	must(b, cmd.Run())
	b.ReportMetric(0, "ns/op")
}

// BenchmarkTIDSets compares tidbitmap and tidstore with PostgreSQL's own structures.
func BenchmarkTIDSets(b *testing.B) { runScript(b, "tidbench/run", "100", "5") }

// BenchmarkVacuum compares "pgsift vacuum" with VACUUM.
func BenchmarkVacuum(b *testing.B) { runScript(b, "tidbench/vacuum", dataDir(b)) }
