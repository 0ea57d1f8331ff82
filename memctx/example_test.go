package memctx_test

import (
	"errors"
	"fmt"

	"github.com/pgsift/pgsift/memctx"
)

func Example() {
	pool := memctx.NewPool()
	query := pool.NewContext("query", memctx.General)
	batch := query.NewChild("batch", memctx.Bump)

	for _, word := range []string{"first", "second"} {
		batch.Reset() // frees the last batch and keeps its block
		text, err := batch.Clone([]byte(word))
		if err != nil {
			fmt.Println(err)
			break
		}
		fmt.Printf("%s\n", text)
	}

	query.Delete() // and batch with it
	fmt.Println("blocks mapped:", pool.Stats().Misses(), "bytes in use:", pool.Stats().Used())
	// Output:
	// first
	// second
	// blocks mapped: 1 bytes in use: 0
}

func ExampleExtend() {
	mem := memctx.NewPool().NewContext("counts", memctx.General)
	defer mem.Delete()

	var counts []int64
	for _, group := range []int{0, 3, 3, 1} {
		var err error
		if counts, err = memctx.Extend(mem, counts, max(len(counts), group+1)); err != nil {
			fmt.Println(err)
			return
		}
		counts[group]++
	}
	fmt.Println(counts)
	// Output: [1 1 0 2]
}

func ExampleWithLimit() {
	mem := memctx.NewPool(memctx.WithLimit(1<<20)).NewContext("sort", memctx.Bump)
	defer mem.Delete()

	_, err := mem.Alloc(2 << 20)
	fmt.Println(errors.Is(err, memctx.ErrLimit), err)
	// Output: true out of memory: memory limit reached
}
