package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

const ordinaryRows = 2_000_000

func ordinaryDir(b *testing.B) string {
	return keptCluster(b, "../.cache/bench-ordinary", differential.ReadFile(b, "ordinary.sql"))
}

func reportPair(b *testing.B, oursMS, theirsMS float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(oursMS, "pgsift-ms")
	b.ReportMetric(theirsMS, "pg-ms")
	b.ReportMetric(theirsMS/oursMS, "x-faster")
}

// reportPrinted takes the two times, in seconds, that a Python script prints.
func reportPrinted(b *testing.B, python *exec.Cmd) {
	var ours, theirs float64
	_, err := fmt.Sscan(pgtest.Output(b, python), &ours, &theirs)
	must(b, err)
	reportPair(b, ours*1000, theirs*1000)
}

// readAll counts a result's rows, as the quickest client could.
func readAll(b *testing.B, url string, format int16) func() {
	c, err := pgconn.Connect(b.Context(), url)
	must(b, err)
	b.Cleanup(func() { _ = c.Conn().Close() }) // The server may be gone.
	return func() {
		rows, count := c.ExecParams(b.Context(), "SELECT * FROM ordinary", nil, nil, nil, []int16{format}), 0
		for rows.NextRow() {
			count++
		}
		if _, err := rows.Close(); err != nil || count != ordinaryRows {
			b.Fatalf("%d rows: %v", count, err)
		}
	}
}

// BenchmarkOutward times a whole ordinary table on its way into a file, a client and pandas. pgsift syncs its files, and PostgreSQL does not.
func BenchmarkOutward(b *testing.B) {
	dir, folder := ordinaryDir(b), pgtest.TempDir(b)
	peer := startPeer(b, dir, pgtest.Loopback())
	for _, format := range []string{"csv", "parquet"} {
		b.Run(format, func(b *testing.B) {
			// Each file is removed outside the times.
			timed := func(file string, cmd *exec.Cmd) float64 {
				start := time.Now()
				pgtest.Output(b, cmd)
				took := time.Since(start).Seconds() * 1000
				must(b, os.Remove(filepath.Join(folder, file)))
				return took
			}
			times := make([][]float64, 2)
			for range 1 + rounds {
				times[0] = append(times[0], timed("public.ordinary."+format, exec.Command(program, "export", "-D", dir, "--format", format, "-o", folder)))
				times[1] = append(times[1], timed("copy", psql(b, peer, "-c", "COPY ordinary TO '"+folder+"/copy' (FORMAT csv)")))
			}
			ms := mediansAfterWarmUp(times)
			reportPair(b, ms[0], ms[1])
		})
	}
	for format, name := range []string{"serve-text", "serve-binary"} {
		b.Run(name, func(b *testing.B) {
			ms := bestOf(readAll(b, serve(b, dir).url, int16(format)), readAll(b, peer.URL(), int16(format)))
			reportPair(b, ms[0], ms[1])
		})
	}
	b.Run("pandas", func(b *testing.B) { reportPrinted(b, pgtest.Python(b, "pandas_timing.py", program, dir, peer.URL())) })
}

// BenchmarkSpark times a full scan on two executors: pgsift from a pgBackRest repository behind S3, and JDBC from a warm server.
func BenchmarkSpark(b *testing.B) {
	tool := newBlockRepository(b)
	peer := startPeer(b, ordinaryDir(b), pgtest.Loopback(), tool.Archiving())
	backUp(b, tool, peer)
	absolute, err := filepath.Abs(program)
	must(b, err)
	address, err := pgconn.ParseConfig(peer.URL())
	must(b, err)
	jdbc := fmt.Sprintf("jdbc:postgresql://%s:%d/postgres?user=postgres", address.Host, address.Port)
	python := pgtest.Python(b, "../integrations/spark/tests/timing.py", absolute, "s3://backups", jdbc, fmt.Sprint(ordinaryRows), b.TempDir())
	python.Env = append(python.Env, pgtest.S3Environment(pgtest.ServeS3(b, tool.Dir))...)
	reportPrinted(b, python)
}
