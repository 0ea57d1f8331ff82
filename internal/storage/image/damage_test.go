package image_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/pgtest/writeload"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// ask returns the rows of some queries.
func ask(t *testing.T, dir string, options image.Options, queries ...string) (lines []string, err error) {
	t.Helper()
	src, err := image.Open(dir, options)
	if err != nil {
		return nil, err
	}
	return askOf(t, src, queries...)
}

// askOf is ask for an open source, which it closes.
func askOf(t *testing.T, src source.Source, queries ...string) (lines []string, err error) {
	t.Helper()
	engine, err := conn.NewEngine(src)
	if err != nil {
		must(t, src.Close())
		return nil, err
	}
	defer func() { must(t, engine.Close()) }()
	c, err := engine.Connect("postgres")
	for i := 0; i < len(queries) && err == nil; i++ {
		var result pgtest.Result
		result, err = differential.Query(context.Background(), c, queries[i])
		lines = append(lines, differential.Lines(result)...)
	}
	return lines, err
}

func tryDigest(t *testing.T, dir string, options image.Options) (string, error) {
	t.Helper()
	var queries []string
	for _, table := range writeload.Tables {
		queries = append(queries, "TABLE "+table)
	}
	lines, err := ask(t, dir, options, queries...)
	return fmt.Sprintf("%d rows, %x", len(lines), sha256.Sum256([]byte(strings.Join(lines, "\n")))), err
}

// digest sums up the load's tables.
func digest(t *testing.T, dir string, options image.Options) string {
	t.Helper()
	sum, err := tryDigest(t, dir, options)
	must(t, err)
	return sum
}

// segmentsIn returns the paths of a folder's segments, in order.
func segmentsIn(t *testing.T, folder string) []string {
	paths, err := filepath.Glob(filepath.Join(folder, strings.Repeat("[0-9A-F]", 24)))
	must(t, err)
	return paths
}

// laterWAL returns a folder with each segment from the backup's last on.
func (s *scene) laterWAL(t *testing.T) string {
	folder, own := t.TempDir(), segmentsIn(t, filepath.Join(s.backup, "pg_wal"))
	for _, archive := range s.archives {
		for _, path := range segmentsIn(t, archive) {
			if name := filepath.Base(path); name >= filepath.Base(own[len(own)-1]) {
				must(t, os.WriteFile(filepath.Join(folder, name), read(t, path), 0o600))
			}
		}
	}
	return folder
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func compress(t *testing.T, suffix string, data []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	var err error
	switch suffix {
	case ".gz":
		w, err = gzip.NewWriterLevel(&out, gzip.BestSpeed)
	case ".lz4":
		w = lz4.NewWriter(&out)
	case ".zst":
		w, err = zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest))
	case ".xz":
		w, err = xz.NewWriter(&out)
	case ".snappy":
		w = snappy.NewBufferedWriter(&out)
	case ".br":
		w = brotli.NewWriter(&out)
	case ".bz2":
		// Go's library only reads it.
		cmd := exec.Command("bzip2")
		cmd.Stdin, cmd.Stdout = bytes.NewReader(data), &out
		must(t, cmd.Run())
		return out.Bytes()
	default:
		return data
	}
	must(t, err)
	_, err = w.Write(data)
	must(t, err)
	must(t, w.Close())
	return out.Bytes()
}

