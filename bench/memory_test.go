package bench

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"
)

// BenchmarkOneRow fetches one row of the largest table by key, from process start.
func BenchmarkOneRow(b *testing.B) {
	dir := dataDir(b)
	command := func() *exec.Cmd { return pgsift(dir, "--format=copy", "-c", "SELECT * FROM t WHERE id = 12345") }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medians(b, command)[0], "ms")
	var peak float64
	for range rounds {
		peak = max(peak, peakAnonymousMB(b, command(), 50*time.Microsecond))
	}
	b.ReportMetric(peak, "anon-MB")
}

// BenchmarkStream prints the whole of the largest table to the null device.
func BenchmarkStream(b *testing.B) {
	dir := dataDir(b)
	for _, format := range []string{"copy", "csv", "jsonl", "table"} {
		b.Run(format, func(b *testing.B) {
			start := time.Now()
			peak := peakAnonymousMB(b, pgsift(dir, "--format", format, "-c", "SELECT * FROM t"), 5*time.Millisecond)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(time.Since(start).Seconds(), "s")
			b.ReportMetric(peak, "anon-MB")
		})
	}
}

// BenchmarkExternalSort sorts 2.5 GB of rows with little memory.
func BenchmarkExternalSort(b *testing.B) {
	const sort = "SELECT *, repeat('x', 110) FROM t ORDER BY v, id"
	start := time.Now()
	peak := peakAnonymousMB(b, pgsift(dataDir(b), "--format=copy", "-c", "SET work_mem = '4MB'", "-c", sort), 5*time.Millisecond)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(time.Since(start).Seconds(), "s")
	b.ReportMetric(peak, "anon-MB")
}

// BenchmarkIdleMemory gives what the process holds just after some large queries, and ten seconds later.
func BenchmarkIdleMemory(b *testing.B) {
	cmd := pgsift(dataDir(b), "--format=copy")
	input, err := cmd.StdinPipe()
	must(b, err)
	output, err := cmd.StdoutPipe()
	must(b, err)
	must(b, cmd.Start())
	_, err = fmt.Fprintf(input, "SET work_mem = '%s'; SELECT id FROM t GROUP BY id HAVING count(*) > 1; %s", workMem, expand(b, "sort-32", 1))
	must(b, err)
	_, err = bufio.NewReader(output).ReadString('\n')
	must(b, err)
	busy, _ := anonymousMB(b, cmd)
	time.Sleep(10 * time.Second)
	idle, _ := anonymousMB(b, cmd)
	must(b, errors.Join(input.Close(), cmd.Wait()))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(busy, "after-MB")
	b.ReportMetric(idle, "idle-MB")
}

// peakAnonymousMB runs a command and samples its memory. The peak that Linux
// keeps itself is no use: it counts the pages of mapped files.
func peakAnonymousMB(b *testing.B, cmd *exec.Cmd, interval time.Duration) float64 {
	cmd.Stderr = os.Stderr
	must(b, cmd.Start())
	var peak float64
	for now, alive := 0.0, true; alive; now, alive = anonymousMB(b, cmd) {
		peak = max(peak, now)
		time.Sleep(interval)
	}
	must(b, cmd.Wait())
	return peak
}

func anonymousMB(b *testing.B, cmd *exec.Cmd) (mb float64, alive bool) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	must(b, err)
	_, field, alive := bytes.Cut(status, []byte("RssAnon:"))
	if alive {
		_, err = fmt.Sscan(string(field), &mb)
		must(b, err)
	}
	return mb / 1024, alive
}
