package image_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

const (
	segmentBytes = 1 << 20
	countRows    = "SELECT count(*) FROM t"
)

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	must(t, os.WriteFile(path, data, 0o600))
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // It never fails.
	return data
}

// wantSalvage requires the source to open only with Salvage, and then with one loss that has a phrase.
func wantSalvage(t *testing.T, dir string, options image.Options, phrase, sql, want string) {
	t.Helper()
	wantRefusal(t, dir, options, phrase, "--salvage")
	options.Salvage = true
	src, err := image.Open(dir, options)
	must(t, err)
	if losses := src.Salvage().Losses; len(losses) != 1 || !strings.Contains(losses[0].Error(), phrase) {
		t.Errorf("the losses are %v, want one with %q", losses, phrase)
	}
	must(t, src.Close())
	wantRows(t, dir, options, sql, want)
}

func TestAnUnreadableSegmentIsNotTheEnd(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	c := server.Connect(t, "postgres")
	server.Script(t, "postgres", "CREATE TABLE t (n int)")
	backup := takeBackup(t, server)
	server.Script(t, "postgres", "INSERT INTO t VALUES (1); SELECT pg_switch_wal(); INSERT INTO t VALUES (2)")
	firstCommitEnds := position(t, c) % segmentBytes
	server.Script(t, "postgres", "INSERT INTO t VALUES (3)")
	name, lastCommitEnds := c.Value(t, "SELECT pg_walfile_name(pg_current_wal_lsn())"), position(t, c)%segmentBytes
	all := filepath.Join(server.Crash(t), "pg_wal")
	last := read(t, filepath.Join(all, name))
	// with returns an archive in which the last segment has become the given files, by their suffixes.
	with := func(files map[string][]byte) image.Options {
		archive := t.TempDir()
		for _, path := range segmentsIn(t, all) {
			if filepath.Base(path) < name {
				must(t, os.Symlink(path, filepath.Join(archive, filepath.Base(path))))
			}
		}
		for suffix, data := range files {
			write(t, filepath.Join(archive, name+suffix), data)
		}
		return image.Options{Archives: []string{archive}}
	}

	for _, suffix := range []string{".bz2", ".xz", ".snappy", ".br"} {
		packed := compress(t, suffix, last)
		wantRows(t, backup, with(map[string][]byte{suffix: packed}), countRows, "3")
		wantRows(t, backup, with(map[string][]byte{"": packed}), countRows, "3")
	}
	wantRows(t, backup, with(map[string][]byte{"": last, ".sha256": noise(64), ".00000028.backup": noise(300)}), countRows, "3")
	spare, finished := with(map[string][]byte{"": last}), segmentsIn(t, with(nil).Archives[0])
	write(t, filepath.Join(spare.Archives[0], filepath.Base(finished[len(finished)-1])+".gz"), noise(100))
	wantRows(t, backup, spare, countRows, "3")
	wantRows(t, backup, with(map[string][]byte{"": make([]byte, segmentBytes)}), countRows, "1")
	wantRows(t, backup, with(map[string][]byte{".gz.partial": nil}), countRows, "1")

	flipped := func(at walrecord.LSN) []byte {
		data := bytes.Clone(last)
		data[at] ^= 1
		return data
	}
	for _, bad := range []struct {
		suffix       string
		data         []byte
		phrase, rows string
	}{
		{"", noise(segmentBytes), "is not WAL", "1"},
		{".gz", compress(t, ".gz", noise(segmentBytes)), "is not WAL", "1"},
		{".partial", noise(100), "is not WAL", "1"},
		{".gpg", last, "suffix", "1"},
		{"", nil, "is cut short", "1"},
		{"", last[:firstCommitEnds], "is cut short", "2"},
		{".zst", compress(t, ".zst", last)[:30], "does not decompress", "1"},
		{"", flipped(firstCommitEnds - 12), "has a gap", "1"},
		{"", flipped(lastCommitEnds - 12), "fails its checksum", "2"},
	} {
		options := with(map[string][]byte{bad.suffix: bad.data})
		wantSalvage(t, backup, options, bad.phrase, countRows, bad.rows)
		refusal := wantRefusal(t, backup, options, name+bad.suffix)
		options.Target.LSN = lastPosition(t, refusal.Hint)
		wantRows(t, backup, options, countRows, bad.rows)
	}

	// A copy that was half written does not hide that the archive's is unreadable.
	half := with(map[string][]byte{"": slices.Concat(last[:firstCommitEnds], make([]byte, segmentBytes-firstCommitEnds))})
	wantRows(t, backup, half, countRows, "2")
	half.Archives = append(half.Archives, with(map[string][]byte{"": noise(5000)}).Archives...)
	wantRefusal(t, backup, half, "is not WAL")

	// Nor does a missing segment before it.
	holed := with(map[string][]byte{"": noise(5000)})
	earlier := segmentsIn(t, holed.Archives[0])
	must(t, os.Remove(earlier[len(earlier)-2]))
	wantRefusal(t, backup, holed, name, "is not WAL")
	log := openLog(t, backup, holed)
	if end, err := log.WalkFrom(0, func(*walrecord.Record) error { return nil }, func(wal.Gap) {}); err != nil || !end.IsLoss() {
		t.Errorf("a walk ended with %+v, %v", end, err)
	}

	wantSalvage(t, backup, image.Options{Archives: []string{t.TempDir()}}, "there is no WAL segment", countRows, "0")
}

