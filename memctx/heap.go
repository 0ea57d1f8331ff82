package memctx

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"weak"
)

const (
	// SmallBytes is the most that one slice, or one piece of work, takes from Go's heap without a charge.
	SmallBytes = 256 << 10
	// SpareBytes is the room that Grow leaves in a slice that is not small, beyond what was asked.
	SpareBytes = 160 << 10
	// A small slice keeps one part in smallSpare free instead.
	smallSpare = 32
)

// heapLedger counts the memory on Go's heap that has been charged to a pool.
//
// Nothing is ever credited by hand. What was charged counts until a collection
// has shown it to be dead and has given its pages back, since until then the
// process still has them. So an owner that fails or forgets cannot leak a charge.
type heapLedger struct {
	// bytes is what counts now, and total all that was ever let through.
	bytes, total atomic.Int64

	mu      sync.Mutex
	entries []heapEntry
	// garbage is the part of bytes whose entries are gone.
	garbage int64
}

type heapEntry struct {
	bytes int64
	alive func() bool
}

// heapAllowance is how much of the charged heap does not count against the cap. It keeps
// a pool that is nearly full from collecting for each charge.
func (p *Pool) heapAllowance() int64 { return min(max(p.limit.Load()/8, 2<<20), 16<<20) }

// heapCounted returns the bytes of the heap that count against the cap.
func (p *Pool) heapCounted() int64 { return max(p.heap.bytes.Load()-p.heapAllowance(), 0) }

// dropDead moves the entries that the collector has found dead to garbage. The caller holds mu.
func (h *heapLedger) dropDead() {
	h.entries = slices.DeleteFunc(h.entries, func(e heapEntry) bool {
		if e.alive() {
			return false
		}
		h.garbage += e.bytes
		return true
	})
}

// collect credits whatever is dead. The caller holds mu.
func (h *heapLedger) collect() {
	debug.FreeOSMemory()
	h.dropDead()
	h.bytes.Add(-h.garbage)
	h.garbage = 0
}

// admit makes sure that n more bytes of heap fit under the cap. The caller holds heap.mu.
func (p *Pool) admit(n int64) bool {
	room := p.limit.Load() - p.used.Load() + p.heapAllowance()
	if n <= room && p.heap.bytes.Load()+n > room {
		p.heap.collect()
	}
	return p.heap.bytes.Load()+n <= p.limit.Load()-p.used.Load()+p.heapAllowance()
}

// chargeFor charges n bytes, and only then calls allocate. They count for as long as its result is reachable.
func chargeFor[T any](p *Pool, n int, allocate func() *T) error {
	h := &p.heap
	h.mu.Lock()
	defer h.mu.Unlock()
	if !p.admit(int64(n)) {
		return p.outOfMemory(n, "for a large value", ErrLimit)
	}
	h.bytes.Add(int64(n))
	h.total.Add(int64(n))
	p.trimExcess()
	p.steer()
	if len(h.entries) == cap(h.entries) {
		h.dropDead()
		h.entries = slices.Grow(h.entries, len(h.entries))
	}
	owner := weak.Make(allocate())
	h.entries = append(h.entries, heapEntry{int64(n), func() bool { return owner.Value() != nil }})
	return nil
}

// Charge stands for memory that some work takes from Go's heap in pieces. The
// zero Charge stands for none.
type Charge struct{ token *chargeToken }

// chargeToken holds a pointer so that the runtime does not pack it with other small objects, which would keep it alive.
type chargeToken struct{ pool *Pool }

// Charge counts n bytes against the cap, before work that allocates at most so
// many. They count until the Charge is released or unreachable. A nil Pool has no cap.
func (p *Pool) Charge(n int) (Charge, error) {
	if n <= SmallBytes {
		return Charge{}, nil
	}
	return p.Hold(n)
}

// Hold is Charge for any size, even a small one: for what stays, and of which there may be thousands.
func (p *Pool) Hold(n int) (c Charge, err error) {
	if p == nil {
		return c, nil
	}
	err = chargeFor(p, n, func() *chargeToken {
		c.token = &chargeToken{p}
		return c.token
	})
	return c, err
}

// Release says that what the work allocated is garbage. Until it is called, the Charge is reachable.
func (c *Charge) Release() {
	runtime.KeepAlive(c.token)
	c.token = nil
}

// Grow returns s with room for n more elements. A large array is charged to the
// pool before it is allocated, and counts for as long as it is reachable. A nil
// Pool has no cap. On an error it returns s unchanged.
//
// In a large slice it leaves SpareBytes more, so that a loop which calls Grow on
// each turn may append that much unannounced without the runtime moving the slice.
func Grow[S ~[]T, T any](p *Pool, s S, n int) (S, error) {
	size := sizeOf[T]()
	if room := cap(s) - len(s) - n; room >= SpareBytes/size || room >= cap(s)/smallSpare && cap(s) <= SmallBytes/size {
		return s, nil
	}
	return move(p, s, len(s)+n)
}

func move[S ~[]T, T any](p *Pool, s S, need int) (S, error) {
	const fewest = 8
	size := sizeOf[T]()
	if small := SmallBytes / size; need+small/smallSpare <= small {
		capacity := min(max(need+need/(smallSpare/2), 2*cap(s), fewest), small)
		if p != nil && capacity*size > minBlockBytes {
			p.heap.total.Add(int64(capacity * size))
		}
		return append(make(S, 0, capacity), s...), nil
	}
	need += SpareBytes / size
	moved, err := makeCharged[S](p, max(need, cap(s)+cap(s)/2))
	if modest := cap(s) + cap(s)/8; err != nil && need < cap(s)+cap(s)/2 {
		moved, err = makeCharged[S](p, max(need, modest))
	}
	if err != nil {
		return s, err
	}
	return append(moved, s...), nil
}

func makeCharged[S ~[]T, T any](p *Pool, capacity int) (s S, err error) {
	if p == nil {
		return make(S, 0, capacity), nil
	}
	err = chargeFor(p, min(capacity, maxBlockBytes)*sizeOf[T](), func() *T {
		s = make(S, capacity)
		return &s[0]
	})
	return s[:0], err
}

// Append is the built-in append, by way of Grow.
func Append[S ~[]T, T any](p *Pool, s S, more ...T) (S, error) {
	s, err := Grow(p, s, len(more))
	if err != nil {
		return s, err
	}
	return append(s, more...), nil
}
