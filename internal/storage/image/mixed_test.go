package image_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/image"
)

// wantFailure requires the source to open, and a query to fail with each of the phrases.
func wantFailure(t *testing.T, dir string, options image.Options, sql string, phrases ...string) {
	t.Helper()
	wantRows(t, dir, options, "SELECT 1", "1")
	rows, err := ask(t, dir, options, sql)
	if err == nil {
		t.Errorf("%s gave %.100q, and should have said %q", sql, rows, phrases)
		return
	}
	e := sqlstate.From(err)
	for _, phrase := range phrases {
		if text := e.Message + "\n" + e.Detail + "\n" + e.Hint; !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}

func fileOf(t *testing.T, c *pgtest.Conn, relation string) string {
	return c.Value(t, "SELECT pg_relation_filepath('"+relation+"')")
}

// removeFrom removes a segment, and the later ones that a server has prepared.
func removeFrom(t *testing.T, folder, name string) {
	for _, path := range segmentsIn(t, folder) {
		if filepath.Base(path) >= name {
			must(t, os.Remove(path))
		}
	}
}

func TestAPlainCopyOfARunningServer(t *testing.T) {
	t.Parallel()
	// The second checkpoint renames the segment that has the evidence.
	server := pgtest.Start(t, pgtest.Config("wal_recycle=on", "min_wal_size=80MB"))
	c := server.Connect(t, "postgres")
	server.Script(t, "postgres", `CREATE TABLE t AS SELECT 100 AS n FROM generate_series(1, 1000); CREATE TABLE grown (n int);
		CREATE TABLE dropped AS SELECT 1; CREATE TABLE shrunk AS SELECT generate_series(1, 1000); CHECKPOINT`)
	table, grown := fileOf(t, c, "t"), fileOf(t, c, "grown")
	early := map[string][]byte{}
	for _, name := range []string{table, grown, "pg_xact/0000"} {
		early[name] = read(t, filepath.Join(server.Dir(), name))
	}
	server.Script(t, "postgres", `UPDATE t SET n = 50 WHERE ctid < '(0,101)'; INSERT INTO grown VALUES (1); DROP TABLE dropped;
		DELETE FROM shrunk; VACUUM shrunk; SELECT pg_switch_wal(); CHECKPOINT`)
	crashed := server.Crash(t)
	const sum = "SELECT sum(n) FROM t"
	wantRows(t, crashed, image.Options{}, sum, "95000")
	wantRows(t, crashed, image.Options{}, "SELECT count(*) FROM shrunk", "0")
	withEarly := func(name string) string {
		dir := pgtest.Copy(t, crashed)
		write(t, filepath.Join(dir, name), early[name])
		return dir
	}
	wantSalvage(t, withEarly(table), image.Options{}, table+`" is older than the checkpoint`, "TABLE grown", "1")
	wantRefusal(t, withEarly("pg_xact/0000"), image.Options{}, `pg_xact/0000" is older than the checkpoint`)
	short := withEarly(grown)
	wantFailure(t, short, image.Options{}, "TABLE grown", grown, "which the WAL writes")
	wantRows(t, short, image.Options{}, sum, "95000")
}

func TestAPlainCopyWhoseNewestPageIsReplayed(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	c := server.Connect(t, "postgres")
	server.Script(t, "postgres", "CREATE TABLE t AS SELECT generate_series(1, 452) n; CHECKPOINT")
	name := fileOf(t, c, "t")
	early := read(t, filepath.Join(server.Dir(), name))
	server.Script(t, "postgres", "DELETE FROM t WHERE n = 1; INSERT INTO t VALUES (0)")
	evidence := c.Value(t, "SELECT pg_walfile_name(pg_current_wal_lsn())")
	server.Script(t, "postgres", "SELECT pg_switch_wal(); CHECKPOINT; INSERT INTO t VALUES (0)")
	dir := server.Crash(t)
	wantRows(t, dir, image.Options{}, countRows, "453")
	write(t, filepath.Join(dir, name), early)
	wantRefusal(t, dir, image.Options{}, name+`" is older than the checkpoint`)

	// An archive has that WAL for longer than pg_wal does.
	archive := t.TempDir()
	must(t, exec.Command("mv", filepath.Join(dir, "pg_wal", evidence), archive).Run())
	wantRefusal(t, dir, image.Options{Archives: []string{archive}}, name+`" is older than the checkpoint`)
}

func TestAFileFromALaterRun(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	server.Script(t, "postgres", "CREATE TABLE t AS SELECT generate_series(1, 100) n")
	name := fileOf(t, server.Connect(t, "postgres"), "t")
	copied := pgtest.Copy(t, server.Stop(t))
	server.Restart(t)
	server.Script(t, "postgres", "DELETE FROM t WHERE n < 50; VACUUM FREEZE t")
	write(t, filepath.Join(copied, name), read(t, filepath.Join(server.Stop(t), name)))
	wantFailure(t, copied, image.Options{}, countRows, name, "from a later moment")
}

func TestTheLostEndOfACrashedClustersWAL(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.InitDB("--no-data-checksums"))
	c := server.Connect(t, "postgres")
	// The checkpoint removes the segment that has the table's rows, so only the truncation's new file is left as evidence.
	server.Script(t, "postgres", "CREATE TABLE t AS SELECT generate_series(1, 1000) n; CREATE TABLE slow (n int); CREATE TABLE unused ()")
	filled := fileOf(t, c, "t")
	c.Value(t, "BEGIN; INSERT INTO slow VALUES (1); SELECT 1")
	server.Script(t, "postgres", "SELECT pg_switch_wal(); CHECKPOINT; SELECT pg_switch_wal()")
	whole, slow := pgtest.Copy(t, server.Dir()), fileOf(t, c, "slow")
	c.Value(t, "COMMIT; SELECT count(*) FROM slow")
	server.Script(t, "postgres", "TRUNCATE t; INSERT INTO t VALUES (1)")
	last := c.Value(t, "SELECT pg_walfile_name(pg_current_wal_lsn())")
	crashed := pgtest.Copy(t, server.Dir())
	server.Script(t, "postgres", "CHECKPOINT")
	wantRows(t, crashed, image.Options{}, countRows, "1")

	removeFrom(t, filepath.Join(crashed, "pg_wal"), last)
	wantFailure(t, crashed, image.Options{}, countRows, "the end of the WAL is lost", "--wal-archive")

	// Where a segment merely has not been begun, nothing is lost.
	removeFrom(t, filepath.Join(whole, "pg_wal"), last)
	wantRows(t, whole, image.Options{}, countRows, "1000")
	// Nor if a transaction that was still open had made a file, and not written its WAL.
	open := pgtest.Copy(t, whole)
	write(t, filepath.Join(open, filepath.Dir(slow), "99999"), nil)
	wantRows(t, open, image.Options{}, countRows, "1000")
	// A file that an earlier crash left does not cast doubt even on an empty table.
	write(t, filepath.Join(open, filepath.Dir(slow), "99999"), read(t, filepath.Join(whole, filled)))
	wantRows(t, open, image.Options{}, "SELECT count(*) FROM unused", "0")
	for _, trace := range []struct {
		name   string
		data   []byte
		phrase string
	}{
		{"pg_wal/archive_status/" + last + ".ready", nil, "says that it was filled"},
		{"pg_wal/0000000100000000000000FF", make([]byte, segmentBytes), "later names"},
		{"pg_xact/0000", read(t, filepath.Join(server.Dir(), "pg_xact/0000")), "pg_xact says"},
	} {
		dir := pgtest.Copy(t, whole)
		write(t, filepath.Join(dir, trace.name), trace.data)
		wantSalvage(t, dir, image.Options{}, trace.phrase, countRows, "1000")
	}
	// Without checksums, a hint leaves the page's position as it was.
	write(t, filepath.Join(whole, slow), read(t, filepath.Join(server.Dir(), slow)))
	wantFailure(t, whole, image.Options{}, "TABLE slow", slow, "but the WAL does not")
}

