package catalog_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/datadir"
)

func (v *victim) want(t *testing.T, sql, want string) {
	t.Helper()
	if got, err := v.ask(sql); !slices.Equal(got, []string{want}) {
		t.Errorf("%s gave %q, %v; want %s", sql, got, err, want)
	}
}

func TestZerosAndShortFilesThatAreSound(t *testing.T) {
	t.Parallel()
	v := victimOf(t, `CREATE TABLE loaded (id int PRIMARY KEY); INSERT INTO loaded SELECT generate_series(1, 1000);
		CREATE TABLE restored AS SELECT generate_series(1, 1000) id;
		UPDATE pg_class SET relpages = 50, reltuples = 1000 WHERE relname = 'restored';
		CREATE TABLE cancelled AS SELECT generate_series(1, 1000) id; DELETE FROM cancelled WHERE id > 300; VACUUM cancelled;
		UPDATE pg_class SET relpages = 5, reltuples = 1000 WHERE relname IN ('cancelled');
		CREATE TABLE indexed (id int PRIMARY KEY); INSERT INTO indexed VALUES (1);
		UPDATE pg_class SET relpages = 5, reltuples = 1000 WHERE relname IN ('indexed');
		CREATE TABLE overestimated AS SELECT generate_series(1, 1000) id;
		UPDATE pg_class SET relpages = 50, reltuples = 1100 WHERE relname = 'overestimated';
		BEGIN; CREATE TABLE staged AS SELECT generate_series(1, 1000) id; ANALYZE staged; TRUNCATE staged; COMMIT;
		BEGIN; CREATE TABLE refilled AS SELECT generate_series(1, 1000) id; ANALYZE refilled;
		TRUNCATE refilled; INSERT INTO refilled SELECT generate_series(1, 300); COMMIT`)
	v.want(t, "SELECT count(*) FROM overestimated", "1000")
	v.want(t, "SELECT count(*) FROM staged", "0")
	v.want(t, "SELECT count(*) FROM refilled", "300")
	v.want(t, "SELECT count(*) FROM restored", "1000")
	v.want(t, "SELECT count(*) FROM cancelled", "300")
	v.want(t, "SELECT count(*) FROM indexed", "1")

	// A server adds pages before it needs them, and a full disk may stop it in the middle of one.
	const added = 2*page.Size + 4096
	change(t, v.files["loaded"], func(b []byte) []byte { return append(b, make([]byte, added)...) })
	v.want(t, "SELECT count(*) FROM loaded", "1000")
	v.want(t, "SELECT pg_relation_size('loaded')", strconv.Itoa(5*page.Size+added))
}

func TestACommitLogFromAnEarlierMoment(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	server.Script(t, "postgres", "CREATE TABLE t (id int); CHECKPOINT")
	earlier, err := os.ReadFile(filepath.Join(server.Dir(), "pg_xact", "0000"))
	must(t, err)
	server.Script(t, "postgres", "INSERT INTO t VALUES (1); SELECT FROM t; INSERT INTO t VALUES (2)")
	v := &victim{dir: server.Stop(t)}
	log := filepath.Join(v.dir, "pg_xact", "0000")
	change(t, log, func([]byte) []byte { return earlier })
	_, err = v.ask("SELECT count(*) FROM t")
	wantError(t, err, sqlstate.DataCorrupted, log, "wiped")
}

func TestAWipedCommitLog(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	// The table's transactions lie on the second page of pg_xact, and its rows in the catalogs are frozen on the first.
	server.Script(t, "postgres", `CREATE TABLE t (id int); CREATE TABLE crashed (id int); VACUUM FREEZE; SET synchronous_commit = off;
		DO $$ BEGIN WHILE txid_current() < 32767 LOOP COMMIT; END LOOP; END $$`)
	_, err := server.Connect(t, "postgres").Query("BEGIN; INSERT INTO crashed VALUES (1)")
	must(t, err)
	server.Script(t, "postgres", "CHECKPOINT")
	server.Crash(t)
	server.Restart(t)
	server.Script(t, "postgres", "INSERT INTO t SELECT generate_series(1, 1000); SELECT FROM t; INSERT INTO t SELECT generate_series(1, 1000)")
	v := &victim{dir: server.Stop(t)}
	v.want(t, "SELECT count(*) FROM t", "2000")
	// The page starts with a transaction that has no outcome, and rightly so.
	v.want(t, "SELECT count(*) FROM crashed", "0")

	log := filepath.Join(v.dir, "pg_xact", "0000")
	change(t, log, func(b []byte) []byte { return append(b[:page.Size], make([]byte, page.Size)...) })
	for _, sql := range []string{"SELECT count(*) FROM t", "SELECT count(*) FROM t WHERE ctid = '(8,1)'"} {
		_, err := v.ask(sql)
		wantError(t, err, sqlstate.DataCorrupted, log, "wiped")
	}
	// A server that ran on the wiped page does not make it sound.
	server.Restart(t)
	server.Script(t, "postgres", "SELECT txid_current()")
	_, err = ask(server.Stop(t), datadir.Options{}, "postgres", "SELECT count(*) FROM t")
	wantError(t, err, sqlstate.DataCorrupted, log, "wiped")
}
