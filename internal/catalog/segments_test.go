package catalog_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/storage/datadir"
)

func TestRelationOfTwoSegments(t *testing.T) {
	const segmentBytes = page.SegmentBlocks * page.Size
	server := pgtest.Start(t)
	c := server.Connect(t, "postgres")
	path, err := c.Query("CREATE TABLE t (id int PRIMARY KEY); SELECT pg_relation_filepath('t')")
	must(t, err)
	file := filepath.Join(server.Dir(), *path.Rows[0][0])
	// A hole is empty pages that cost nothing, and a new backend inserts into the last.
	must(t, os.Truncate(file, segmentBytes-2*page.Size))
	c = server.Connect(t, "postgres")
	_, err = c.Query("INSERT INTO t SELECT generate_series(1, 2000)")
	must(t, err)
	const reading = "SELECT ctid, id FROM t WHERE ctid > '(131000,0)'"
	result, err := c.Query(reading)
	must(t, err)
	dir, want := server.Stop(t), differential.Lines(result)

	for _, sql := range []string{reading, "SET enable_seqscan = off; SELECT ctid, id FROM t WHERE id > 0"} {
		if rows, err := ask(dir, datadir.Options{}, "", sql); err != nil || !slices.Equal(rows, want) {
			t.Errorf("%s: %d rows, want %d: %v", sql, len(rows), len(want), err)
		}
	}

	must(t, os.Rename(file+".1", file+".2"))
	_, err = ask(dir, datadir.Options{}, "", reading)
	wantError(t, err, sqlstate.UndefinedFile, file+".1")

	must(t, os.Rename(file+".2", file+"~"))
	_, err = ask(dir, datadir.Options{}, "", reading)
	wantError(t, err, sqlstate.DataCorrupted, file+".1", "missing or cut short")

	must(t, os.Rename(file+"~", file+".1"))
	must(t, os.Truncate(file, segmentBytes-page.Size))
	_, err = ask(dir, datadir.Options{}, "", reading)
	wantError(t, err, sqlstate.DataCorrupted, "less than 1 GB")

	// The rows of the second segment keep their places, with the first gone.
	must(t, os.Remove(file))
	salvaging, err := differential.OpenEngine(t, dir).Connect("postgres")
	must(t, err)
	result, err = differential.Query(t.Context(), salvaging, "SET pgsift.salvage = on; "+reading)
	if rows := differential.Lines(result); err != nil || len(rows) < 1000 || !slices.Equal(rows, want[len(want)-len(rows):]) {
		t.Errorf("salvage gave %d rows: %v", len(rows), err)
	}
}
