package pgwire

import (
	"context"
	"runtime"
	"runtime/debug"
	"time"
)

const (
	watchInterval = 500 * time.Millisecond
	// quietTicks is how many intervals without a statement make the server idle.
	quietTicks = 6
)

// watch does what would otherwise cost every statement a timer or a system call: it
// stops the statements of clients that have gone, and frees memory once all are idle.
func (s *Server) watch(ctx context.Context) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for quiet, clients := 0, 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		active, counted := 0, 0
		s.each(func(c *session) {
			turn := c.turns.Load()
			running := turn%2 == 1
			if running && turn == c.watchedTurn && hasHungUp(c.socket) {
				c.interrupt()
				c.hangUp()
			}
			if running || turn != c.watchedTurn {
				active++
			}
			c.watchedTurn = turn
			counted++
		})
		s.uncrowded.Store(active <= runtime.GOMAXPROCS(0))
		quiet++
		if active > 0 || counted != clients {
			quiet, clients = 0, counted
		}
		if quiet == quietTicks {
			s.tidy()
		}
	}
}

// tidy returns the Go heap's garbage to the kernel. Without allocations the collector would not run for minutes.
func (s *Server) tidy() {
	for len(s.spare) > 0 {
		select {
		case <-s.spare:
		default:
		}
	}
	// Each collection halves the stacks that deep statements have grown.
	runtime.GC()
	runtime.GC()
	debug.FreeOSMemory()
}
