package simd

import "unsafe"

// CacheLine is the distance between addresses that need a prefetch each.
const CacheLine = 64

// Prefetcher gathers addresses and asks the processor for all of them in one
// call, since a call into assembly costs more than a prefetch does. A prefetch
// never faults, so the addresses need not stay valid.
type Prefetcher struct {
	count     uint8
	addresses [256]uintptr
}

// Add notes an address without reading it.
func (p *Prefetcher) Add(b *byte) {
	p.addresses[p.count] = uintptr(unsafe.Pointer(b))
	p.count++
	if p.count == 0 {
		prefetch(p.addresses[:])
	}
}

// Flush starts the loads of all that was added.
func (p *Prefetcher) Flush() {
	prefetch(p.addresses[:p.count])
	p.count = 0
}

// PrefetchRange starts the load of every cache line of b.
func PrefetchRange(b []byte) { prefetchRange(b) }

// PrefetchFar is PrefetchRange for bytes that are needed later, and so go only as far as the second-level cache.
func PrefetchFar(b []byte) { prefetchFar(b) }
