package btree

import (
	"cmp"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// blocksAtOnce is what one goroutine of HeapEnd takes, and reads ahead.
const blocksAtOnce = 1024

// HeapEnd returns the block after the highest that an index has a row in, and whether every page could be read.
// It takes the pages in the file's order on all cores, which is many times faster than a scan.
func HeapEnd(files source.Files, pages *source.Relation) (end uint32, complete bool) {
	ends := make([]uint32, min(runtime.GOMAXPROCS(0), int(pages.Blocks()/blocksAtOnce)+1))
	var next atomic.Int64
	var damaged atomic.Bool
	var workers sync.WaitGroup
	for i := range ends {
		workers.Go(func() {
			for {
				first := next.Add(blocksAtOnce) - blocksAtOnce
				if first >= int64(pages.Blocks()) {
					return
				}
				err := source.Guard(func() error {
					found, err := heapEndIn(pages, uint32(first), uint32(min(first+blocksAtOnce, int64(pages.Blocks()))))
					ends[i] = max(ends[i], found)
					return err
				})
				if err != nil {
					damaged.Store(true)
				}
			}
		})
	}
	workers.Wait()
	return slices.Max(ends), !damaged.Load() && pages.Blocks() > 0
}

func heapEndIn(pages *source.Relation, first, last uint32) (end uint32, damage error) {
	if pages.IsCold(last - 1) {
		pages.ReadAhead(first, last)
	}
	for block := max(first, btreepage.MetaBlock+1); block < last; block++ {
		found, err := heapEndOf(pages, block)
		end, damage = max(end, found), cmp.Or(damage, err)
	}
	return end, damage
}

func heapEndOf(pages *source.Relation, block uint32) (uint32, error) {
	p, err := pages.Page(block)
	if err != nil || p.IsNew() {
		return 0, err
	}
	var node btreepage.Node
	if err := node.Decode(p); err != nil || node.Gone || node.Level > 0 {
		return 0, err
	}
	return node.HeapEnd()
}