func asServer(t *testing.T, major int, command string) {
	t.Helper()
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: pgtest.Unprivileged(t)}
	cmd.Env = []string{"PATH=" + filepath.Dir(pgtest.Program(t, major, "pg_resetwal")) + ":/usr/bin:/bin"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

func TestHintsWorkAsTyped(t *testing.T) {
	t.Parallel()
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		server := pgtest.Start(t, pgtest.Major(major))
		server.Script(t, "postgres", "CREATE TABLE t AS SELECT generate_series(1, 1000) n")
		backup := pgtest.Copy(t, takeBackup(t, server))
		pid := read(t, filepath.Join(server.Dir(), "postmaster.pid"))
		if major == 14 {
			server.Script(t, "postgres", "SELECT pg_start_backup('left over', true)")
			wantRefusal(t, pgtest.Copy(t, server.Dir()), image.Options{}, "between pg_start_backup and pg_stop_backup", "backup_label")
			server.Script(t, "postgres", "SELECT pg_stop_backup()")
		}
		dir := server.Crash(t)
		write(t, filepath.Join(dir, "postmaster.pid"), pid)
		must(t, os.RemoveAll(filepath.Join(dir, "pg_wal")))
		wantRefusal(t, dir, image.Options{}, "--salvage")
		asServer(t, major, strings.ReplaceAll("rm D/postmaster.pid && mkdir -p D/pg_wal/archive_status D/pg_wal/summaries && pg_resetwal -f D", "D", dir))
		wantRows(t, dir, image.Options{}, countRows, "1000")

		asServer(t, major, "pg_resetwal -f "+backup)
		for path, options := range map[string]image.Options{backup: {}, dir: {Archives: []string{dir}}} {
			if e := wantRefusal(t, path, options, "pg_resetwal has been run"); strings.Contains(e.Message+e.Detail+e.Hint, "minimal") {
				t.Errorf("wal_level is blamed: %+v", e)
			}
		}

		control := filepath.Join(dir, "global", "pg_control")
		must(t, os.Rename(control, control+".old"))
		wantRefusal(t, dir, image.Options{}, "pg_control.old", "pg_upgrade")
	})
}

