package exec_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// watchedFiles is real files, which can pretend that every page has to come from the disk.
type watchedFiles struct {
	source.Files
	cold       bool
	pagesAhead int
	released   []string
}

func (w *watchedFiles) Open(name string) (source.File, error) {
	file, err := w.Files.Open(name)
	file.Pager = watchedPager{file.Pager, w, name}
	return file, err
}

type watchedPager struct {
	source.Pager
	files *watchedFiles
	name  string
}

func (w watchedPager) IsCold(uint32) bool { return w.files.cold }

func (w watchedPager) ReadAhead(first, end uint32) {
	w.files.pagesAhead += int(end - first)
	w.Pager.ReadAhead(first, end)
}

func (w watchedPager) Release() {
	w.files.released = append(w.files.released, w.name)
	w.Pager.Release()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func watch(t *testing.T, dir string, cold bool) (*watchedFiles, *differential.Pair) {
	plain, err := datadir.Open(dir, datadir.Options{})
	must(t, err)
	files := &watchedFiles{Files: plain, cold: cold}
	src, err := source.New(files)
	must(t, err)
	ours, err := differential.EngineOn(t, src).Connect("postgres")
	must(t, err)
	pair := &differential.Pair{Ours: ours}
	pair.Run(t, participants(1))
	return files, pair
}

func testReadAhead(t *testing.T, cluster *differential.Cluster) {
	const sql = "SELECT count(*) FROM churned WHERE b = 5 AND a > 0"
	files, pair := watch(t, cluster.Dir, false)
	pair.Run(t, sql)
	if files.pagesAhead != 0 {
		t.Errorf("%d pages were asked for ahead on a warm cache", files.pagesAhead)
	}
	files, pair = watch(t, cluster.Dir, true)
	rows, _ := strconv.Atoi(pair.Run(t, sql)[0])
	first := files.pagesAhead
	if first < rows*9/10 || first > 2*rows {
		t.Errorf("%d pages were asked for ahead of %d scattered rows", first, rows)
	}
	pair.Run(t, sql)
	if files.pagesAhead != first {
		t.Error("pages that had been read were asked for again")
	}
}

func testMappingsAreReleased(t *testing.T, cluster *differential.Cluster) {
	const segments = 16
	oracle := cluster.Connect(t, "postgres")
	path, err := oracle.Theirs.Query("SELECT pg_relation_filepath('parted_small')")
	must(t, err)
	// Pages of zeros are valid and empty, and take no room in a sparse file.
	dir, name := pgtest.Copy(t, cluster.Dir), *path.Rows[0][0]
	for i := range segments {
		suffix := ""
		if i > 0 {
			suffix = fmt.Sprint(".", i)
			must(t, os.WriteFile(filepath.Join(dir, name+suffix), nil, 0o600))
		}
		must(t, os.Truncate(filepath.Join(dir, name+suffix), page.SegmentBlocks*page.Size))
	}
	files, pair := watch(t, dir, false)
	expected := oracle.Expect("SELECT * FROM parted_small WHERE ctid IN ('(0,1)', '(131072,1)', '(400000,1)')")
	for range 2 { // The second run reads through the renewed mapping.
		if difference := expected.Difference(pair.Ours); difference != "" {
			t.Error(difference)
		}
	}
	if want := []string{name, name + ".1", name, name + ".1"}; !slices.Equal(files.released, want) {
		t.Errorf("released %q, want %q", files.released, want)
	}
}
