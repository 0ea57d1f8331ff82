package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

func TestPrunedRowsAreInTheWALOrALoss(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	server.Script(t, "postgres", `CREATE TABLE pruned (id int PRIMARY KEY); INSERT INTO pruned SELECT generate_series(1, 452);
		CREATE TABLE vacuumed AS TABLE pruned; CREATE TABLE hot AS SELECT 1 AS id UNION SELECT 2;
		CREATE TABLE shortened AS TABLE pruned; DELETE FROM shortened WHERE id > 10; VACUUM shortened;
		CREATE TABLE emptied AS TABLE pruned; DELETE FROM emptied; VACUUM emptied;
		CREATE TABLE unused (id int); CREATE TABLE whole AS TABLE pruned; VACUUM unused, whole;
		DELETE FROM pruned WHERE id % 2 = 0; SELECT FROM pruned WHERE ctid < '(1,0)';
		DELETE FROM vacuumed WHERE id <= 7; VACUUM vacuumed;
		UPDATE hot SET id = 3 WHERE id = 1; UPDATE hot SET id = 4 WHERE id = 3; VACUUM hot; DELETE FROM hot WHERE id = 2`)
	withWAL := server.Stop(t)
	dir := pgtest.Copy(t, withWAL)
	must(t, os.RemoveAll(filepath.Join(dir, "pg_wal")))
	count := func(rows, table string) outcome {
		return run(t, "query", "-D", dir, "--format=copy", "--rows", rows, "-c", "SELECT count(*) FROM "+table)
	}
	for _, c := range []struct{ rows, table, found, taken string }{
		{"deleted", "pruned", "113\n", "taken 113 or more dead rows of table public.pruned"},
		{"all", "pruned", "339\n", "taken 113 or more dead rows"},
		{"deleted", "vacuumed", "0\n", "taken 7 or more dead rows"},
		{"deleted", "shortened", "0\n", "taken 1 or more dead rows"},
		{"deleted", "emptied", "0\n", "taken 1 or more dead rows"},
		{"all", "hot", "2\n", "taken 2 or more dead rows"},
	} {
		got := count(c.rows, c.table)
		wantParts(t, got.stderr, c.taken, "1 loss")
		if got.status != statusLosses || got.stdout != c.found {
			t.Errorf("%s rows of %s: %+v", c.rows, c.table, got)
		}
	}
	count("deleted", "hot").wantOutput(t, "1\n")
	count("deleted", "unused").wantOutput(t, "0\n")
	count("deleted", "whole").wantOutput(t, "0\n")
	count("live", "pruned").wantOutput(t, "226\n")

	dir = withWAL
	count("deleted", "pruned").wantOutput(t, "226\n")
	count("all", "pruned").wantOutput(t, "452\n")
	count("deleted", "vacuumed").wantOutput(t, "7\n")
	count("deleted", "shortened").wantOutput(t, "442\n")
	count("deleted", "emptied").wantOutput(t, "452\n")
	count("all", "hot").wantOutput(t, "4\n")
}

func TestDeletedByIsTheTopLevelTransaction(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	server.Script(t, "postgres", `CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int REFERENCES parent ON DELETE CASCADE);
		CREATE TABLE t AS SELECT generate_series(1, 3) id; INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1)`)
	c := server.Connect(t, "postgres")
	commit := func(sql string) string {
		result, err := c.Query("BEGIN; " + sql + "; SELECT txid_current()")
		must(t, err)
		_, err = c.Query("COMMIT")
		must(t, err)
		return *result.Rows[0][0] + "\n"
	}
	locked := commit("SELECT FROM parent FOR UPDATE; SAVEPOINT s; DELETE FROM parent; RELEASE s")
	nested := commit("SAVEPOINT a; SAVEPOINT b; DELETE FROM t WHERE id = 1; RELEASE a")
	plain := commit("DELETE FROM t WHERE id = 2")
	backup := filepath.Join(t.TempDir(), "backup")
	must(t, server.Command(t, "pg_basebackup", "-D", backup, "-c", "fast", "--no-sync").Run())
	stopped := server.Stop(t)
	// Each of these has one kind of evidence: the WAL, or pg_subtrans.
	withoutParents, withoutWAL := pgtest.Copy(t, stopped), pgtest.Copy(t, stopped)
	must(t, os.RemoveAll(filepath.Join(withoutParents, "pg_subtrans")))
	must(t, os.RemoveAll(filepath.Join(withoutWAL, "pg_wal")))

	deleters := func(table string, source ...string) outcome {
		return run(t, append([]string{"query", "--format=copy", "--rows=all", "-c", "SELECT pgsift_deleted_by FROM " + table + " ORDER BY id", "-D"}, source...)...)
	}
	for _, source := range [][]string{{withoutParents}, {withoutWAL}, {backup, "--wal-archive", stopped}} {
		if got := deleters("t", source...); got.stdout != nested+plain+"\\N\n" {
			t.Errorf("%s gave %+v", source, got)
		}
	}
	// A backup has neither, but a multixact has both the lock and the deletion.
	for _, table := range []string{"parent", "child"} {
		if got := deleters(table, backup); got.stdout != locked {
			t.Errorf("%s gave %+v, want %s", table, got, locked)
		}
	}
}