func testArchives(t *testing.T, s *scene) {
	want := digest(t, s.crashed, image.Options{})
	paths, stale, packed := segmentsIn(t, s.laterWAL(t)), t.TempDir(), t.TempDir()
	for i, path := range paths {
		name, data, suffix := filepath.Base(path), read(t, path), []string{".gz", ".lz4", ".zst", ""}[i%4]
		// The first archive has only half-written and recycled copies.
		early := slices.Concat(data[:len(data)/3], read(t, paths[0])[len(data)/3:])
		must(t, os.WriteFile(filepath.Join(stale, name), [][]byte{early, read(t, paths[0])}[i%2], 0o600))
		name += suffix
		if i == len(paths)-1 {
			name += ".partial"
		}
		must(t, os.WriteFile(filepath.Join(packed, name), compress(t, suffix, data), 0o600))
	}
	must(t, os.WriteFile(filepath.Join(stale, "0000000100000000000007FF"), read(t, paths[0]), 0o600))
	options := image.Options{Archives: []string{stale, packed + "/"}, MemoryLimit: 1, TempDir: t.TempDir()}
	if got := digest(t, s.backup, options); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	options.TempDir = filepath.Join(packed, "temp")
	wantRefusal(t, s.backup, options, "is inside the backup or its WAL archive", "--temp-dir")
}

func testRefusals(t *testing.T, s *scene) {
	const early, late, offer = "is before the files", "is past the end of the WAL", "The range available is from 20"
	with := func(target moment.Moment) image.Options { return image.Options{Archives: s.archives, Target: target} }
	for _, target := range []moment.Moment{{Time: "2001-02-03 4:05 pm"}, {Time: s.timeBefore}, {LSN: s.lsnDuring}, {LSN: 1}, {BeforeXID: 2}, {Time: "0001-01-01 00:00Z"}, beforeXID(t, s.xidBefore)} {
		wantRefusal(t, s.backup, with(target), early, offer)
	}
	for _, target := range []moment.Moment{{Time: "tomorrow"}, {LSN: 1 << 40}, {BeforeXID: 1 << 20}} {
		wantRefusal(t, s.backup, with(target), late, offer, "+05:30")
	}
	detail := wantRefusal(t, s.backup, with(moment.Moment{Time: "tomorrow"})).Detail
	for _, offered := range regexp.MustCompile(`(20[-0-9:. ]+\+05:30) \((\S+)\)`).FindAllStringSubmatch(detail, -1) {
		digest(t, s.backup, with(moment.Moment{Time: offered[1]}))
		digest(t, s.backup, with(moment.Moment{LSN: lastPosition(t, offered[2])}))
	}
	wantRefusal(t, s.backup, with(beforeXID(t, s.openXID)), "neither commits nor aborts", offer)
	wantRefusal(t, s.backup, with(moment.Moment{Time: "teatime"}), "is not a date and time")
	wantRefusal(t, s.crashed, with(beforeXID(t, s.xid)), early, "The only moment available")
	wantRefusal(t, s.backup, image.Options{Archives: []string{s.backup + "/absent"}}, "does not exist")

	other := pgtest.Start(t, pgtest.Config("wal_level=minimal", "max_wal_senders=0", "wal_skip_threshold=0"))
	other.Script(t, "postgres", "CREATE TABLE bulk AS SELECT generate_series(1, 1000) n; DELETE FROM bulk WHERE n > 400")
	minimal := other.Crash(t)
	wantRefusal(t, s.backup, image.Options{Archives: []string{minimal}}, "is another cluster's", "available is")
	wantRefusal(t, minimal, image.Options{Archives: []string{minimal}}, "wal_level=minimal")
	if rows, err := ask(t, minimal, image.Options{}, "SELECT count(*) FROM bulk"); err != nil || rows[0] != "400" {
		t.Errorf("a crash under wal_level=minimal gave %q, %v", rows, err)
	}

	holed := s.laterWAL(t)
	lost := segmentsIn(t, holed)[2]
	must(t, os.Remove(lost))
	gap := wantRefusal(t, s.backup, image.Options{Archives: []string{holed}}, "has a gap", filepath.Base(lost)+" is missing", offer)
	digest(t, s.backup, image.Options{Archives: []string{holed}, Target: moment.Moment{LSN: lastPosition(t, gap.Hint)}})

	cut := pgtest.Copy(t, s.backup)
	own := segmentsIn(t, filepath.Join(cut, "pg_wal"))
	for _, path := range own[1:] {
		must(t, os.Remove(path))
	}
	wantRefusal(t, cut, image.Options{}, "the WAL ends too early", filepath.Base(own[1])+" is missing", "the end of the backup")
	must(t, os.Remove(own[0]))
	wantRefusal(t, cut, image.Options{}, filepath.Base(own[0])+" is missing", "--wal-archive")
	must(t, os.Remove(filepath.Join(cut, "backup_label")))
	wantRefusal(t, cut, image.Options{}, "has lost its backup_label")
}

