package bench

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/pgtest"
)

// BenchmarkExport times table k's way into a CSV file, from process start to exit. The server writes
// its own file, which is its fastest way, and does not sync it as pgsift does. The files must be equal.
func BenchmarkExport(b *testing.B) {
	dir, folder := dataDir(b), pgtest.TempDir(b)
	peer := startPeer(b, dir)
	theirs, ours := filepath.Join(folder, "copy.csv"), filepath.Join(folder, "public.k.csv")
	commands := []func() *exec.Cmd{
		func() *exec.Cmd { return psql(b, peer, "-c", "COPY k TO '"+theirs+"' (FORMAT csv, HEADER)") },
		func() *exec.Cmd {
			return exec.Command(program, "export", "-D", dir, "-d", "postgres", "k", "--format=csv", "-o", folder)
		},
	}
	times := make([][]float64, len(commands))
	for range 1 + rounds {
		var files [][]byte
		for i, path := range []string{theirs, ours} {
			cmd, start := commands[i](), time.Now()
			if out, err := cmd.CombinedOutput(); err != nil {
				b.Fatalf("%s: %v\n%s", cmd, err, out)
			}
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
			written, err := os.ReadFile(path)
			must(b, err)
			must(b, os.Remove(path))
			files = append(files, written)
		}
		if !bytes.Equal(files[0], files[1]) {
			b.Fatal("the files differ")
		}
	}
	ms := mediansAfterWarmUp(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ms[0], "pg-ms")
	b.ReportMetric(ms[1], "pgsift-ms")
	b.ReportMetric(ms[0]/ms[1], "x-faster")
}
