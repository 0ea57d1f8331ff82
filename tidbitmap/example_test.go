package tidbitmap_test

import (
	"errors"
	"fmt"

	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
	"github.com/pgsift/pgsift/tidbitmap"
)

func Example() {
	mem := memctx.NewPool().NewContext("scan", memctx.General)
	defer mem.Delete()

	red, large := tidbitmap.New(mem, 4<<20), tidbitmap.New(mem, 4<<20)
	err := errors.Join(
		red.AddBatch([]tid.TID{tid.New(900, 4), tid.New(7, 9), tid.New(7, 2), tid.New(7, 5)}, false),
		large.AddBatch([]tid.TID{tid.New(7, 2), tid.New(7, 9), tid.New(8, 1)}, false),
		large.AddPage(900),
		red.Intersect(large),
	)
	if err != nil {
		fmt.Println(err)
		return
	}

	pages, offsets := make([]tidbitmap.Page, 64), make([]uint16, 1024)
	it := red.Iterate()
	for n := it.Next(pages, offsets); n > 0; n = it.Next(pages, offsets) {
		rest := offsets
		for _, page := range pages[:n] {
			fmt.Println("block", page.Block, "offsets", rest[:page.Count], "recheck", page.Recheck)
			rest = rest[page.Count:]
		}
	}
	// Output:
	// block 7 offsets [2 9] recheck false
	// block 900 offsets [4] recheck true
}

// This is a parallel bitmap scan: each worker fills a bitmap of its own, and then takes one partition from all of them.
func ExampleBitmap_UnionPartition() {
	mem := memctx.NewPool().NewContext("scan", memctx.General)
	defer mem.Delete()
	first, second := tidbitmap.New(mem, 4<<20), tidbitmap.New(mem, 4<<20)
	err := errors.Join(
		first.AddBatch([]tid.TID{tid.New(7, 1), tid.New(300, 1), tid.New(600, 1)}, false),
		second.AddBatch([]tid.TID{tid.New(7, 2), tid.New(900, 1)}, false),
	)

	const partitions = 2
	pages, offsets, seen := make([]tidbitmap.Page, 64), make([]uint16, 1024), 0
	for partition := range partitions {
		mine := tidbitmap.New(mem, 4<<20)
		err = errors.Join(err, mine.UnionPartition(first, partition, partitions), mine.UnionPartition(second, partition, partitions))
		it := mine.Iterate()
		seen += it.Next(pages, offsets)
	}
	fmt.Println(seen, "pages, each in one partition;", err)
	// Output: 4 pages, each in one partition; <nil>
}
