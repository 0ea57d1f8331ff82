package cli

import (
	"path/filepath"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

func TestQueryBeforeADelete(t *testing.T) {
	server := pgtest.Start(t, pgtest.Config("timezone=America/St_Johns", "datestyle=German"))
	server.Script(t, "postgres", "CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
	backup := filepath.Join(t.TempDir(), "backup")
	must(t, server.Command(t, "pg_basebackup", "-D", backup, "-c", "fast", "--no-sync").Run())
	server.Script(t, "postgres", "INSERT INTO t VALUES (2)")
	result, err := server.Connect(t, "postgres").Query(
		`DELETE FROM t RETURNING now()::timestamp, to_json(now() AT TIME ZONE 'UTC') #>> '{}' || 'Z', pg_current_wal_insert_lsn(), txid_current()`)
	must(t, err)
	moment := result.Rows[0]
	// A live pg_wal will do while nothing is recycled.
	query := []string{"query", "-D", backup, "--wal-archive", filepath.Join(server.Dir(), "pg_wal"), "--format=copy", "-c", "TABLE t"}

	for i, flag := range []string{"--until", "--until", "--until-lsn", "--before-xid"} {
		got := run(t, append(query, flag, *moment[i])...)
		wantParts(t, got.stderr, "NOTICE:", "the last commit is", ":30\n")
		if got.stdout != "1\n2\n" {
			t.Errorf("%s %s gave %+v", flag, *moment[i], got)
		}
	}
	if got := run(t, query...); got.stdout != "" || got.status != statusDone {
		t.Errorf("the end of the WAL gave %+v", got)
	}
	wantParts(t, run(t, "ls", "-D", backup).stdout, `recovered from the state "in production"`)
	wantParts(t, run(t, append([]string{"history", "--table", "postgres.public.t"}, query[1:5]...)...).stdout, "postgres.public.t")
	run(t, append(query, "--until", "2 hours ago")...).wantError(t, "is before", "The range available")
	for _, wrong := range [][]string{
		{"--until", ""}, {"--until-lsn", "12"}, {"--before-xid", "-1"}, {"--wal-archive", ""}, {"--until", "now", "--before-xid", "7"},
	} {
		if got := run(t, append(query, wrong...)...); got.status != statusUsage {
			t.Errorf("%q gave %+v", wrong, got)
		}
	}
}

func TestOneClusterAndOneDatabase(t *testing.T) {
	for _, args := range [][]string{
		{"query", "-D", "a", "-D", "b"}, {"ls", "--pgdata=a", "-Da"}, {"history", "-D", "a", "-D", "b"}, {"serve", "--demo", "-d", "shop", "-d", "postgres"},
	} {
		got := run(t, args...)
		wantParts(t, got.stderr, "given twice")
		if got.status != statusUsage {
			t.Errorf("%q gave %+v", args, got)
		}
	}
}

func TestMemoryLimitFlag(t *testing.T) {
	query := []string{"query", "--demo", "--format=copy", "-c", "SET pgsift.memory_limit = '8GB'; RESET pgsift.memory_limit; SHOW pgsift.memory_limit", "--memory-limit"}
	for _, size := range []string{"1536MB", "1536m", " 1.5 GiB", "1.5Gi", "1572864kB", "1610612736B"} {
		run(t, append(query, size)...).wantOutput(t, "1536MB\n")
	}
	for _, size := range []string{"", "2048", "1023kB", "-1GB", "GB", "50%", "1e30GB", "NaN MB"} {
		if got := run(t, append(query, size)...); got.status != statusUsage {
			t.Errorf("%q gave %+v", size, got)
		}
	}
}