var positionPattern = regexp.MustCompile(`\b[0-9A-F]+/[0-9A-F]+\b`)

func lastPosition(t *testing.T, text string) walrecord.LSN {
	found := positionPattern.FindAllString(text, -1)
	at, err := walrecord.ParseLSN(found[len(found)-1])
	must(t, err)
	return at
}

// Whatever is done to the WAL, the outcome is an error or a state that the sound WAL leads through.
func testDamage(t *testing.T, s *scene) {
	log := openLog(t, s.backup, image.Options{Archives: s.archives})
	startOf := map[walrecord.LSN]walrecord.LSN{}
	must(t, log.Walk(func(r *walrecord.Record) error {
		startOf[r.End] = r.Start
		return nil
	}, func(gap wal.Gap) { t.Errorf("the sound WAL has the gap %v", gap) }))

	random := rand.New(rand.NewPCG(1, 2))
	backup, crashed := pgtest.Copy(t, s.backup), pgtest.Copy(t, s.crashed)
	later := s.laterWAL(t)
	outcomes := map[bool]int{}
	for round := range 36 {
		dir, folder, options := backup, later, image.Options{Archives: []string{later}}
		switch round % 3 {
		case 1:
			folder, options = filepath.Join(backup, "pg_wal"), image.Options{}
		case 2:
			dir, folder, options = crashed, filepath.Join(crashed, "pg_wal"), image.Options{}
		}
		undo := spoil(t, random, segmentsIn(t, folder), round/3%4)
		var reached walrecord.LSN
		options.Notice = func(text string) { reached = lastPosition(t, text) }
		got, err := tryDigest(t, dir, options)
		undo()
		outcomes[err == nil]++
		if err != nil {
			if e := sqlstate.From(err); e.Code == sqlstate.InternalError || e.Hint == "" {
				t.Errorf("round %d: %#v", round, e)
			}
		} else if want := digest(t, s.backup, image.Options{Archives: s.archives, Target: moment.Moment{LSN: startOf[reached]}}); got != want {
			t.Errorf("round %d reached %s with %s, want %s", round, reached, got, want)
		}
	}
	if outcomes[true] == 0 || outcomes[false] == 0 {
		t.Errorf("the outcomes are all alike: %v", outcomes)
	}
	testTornPages(t, s, crashed)
}