func TestTwoServersOnOneTimeline(t *testing.T) {
	t.Parallel()
	first := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	first.Script(t, "postgres", "CREATE TABLE t (n int)")
	backup := takeBackup(t, first)
	write(t, filepath.Join(backup, "recovery.signal"), nil)
	promoted := func(sql string) string {
		server := recoverCopy(t, backup, restoreFrom(), "wal_keep_size=1GB")
		server.Script(t, "postgres", sql)
		return filepath.Join(server.Crash(t), "pg_wal")
	}
	one, other := promoted("INSERT INTO t VALUES (1)"), promoted("INSERT INTO t VALUES (2); SELECT pg_switch_wal(); INSERT INTO t VALUES (2)")
	wantRows(t, backup, image.Options{Archives: []string{other, other}}, countRows, "2")
	for _, archives := range [][]string{{one, other}, {other, one}} {
		options := image.Options{Archives: archives}
		wantSalvage(t, backup, options, "are both sound, but differ", countRows, "0")
		wantRefusal(t, backup, options, one, other)
	}

	const history = "00000002.history"
	sound := read(t, filepath.Join(one, history))
	write(t, filepath.Join(one, history), compress(t, ".br", sound))
	wantRows(t, backup, image.Options{Archives: []string{one}}, countRows, "1")
	write(t, filepath.Join(one, history), []byte("1\t1/0\tanother fork\n"))
	wantRefusal(t, backup, image.Options{Archives: []string{one, other}}, filepath.Join(one, history), filepath.Join(other, history), "differ")
	for _, text := range [][]byte{nil, noise(90)} {
		write(t, filepath.Join(one, history), text)
		wantRefusal(t, backup, image.Options{Archives: []string{one}}, history, "cannot be read")
	}
	must(t, os.Remove(filepath.Join(one, history)))
	wantSalvage(t, backup, image.Options{Archives: []string{one}}, history+" is missing", countRows, "0")
}

// A standby followed a failover, and its checkpoint is still from before it. The old primary wrote on.
func TestTheTimelineHoldsTheMinimumRecoveryPoint(t *testing.T) {
	t.Parallel()
	old := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	old.Script(t, "postgres", "CREATE TABLE t (n int)")
	backup := takeBackup(t, old)
	old.Script(t, "postgres", "CREATE TABLE pad AS SELECT generate_series(1, 60000)")
	oldWAL := filepath.Join(old.Crash(t), "pg_wal")

	write(t, filepath.Join(backup, "recovery.signal"), nil)
	promoted := recoverCopy(t, backup, restoreFrom(), "wal_keep_size=1GB")
	promoted.Script(t, "postgres", "CREATE TABLE pad AS SELECT generate_series(1, 20000); INSERT INTO t VALUES (1)")
	newWAL := filepath.Join(promoted.Crash(t), "pg_wal")

	write(t, filepath.Join(backup, "standby.signal"), nil)
	standby := pgtest.StartCopy(t, backup, pgtest.Config(restoreFrom(newWAL), "shared_buffers=256kB"))
	c := standby.Connect(t, "postgres")
	await(t, "the standby", func() bool { return c.Value(t, countRows) == "1" })
	dir := standby.Crash(t)
	own, err := filepath.Glob(filepath.Join(dir, "pg_wal", "00000002*"))
	must(t, err)
	for _, path := range own {
		must(t, os.Remove(path))
	}
	wantRefusal(t, dir, image.Options{Archives: []string{oldWAL}}, "on timeline 2", "00000002.history")
	wantRows(t, dir, image.Options{Archives: []string{oldWAL, newWAL}}, countRows, "1")
}

func TestAStandbyThatStaysBehind(t *testing.T) {
	t.Parallel()
	primary := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	c := primary.Connect(t, "postgres")
	primary.Script(t, "postgres", "CREATE TABLE t AS SELECT generate_series(1, 1000) n")
	backup := takeBackup(t, primary, "--write-recovery-conf")
	var standbys []*pgtest.Server
	for range 2 {
		standbys = append(standbys, pgtest.StartCopy(t, backup, pgtest.Config("recovery_min_apply_delay=1d")))
	}
	deletion := c.Value(t, "WITH gone AS (DELETE FROM t WHERE n > 10) SELECT txid_current()")
	end := c.Value(t, "SELECT pg_current_wal_flush_lsn()")
	for _, standby := range standbys {
		c := standby.Connect(t, "postgres")
		await(t, "the standby", func() bool { return c.Value(t, "SELECT (pg_last_wal_receive_lsn() >= '"+end+"') IS TRUE") == "t" })
	}
	stopped := standbys[0].Stop(t)
	for _, dir := range []string{stopped, standbys[1].Crash(t)} {
		var notice string
		wantRows(t, dir, image.Options{Notice: func(text string) { notice = text }}, countRows, "1000")
		if !strings.Contains(notice, "there is more") {
			t.Errorf("the notice is %q", notice)
		}
		wantRows(t, dir, image.Options{Archives: []string{dir}}, countRows, "10")
		wantRows(t, dir, image.Options{Target: moment.Moment{LSN: lastPosition(t, end)}}, countRows, "10")
	}

	// Without its settings, what it had applied is still certain. With others, it would have gone on.
	must(t, os.Remove(filepath.Join(stopped, "postgresql.conf")))
	wantRows(t, stopped, image.Options{}, countRows, "1000")
	write(t, filepath.Join(stopped, "postgresql.conf"), []byte("recovery_min_apply_delay = 0\n"))
	wantRows(t, stopped, image.Options{}, countRows, "10")
	write(t, filepath.Join(stopped, "postgresql.conf"), []byte("recovery_target_xid = '"+deletion+"'\n"))
	wantRows(t, stopped, image.Options{}, countRows, "1000")
}
