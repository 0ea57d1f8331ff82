package image_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/writeload"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func position(t testing.TB, c *pgtest.Conn) walrecord.LSN {
	t.Helper()
	at, err := walrecord.ParseLSN(c.Value(t, "SELECT pg_current_wal_insert_lsn()"))
	must(t, err)
	return at
}

func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting for " + what)
		}
	}
}

// startBackup runs pg_basebackup in the background.
func startBackup(t testing.TB, server *pgtest.Server, args ...string) (dir string, wait func()) {
	t.Helper()
	dir = filepath.Join(pgtest.TempDir(t), "backup")
	cmd := server.Command(t, "pg_basebackup", append([]string{"-D", dir, "--checkpoint=fast", "--no-sync"}, args...)...)
	var messages bytes.Buffer
	cmd.Stderr = &messages
	must(t, cmd.Start())
	return dir, func() {
		if err := cmd.Wait(); err != nil {
			t.Fatalf("pg_basebackup: %v\n%s", err, &messages)
		}
	}
}

func takeBackup(t testing.TB, server *pgtest.Server, args ...string) string {
	t.Helper()
	dir, wait := startBackup(t, server, args...)
	wait()
	return dir
}

// wantRefusal requires an error that has each of the phrases somewhere.
func wantRefusal(t *testing.T, dir string, options image.Options, phrases ...string) sqlstate.Error {
	t.Helper()
	src, err := image.Open(dir, options)
	if err == nil {
		must(t, src.Close())
		t.Fatalf("it opened, and should have said %q", phrases)
	}
	e := sqlstate.From(err)
	for _, phrase := range phrases {
		if text := e.Message + "\n" + e.Detail + "\n" + e.Hint; !strings.Contains(text, phrase) || e.Code == sqlstate.InternalError {
			t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
	return *e
}

// wantWarning requires the source to open with a warning that has a phrase.
func wantWarning(t *testing.T, dir string, archives []string, phrase string) {
	t.Helper()
	var warnings string
	src, err := image.Open(dir, image.Options{Archives: archives, Warn: func(w *sqlstate.Error) { warnings += w.Message + "\n" }})
	must(t, err)
	must(t, src.Close())
	if !strings.Contains(warnings, phrase) {
		t.Errorf("%q is not among the warnings:\n%s", phrase, warnings)
	}
}

// scene is a server that was backed up under load, wrote on, and was killed.
type scene struct {
	backup, crashed string
	// archives are the server's archive and its pg_wal.
	archives []string
	// The moments before and during the backup, and three after it.
	timeBefore, xidBefore string
	lsnDuring, lsn        walrecord.LSN
	time, xid             string
	// openXID was still running at the crash.
	openXID string
}

const (
	// Without template0, there is less to copy.
	setUpFiles = `
		ALTER DATABASE template0 IS_TEMPLATE false; DROP DATABASE template0;
		CREATE TABLESPACE far LOCATION '%s';
		CREATE TABLE distant (id int PRIMARY KEY) TABLESPACE far; INSERT INTO distant VALUES (0);
		CREATE TABLE shrunk AS SELECT n FROM generate_series(1, 3000) n; VACUUM shrunk;
		CREATE TABLE doomed AS SELECT n FROM generate_series(1, 500) n;
		\c template1
		CREATE TABLE inherited (what text); INSERT INTO inherited VALUES ('stored');`
	// The stored blocks of shrunk must stay hidden when it grows again.
	changeFiles = `
		DELETE FROM shrunk WHERE n > 300; VACUUM shrunk; INSERT INTO shrunk SELECT -n FROM generate_series(1, 700) n;
		INSERT INTO distant VALUES (1); DROP TABLE doomed; VACUUM FULL pg_class; VACUUM FULL pg_database;
		\if :since_13
		SET allow_in_place_tablespaces = on; CREATE TABLESPACE near LOCATION '';
		ALTER TABLE distant SET TABLESPACE near; INSERT INTO distant VALUES (2);
		\endif
		\c template1
		INSERT INTO inherited VALUES ('before the copy'); VACUUM FULL pg_proc;
		\c postgres
		CREATE DATABASE cloned; ALTER DATABASE cloned SET TABLESPACE far;
		\c template1
		INSERT INTO inherited VALUES ('after the copy');
		\c cloned
		INSERT INTO inherited VALUES ('in the copy');`
)

func newScene(t *testing.T, major int) *scene {
	archive, far, farCopy := pgtest.TempDir(t), pgtest.TempDir(t), pgtest.TempDir(t)
	options := []pgtest.Option{pgtest.Major(major), pgtest.Config(
		"archive_mode=on", "archive_command=cp %p "+archive+"/%f", "timezone=Asia/Kolkata", "wal_compression="+strconv.FormatBool(major%2 == 0))}
	if major%2 == 1 {
		options = append(options, pgtest.InitDB("--no-data-checksums"))
	}
	server := pgtest.Start(t, options...)
	s := &scene{archives: []string{archive, filepath.Join(server.Dir(), "pg_wal")}}
	c := server.Connect(t, "postgres")
	load := writeload.Start(t, server, "postgres", major)
	load.Do(t, load.Round()...)
	s.timeBefore, s.xidBefore = c.Value(t, "SELECT now()"), c.Value(t, "SELECT txid_current()")
	server.Script(t, "postgres", fmt.Sprintf(setUpFiles, far))

	backup, wait := startBackup(t, server, "--max-rate=16M", "--tablespace-mapping", far+"="+farCopy)
	await(t, "the backup's start", func() bool { return exists(filepath.Join(backup, "backup_label")) })
	c.Value(t, "SELECT pg_switch_wal()")
	s.backup, s.lsnDuring = backup, position(t, c)-1
	load.Do(t, load.Round()...)
	wait()
	must(t, os.WriteFile(filepath.Join(backup, "recovery.signal"), nil, 0o600))

	server.Script(t, "postgres", "BEGIN; INSERT INTO journal VALUES (0, 'after the backup'); COMMIT")
	s.time = c.Value(t, "SELECT now()::timestamp")
	server.Script(t, "postgres", changeFiles)
	steps := load.Round()
	load.Do(t, steps[:len(steps)/2]...)
	before := position(t, c)
	load.Do(t, steps[len(steps)/2:]...)
	s.lsn = (before + position(t, c)) / 2
	s.xid = c.Value(t, "WITH gone AS (DELETE FROM accounts RETURNING 1) SELECT txid_current() FROM gone LIMIT 1")
	s.openXID = c.Value(t, "BEGIN; DELETE FROM tall; SELECT txid_current()")
	server.Script(t, "postgres", "INSERT INTO journal VALUES (0, 'last')")
	await(t, "the archiver", func() bool {
		return c.Value(t, "SELECT count(*) FROM pg_ls_dir('pg_wal/archive_status') name WHERE name LIKE '%.ready'") == "0"
	})
	s.crashed = server.Crash(t)
	return s
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func restoreFrom(archives ...string) string {
	command := "restore_command=false"
	for _, archive := range archives {
		command += " || cp " + archive + "/%f %p"
	}
	return command
}

// recoverCopy has PostgreSQL recover a copy. No connection is made, since one might prune pages.
func recoverCopy(t *testing.T, dir string, settings ...string) *pgtest.Server {
	t.Helper()
	server := pgtest.StartCopy(t, dir, pgtest.Config("archive_mode=off", "hot_standby=off", "allow_in_place_tablespaces=on", "recovery_target_action=promote"), pgtest.Config(settings...))
	await(t, "PostgreSQL's recovery", func() bool {
		status, err := os.ReadFile(filepath.Join(server.Dir(), "postmaster.pid"))
		if err != nil {
			log, _ := os.ReadFile(filepath.Join(server.Dir(), "../log"))
			t.Fatalf("PostgreSQL's recovery failed:\n%s", log)
		}
		return bytes.Contains(status, []byte("\nready"))
	})
	return server
}

func openPlace(t *testing.T, dir string, options image.Options) *image.Place {
	t.Helper()
	place, err := image.OpenPlace(dir, options)
	must(t, err)
	t.Cleanup(func() { must(t, place.Close()) })
	return place
}

func openLog(t *testing.T, dir string, options image.Options) *wal.Log {
	t.Helper()
	w, err := openPlace(t, dir, options).WAL(moment.Moment{})
	must(t, err)
	return w.Index.Log()
}
