package image_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/pgtest/writeload"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/source"
)

func beforeXID(t *testing.T, xid string) moment.Moment {
	number, err := strconv.ParseUint(xid, 10, 32)
	must(t, err)
	return moment.Moment{BeforeXID: uint32(number)}
}

// PGlite can neither be backed up nor archive, which leaves a crash.
func TestReplayEqualsRecoveryOfPGlite(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.Major(pgtest.EmbeddedMajor))
	load := writeload.Start(t, server, "postgres", 19)
	load.Do(t, load.Round()...)
	server.Script(t, "postgres", "SET allow_in_place_tablespaces = on;"+fmt.Sprintf(setUpFiles, ""))
	server.Script(t, "postgres", changeFiles)
	load.Do(t, load.Round()...)
	load.Do(t, writeload.Step{SQL: "BEGIN; DELETE FROM tall; SELECT pg_switch_wal()"})
	crashed := server.Crash(t)
	compare(t, crashed, image.Options{}, pgtest.StartCopy(t, crashed, pgtest.Config("allow_in_place_tablespaces=on")))
}

func TestReplayEqualsRecovery(t *testing.T) {
	pgtest.Majors(t, pgtest.OldestMajor, pgtest.DefaultMajor, func(t *testing.T, major int) {
		s := newScene(t, major)
		before := pgtest.Fingerprint(t, s.backup) + pgtest.Fingerprint(t, s.crashed)
		toTarget := func(target moment.Moment, settings ...string) func(*testing.T) {
			return func(t *testing.T) {
				oracle := recoverCopy(t, s.backup, append(settings, restoreFrom(s.archives...))...)
				compare(t, s.backup, image.Options{Archives: s.archives, Target: target}, oracle)
			}
		}
		t.Run("backup", func(t *testing.T) { compare(t, s.backup, image.Options{}, recoverCopy(t, s.backup, restoreFrom())) })
		t.Run("crash", func(t *testing.T) { compare(t, s.crashed, image.Options{}, recoverCopy(t, s.crashed)) })
		if major < pgtest.FullMajor {
			t.Run("position", toTarget(moment.Moment{LSN: s.lsn}, "recovery_target_lsn="+s.lsn.String()))
			t.Run("standby", func(t *testing.T) { testStandby(t, s, false) })
			return
		}
		t.Run("time", toTarget(moment.Moment{Time: s.time}, "recovery_target_time="+s.time+" Asia/Kolkata"))
		t.Run("position", toTarget(moment.Moment{LSN: s.lsn}, "recovery_target_lsn="+s.lsn.String()))
		t.Run("transaction", toTarget(beforeXID(t, s.xid), "recovery_target_xid="+s.xid, "recovery_target_inclusive=off"))
		t.Run("moments", func(t *testing.T) { testMoments(t, s) })
		t.Run("standby", func(t *testing.T) { testStandby(t, s, major == pgtest.DefaultMajor) })
		if major == pgtest.DefaultMajor {
			t.Run("cached index", func(t *testing.T) { testCachedIndex(t, s) })
			t.Run("timelines", func(t *testing.T) { testTimelines(t, s) })
			t.Run("archives", func(t *testing.T) { testArchives(t, s) })
			t.Run("refusals", func(t *testing.T) { testRefusals(t, s) })
			t.Run("nonsense", func(t *testing.T) { testNonsense(t, s) })
			t.Run("damage", func(t *testing.T) { testDamage(t, s) })
		}
		if pgtest.Fingerprint(t, s.backup)+pgtest.Fingerprint(t, s.crashed) != before {
			t.Error("the source was changed")
		}
	})
}

