package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/pgtest"
)

const (
	replayedBytes = 1 << 30
	// replayedStep writes about 100 MB of WAL: page images for scattered updates, and small records for new rows.
	replayedStep = `
		UPDATE t SET v = v + 1 WHERE id IN (SELECT 1 + (hashint4(%[1]d * 4000 + n) & 2147483647) %% 16000000 FROM generate_series(1, 4000) n);
		UPDATE t SET v = v + 1 WHERE id = 8000000;
		INSERT INTO events SELECT %[1]d * 300000 + n, md5(n::text) FROM generate_series(1, 300000) n`
	firstRow = "SELECT * FROM t WHERE id = 8000000"
)

var redoSeconds = regexp.MustCompile(`redo done at .* elapsed: ([0-9.]+) s`)

// BenchmarkRecovery times the first row by key from a base backup with 1 GB of WAL
// after it, and an empty cache. PostgreSQL is at its best: no fsync, the WAL already in pg_wal, and
// buffers for everything. Its recovery runs from the postmaster's start to the answer.
func BenchmarkRecovery(b *testing.B) {
	backup := backupWithWAL(b, replayedBytes)
	times := make([][]float64, 4)
	for range 1 + rounds {
		// Otherwise the kernel would write the last copy out during this round.
		must(b, exec.Command("sync").Run())
		start := time.Now()
		got, err := pgsift(backup, "--cache-dir", b.TempDir(), "--format=copy", "-c", firstRow).Output()
		must(b, err)
		ours := time.Since(start)

		round := &scope{B: b}
		start = time.Now()
		peer := pgtest.StartCopy(round, backup, pgtest.Config("shared_buffers=4GB", "dynamic_shared_memory_type=posix"))
		want, err := psql(b, peer, "-c", firstRow).Output()
		must(b, err)
		restored := time.Since(start)
		if len(got) == 0 || string(got) != string(want) {
			b.Fatalf("pgsift printed %q, and PostgreSQL %q", got, want)
		}
		recovered := number(b, peer.Connect(round, "postgres"), "SELECT extract(epoch FROM now() - pg_postmaster_start_time())")
		log, err := os.ReadFile(filepath.Join(peer.Dir(), "../log"))
		must(b, err)
		redo, err := strconv.ParseFloat(string(redoSeconds.FindSubmatch(log)[1]), 64)
		must(b, err)
		round.end()
		for i, seconds := range []float64{ours.Seconds(), restored.Seconds(), recovered, redo} {
			times[i] = append(times[i], seconds*1000)
		}
	}
	ms := mediansAfterWarmUp(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ms[0], "pgsift-ms")
	b.ReportMetric(ms[1], "pg-copy-and-recovery-ms")
	b.ReportMetric(ms[2], "pg-recovery-ms")
	b.ReportMetric(ms[3], "pg-redo-only-ms")
	b.ReportMetric(ms[1]/ms[0], "x-faster-than-restoring")
	b.ReportMetric(ms[2]/ms[0], "x-faster-than-recovery")
}

// scope lets a server and its copy of the cluster go before the benchmark ends.
type scope struct {
	*testing.B
	cleanups []func()
}

func (s *scope) Cleanup(cleanup func()) {
	once := sync.OnceFunc(cleanup)
	s.cleanups = append(s.cleanups, once)
	s.B.Cleanup(once)
}

func (s *scope) end() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

func number(b *testing.B, c *pgtest.Conn, sql string) float64 {
	result, err := c.Query(sql)
	must(b, err)
	n, err := strconv.ParseFloat(*result.Rows[0][0], 64)
	must(b, err)
	return n
}

// backupWithWAL returns a base backup of the workload, whose pg_wal has all that the server wrote afterwards.
func backupWithWAL(b *testing.B, bytes float64) string {
	backup, primary := filepath.Join(pgtest.TempDir(b), "backup"), &scope{B: b}
	defer primary.end()
	server := pgtest.StartCopy(primary, dataDir(b), pgtest.Config("shared_buffers=1GB", "max_wal_size=64GB", "checkpoint_timeout=1h"))
	server.Script(b, "postgres", "CREATE TABLE events (id int PRIMARY KEY, note text)")
	if out, err := server.Command(b, "pg_basebackup", "-D", backup, "--checkpoint=fast", "--no-sync", "--no-manifest").CombinedOutput(); err != nil {
		b.Fatalf("pg_basebackup: %v\n%s", err, out)
	}
	c := server.Connect(primary, "postgres")
	for step := 0; number(b, c, "SELECT pg_current_wal_lsn() - redo_lsn FROM pg_control_checkpoint()") < bytes; step++ {
		_, err := c.Query(fmt.Sprintf(replayedStep, step))
		must(b, err)
	}
	must(b, os.RemoveAll(filepath.Join(backup, "pg_wal")))
	must(b, os.Rename(filepath.Join(server.Crash(b), "pg_wal"), filepath.Join(backup, "pg_wal")))
	return backup
}
