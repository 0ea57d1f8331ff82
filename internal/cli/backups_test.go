package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/repository/reach"
)

// wantSpansReached queries both ends of each span that backups lists, by position and by time.
func wantSpansReached(t *testing.T, variables []string, spans int, source ...string) {
	t.Helper()
	var report struct {
		Timelines []struct {
			Timeline json.Number
			Spans    []map[string]string
		}
	}
	listed := runWith(t, variables, append([]string{"backups", "--json"}, source...)...)
	if err := json.Unmarshal([]byte(listed.stdout), &report); err != nil || listed.status != statusDone {
		t.Fatalf("%v: %+v", err, listed)
	}
	for _, timeline := range report.Timelines {
		for _, span := range timeline.Spans {
			spans--
			for end, flag := range map[string]string{"from_lsn": "--until-lsn", "to_lsn": "--until-lsn", "from": "--until", "to": "--until"} {
				args := []string{"query", "-c", "SELECT 1", "--timeline", timeline.Timeline.String(), flag, span[end]}
				if got := runWith(t, variables, append(args, source...)...); got.status != statusDone {
					t.Errorf("%s of %v cannot be reached: %s", end, span, got.stderr)
				}
			}
		}
	}
	if spans != 0 {
		t.Errorf("%d spans too few in %s", spans, listed.stdout)
	}
}

func TestBackupsOfARepository(t *testing.T) {
	t.Parallel()
	fixture := pgtest.Fixture(t, "pgbackrest-aes-timeline-pg16")
	keys := keysOf(fixture)
	backups := func(more ...string) outcome {
		return runWith(t, append(keys, "PGTZ=Asia/Kolkata"), append([]string{"backups", "-D", fixture.Dir}, more...)...)
	}
	segment := func(name string) string {
		paths, err := filepath.Glob(filepath.Join(fixture.Dir, "archive/*/*/*", name+"-*"))
		must(t, err)
		return paths[0]
	}
	wantParts(t, backups().stdout, "| full | 2027-01-02 03:52:09+05:30 | 6s ", "222222I: timeline 2 does not go through it; give --timeline 1.",
		"Timeline 2 reaches:\n  2027-01-02 03:52:16+05:30 to 2027-01-02 03:52:37+05:30 (0/E0CB90 to 0/19AAEA0)\nTimeline 1, with --timeline 1,")
	wantParts(t, backups("--timeline", "1").stdout, "222231D: timeline 1 does not go through it")
	wantParts(t, backups("--backup", fixture.Backups[3].Label).stdout, "(1 row)", "(0/1804438 to 0/19AAEA0)")
	backups("--timeline", "3").wantError(t, "--timeline: 1 2")

	must(t, os.Remove(segment("000000020000000000000015")))
	wantParts(t, backups().stdout, "gap in the WAL: 1 segment from 000000020000000000000015 (0/1500000 to 0/1600000)", "(0/1804438 to 0/19AAEA0)")
	wantSpansReached(t, keys, 3, "-D", fixture.Dir)
	must(t, os.Remove(segment("00000001000000000000000E")))
	wantParts(t, backups().stdout, "| no_wal", "222209F: the archive lacks some of its WAL")

	must(t, os.Truncate(segment("000000020000000000000019"), 10))
	damaged := backups()
	damaged.wantError(t, "000000020000000000000019")
	wantParts(t, damaged.stdout, "(4 rows)")
}

func TestBackupsOfAPlainBackup(t *testing.T) {
	t.Parallel()
	backup := filepath.Join(t.TempDir(), "sun\x1b[2J\nday")
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	must(t, server.Command(t, "pg_basebackup", "-D", backup, "--checkpoint=fast", "--no-sync").Run())
	server.Script(t, "postgres", "CREATE TABLE a (); SELECT pg_switch_wal(); CREATE TABLE b ()")
	archive := filepath.Join(server.Stop(t), "pg_wal")

	alone := run(t, "backups", "-D", backup)
	wantParts(t, alone.stdout, `sun\x1B[2J\x0Aday | full |`, "Timeline 1 reaches:")
	if strings.Contains(alone.stdout, "\x1b") {
		t.Errorf("a name is not escaped: %q", alone.stdout)
	}
	wantSpansReached(t, nil, 1, "-D", backup, "--wal-archive", archive)

	must(t, os.RemoveAll(filepath.Join(backup, "pg_wal")))
	wantParts(t, run(t, "backups", "-D", backup).stdout, "| unusable", "--wal-archive")
}

func TestStrip(t *testing.T) {
	at := func(minute int) time.Time { return time.Date(2026, time.March, 2, 14, minute, 0, 0, time.UTC) }
	report := &reach.Report{
		Backups: []reach.Backup{
			{Kind: repository.Full, Ended: at(0), Status: reach.OK}, {Kind: repository.Incremental, Ended: at(10), Status: reach.OK},
			{Began: at(15), Status: reach.Unusable}, {Status: reach.Unusable}, {Kind: repository.Full, Ended: at(30), Status: reach.OK},
		},
		Timelines: []reach.Timeline{
			{Timeline: 2, Spans: []reach.Span{{From: at(0), To: at(30).Add(-time.Second)}, {From: at(30), To: at(49)}}},
			{Timeline: 1, Spans: []reach.Span{{From: at(0), To: at(20)}}},
		},
	}
	got := stripLines(report, func(moment time.Time) string { return moment.Format("15:04") }, 40)
	want := []string{
		"timeline 2   █████████████████████████████·████████████████████",
		"timeline 1   █████████████████████·····························",
		"backups      ▲         △    ×              ▲",
		"             14:00                                        14:49",
	}
	if !slices.Equal(got[1:5], want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}
