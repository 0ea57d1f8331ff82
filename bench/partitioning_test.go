package bench

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tidbitmap"
)

// rangeScan sums t.v over a range of one index, straight on the access methods.
type rangeScan struct {
	b       *testing.B
	cluster *catalog.Cluster
	table   *heap.Table
	index   *btree.Index
	keys    []keyset.Set
}

func (r *rangeScan) check(err error) {
	if err != nil {
		r.b.Error(err)
		runtime.Goexit()
	}
}

func (r *rangeScan) build(mem *memctx.Context, claims *atomic.Int64) *tidbitmap.Bitmap {
	var scan btree.Scan
	bitmap := tidbitmap.New(mem.NewChild("bitmap", memctx.Bump), 1<<30)
	for r.check(scan.Start(r.index, btree.Search{Keys: r.keys, Claims: claims})); !scan.Done(); {
		tids, err := scan.Next()
		r.check(err)
		r.check(bitmap.AddBatch(tids, false))
	}
	return bitmap
}

func (r *rangeScan) sum(mem *memctx.Context, next func([]tidbitmap.Page, []uint16) int) (sum int64) {
	const columnV = 4
	var reader heap.Reader
	var decoder heap.Decoder
	var pageBuffer [128]tidbitmap.Page
	var offsetBuffer [batch.Capacity]uint16
	values, err := batch.NewVector(mem.NewChild("column", memctx.Bump), types.Int4)
	r.check(err)
	reader.Open(r.cluster.Log)
	reader.Use(r.table.Pages)
	decoder.Use(r.table, []heap.Target{{Column: columnV, Vector: values}})
	for tuples := new(heap.Tuples); ; tuples.Count = 0 {
		pages := pageBuffer[:next(pageBuffer[:], offsetBuffer[:])]
		if len(pages) == 0 {
			return sum
		}
		reader.Prefetch(pages, offsetBuffer[:])
		_, _, err = reader.Fetch(tuples, pages, offsetBuffer[:])
		r.check(err)
		_, err = decoder.Decode(tuples, batch.First(tuples.Count), nil)
		r.check(err)
		for _, v := range values.Words[:tuples.Count] {
			sum += v
		}
	}
}

// together returns the sum of what work gives on every core.
func together(work func(share keyset.Share) int64) int64 {
	var total atomic.Int64
	var workers sync.WaitGroup
	for part := range runtime.GOMAXPROCS(0) {
		workers.Go(func() { total.Add(work(keyset.Share{Part: part, Parts: runtime.GOMAXPROCS(0)})) })
	}
	workers.Wait()
	return total.Load()
}

// sharedIterator is PostgreSQL's scheme: one builds the bitmap, and all take turns at its iterator.
func (r *rangeScan) sharedIterator(mem *memctx.Context) int64 {
	var mu sync.Mutex
	iterator := r.build(mem, nil).Iterate()
	return together(func(keyset.Share) int64 {
		return r.sum(mem, func(pages []tidbitmap.Page, offsets []uint16) int {
			mu.Lock()
			defer mu.Unlock()
			return iterator.Next(pages, offsets)
		})
	})
}

// partitioned is the engine's scheme, with one partition for each core.
func (r *rangeScan) partitioned(mem *memctx.Context) int64 {
	var claims atomic.Int64
	private := make([]*tidbitmap.Bitmap, runtime.GOMAXPROCS(0))
	together(func(share keyset.Share) int64 {
		private[share.Part] = r.build(mem, &claims)
		return 0
	})
	return together(func(share keyset.Share) int64 {
		own := tidbitmap.New(mem.NewChild("partition", memctx.Bump), 1<<30)
		for _, other := range private {
			r.check(own.UnionPartition(other, share.Part, share.Parts))
		}
		iterator := own.Iterate()
		return r.sum(mem, iterator.Next)
	})
}

// BenchmarkPartitioning shows what private, repartitioned bitmaps buy over one shared iterator.
func BenchmarkPartitioning(b *testing.B) {
	engine := differential.OpenEngine(b, dataDir(b))
	db, err := engine.Cluster().Database("postgres")
	must(b, err)
	relation, err := db.FindRelation("public", "t", nil)
	must(b, err)
	table, err := relation.Heap()
	must(b, err)
	indexes, err := relation.Indexes()
	must(b, err)
	for _, index := range indexes {
		bounds, wanted := map[string][2]int64{"t_id": {4_000_000, 5_599_999}, "t_g": {100, 123}}[index.Name]
		if !wanted {
			continue
		}
		b.Run(index.Name, func(b *testing.B) {
			low, high := keyset.Edge{Side: keyset.Below}, keyset.Edge{Side: keyset.Above}
			low.Value.Word, high.Value.Word = bounds[0], bounds[1]
			r := &rangeScan{b: b, cluster: engine.Cluster(), table: table, keys: []keyset.Set{{Ranges: []keyset.Range{{Low: low, High: high}}}}}
			r.index, err = index.BTree()
			must(b, err)
			side := func(scheme func(*memctx.Context) int64) func(string) []string {
				return func(string) []string {
					mem := engine.Pool().NewContext("benchmark", memctx.Bump)
					defer mem.Delete()
					return []string{fmt.Sprint(scheme(mem))}
				}
			}
			ms := interleave(b, make([]string, 10), side(r.sharedIterator), side(r.partitioned))
			b.ReportMetric(ms[0], "shared-ms")
			b.ReportMetric(ms[1], "partitioned-ms")
			b.ReportMetric(ms[0]/ms[1], "x-faster")
		})
	}
}
