package wal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/spill"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, files source.Files, cluster *control.File) *Log {
	log, err := Open(files, cluster, nil)
	must(t, err)
	t.Cleanup(func() { must(t, log.Close()) })
	log, err = log.Newest(1, 0)
	must(t, err)
	return log
}

// The WAL has a switch, a record that spans segments, and one that a crash cut short and the next start wrote over.
func TestRecordsEqualWaldump(t *testing.T) {
	const long = "SELECT pg_logical_emit_message(true, 'long', repeat('x', 2500000));"
	first := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	first.Script(t, "postgres", "CREATE TABLE t AS SELECT generate_series(1, 5000); SELECT pg_switch_wal();"+long+long)
	last, err := first.Connect(t, "postgres").Query("SELECT pg_walfile_name(pg_current_wal_lsn())")
	must(t, err)
	must(t, os.Remove(filepath.Join(first.Crash(t), ownFolder, *last.Rows[0][0])))
	second := pgtest.StartCopy(t, first.Dir())
	second.Script(t, "postgres", "DELETE FROM t")
	dir := second.Stop(t)

	files := datadir.Folder(dir)
	cluster, err := source.ReadControl(files)
	must(t, err)
	var got []walrecord.LSN
	kinds := map[walrecord.Kind]bool{}
	must(t, open(t, files, cluster).Walk(func(r *walrecord.Record) error {
		got, kinds[r.Kind] = append(got, r.Start), true
		return nil
	}, func(gap Gap) { t.Errorf("there is a gap: %v", gap) }))

	// It always ends with an error about the first place that has no record.
	dump, _ := second.Command(t, "pg_waldump", "--path", dir, "--start", got[0].String()).Output()
	var want []walrecord.LSN
	for line := range strings.Lines(string(dump)) {
		_, rest, _ := strings.Cut(line, "lsn: ")
		text, _, _ := strings.Cut(rest, ",")
		if at, err := walrecord.ParseLSN(text); err == nil {
			want = append(want, at)
		}
	}
	if !slices.Equal(got, want) || !kinds[walrecord.Switch] || !kinds[walrecord.OverwriteContinuation] {
		t.Errorf("%d records, want %d; overwritten: %t", len(got), len(want), kinds[walrecord.OverwriteContinuation])
	}
}

const (
	fuzzStart   = 1 << 20
	fuzzSegment = "pg_wal/000000010000000000000001"
)

// writeRecords returns the start of a segment, with records that do nothing and have data of the given sizes.
func writeRecords(magic uint16, sizes ...int) (segment []byte) {
	le, castagnoli := binary.LittleEndian, crc32.MakeTable(crc32.Castagnoli)
	turn := func(owed int) {
		header := make(walPage, longHeaderSize)
		le.PutUint16(header, magic)
		le.PutUint16(header[2:], uint16(min(owed, flagContinues)))
		le.PutUint64(header[8:], uint64(fuzzStart+len(segment)))
		le.PutUint32(header[16:], uint32(owed))
		le.PutUint32(header[36:], pageSize)
		if len(segment) == 0 {
			header[2] = flagLong
		}
		segment = append(segment, header[:header.headerSize()]...)
	}
	var previous uint64
	for _, size := range sizes {
		const longMain, noOp = 254, 0x20
		record := append(le.AppendUint32(append(make([]byte, walrecord.HeaderSize), longMain), uint32(size)), bytes.Repeat([]byte{7}, size)...)
		le.PutUint32(record, uint32(len(record)))
		le.PutUint64(record[8:], previous)
		record[16] = noOp
		le.PutUint32(record[20:], crc32.Update(crc32.Checksum(record[24:], castagnoli), castagnoli, record[:20]))
		if len(segment)%pageSize == 0 {
			turn(0)
		}
		for previous = uint64(fuzzStart + len(segment)); ; turn(len(record)) {
			n := min(len(record), pageSize-len(segment)%pageSize)
			segment, record = append(segment, record[:n]...), record[n:]
			if len(record) == 0 {
				break
			}
		}
		segment = append(segment, make([]byte, -len(segment)&7)...)
	}
	return segment
}

// Records come in order whatever the bytes are, and each is found again by its position.
func FuzzReader(f *testing.F) {
	release, err := version.ByMajor("18")
	must(f, err)
	// The first record fills its page, and the third's header spans two.
	sizes := []int{8123, 8131, 100, 20000, 1, 300}
	sound := writeRecords(release.WALPageMagic(), sizes...)
	f.Add(sound, []byte(nil))
	f.Add(sound[:20000], sound)
	f.Add(append(make([]byte, 9000), sound[9000:]...), sound[:16400])
	f.Fuzz(func(t *testing.T, one, other []byte) {
		files := source.InMemory("fuzz", map[string][]byte{fuzzSegment: one, fuzzSegment + ".partial": other})
		log := open(t, files, &control.File{Release: release, WALSegmentSize: 1 << 20})
		arena := spill.NewFolder("").NewArena(1 << 30)
		defer func() { must(t, arena.Close()) }()
		kept := log.NewKept(arena.Copy)
		r := kept.NewReader(fuzzStart, 0)
		defer r.Close()
		var records []walrecord.Record
		err := r.Walk(func(record *walrecord.Record) error {
			if len(records) > 0 && record.Start < records[len(records)-1].End {
				t.Fatalf("%s follows %s", record.Start, records[len(records)-1].End)
			}
			records = append(records, *record)
			return nil
		}, func(Gap) {})
		if err != nil && sqlstate.From(err).Hint == "" {
			t.Error(err)
		}
		for _, want := range records {
			if got, err := kept.Finder().At(want.Start); err != nil || got.Header != want.Header {
				t.Errorf("the record at %s was not found again: %v", want.Start, err)
			}
		}
		if bytes.Equal(one, sound) && other == nil && len(records) != len(sizes) {
			t.Errorf("%d records were read", len(records))
		}
	})
}
