package memctx

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	defaultRetainPerCore = 64 << 20
	defaultIdleTimeout   = 5 * time.Second
)

// Pool hands blocks to contexts. It is safe for concurrent use; a process
// normally has one.
type Pool struct {
	limit, retain atomic.Int64
	idleTimeout   atomic.Int64 // a time.Duration

	used, retained        atomic.Int64
	hits, misses, trimmed atomic.Int64

	// Each class has its own lock, which is never held across a system call.
	classes [blockClasses]blockClass

	created time.Time
	// newBlock gives a block that the pool has never had.
	newBlock func(size int) ([]byte, error)

	timer      *time.Timer
	timerArmed atomic.Bool

	roots siblings

	heap      heapLedger
	collector collector
}

// Option is a setting for NewPool.
type Option struct{ apply func(*Pool) }

// WithLimit starts a pool as SetLimit would leave it.
func WithLimit(bytes int64) Option { return Option{func(p *Pool) { p.SetLimit(bytes) }} }

// WithRetain starts a pool as SetRetain would leave it.
func WithRetain(bytes int64) Option { return Option{func(p *Pool) { p.SetRetain(bytes) }} }

// WithIdleTimeout starts a pool as SetIdleTimeout would leave it.
func WithIdleTimeout(timeout time.Duration) Option {
	return Option{func(p *Pool) { p.SetIdleTimeout(timeout) }}
}

// WithBlocks has a pool take its blocks from newBlock, such as parts of a mapped file. They must start at page
// boundaries, lie outside Go's heap, and stay mapped until every context is deleted and SetRetain(0) has returned.
func WithBlocks(newBlock func(size int) ([]byte, error)) Option {
	return Option{func(p *Pool) { p.newBlock = newBlock }}
}

// NewPool returns an empty pool. It needs no closing: once its contexts are
// deleted and the idle timeout has passed, it holds only address space.
func NewPool(options ...Option) *Pool {
	p := &Pool{created: time.Now(), newBlock: mapBlock}
	p.timer = time.AfterFunc(time.Hour, p.sweep)
	p.timer.Stop()
	p.idleTimeout.Store(int64(defaultIdleTimeout))
	p.limit.Store(defaultLimit())
	p.retain.Store(defaultRetainPerCore * int64(runtime.GOMAXPROCS(0)))
	for _, option := range options {
		option.apply(p)
	}
	return p
}

// SetLimit caps the bytes that the pool holds or is charged; an allocation past the cap fails
// with ErrLimit. Blocks already in use are not taken back. The default is half
// of the machine's memory, or of the cgroup's if that is less.
func (p *Pool) SetLimit(bytes int64) {
	p.limit.Store(max(bytes, 0))
	p.trimExcess()
}

// SetRetain sets how many bytes of freed blocks are kept for reuse. Lowering it
// trims at once. The default is 64 MB for each core.
func (p *Pool) SetRetain(bytes int64) {
	p.retain.Store(max(bytes, 0))
	p.trimExcess()
}

// SetIdleTimeout sets how long a freed block may lie unused before its memory
// goes back to the kernel, also for blocks already freed. The default is 5 seconds.
func (p *Pool) SetIdleTimeout(timeout time.Duration) {
	timeout = max(timeout, 0)
	if previous := p.idleTimeout.Swap(int64(timeout)); int64(timeout) < previous && p.timerArmed.Load() {
		p.timer.Reset(0)
	}
}

// Stats is a snapshot of a pool's counters.
type Stats struct{ limit, retained, used, hits, misses, trimmed, charged int64 }

// Stats returns the pool's counters. They agree with one another only while no
// other goroutine is using the pool.
func (p *Pool) Stats() Stats {
	return Stats{
		limit: p.limit.Load(), retained: p.retained.Load(), used: p.used.Load(),
		hits: p.hits.Load(), misses: p.misses.Load(), trimmed: p.trimmed.Load(), charged: p.heap.total.Load(),
	}
}

// Limit returns the cap on Held.
func (s Stats) Limit() int64 { return s.limit }

// Held returns the bytes in use or kept for reuse.
func (s Stats) Held() int64 { return s.used + s.retained }

// Used returns the bytes that contexts own. It is 0 once all are deleted.
func (s Stats) Used() int64 { return s.used }

// Hits returns how many requests for a block were met by a kept one.
func (s Stats) Hits() int64 { return s.hits }

// Misses returns how many requests for a block needed fresh memory.
func (s Stats) Misses() int64 { return s.misses }

// Trimmed returns the total bytes given back to the kernel.
func (s Stats) Trimmed() int64 { return s.trimmed }

// Charged returns the total bytes of Go's heap that Charge and Grow have let through.
func (s Stats) Charged() int64 { return s.charged }

// take returns a block of at least n bytes.
func (p *Pool) take(n int) ([]byte, error) {
	if n > maxBlockBytes {
		return nil, ErrLimit
	}
	index, size := classOfBlock(n)
	if !p.reserve(int64(size)) && !p.reserveCollected(int64(size)) {
		return nil, ErrLimit
	}
	block, warm := p.classes[index].pop()
	if warm {
		p.retained.Add(-int64(size))
		p.hits.Add(1)
		return block, nil
	}
	p.trimExcess()
	p.steer()
	var err error
	if block == nil {
		block, err = p.newBlock(size)
	} else if err = reviveMemory(block); err != nil {
		p.classes[index].pushCold(block)
	}
	if err != nil {
		p.used.Add(-int64(size))
		return nil, err
	}
	p.misses.Add(1)
	return block, nil
}

func (p *Pool) reserve(size int64) bool {
	for {
		used := p.used.Load()
		if used+size+p.heapCounted() > p.limit.Load() {
			return false
		}
		if p.used.CompareAndSwap(used, used+size) {
			return true
		}
	}
}

// reserveCollected tries again without the heap's garbage, if that could help.
func (p *Pool) reserveCollected(size int64) bool {
	p.heap.mu.Lock()
	defer p.heap.mu.Unlock()
	if p.reserve(size) {
		return true // Another goroutine has just collected.
	}
	if p.used.Load()+size > p.limit.Load() {
		return false
	}
	p.heap.collect()
	return p.reserve(size)
}

// give takes back a whole block that take returned.
func (p *Pool) give(block []byte) {
	size := int64(len(block))
	p.used.Add(-size)
	if size > p.retain.Load() {
		p.discard(block)
		return
	}
	poison(block, freedPattern)
	index, _ := classOfBlock(len(block))
	p.retained.Add(size)
	p.classes[index].pushWarm(block, time.Since(p.created))
	p.trimExcess()
	p.armTimer(time.Duration(p.idleTimeout.Load()))
}
