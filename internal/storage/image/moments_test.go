package image_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/pgtest/writeload"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// tablesOf returns the sorted rows of some tables, with nil for one that is out of reach, and closes the source.
func tablesOf(t *testing.T, open func() (source.Source, error), tables []string) [][]string {
	t.Helper()
	all := make([][]string, len(tables))
	for i, table := range tables {
		src, err := open()
		must(t, err)
		rows, err := askOf(t, src, "SELECT count(*) FROM "+table, "TABLE "+table)
		if !overlay.IsOutOfReach(err) {
			must(t, err)
			all[i] = slices.Sorted(slices.Values(rows))
		}
	}
	return all
}

// testMoments holds many moments of one open place, and the same moments wound back from the later
// files, against each moment alone. TestReplayEqualsRecovery holds that against PostgreSQL.
func testMoments(t *testing.T, s *scene) {
	options := image.Options{Archives: s.archives}
	place := openPlace(t, s.backup, options)
	later, err := openPlace(t, s.crashed, options).WAL(moment.Moment{})
	must(t, err)
	after := beforeXID(t, s.xid)
	after.AfterXID, after.BeforeXID = after.BeforeXID, 0
	moments := []moment.Moment{beforeXID(t, s.xid), {LSN: s.lsn}, after}

	sources, failures := make([]source.Source, len(moments)), make([]error, len(moments))
	var opening sync.WaitGroup
	for i, at := range moments {
		opening.Go(func() { sources[i], failures[i] = place.At(at) })
	}
	opening.Wait()
	for i, at := range moments {
		must(t, failures[i])
		var queries []string
		for _, table := range writeload.Tables {
			queries = append(queries, "TABLE "+table)
		}
		shown, _ := image.Of(sources[i])
		together, err := askOf(t, sources[i], queries...)
		must(t, err)
		options.Target = at
		alone, err := ask(t, s.backup, options, queries...)
		must(t, err)
		if !slices.Equal(together, alone) {
			t.Errorf("%s has %d rows among other moments, and %d alone", at, len(together), len(alone))
		}

		position, err := later.Position(at)
		must(t, err)
		if position != shown.Reached || position >= later.Consistent {
			t.Fatalf("%s is at %s, and at %s in files that are consistent from %s", at, shown.Reached, position, later.Consistent)
		}
		want := tablesOf(t, func() (source.Source, error) { return place.At(at) }, writeload.Tables)
		for j, got := range tablesOf(t, func() (source.Source, error) { return later.At(position) }, writeload.Tables) {
			if !slices.Equal(got, want[j]) {
				t.Errorf("%s, wound back to %s, has %d rows, want %d", writeload.Tables[j], at, len(got)-1, len(want[j])-1)
			}
		}
	}
}

// testCachedIndex changes the cache and the WAL under it, and counts the parts that are built again.
func testCachedIndex(t *testing.T, s *scene) {
	archive := s.laterWAL(t)
	segments := segmentsIn(t, archive)
	last := filepath.Join(archive, wal.SegmentName(1, s.lsn, uint32(len(read(t, segments[0])))))
	segments = segments[:slices.Index(segments, last)+1]
	options := image.Options{Archives: []string{archive}, CacheDir: t.TempDir()}
	index := func() (x *walindex.Index) {
		time.Sleep(50 * time.Millisecond) // A file that has only just changed is not cached.
		w, err := openPlace(t, s.backup, options).WAL(moment.Moment{})
		must(t, err)
		return w.Index
	}
	want := digest(t, s.backup, image.Options{Archives: s.archives})
	wantBuilt := func(when string, least, most int) {
		t.Helper()
		if built := index().Built(); built < least || built > most {
			t.Errorf("%s, %d parts are built, want %d to %d", when, built, least, most)
		}
	}

	// The last may be too short to keep, and so may one that is cut where the WAL once ended.
	must(t, os.Rename(last, filepath.Join(options.CacheDir, "away")))
	wantBuilt("at first", len(segments), 100)
	wantBuilt("the second time", 0, 2)
	must(t, os.Rename(filepath.Join(options.CacheDir, "away"), last))
	wantBuilt("once more WAL has come", 1, 4)
	wantBuilt("after that", 0, 2)
	if got := digest(t, s.backup, options); got != want {
		t.Errorf("from the cache: %s, want %s", got, want)
	}

	parts, err := filepath.Glob(filepath.Join(options.CacheDir, "*", "*-*"))
	must(t, err)
	for i, part := range parts {
		data := read(t, part)
		data[i*7919%len(data)] ^= 1
		must(t, os.WriteFile(part, data[:len(data)-i%2*100], 0o600))
	}
	if got := digest(t, s.backup, options); got != want || len(parts) < len(segments) {
		t.Errorf("with %d damaged parts: %s, want %s", len(parts), got, want)
	}

	// Damage that leaves the size and the time of a segment as they were is still seen.
	info, err := os.Stat(last)
	must(t, err)
	data := read(t, last)
	data[int(s.lsn%walrecord.LSN(len(data)))|100] ^= 1
	must(t, os.WriteFile(last, data, 0o600))
	must(t, os.Chtimes(last, info.ModTime(), info.ModTime()))
	wantRefusal(t, s.backup, options, "gap", strconv.Quote(last))
}
