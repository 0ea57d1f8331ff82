package bench

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/pgtest"
)

const ordersSetup = `
	CREATE TABLE orders (id int PRIMARY KEY, customer_id int NOT NULL, placed_at timestamptz, total numeric(10, 2), note text);
	INSERT INTO orders SELECT i, i % 50000, '2026-01-01'::timestamptz + i * interval '7 s', i % 99991 / 100.0, md5(i::text) FROM generate_series(1, 1000000) i;
	CREATE INDEX ON orders (customer_id);
	VACUUM (FREEZE, ANALYZE) orders`

// startOrders returns a server with a million orders, and a base backup of it.
func startOrders(b *testing.B, settings ...string) (server *pgtest.Server, backup string) {
	settings = append(settings, "shared_buffers=4GB", "max_wal_size=64GB", "wal_keep_size=64GB", "checkpoint_timeout=1h", "jit=off")
	server = pgtest.Start(b, pgtest.InitDB("--wal-segsize=16"), pgtest.Env(mallocTuning), pgtest.Config(settings...))
	server.Script(b, "postgres", ordersSetup)
	backup = filepath.Join(pgtest.TempDir(b), "backup")
	must(b, server.Command(b, "pg_basebackup", "-D", backup, "--checkpoint=fast", "--no-sync").Run())
	return server, backup
}

// walSince returns a copy of a server's WAL from a backup's start on. pgsift would read the table's loading too.
func walSince(b *testing.B, server *pgtest.Server, backup string) string {
	own, err := filepath.Glob(filepath.Join(backup, "pg_wal", "0*"))
	must(b, err)
	wal := pgtest.Copy(b, filepath.Join(server.Dir(), "pg_wal"))
	segments, err := filepath.Glob(filepath.Join(wal, "0*"))
	must(b, err)
	for _, segment := range segments {
		if filepath.Base(segment) < filepath.Base(own[0]) {
			must(b, os.Remove(segment))
		}
	}
	return wal
}

// BenchmarkChanges prints 1.6 million row changes, in large and small transactions, against test_decoding on the same WAL.
// Both give the old rows too, and pgsift starts with an empty cache.
func BenchmarkChanges(b *testing.B) {
	const changed = 1_600_000
	server, backup := startOrders(b, "wal_level=logical", "logical_decoding_work_mem=2GB", "work_mem=2GB")
	server.Script(b, "postgres", `
		ALTER TABLE orders REPLICA IDENTITY FULL;
		SELECT pg_create_logical_replication_slot('peer', 'test_decoding');
		UPDATE orders SET total = total + 1 WHERE id <= 500000;
		INSERT INTO orders SELECT id + 1000000, customer_id, placed_at, total, note FROM orders WHERE id > 500000;
		DELETE FROM orders WHERE id > 500000 AND id <= 1000000;
		DO $$ BEGIN FOR i IN 1..100000 LOOP UPDATE orders SET note = 'n' || i WHERE id = 1 + i * 7919::int8 % 500000; COMMIT; END LOOP; END $$;
		SELECT pg_switch_wal()`)
	wal, cache := walSince(b, server, backup), filepath.Join(b.TempDir(), "cache")
	must(b, exec.Command("sync").Run())
	ours := func() *exec.Cmd {
		must(b, os.RemoveAll(cache))
		return exec.Command(program, "changes", "-D", backup, "--wal-archive", wal, "--cache-dir", cache, "--format=jsonl")
	}
	theirs := func() *exec.Cmd {
		return psql(b, server, "-c", "COPY (SELECT * FROM pg_logical_slot_peek_changes('peer', NULL, NULL)) TO STDOUT")
	}
	for mark, command := range map[string]func() *exec.Cmd{`"table":"orders"`: ours, "table public.orders:": theirs} {
		out, err := command().Output()
		if count := bytes.Count(out, []byte(mark)); err != nil || count != changed {
			b.Fatalf("%d changes have %s (%v)", count, mark, err)
		}
	}
	ms := timings(b, ours, theirs)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ms[0], "pgsift-ms")
	b.ReportMetric(ms[1], "test_decoding-ms")
	b.ReportMetric(ms[1]/ms[0], "x-faster")
	b.ReportMetric(peakAnonymousMB(b, ours(), time.Millisecond), "anon-MB")
}

// BenchmarkUndo takes back an UPDATE of a million rows: it writes the script with an empty cache, and runs it once.
func BenchmarkUndo(b *testing.B) {
	const digest = "SELECT sum(hashtext(o::text)) FROM orders o"
	server, backup := startOrders(b)
	c := server.Connect(b, "postgres")
	want := number(b, c, digest)
	start := time.Now()
	xid := number(b, c, "UPDATE orders SET total = 0; SELECT pg_current_xact_id()")
	update := time.Since(start)
	server.Script(b, "postgres", "SELECT pg_switch_wal()")
	wal, work := walSince(b, server, backup), b.TempDir()
	must(b, exec.Command("sync").Run())
	cache, script := filepath.Join(work, "cache"), filepath.Join(work, "undo.sql")
	write := func() *exec.Cmd {
		must(b, os.RemoveAll(cache))
		return exec.Command(program, "undo", "-D", backup, "--wal-archive", wal, "--cache-dir", cache, "--memory-limit=256MB",
			"-o", script, "--force", strconv.Itoa(int(xid)))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(timings(b, write)[0], "write-ms")
	b.ReportMetric(peakAnonymousMB(b, write(), time.Millisecond), "anon-MB")
	start = time.Now()
	if out, err := psql(b, server, "-f", script).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	apply := time.Since(start)
	if number(b, c, digest) != want {
		b.Fatal("the rows are not as they were")
	}
	b.ReportMetric(update.Seconds()*1000, "update-ms")
	b.ReportMetric(apply.Seconds()*1000, "apply-ms")
	b.ReportMetric(apply.Seconds()/update.Seconds(), "x-the-update")
}
