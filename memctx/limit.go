package memctx

import (
	"errors"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// ErrLimit is wrapped by the error of an allocation that would take its pool past the cap.
var ErrLimit = errors.New("memory limit reached")

// assumedSystemMemory stands in where the system does not say how much it has.
const assumedSystemMemory = 8 << 30

// defaultLimit leaves half of the memory to the page cache and the Go heap.
var defaultLimit = sync.OnceValue(func() int64 { return systemMemory() / 2 })

// outOfMemoryError is both a report for the user and its cause.
type outOfMemoryError struct {
	report *sqlstate.Error
	cause  error
}

func (e *outOfMemoryError) Error() string   { return e.report.Message + ": " + e.cause.Error() }
func (e *outOfMemoryError) Unwrap() []error { return []error{e.report, e.cause} }

func (p *Pool) outOfMemory(n int, where string, cause error) error {
	stats := p.Stats()
	report := sqlstate.Errorf(sqlstate.OutOfMemory, "out of memory").
		WithDetail("Failed on request of size %d %s, with %d of %d bytes in use: %v.",
			n, where, stats.Used()+p.heapCounted(), stats.Limit(), cause).
		WithHint("Raise the memory limit, or work on fewer rows at once.")
	return &outOfMemoryError{report, cause}
}
