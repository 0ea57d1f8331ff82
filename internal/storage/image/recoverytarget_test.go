package image_test

import (
	"path/filepath"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/image"
)

// Such a server has not recorded how far it had got, and has WAL from beyond its target.
func TestAServerThatCrashedWhilePausedAtItsTarget(t *testing.T) {
	t.Parallel()
	primary := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB", "timezone=Asia/Kolkata"))
	c := primary.Connect(t, "postgres")
	primary.Script(t, "postgres", "CREATE TABLE t (n int)")
	backup := takeBackup(t, primary)
	primary.Script(t, "postgres", "INSERT INTO t VALUES (1)")
	xid := c.Value(t, "INSERT INTO t VALUES (2) RETURNING txid_current()")
	time, lsn := c.Value(t, "SELECT now()::timestamp"), c.Value(t, "SELECT pg_create_restore_point('two')")
	primary.Script(t, "postgres", "INSERT INTO t VALUES (3)")
	archive := filepath.Join(primary.Crash(t), "pg_wal")

	write(t, filepath.Join(backup, "recovery.signal"), nil)
	paused := pgtest.StartCopy(t, backup, pgtest.Config(restoreFrom(archive), "recovery_target_name=two"))
	c = paused.Connect(t, "postgres")
	await(t, "the target", func() bool { return c.Value(t, "SELECT pg_get_wal_replay_pause_state()") == "paused" })
	shown := c.Value(t, countRows)
	dir := paused.Crash(t)
	wantRows(t, dir, image.Options{}, countRows, shown)

	configure := func(text string) {
		write(t, filepath.Join(dir, "postgresql.auto.conf"), []byte("recovery_target_name = ''\n"+text+"\n"))
	}
	for text, want := range map[string]string{
		"recovery_target_xid = " + xid:                                       "2",
		"recovery_target_xid = " + xid + "\nrecovery_target_inclusive = off": "1",
		"recovery_target_time = '" + time + "'":                              "2",
		"recovery_target_lsn = '" + lsn + "'":                                "2",
		"recovery_target = immediate":                                        "0",
		"recovery_target_name = unreached":                                   "3",
	} {
		configure(text)
		wantRows(t, dir, image.Options{TimeZone: "UTC"}, countRows, want)
	}
	configure("timezone = localtime\nrecovery_target_time = '" + time + "'")
	wantRefusal(t, dir, image.Options{}, "recovery target cannot be followed", "--until")
}