func testStandby(t *testing.T, s *scene, backUp bool) {
	signal := filepath.Join(s.backup, "standby.signal")
	info, err := os.Stat(s.backup)
	must(t, err)
	must(t, os.WriteFile(signal, nil, 0o600))
	standby := pgtest.StartCopy(t, s.backup, pgtest.Config("archive_mode=off", "allow_in_place_tablespaces=on", restoreFrom(s.archives...)))
	must(t, os.Remove(signal))
	must(t, os.Chtimes(s.backup, info.ModTime(), info.ModTime()))
	c := standby.Connect(t, "postgres")
	await(t, "the standby", func() bool { return c.Value(t, "SELECT pg_last_wal_replay_lsn() > '"+s.lsn.String()+"'") == "t" })
	var images []string
	if backUp {
		far := c.Value(t, "SELECT pg_tablespace_location(oid) FROM pg_tablespace WHERE spcname = 'far'")
		images = append(images, takeBackup(t, standby, "--wal-method=fetch", "--tablespace-mapping", far+"="+pgtest.TempDir(t)))
	}
	for _, dir := range append(images, standby.Stop(t)) {
		must(t, errors.Join(os.RemoveAll(filepath.Join(dir, "standby.signal")), os.RemoveAll(filepath.Join(dir, "recovery.conf"))))
		must(t, os.WriteFile(filepath.Join(dir, "recovery.signal"), nil, 0o600))
		compare(t, dir, image.Options{}, recoverCopy(t, dir, restoreFrom()))
	}
}

// A server that was restored to a moment goes on from there on a new timeline.
func testTimelines(t *testing.T, s *scene) {
	restored := recoverCopy(t, s.backup, restoreFrom(s.archives...), "recovery_target_lsn="+s.lsn.String(), "wal_keep_size=1GB")
	restored.Script(t, "postgres", "INSERT INTO journal VALUES (0, 'second timeline'); SELECT pg_switch_wal(); DELETE FROM accounts WHERE id % 2 = 0")
	crashed := restored.Crash(t)
	archives := append([]string{filepath.Join(crashed, "pg_wal")}, s.archives...)
	var notice string
	compare(t, s.backup, image.Options{Archives: archives, Notice: func(text string) { notice = text }}, recoverCopy(t, crashed))
	if !strings.Contains(notice, "timeline 2") || !strings.Contains(notice, "+05:30") {
		t.Errorf("the notice is %q", notice)
	}
	// The first server wrote on after the fork, so the second timeline does not descend from its files.
	if got, want := digest(t, s.crashed, image.Options{Archives: archives}), digest(t, s.crashed, image.Options{}); got != want {
		t.Errorf("with the other timeline at hand:\n%s\nwant:\n%s", got, want)
	}
	wantWarning(t, s.backup, archives, "although timeline 1 goes on too")
	must(t, os.Remove(filepath.Join(archives[0], "00000002.history")))
	wantRefusal(t, s.backup, image.Options{Archives: archives}, "00000002.history is missing")
}

// compare requires the pages and the answers of a server that has just recovered.
func compare(t *testing.T, dir string, options image.Options, recovered *pgtest.Server) {
	t.Helper()
	src, err := image.Open(dir, options)
	must(t, err)
	cluster := differential.Cluster{Engine: differential.EngineOn(t, src), Oracle: recovered}
	comparePages(t, src, recovered.Stop(t))
	if recovered.Major() < 13 {
		// Those builds go on writing to the old timeline if they are promoted with a transaction prepared.
		pgtest.Run(t, recovered.Major(), "pg_resetwal", "-f", recovered.Dir())
	}
	recovered.Restart(t)

	pair := cluster.Connect(t, "postgres")
	for _, table := range append([]string{"fleeting", "fleeting_id_seq", "accounts_id_seq", "distant", "shrunk"}, writeload.Tables...) {
		pair.Check(t, "SELECT * FROM "+table)
	}
	pair.Check(t, "SELECT relname, relfilenode FROM pg_class WHERE oid >= 16384")
	// A copy's links lead to copies, so only those of the other tablespaces are alike.
	pair.Check(t, "SELECT spcname, pg_tablespace_location(oid) FROM pg_tablespace WHERE spcname <> 'far'")
	pair.Run(t, "SET pgsift.memory_limit = '64MB'")
	if left := cluster.Engine.Pool().Stats().Limit(); left != 48<<20 {
		t.Errorf("the replay leaves %d bytes of 64 MB to queries", left)
	}
	// The rebuilt pages must survive their move to the temporary file.
	pair.Run(t, "SET pgsift.memory_limit = '32MB'; SET enable_seqscan = off")
	pair.Check(t, "SELECT * FROM hashed WHERE id = 2")
	for index, sql := range writeload.Probes {
		if plan := strings.Join(pair.Run(t, "EXPLAIN "+sql), "\n"); !strings.Contains(plan, index) {
			t.Errorf("%s does not use %s:\n%s", sql, index, plan)
		}
		pair.Check(t, sql)
	}
	for _, database := range pair.Run(t, "SELECT datname FROM pg_database WHERE datname IN ('template1', 'cloned')") {
		cluster.Connect(t, database).Check(t, "SELECT * FROM inherited")
	}
	ours, err := src.ReadDir("pg_twophase")
	must(t, err)
	if theirs := pair.Theirs.Value(t, "SELECT count(*) FROM pg_prepared_xacts"); strconv.Itoa(len(ours)) != theirs {
		t.Errorf("the prepared transactions are %q, want %s", ours, theirs)
	}
}

