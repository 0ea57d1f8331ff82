package export

import (
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// maxRememberedWarnings bounds the memory that keeps warnings from repeating.
const maxRememberedWarnings = 10_000

// tally passes the workers' progress and warnings on, one at a time.
type tally struct {
	warn     func(*sqlstate.Error)
	progress func(done, total int64)

	mu          sync.Mutex
	done, total int64
	warned      map[string]bool
}

// expect adds to the work that lies ahead.
func (t *tally) expect(bytes int64) { t.total += bytes }

// advance stays short of the total, which only finish reaches.
func (t *tally) advance(bytes int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.done += bytes
	if t.done < t.total {
		t.progress(t.done, t.total)
	}
}

func (t *tally) finish() {
	t.done = t.total
	t.progress(t.done, t.total)
}

// Warn gives a warning once, though every piece of a table may meet its cause.
func (t *tally) Warn(warning *sqlstate.Error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.warned[warning.Message] {
		return
	}
	if t.warned == nil || len(t.warned) == maxRememberedWarnings {
		t.warned = map[string]bool{}
	}
	t.warned[warning.Message] = true
	t.warn(warning)
}
