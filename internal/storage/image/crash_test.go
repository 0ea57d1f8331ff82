package image_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
)

func wantDamage(t *testing.T, dir, sql string) {
	t.Helper()
	if rows, err := ask(t, dir, image.Options{}, sql); !sqlstate.Is(err, sqlstate.DataCorrupted) && !sqlstate.Is(err, sqlstate.UndefinedFile) {
		t.Errorf("%s gave %q, %v", sql, rows, err)
	}
}

func TestAColdBackupAndTheCrashAfterIt(t *testing.T) {
	first := pgtest.Start(t)
	first.Script(t, "postgres", `CREATE TABLE wide (n int PRIMARY KEY); CREATE TABLE bare AS SELECT generate_series(1, 1000) n;
		CREATE TABLE shared AS SELECT 1 AS n`)
	cold := first.Stop(t)

	server := pgtest.StartCopy(t, cold, pgtest.Config("wal_keep_size=1GB"))
	c := server.Connect(t, "postgres")
	wide := filepath.Join(server.Dir(), c.Value(t, "SELECT pg_relation_filepath('wide')"))
	bare := filepath.Join(server.Dir(), c.Value(t, "SELECT pg_relation_filepath('bare')"))
	// Empty pages take the table to the end of its first file, and the multixacts and transactions fill a page each.
	must(t, os.Truncate(wide, (page.SegmentBlocks-2)*page.Size))
	server.Script(t, "postgres", `INSERT INTO wide SELECT generate_series(1, 2000); DELETE FROM bare WHERE ctid = '(4,96)';
		DO $$ BEGIN FOR i IN 1..2100 LOOP
			PERFORM FROM shared FOR KEY SHARE;
			BEGIN UPDATE shared SET n = n + 1; IF i % 2 = 0 THEN RAISE no_data_found; END IF; EXCEPTION WHEN no_data_found THEN END;
			COMMIT;
		END LOOP; END $$;
		SET synchronous_commit = off;
		DO $$ BEGIN FOR i IN 1..33000 LOOP PERFORM txid_current(); COMMIT; END LOOP; END $$;
		RESET synchronous_commit; DELETE FROM wide WHERE n = 2000`)
	last, end := c.Value(t, "SELECT pg_walfile_name(pg_current_wal_flush_lsn())"), c.Value(t, "SELECT file_offset FROM pg_walfile_name_offset(pg_current_wal_flush_lsn())")
	crashed := server.Crash(t)
	const inWide = "SELECT count(*) FROM wide WHERE n IN (1, 1999, 2000)"

	later := image.Options{Archives: []string{crashed}}
	wantRows(t, cold, later, "SELECT count(*) FROM bare", "999")
	wantRows(t, cold, later, "TABLE shared", "1051")
	wantRefusal(t, cold, image.Options{Target: moment.Moment{Time: "tomorrow"}}, "past the end", "The only moment")
	wantRefusal(t, cold, image.Options{Target: moment.Moment{LSN: 1}}, "is before the files", "The only moment", "cannot be wound back")
	wantRows(t, crashed, image.Options{}, "TABLE shared", "1051")
	must(t, os.Remove(wide+".1"))
	wantRows(t, crashed, image.Options{}, inWide, "2")

	// No crash makes a segment short, so more may be lost than the torn record.
	size, err := strconv.ParseInt(end, 10, 64)
	must(t, err)
	must(t, os.Truncate(filepath.Join(crashed, "pg_wal", last), size-12))
	wantSalvage(t, crashed, image.Options{}, "is cut short", inWide, "3")
	must(t, os.Truncate(filepath.Join(crashed, "pg_wal", last), segmentBytes))
	wantRows(t, crashed, image.Options{}, inWide, "3")

	// What the WAL cannot make up for is damage.
	must(t, os.Truncate(wide, 0))
	wantDamage(t, crashed, inWide)
	must(t, os.Truncate(bare, page.Size))
	wantDamage(t, crashed, "TABLE bare")
	must(t, os.Remove(bare))
	wantDamage(t, crashed, "TABLE bare")
	must(t, os.Remove(filepath.Join(crashed, "pg_xact", "0000")))
	wantDamage(t, crashed, "TABLE shared")
}

// A server in another container cannot be found, and its directory looks like a crashed one.
func TestAnUnseenServerIsNoticed(t *testing.T) {
	server, view := pgtest.Start(t), t.TempDir()
	server.Script(t, "postgres", "CREATE TABLE t (n int); CHECKPOINT")
	for _, name := range []string{"PG_VERSION", "global", "base", "pg_wal", "pg_xact"} {
		must(t, os.Symlink(filepath.Join(server.Dir(), name), filepath.Join(view, name)))
	}
	src, err := image.Open(view, image.Options{})
	if err == nil {
		server.Script(t, "postgres", "INSERT INTO t VALUES (1)")
		err = src.CheckUnchanged()
		must(t, src.Close())
	}
	if !sqlstate.Is(err, sqlstate.ObjectInUse) {
		t.Errorf("got %v", err)
	}
}

// With the WAL on another volume, a snapshot's files do not say how far they had got.
func TestASnapshotWithoutItsWAL(t *testing.T) {
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	c := server.Connect(t, "postgres")
	server.Script(t, "postgres", "CREATE TABLE t AS SELECT 1 AS n; CHECKPOINT; SELECT pg_switch_wal()")
	truncation := beforeXID(t, c.Value(t, "BEGIN; TRUNCATE t; SELECT txid_current()"))
	c.Value(t, "COMMIT; SELECT 1")
	last := c.Value(t, "SELECT pg_walfile_name(pg_current_wal_lsn())")
	snapshot := pgtest.Copy(t, server.Crash(t))
	lost := filepath.Join(t.TempDir(), "pg_wal")
	must(t, os.Rename(filepath.Join(snapshot, "pg_wal"), lost))
	wantRefusal(t, snapshot, image.Options{Archives: []string{lost}, Target: truncation}, "is before the files", "pg_wal is lost")
	wantRows(t, snapshot, image.Options{Archives: []string{lost}}, countRows, "0")
	// An archive lacks the segment that was being written, whose changes the files may hold.
	archive := pgtest.Copy(t, lost)
	removeFrom(t, archive, last)
	wantRefusal(t, snapshot, image.Options{Archives: []string{archive}}, "own pg_wal is lost", "--salvage")
	wantRefusal(t, snapshot, image.Options{}, "cannot be read", "--salvage")
	must(t, os.Symlink(lost+"-unmounted", filepath.Join(snapshot, "pg_wal")))
	wantRefusal(t, snapshot, image.Options{}, "cannot be read", "a link that leads nowhere")

	// Recovery ends with one checkpoint.
	server.Restart(t)
	server.Script(t, "postgres", "INSERT INTO t VALUES (2); CHECKPOINT")
	deletion := beforeXID(t, server.Connect(t, "postgres").Value(t, "DELETE FROM t RETURNING txid_current()"))
	wantRows(t, snapshot, image.Options{Archives: []string{server.Crash(t)}, Target: deletion}, "TABLE t", "2")
}
