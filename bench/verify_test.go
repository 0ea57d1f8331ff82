package bench

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/pgtest"
)

// BenchmarkVerify times "pgsift verify" on a base backup of the workload, against what it replaces: pg_verifybackup, a copy and
// its recovery, pg_amcheck --heapallindexed on both cores, and pg_checksums. PostgreSQL does no fsync, and checks no GIN index.
func BenchmarkVerify(b *testing.B) {
	backup, primary := filepath.Join(pgtest.TempDir(b), "backup"), &scope{B: b}
	succeed := func(cmd *exec.Cmd) {
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	succeed(pgtest.StartCopy(primary, dataDir(b)).Command(b, "pg_basebackup", "-D", backup, "--checkpoint=fast", "--no-sync"))
	primary.end()
	tool := func(name string, args ...string) {
		succeed(exec.Command(pgtest.Program(b, pgtest.DefaultMajor, name), args...))
	}
	const verifyRounds = 3
	times := make([][]float64, 5)
	for range 1 + verifyRounds {
		round := &scope{B: b}
		var peer *pgtest.Server
		for i, step := range []func(){
			func() { succeed(exec.Command(pgsift("").Path, "verify", "-D", backup)) },
			func() { tool("pg_verifybackup", backup) },
			func() {
				peer = pgtest.StartCopy(round, backup, pgtest.Config("shared_buffers=1GB", "maintenance_work_mem=1GB"))
			},
			func() {
				succeed(peer.Command(b, "pg_amcheck", "--all", "--install-missing", "--heapallindexed", "--jobs=2"))
			},
			func() { tool("pg_checksums", "--check", peer.Stop(b)) },
		} {
			start := time.Now()
			step()
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
		round.end()
		must(b, exec.Command("sync").Run())
	}
	ms := mediansAfterWarmUp(times)
	b.ReportMetric(0, "ns/op")
	for i, name := range []string{"pgsift", "pg_verifybackup", "restore", "pg_amcheck", "pg_checksums"} {
		b.ReportMetric(ms[i], name+"-ms")
	}
	b.ReportMetric((ms[1]+ms[2]+ms[3]+ms[4])/ms[0], "x-faster")
}