// Records that pass their CRCs, but say nonsense, may give any answer or error but not a bug's.
func testNonsense(t *testing.T, s *scene) {
	const segmentSize, pageSize, crcAt = 1 << 20, 8192, 20
	later, random := s.laterWAL(t), rand.New(rand.NewPCG(3, 4))
	options := image.Options{Archives: []string{later}}
	must(t, os.Remove(segmentsIn(t, later)[0]))
	paths := segmentsIn(t, later)
	first, err := strconv.ParseUint(filepath.Base(paths[0])[16:], 16, 32)
	must(t, err)
	log := openLog(t, s.backup, options)
	lastOfKind := map[walrecord.Kind]walrecord.Record{}
	_, err = log.WalkFrom(walrecord.LSN(first*segmentSize), func(r *walrecord.Record) error {
		if r.Start/pageSize == r.End/pageSize && r.Length > walrecord.HeaderSize && (len(r.Blocks) == 0 || r.Manager == walrecord.HeapManager) {
			lastOfKind[r.Kind] = *r
		}
		return nil
	}, func(wal.Gap) {})
	must(t, err)
	if len(lastOfKind) < 20 {
		t.Errorf("there are only %d kinds of record", len(lastOfKind))
	}
	castagnoli := crc32.MakeTable(crc32.Castagnoli)
	for _, kind := range slices.Sorted(maps.Keys(lastOfKind)) {
		r := lastOfKind[kind]
		path := paths[uint64(r.Start)/segmentSize-first]
		sound := read(t, path)
		data := slices.Clone(sound)
		record := data[r.Start%segmentSize:][:r.Length]
		body := record[walrecord.HeaderSize:]
		copy(body[min(2+random.IntN(20), len(body)-1):], []byte{0xFE, 0xFF, 0xFF, byte(random.Uint32())})
		binary.LittleEndian.PutUint32(record[crcAt:], crc32.Update(crc32.Checksum(body, castagnoli), castagnoli, record[:crcAt]))
		must(t, os.WriteFile(path, data, 0o600))
		if _, err := tryDigest(t, s.backup, options); sqlstate.Is(err, sqlstate.InternalError) {
			t.Errorf("%s: %#v", kind, sqlstate.From(err))
		}
		must(t, os.WriteFile(path, sound, 0o600))
	}
}

// spoil flips a bit, zeroes a stretch, cuts a segment short, or cuts the whole WAL short.
func spoil(t *testing.T, random *rand.Rand, paths []string, how int) (undo func()) {
	paths = paths[random.IntN(len(paths)):]
	var saved [][]byte
	for _, path := range paths {
		saved = append(saved, read(t, path))
	}
	data := slices.Clone(saved[0])
	switch at := random.IntN(len(data)); how {
	case 0:
		data[at] ^= 1 << random.IntN(8)
	case 1:
		clear(data[at:min(at+random.IntN(20000), len(data))])
	case 2:
		data = data[:at]
	default:
		clear(data[at:])
		for _, path := range paths[1:] {
			must(t, os.Remove(path))
		}
	}
	must(t, os.WriteFile(paths[0], data, 0o600))
	return func() {
		for i, path := range paths {
			must(t, os.WriteFile(path, saved[i], 0o600))
		}
	}
}

// A page that the WAL replaces may be torn, but one from beyond the WAL's end is not believed.
func testTornPages(t *testing.T, s *scene, crashed string) {
	names, err := ask(t, crashed, image.Options{}, "SELECT oid FROM pg_database WHERE datname = 'postgres'", "SELECT relfilenode FROM pg_class WHERE relname = 'journal'")
	must(t, err)
	name := filepath.Join("base", names[0], names[1])
	torn := read(t, filepath.Join(crashed, name))
	copy(torn[4096:], bytes.Repeat([]byte{0xA5}, 4096))
	must(t, os.WriteFile(filepath.Join(crashed, name), append(torn, 1, 2, 3), 0o600))
	if got, want := digest(t, crashed, image.Options{}), digest(t, s.crashed, image.Options{}); got != want {
		t.Errorf("with a torn page: got %s, want %s", got, want)
	}

	mixed := pgtest.Copy(t, s.backup)
	must(t, os.Remove(filepath.Join(mixed, "backup_manifest")))
	names, err = ask(t, mixed, image.Options{}, "SELECT relfilenode FROM pg_class WHERE relname = 'shrunk'")
	must(t, err)
	name = filepath.Join(filepath.Dir(name), names[0])
	must(t, os.WriteFile(filepath.Join(mixed, name), read(t, filepath.Join(s.crashed, name)), 0o600))
	must(t, os.Remove(filepath.Join(mixed, name+"_vm")))
	if _, err := ask(t, mixed, image.Options{}, "TABLE shrunk"); err == nil || !strings.Contains(err.Error(), "but the WAL ends at") {
		t.Errorf("a file from a later moment gave %v", err)
	}
}