var forkFile = regexp.MustCompile(`/(?:global|base/(\d+)|pg_tblspc/(\d+)/[^/]+/(\d+))/(\d+)(_vm)?$`)

func comparePages(t *testing.T, src source.Source, recoveredDir string) {
	t.Helper()
	recovered, err := datadir.Open(recoveredDir, datadir.Options{})
	must(t, err)
	defer func() { must(t, recovered.Close()) }()
	compared := 0
	for _, pattern := range []string{"global/*", "base/*/*", "pg_tblspc/*/*/*/*"} {
		names, err := filepath.Glob(filepath.Join(recoveredDir, pattern))
		must(t, err)
		for _, name := range names {
			fields := forkFile.FindStringSubmatch(name)
			if fields == nil {
				continue
			}
			number := func(text string) uint32 {
				n, _ := strconv.ParseUint(text, 10, 32)
				return uint32(n)
			}
			at := source.Locator{Tablespace: number(fields[2]), Database: number(fields[1] + fields[3]), File: number(fields[4]), Fork: source.Fork(fields[5])}
			if at.Database == 0 {
				at.Tablespace = source.GlobalTablespace
			} else if at.Tablespace == 0 {
				at.Tablespace = source.DefaultTablespace
			}
			compared += compareFork(t, src, recovered, at)
			compareFreeSpace(t, src, recovered, at)
		}
	}
	if compared < 1000 {
		t.Errorf("only %d pages were compared", compared)
	}
}

// compareFreeSpace is for a map that need not exist.
func compareFreeSpace(t *testing.T, src, recovered source.Source, at source.Locator) {
	t.Helper()
	at.Fork = source.FreeSpaceFork
	want, _ := recovered.RelationSize(at)
	if got, err := src.RelationSize(at); got != want || err != nil && !source.IsMissing(err) {
		t.Errorf("%v has %d bytes (%v), want %d", at, got, err, want)
	}
}

func compareFork(t *testing.T, src, recovered source.Source, at source.Locator) (compared int) {
	t.Helper()
	theirs, err := recovered.Relation(at)
	must(t, err)
	ours, err := src.Relation(at)
	switch {
	case source.IsStale(err), source.IsMissing(err) && theirs.Blocks() == 0:
		return 0
	case err != nil:
		t.Errorf("%v: %v", at, err)
		return 0
	case ours.Blocks() != theirs.Blocks():
		t.Errorf("%v has %d blocks, want %d", at, ours.Blocks(), theirs.Blocks())
		return 0
	}
	masked := func(p *page.Page, block uint32) []byte {
		copied := *p
		if at.Fork == source.VisibilityFork {
			return copied[page.HeaderSize:]
		}
		writeload.Mask(&copied, walrecord.MainFork, block)
		return copied[:]
	}
	for block := range ours.Blocks() {
		got, ourErr := ours.Page(block)
		want, theirErr := theirs.Page(block)
		if err := errors.Join(ourErr, theirErr); err != nil {
			t.Fatal(err)
		}
		if *got != *want && !bytes.Equal(masked(got, block), masked(want, block)) {
			t.Errorf("block %d of %v differs from PostgreSQL's", block, at)
			break
		}
	}
	return int(ours.Blocks())
}
