package gin_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/access/gin"
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/ginpage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/tid"
)

// In trees, the keys 0 and 1 have posting trees that lose whole leaves, and the others
// fill an entry tree. Wide has so few keys to a page that its tree has several levels.
const treeTables = `
create extension btree_gin;
create table trees as select case when i % 4 > 0 then i % 2 else i / 8 end as k from generate_series(1, 60000) i;
create index on trees using gin (k);
insert into trees select i % 3 from generate_series(1, 12000) i;
delete from trees where ctid between '(60,0)' and '(200,0)';
vacuum trees;
insert into trees select nullif(i % 1000, 5) from generate_series(1, 2000) i;
create table wide (k text);
create index on wide using gin (k) with (fastupdate = off);
insert into wide select lpad((i * 37 % 600)::text, 3, '0') || (select string_agg(md5(j::text), '') from generate_series(1, 40) j) from generate_series(1, 600) i;
create table nothing (k int);
create index on nothing using gin (k);`

// image is a stopped cluster without checksums, in which the index of trees can be rewritten.
type image struct {
	dir, file string
	original  []byte
	described *gin.Index
}

func (im *image) with(t *testing.T, change func(pages []page.Page) []page.Page, use func(*gin.Index)) {
	pages := make([]page.Page, len(im.original)/page.Size)
	for i := range pages {
		pages[i] = page.Page(im.original[i*page.Size:])
	}
	var changed []byte
	for _, p := range change(pages) {
		changed = append(changed, p[:]...)
	}
	check(t, os.WriteFile(filepath.Join(im.dir, im.file), changed, 0o600))
	src, err := datadir.Open(im.dir, datadir.Options{})
	check(t, err)
	defer func() { check(t, src.Close()) }()
	var at source.Locator
	_, err = fmt.Sscanf(im.file, "base/%d/%d", &at.Database, &at.File)
	check(t, err)
	at.Tablespace = source.DefaultTablespace
	index := *im.described
	index.Pages, err = src.Relation(at)
	check(t, err)
	use(&index)
}

func between(low, high types.Datum) keyset.Set {
	return keyset.Set{Ranges: []keyset.Range{{Low: keyset.Edge{Side: keyset.Below, Value: low}, High: keyset.Edge{Side: keyset.Above, Value: high}}}}
}

func queryFor(t testing.TB, index *gin.Index, wanted keyset.Set) gin.Query {
	t.Helper()
	q, ok := index.ForKeys(0, wanted)
	if !ok {
		t.Fatal("the index cannot be searched")
	}
	return q
}

func keyRange(low, high int64) keyset.Set {
	return between(types.Datum{Word: low}, types.Datum{Word: high})
}

