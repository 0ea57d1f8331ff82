package cli

import (
	"path/filepath"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

func TestDiff(t *testing.T) {
	t.Parallel()
	backup := filepath.Join(t.TempDir(), "backup")
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	server.Script(t, "postgres", `
		CREATE TABLE orders (id int PRIMARY KEY, doc json, price int, note text);
		INSERT INTO orders SELECT i, '[]', i, 'x' FROM generate_series(8, 12) i;
		CREATE TABLE calm AS SELECT 1; CREATE TABLE doomed AS SELECT 1 AS n; CREATE TABLE first AS SELECT 1 AS n;
		CREATE UNLOGGED TABLE scratch (n int); CREATE VIEW v AS TABLE calm`)
	must(t, server.Command(t, "pg_basebackup", "-D", backup, "--checkpoint=fast", "--no-sync").Run())
	server.Script(t, "postgres", `
		SELECT pg_create_restore_point('then');
		UPDATE orders SET price = 0 WHERE id = 10; DELETE FROM orders WHERE id = 9;
		ALTER TABLE orders DROP note, ALTER id TYPE bigint;
		DROP TABLE doomed; ALTER TABLE first RENAME TO second; INSERT INTO second VALUES (2)`)
	wal := filepath.Join(server.Stop(t), "pg_wal")
	diff := func(args ...string) outcome {
		return run(t, append([]string{"diff", "-D", backup, "--wal-archive", wal, "--from", "point:then"}, args...)...)
	}
	wantPrinted := func(o outcome, want string) {
		t.Helper()
		if o.status != statusDone || o.stdout != want {
			t.Errorf("got %+v, want\n%s", o, want)
		}
	}

	all := diff("--format", "CSV")
	wantPrinted(all, `schema,table,inserted,updated,deleted,note
public,doomed,0,0,1,dropped
public,orders,0,1,1,column note dropped; column id is now bigint
public,second,1,0,0,renamed from public.first
`)
	wantParts(t, all.stderr, "public.scratch is not compared")
	wantPrinted(diff("--format=csv", "CALM", "first", "--to", "point:then"), "schema,table,inserted,updated,deleted,note\npublic,calm,0,0,0,\npublic,first,0,0,0,\n")
	wantPrinted(diff("--format=jsonl", "--rows", "orders"),
		`{"schema":"public","table":"orders","operation":"delete","key":{"id":9},"old":{"id":9,"doc":[],"price":9,"note":"x"},"new":null}
{"schema":"public","table":"orders","operation":"update","key":{"id":10},"old":{"id":10,"doc":[],"price":10,"note":"x"},"new":{"id":10,"doc":[],"price":0}}
`)
	wantParts(t, diff("--rows", "orders").stdout, `{"price":0}`)
	if o := diff("scratch"); o.status != statusLosses {
		t.Errorf("an unlogged table gave %+v", o)
	}
	for table, want := range map[string]string{"order": "Did you mean", "v": "is a view"} {
		if o := diff(table); o.status != statusError {
			t.Errorf("%s gave %+v", table, o)
		} else {
			wantParts(t, o.stderr, want)
		}
	}
	run(t, "diff", "-D", backup).wantStatus(t, statusUsage, "--from")
}
