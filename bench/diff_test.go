package bench

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/pgtest"
)

// BenchmarkDiff lists 1,000 scattered rows that changed in the 16M-row table, from the command line. The first round caches the WAL's index.
func BenchmarkDiff(b *testing.B) {
	backup, primary := filepath.Join(pgtest.TempDir(b), "backup"), &scope{B: b}
	server := pgtest.StartCopy(primary, dataDir(b), pgtest.Config("wal_keep_size=1GB"))
	must(b, server.Command(b, "pg_basebackup", "-D", backup, "--checkpoint=fast", "--no-sync").Run())
	server.Script(b, "postgres", `SELECT pg_create_restore_point('before');
		UPDATE t SET v = v + 1 WHERE id IN (SELECT n * 15991 FROM generate_series(1, 1000) n); SELECT pg_switch_wal()`)
	wal := pgtest.Copy(b, filepath.Join(server.Dir(), "pg_wal"))
	primary.end()
	must(b, exec.Command("sync").Run())
	cache, times := b.TempDir(), make([][]float64, 1)
	for range 1 + rounds {
		start := time.Now()
		got, err := exec.Command(program, "diff", "-D", backup, "--wal-archive", wal, "--cache-dir", cache, "--from", "point:before", "--format=csv").Output()
		times[0] = append(times[0], time.Since(start).Seconds()*1000)
		// The table has no key, so each update is a delete and an insert.
		if want := "schema,table,inserted,updated,deleted,note\npublic,t,1000,0,1000,\n"; err != nil || string(got) != want {
			b.Fatalf("pgsift printed %q (%v)", got, err)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(mediansAfterWarmUp(times)[0], "pgsift-ms")
}
