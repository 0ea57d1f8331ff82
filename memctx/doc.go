// Package memctx provides memory that is reused, bounded and invisible to the
// garbage collector: a tree of contexts over one shared pool of blocks.
//
// A Pool maps blocks from the kernel and keeps the freed ones for a while, so
// that repeated work takes no page faults. A Context cuts blocks into chunks,
// and gives them all back at once when it is reset or deleted.
//
// The collector does not scan this memory, so it must never hold a Go pointer.
// A slice is valid until it is freed or its context is reset or deleted. The
// pool never unmaps an address, so reading a stale slice gives garbage but cannot fault.
// Build with -tags invariants to fill fresh and freed memory with a pattern.
//
// What must be on Go's heap can count against the same cap: see Grow and Pool.Charge.
package memctx