func TestATablespaceLinkThatMayBeAnotherCopys(t *testing.T) {
	t.Parallel()
	far := pgtest.TempDir(t)
	server := pgtest.Start(t)
	server.Script(t, "postgres", "CREATE TABLESPACE far LOCATION '"+far+"'; CREATE TABLE t TABLESPACE far AS SELECT generate_series(1, 1000) n")
	backup := takeBackup(t, server, "--tablespace-mapping", far+"="+pgtest.TempDir(t))
	original := server.Stop(t)
	linked, whole := filepath.Join(t.TempDir(), "data"), pgtest.Copy(t, original)
	must(t, exec.Command("cp", "-a", original, linked).Run())
	// tar keeps times only in whole seconds.
	untarred := t.TempDir()
	must(t, exec.Command("sh", "-c", `tar -cf - -C "$0" . | tar -xf - -C "$1"`, original, untarred).Run())
	for _, dir := range []string{original, linked, untarred, whole, backup} {
		wantRows(t, dir, image.Options{}, countRows, "1000")
	}

	server.Restart(t)
	server.Script(t, "postgres", "TRUNCATE t")
	wantRows(t, server.Crash(t), image.Options{}, countRows, "0")
	wantFailure(t, linked, image.Options{}, countRows, "may hold another copy's files", "--tablespace-mapping "+far+"=")
	wantFailure(t, untarred, image.Options{}, countRows, "may hold another copy's files")
	own, err := filepath.Glob(filepath.Join(whole, "pg_tblspc", "*"))
	must(t, err)
	wantRows(t, linked, image.Options{TablespaceMapping: map[string]string{far: own[0]}}, countRows, "1000")
	wantRows(t, whole, image.Options{}, countRows, "1000")
}
