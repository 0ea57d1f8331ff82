package redo_test

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/writeload"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/redo"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

func TestMain(m *testing.M) { pgtest.MainWithOwnCache(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// part is a kind of record with the ID of one of its pages.
type part struct {
	kind walrecord.Kind
	id   uint8
}

// wanted has the pages, by ID, that the load must change by other means than an image.
var wanted = map[walrecord.Kind][]uint8{
	walrecord.HeapInsert: {0}, walrecord.HeapDelete: {0}, walrecord.HeapUpdate: {0, 1}, walrecord.HeapHotUpdate: {0},
	walrecord.HeapConfirm: {0}, walrecord.HeapLock: {0}, walrecord.HeapInPlace: {0}, walrecord.HeapMultiInsert: {0},
	walrecord.HeapPrune: {0}, walrecord.HeapVacuum: {0}, walrecord.HeapFreeze: {0}, walrecord.HeapVisible: {0, 1},
	walrecord.HeapLockUpdated: {0},

	walrecord.BTreeInsertLeaf: {0}, walrecord.BTreeInsertUpper: {0, 1}, walrecord.BTreeInsertMeta: {0, 1, 2},
	walrecord.BTreeSplitLeft: {0, 1, 2, 3}, walrecord.BTreeSplitRight: {0, 1, 2, 3}, walrecord.BTreeInsertPosting: {0},
	walrecord.BTreeDeduplicate: {0}, walrecord.BTreeDelete: {0}, walrecord.BTreeVacuum: {0}, walrecord.BTreeHalfDead: {0, 1},
	walrecord.BTreeUnlink: {0, 1, 2, 3}, walrecord.BTreeUnlinkMeta: {0, 2, 4}, walrecord.BTreeNewRoot: {0, 1, 2},
	walrecord.BTreeMetaCleanup: {0},

	walrecord.GINCreateIndex: {0, 1}, walrecord.GINCreateTree: {0}, walrecord.GINInsert: {0, 1}, walrecord.GINSplit: {3}, walrecord.GINDeletePage: {0, 1, 2},
	walrecord.GINUpdateMeta: {0, 1}, walrecord.GINInsertListPage: {0}, walrecord.GINDeleteListPages: {0, 1},
	walrecord.GINVacuumLeaf: {0},

	walrecord.BRINCreate: {0}, walrecord.BRINInsert: {0, 1}, walrecord.BRINUpdate: {0, 1, 2}, walrecord.BRINSamePageUpdate: {0},
	walrecord.BRINExtendMap: {0, 1}, walrecord.BRINDesummarize: {0, 1},

	walrecord.SequenceLog: {0},
}

// variants tells the forms of a kind apart. The load must have each of them too.
var variants = map[string]func(r *walrecord.Record) bool{
	"a lost ON CONFLICT race":   func(r *walrecord.Record) bool { return r.Kind == walrecord.HeapDelete && r.Main[7]&0x08 != 0 },
	"a move between partitions": func(r *walrecord.Record) bool { return r.Kind == walrecord.HeapDelete && r.Main[7]&0x10 != 0 },
	"a shared prefix and suffix": func(r *walrecord.Record) bool {
		return r.Kind == walrecord.HeapHotUpdate && r.Main[7]&0x60 == 0x60
	},
	"COPY FREEZE":               func(r *walrecord.Record) bool { return r.Kind == walrecord.HeapMultiInsert && r.Main[0]&0x20 != 0 },
	"a split in a posting list": func(r *walrecord.Record) bool { return isSplit(r) && len(r.Main) > 9 && r.Main[8]|r.Main[9] != 0 },
	"a posting list vacuumed":   func(r *walrecord.Record) bool { return r.Kind == walrecord.BTreeVacuum && r.Main[2] != 0 },
	"a key's inner page":        func(r *walrecord.Record) bool { return r.Kind == walrecord.GINInsert && r.Main[0] == 0 },
	"a posting tree's inner page": func(r *walrecord.Record) bool {
		return r.Kind == walrecord.GINInsert && r.Main[0] == 1
	},
	"TIDs added to a segment": func(r *walrecord.Record) bool {
		return r.Kind == walrecord.GINInsert && r.Main[0] == 3 && r.Blocks[0].Data[3] == 4
	},
}

var variantsSince = map[string]int{"a move between partitions": 11, "a split in a posting list": 13, "a posting list vacuumed": 13, "COPY FREEZE": 14}

func releaseWrites(major int, kind walrecord.Kind) bool {
	since := map[walrecord.Kind]int{walrecord.BTreeMetaCleanup: 11, walrecord.BTreeInsertPosting: 13, walrecord.BTreeDeduplicate: 13, walrecord.HeapVacuum: 14}
	until := map[walrecord.Kind]int{walrecord.GINCreateIndex: 11, walrecord.HeapVisible: 18}
	return major >= since[kind] && major <= cmp.Or(until[kind], major)
}

func isSplit(r *walrecord.Record) bool {
	return r.Kind == walrecord.BTreeSplitLeft || r.Kind == walrecord.BTreeSplitRight
}

type pageID struct {
	file   walrecord.File
	fork   walrecord.Fork
	number uint32
}

// checker replays every page from its first image on, and never takes the server's word for a later state.
type checker struct {
	release *version.Release
	pages   map[pageID]*page.Page
	spoiled map[walrecord.File]bool
	// checked and seen have what was compared with the server's page.
	checked map[part]bool
	seen    map[string]bool
	// sample is given each change that is checked, with the page before it.
	sample func(before *page.Page, r *walrecord.Record, block int)
}

func (c *checker) visit(r *walrecord.Record) error {
	switch redo.Replays(r) {
	case redo.Unknown:
		return fmt.Errorf("%s is unknown", r.Kind)
	case redo.Spoils:
		c.spoiled[r.Blocks[0].File] = true
		return nil
	}
	redo.ClearedMapBits(r, func(file walrecord.File, heapBlock uint32, bits byte) {
		if p := c.pages[pageID{file, walrecord.VisibilityFork, heapBlock / heappage.BlocksPerMapPage}]; p != nil {
			redo.ClearMapBits(p, heapBlock, bits)
		}
	})
	for i := range r.Blocks {
		if err := c.apply(r, i); err != nil {
			return fmt.Errorf("%s at %s, page %d: %w", r.Kind, r.Start, r.Blocks[i].ID, err)
		}
	}
	return nil
}

func (c *checker) apply(r *walrecord.Record, index int) error {
	b := &r.Blocks[index]
	id := pageID{b.File, b.Fork, b.Number}
	p := c.pages[id]
	if p == nil {
		if !b.Replaces() || b.Fork == walrecord.FreeSpaceFork {
			return nil
		}
		p = new(page.Page)
		c.pages[id] = p
	}
	checks := b.HasImage && !b.ApplyImage
	if checks {
		c.sample(p, r, index)
	}
	if err := redo.Apply(p, r, index, c.release); err != nil || !checks {
		return err
	}
	c.checked[part{r.Kind, b.ID}] = true
	for name, matches := range variants {
		c.seen[name] = c.seen[name] || matches(r)
	}
	again, want := *p, page.Page{}
	if err := redo.Apply(&again, r, index, c.release); err != nil || again != *p {
		return fmt.Errorf("a second replay changed the page (error %v)", err) //nolint:errorlint // It may be nil.
	}
	if err := b.Image(&want); err != nil {
		return err
	}
	return compare(*p, want, id)
}

func compare(got, want page.Page, id pageID) error {
	writeload.Mask(&got, id.fork, id.number)
	writeload.Mask(&want, id.fork, id.number)
	if got == want {
		return nil
	}
	at := 0
	for got[at] == want[at] {
		at++
	}
	from, to := at&^7, min(at+24, page.Size)
	return fmt.Errorf("%v differs at byte %d; from byte %d:\n got %x\nwant %x", id, at, from, got[from:to], want[from:to])
}

// compareFiles checks the last state of each page, which covers the records that carry no image.
func (c *checker) compareFiles(t *testing.T, dir string) {
	files, compared := map[string][]byte{}, 0
	for id, p := range c.pages {
		name := filepath.Join(dir, "base", fmt.Sprint(id.file.Database), fmt.Sprint(id.file.Number)+[...]string{"", "", "_vm", "_init"}[id.fork])
		if _, read := files[name]; !read {
			files[name], _ = os.ReadFile(name) // It may have been dropped.
		}
		// A sequence is logged ahead of its page.
		isSequence := !p.IsNew() && bytes.HasPrefix(p.Special(), []byte{0x17, 0x17, 0, 0})
		if start := int(id.number) * page.Size; start < len(files[name]) && !c.spoiled[id.file] && !isSequence {
			must(t, compare(*p, page.Page(files[name][start:]), id))
			compared++
		}
	}
	if compared < 300 {
		t.Errorf("only %d pages were compared with their files", compared)
	}
}

// replayLoad runs the load with an image in every record, and checks each change against it.
func replayLoad(t *testing.T, major int, sample func(*version.Release, *page.Page, *walrecord.Record, int)) *checker {
	compression := map[int]string{10: "on", 11: "off", 12: "on", 13: "off", 14: "on", 15: "pglz", 16: "off", 17: "lz4", 18: "zstd", 19: "pglz"}[major]
	level := [...]string{"replica", "logical"}[major%2]
	server := pgtest.Start(t, pgtest.Major(major),
		pgtest.Config("wal_consistency_checking=all", "wal_keep_size=1GB", "wal_compression="+compression, "wal_level="+level))
	load := writeload.Start(t, server, "postgres", major)
	for _, step := range load.Round() {
		if step.Bulk {
			load.Do(t, writeload.Step{SQL: "SET wal_consistency_checking = ''"}, step, writeload.Step{SQL: "RESET wal_consistency_checking"})
		} else {
			load.Do(t, step)
		}
	}
	dir := server.Stop(t)
	place, err := image.OpenPlace(dir, image.Options{})
	must(t, err)
	defer func() { must(t, place.Close()) }()
	w, err := place.WAL(moment.Moment{})
	must(t, err)
	log := w.Index.Log()
	c := &checker{
		release: log.Release(), pages: map[pageID]*page.Page{}, spoiled: map[walrecord.File]bool{},
		checked: map[part]bool{}, seen: map[string]bool{},
		sample: func(p *page.Page, r *walrecord.Record, block int) { sample(log.Release(), p, r, block) },
	}
	must(t, log.Walk(c.visit, func(gap wal.Gap) { t.Errorf("the WAL has a gap: %v", gap) }))
	c.compareFiles(t, dir)
	return c
}

func TestEveryChangeMatchesTheServers(t *testing.T) {
	pgtest.AllMajors(t, func(t *testing.T, major int) {
		vandal := newVandal(major)
		c := replayLoad(t, major, vandal.try)
		for _, kind := range slices.Sorted(maps.Keys(wanted)) {
			for _, id := range wanted[kind] {
				if !c.checked[part{kind, id}] && releaseWrites(major, kind) {
					t.Errorf("page %d of %s was never checked", id, kind)
				}
			}
		}
		for name := range variants {
			if !c.seen[name] && major >= variantsSince[name] {
				t.Errorf("the load lacks %s", name)
			}
		}
		if len(c.spoiled) != 1 {
			t.Errorf("%d files were spoiled, want only the hash index", len(c.spoiled))
		}
		if vandal.refused < 1000 {
			t.Errorf("only %d damaged changes were refused", vandal.refused)
		}
	})
}

func TestUnknownRecordsStopReplay(t *testing.T) {
	for kind, want := range map[walrecord.Kind]redo.Support{
		walrecord.Invalidations + 1:                   redo.Unknown,
		walrecord.BTreeMetaCleanup + 1:                redo.Unknown,
		128 << 4:                                      redo.Unknown,
		walrecord.Kind(walrecord.GenericManager) << 4: redo.Spoils,
		walrecord.Kind(walrecord.MessageManager) << 4: redo.NoPages,
	} {
		r := walrecord.Record{Kind: kind, Header: walrecord.Header{Manager: walrecord.Manager(kind >> 4)}}
		if got := redo.Replays(&r); got != want {
			t.Errorf("%s gives %d, want %d", kind, got, want)
		}
	}
}
