package bench

import (
	"bytes"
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

// peakAnonymousMB runs a command and samples its memory. The peak that Linux
// keeps itself is no use: it counts the pages of mapped files.
func peakAnonymousMB(b *testing.B, cmd *exec.Cmd, interval time.Duration) float64 {
	cmd.Stderr = os.Stderr
	must(b, cmd.Start())
	var peakKB int
	for ; ; time.Sleep(interval) {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		must(b, err)
		_, field, alive := bytes.Cut(status, []byte("RssAnon:"))
		if !alive {
			break
		}
		var kB int
		_, err = fmt.Sscan(string(field), &kB)
		must(b, err)
		peakKB = max(peakKB, kB)
	}
	must(b, cmd.Wait())
	return float64(peakKB) / 1024
}
