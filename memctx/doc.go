// Package memctx provides memory that is reused, bounded and invisible to the
// garbage collector: a tree of contexts over one shared pool of blocks.
//
//	pool := memctx.NewPool()
//	query := pool.NewContext("query", memctx.Bump)
//	defer query.Delete()
//	words, err := memctx.Make[int64](query, 1024)
//
// A [Pool] maps blocks from the kernel and keeps the freed ones for a while. A [Context] cuts
// blocks into chunks, and gives them all back at once when it is reset or deleted. Its [Kind] says
// how it treats a chunk that is freed sooner.
//
// # Why
//
// PostgreSQL's contexts sit on malloc, which gives a query's memory back to the kernel, so that the next
// query takes a fault for each page of it. A cache in each backend would cure that, and waste gigabytes among
// hundreds of them. One capped pool for the process does both jobs: repeated work takes no page faults,
// and an idle process shrinks. The cap is also the memory limit, since all that grows comes through here.
//
// # Invariants
//
//   - The collector does not scan this memory, so it must never hold a Go pointer.
//   - A slice is valid until it is freed, or its context is reset or deleted. That deletes the context's children too.
//   - A context allocates for one goroutine at a time. Any number may use a pool.
//   - A request past the cap fails with [ErrLimit] before any memory is taken.
//   - The pool never unmaps an address, so reading a stale slice gives garbage but cannot fault.
//     Build with -tags invariants to fill fresh and freed memory with a pattern.
//
// What must be on Go's heap can count against the same cap: see [Grow] and [Pool.Charge].
package memctx
