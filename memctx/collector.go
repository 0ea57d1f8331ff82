package memctx

import (
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// collector is the state of SteerCollector.
type collector struct {
	enabled atomic.Bool

	mu sync.Mutex
	// own is the soft limit that the process had, and last the room under the cap for which one was last set.
	own, last int64
}

const notSteering = -1

// SteerCollector lets the pool set the Go runtime's soft memory limit while much
// of the heap is charged to it. Otherwise the collector lets garbage grow to a
// multiple of those large values. The limit belongs to the whole process, so only
// a program's main package should call this, and for one pool.
func (p *Pool) SteerCollector() {
	c := &p.collector
	c.mu.Lock()
	defer c.mu.Unlock()
	c.own, c.last = debug.SetMemoryLimit(-1), notSteering
	c.enabled.Store(true)
}

// steer leaves the Go runtime what the pool's blocks leave of the cap, and some room to collect in.
func (p *Pool) steer() {
	const runtimeBytes = 16 << 20
	c := &p.collector
	if !c.enabled.Load() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	stats := p.Stats()
	room := max(stats.Limit()-stats.Held(), 0)
	// Setting the limit stops the world, so it follows only large changes.
	step := stats.Limit()/32 + 1<<20
	switch idle := p.heapCounted() == 0; {
	case idle && c.last != notSteering:
		debug.SetMemoryLimit(c.own)
		c.last = notSteering
	case !idle && (c.last == notSteering || max(room-c.last, c.last-room) > step):
		// A limit below what is live, as a very large catalog may be, would only burn time.
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		uncharged := max(int64(live[0].Value.Uint64())-p.heap.bytes.Load(), 0)
		debug.SetMemoryLimit(min(c.own, room+stats.Limit()/16+p.heapAllowance()+max(runtimeBytes, uncharged+uncharged/2)))
		c.last = room
	}
}
