package bench

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// rounds is odd, so that the median is a measurement.
const rounds = 5

// workloads gives each script's number of queries in a file, its clients under pgbench, and how many times faster than PostgreSQL it should be.
var workloads = []struct {
	name             string
	queries, clients int
	target           float64
}{
	{"btree", 300, 2, 10}, {"gin", 30, 2, 10}, {"gin-array", 30, 2, 10}, {"bitmap-and", 300, 2, 10},
	{"range-clustered", 10, 1, 5}, {"range-scattered", 10, 1, 5}, {"seq-scan", 4, 1, 5},
	{"sort-2", 4, 1, 5}, {"sort-32", 4, 1, 5}, {"skip-scan", 300, 2, 3}, {"partitions", 1000, 2, 3},
}

// BenchmarkWorkloads times a file of queries through each program, from process
// start to exit. The programs take turns, and every run's output must be the same.
func BenchmarkWorkloads(b *testing.B) {
	dir := dataDir(b)
	peer := startPeer(b, dir)
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			file := filepath.Join(b.TempDir(), "queries.sql")
			must(b, os.WriteFile(file, []byte(expand(b, w.name, w.queries)), 0o600))
			ours := func() *exec.Cmd { return pgsift(dir, "--format=copy", "-c", "SET work_mem='"+workMem+"'", "-f", file) }
			serial := func() *exec.Cmd { return psql(b, peer, "-c", "SET max_parallel_workers_per_gather=0", "-f", file) }
			parallel := func() *exec.Cmd { return psql(b, peer, "-f", file) }

			ms := medians(b, serial, parallel, ours)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(w.queries), "queries")
			b.ReportMetric(ms[0], "pg-serial-ms")
			b.ReportMetric(ms[1], "pg-parallel-ms")
			b.ReportMetric(ms[2], "pgsift-ms")
			b.ReportMetric(min(ms[0], ms[1])/ms[2], "x-faster")
		})
	}
}

// medians returns each command's median milliseconds, after a round that warms the caches.
func medians(b *testing.B, commands ...func() *exec.Cmd) []float64 {
	var want []byte
	for i, command := range commands {
		cmd := command()
		out, err := cmd.Output()
		if i == 0 {
			want = out
		}
		if err != nil || len(out) == 0 || !bytes.Equal(out, want) {
			b.Fatalf("%s printed\n%.500s\nand the first command\n%.500s\n(%v)", cmd, out, want, err)
		}
	}
	return timings(b, commands...)
}

// timings is medians for commands that print different things. Each prints into a pipe.
func timings(b *testing.B, commands ...func() *exec.Cmd) []float64 {
	times := make([][]float64, len(commands))
	for range 1 + rounds {
		for i, command := range commands {
			var messages bytes.Buffer
			cmd := command()
			cmd.Stdout, cmd.Stderr = io.Discard, &messages
			start := time.Now()
			if err := cmd.Run(); err != nil {
				b.Fatalf("%s: %v\n%s", cmd, err, &messages)
			}
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
	}
	return mediansAfterWarmUp(times)
}

func mediansAfterWarmUp(times [][]float64) (result []float64) {
	for _, ms := range times {
		result = append(result, median(ms[1:]))
	}
	return result
}
