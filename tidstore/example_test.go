package tidstore_test

import (
	"fmt"
	"log"
	"sync"

	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
	"github.com/pgsift/pgsift/tidstore"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	mem := memctx.NewPool().NewContext("vacuum", memctx.General)
	defer mem.Delete()

	builder := tidstore.NewBuilder(mem)
	check(builder.Set(7, []uint16{2, 5}))
	check(builder.Set(9000, []uint16{1}))
	dead, err := builder.Finish()
	check(err)

	entries := []tid.TID{tid.New(9000, 1), tid.New(7, 3), tid.New(7, 5)}
	found := make([]bool, len(entries))
	fmt.Println(dead.ContainsEach(entries, found), found)
	for batch := range dead.Batches() {
		fmt.Println(batch)
	}
	// Output:
	// 2 [true false true]
	// [(7,2) (7,5) (9000,1)]
}

func ExampleBuilder_Fork() {
	mem := memctx.NewPool().NewContext("vacuum", memctx.General)
	defer mem.Delete()

	builder := tidstore.NewBuilder(mem)
	var workers sync.WaitGroup
	for _, first := range []uint32{0, 1024} {
		fork := builder.Fork()
		workers.Go(func() {
			for block := first; block < first+1024; block++ {
				check(fork.Set(block, []uint16{1}))
			}
		})
	}
	workers.Wait()
	dead, err := builder.Finish()
	check(err)

	fmt.Println(dead.Contains(tid.New(2047, 1)), dead.Contains(tid.New(2048, 1)))
	// Output: true false
}