func TestTrees(t *testing.T) {
	server := pgtest.Start(t, pgtest.InitDB("--no-data-checksums"))
	server.Script(t, "postgres", treeTables)
	conn := server.Connect(t, "postgres")
	ranges := map[[2]int64]tidSet{}
	for _, r := range [][2]int64{{0, 0}, {1, 1}, {2, 2}, {-5, -1}, {1, 900}, {700, 700}, {1000, 7000}, {7400, 7400}, {9000, 9999}} {
		ranges[r] = rowsWhere(t, conn, "trees", fmt.Sprintf("k between %d and %d", r[0], r[1]))
	}
	all, listed := rowsWhere(t, conn, "trees", "true"), rowsWhere(t, conn, "trees", "k % 97 = 3")
	wideKeys := column(t, conn, "select k from wide order by ctid")
	wideRows := sorted(rowsWhere(t, conn, "wide", "true"))
	im := &image{file: column(t, conn, "select pg_relation_filepath('trees_k_idx')")[0]}
	im.dir = server.Stop(t)
	cluster := openCluster(t, im.dir)
	_, index := onlyIndex(t, cluster, "postgres", "trees")

	findsRanges := func(t *testing.T, index *gin.Index) {
		for r, want := range ranges {
			for _, parts := range []int{1, 2, 3, 8} {
				if got := run(t, index, queryFor(t, index, keyRange(r[0], r[1])), parts); !maps.Equal(got, want) {
					t.Errorf("keys %v in %d shares: %d rows, want %d", r, parts, len(got), len(want))
				}
			}
		}
	}
	t.Run("ranges", func(t *testing.T) { findsRanges(t, index) })

	t.Run("list", func(t *testing.T) {
		var points []keyset.Set
		for k := int64(3); k < 9000; k += 97 {
			points = append(points, keyRange(k, k))
		}
		if got := run(t, index, queryFor(t, index, keyset.Union(points, index.Comparer(0))), 3); !maps.Equal(got, listed) {
			t.Errorf("%d rows, want %d", len(got), len(listed))
		}
	})

	t.Run("deep entry tree", func(t *testing.T) {
		_, wide := onlyIndex(t, cluster, "postgres", "wide")
		var scan gin.Scan
		for i, text := range wideKeys {
			var got []tid.TID
			probe := queryFor(t, wide, keyset.Point(types.Datum{Bytes: []byte(text)})).Probe
			check(t, drain(&scan, wide, probe, keyset.Share{}, func(tids []tid.TID) { got = append(got, tids...) }))
			if work := scan.Work(); !slices.Equal(got, wideRows[i:i+1]) || work.Searches != 1 || work.Pages < 4 || work.Pages > 7 {
				t.Fatalf("key %.3s: got %v with %+v, want %v", text, got, work, wideRows[i])
			}
		}
	})

	t.Run("empty", func(t *testing.T) {
		_, empty := onlyIndex(t, cluster, "postgres", "nothing")
		q := queryFor(t, empty, keyset.All())
		if estimate, err := empty.Estimate(q.Probe); err != nil || estimate != 0 || len(run(t, empty, q, 1)) != 0 {
			t.Errorf("estimated %v rows (%v), or found some", estimate, err)
		}
	})

	t.Run("shares divide one key without allocating", func(t *testing.T) {
		var scan gin.Scan
		probe, whole := queryFor(t, index, keyRange(1, 1)).Probe, len(ranges[[2]int64{1, 1}])
		for part := range 3 {
			var count int
			allocations := testing.AllocsPerRun(3, func() {
				count = 0
				check(t, drain(&scan, index, probe, keyset.Share{Part: part, Parts: 3}, func(tids []tid.TID) { count += len(tids) }))
			})
			if allocations != 0 || count < whole/4 || count > whole/2 {
				t.Errorf("share %d has %d of %d rows, and allocates %v times", part, count, whole, allocations)
			}
		}
	})

	t.Run("estimates", func(t *testing.T) {
		for r, want := range ranges {
			got, err := index.Estimate(queryFor(t, index, keyRange(r[0], r[1])).Probe)
			check(t, err)
			if rows := float64(len(want)); got < rows/4-3 || got > rows*4 {
				t.Errorf("keys %v: estimated %v rows of %v", r, got, rows)
			}
		}
	})

	t.Run("every TID", func(t *testing.T) {
		got := tidSet{}
		for part := range 2 {
			check(t, index.EachTID(t.Context(), keyset.Share{Part: part, Parts: 2}, func(tids []tid.TID) error {
				for _, id := range tids {
					got[id] = true
				}
				return nil
			}))
		}
		if !maps.Equal(got, all) {
			t.Errorf("%d rows, want %d", len(got), len(all))
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if err := index.EachTID(ctx, keyset.Share{}, func([]tid.TID) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
			t.Errorf("after a cancel: %v", err)
		}
	})

	var err error
	im.described = index
	im.original, err = os.ReadFile(filepath.Join(im.dir, im.file))
	check(t, err)
	t.Run("unfinished splits", func(t *testing.T) {
		im.with(t, forgetSplits, func(index *gin.Index) { findsRanges(t, index) })
	})
	t.Run("damage", im.testDamage)
}

// forgetSplits leaves each root with its first downlink only, and gives each posting tree another level.
func forgetSplits(pages []page.Page) []page.Page {
	const lowerOffset, countOffset, firstChildOffset = 12, page.Size - 4, page.HeaderSize + 8
	le := binary.LittleEndian
	le.PutUint16(pages[ginpage.RootBlock][lowerOffset:], page.HeaderSize+4)
	for block := range pages {
		if n, err := ginpage.Decode(&pages[block], ginpage.PostingTree); err == nil && !n.Leaf && !n.Deleted {
			le.PutUint16(pages[block][countOffset:], 1)
			pages = append(pages, pages[block])
			le.PutUint16(pages[block][firstChildOffset+2:], uint16(len(pages)-1))
		}
	}
	return pages
}

func (im *image) testDamage(t *testing.T) {
	const rightOffset = page.Size - 8
	search := func(index *gin.Index) error {
		probe := queryFor(t, index, keyset.Union([]keyset.Set{keyRange(0, 3000), keyRange(5000, 9000)}, index.Comparer(0))).Probe
		_, err := index.Estimate(probe)
		if err == nil {
			err = drain(new(gin.Scan), index, probe, keyset.Share{}, func([]tid.TID) {})
		}
		if err != nil && (!sqlstate.Is(err, sqlstate.DataCorrupted) || !strings.Contains(err.Error(), im.file) || !strings.Contains(err.Error(), "block")) {
			t.Errorf("the error does not name the damage's place: %v", err)
		}
		return err
	}
	for _, kind := range []ginpage.Kind{ginpage.EntryTree, ginpage.PostingTree, ginpage.PendingList} {
		im.with(t, func(pages []page.Page) []page.Page {
			for block := range pages {
				if _, err := ginpage.Decode(&pages[block], kind); err == nil {
					binary.LittleEndian.PutUint32(pages[block][rightOffset:], uint32(block))
				}
			}
			return pages
		}, func(index *gin.Index) {
			if search(index) == nil {
				t.Errorf("a loop among pages of kind %d went unnoticed", kind)
			}
		})
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		im.with(t, func(pages []page.Page) []page.Page {
			for range 4 {
				places := [...]int{random.IntN(64), page.Size - 1 - random.IntN(64), random.IntN(page.Size)}
				pages[1+random.IntN(len(pages)-1)][places[random.IntN(len(places))]] = byte(random.Uint32() >> random.IntN(32))
			}
			return pages
		}, func(index *gin.Index) { _ = search(index) }) // Not all damage can be seen without checksums.
	}
}

// BenchmarkPostingTree reads a key whose rows lie several pages apart, as most do in a big table.
func BenchmarkPostingTree(b *testing.B) {
	server := pgtest.Start(b)
	server.Script(b, "postgres", `create extension btree_gin;
		create table t as select (hashint4(i) & 2147483647) % 950 as k from generate_series(1, 4000000) i;
		create index on t using gin (k)`)
	_, index := onlyIndex(b, openCluster(b, server.Stop(b)), "postgres", "t")
	var probes []*gin.Probe
	for k := range int64(950) {
		probes = append(probes, queryFor(b, index, keyRange(k, k)).Probe)
	}
	var scan gin.Scan
	count := 0
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		check(b, drain(&scan, index, probes[i%len(probes)], keyset.Share{}, func(tids []tid.TID) { count += len(tids) }))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(count), "ns/TID")
}
