// Package lasting keeps the result of a load, unless that failed for a reason that may pass.
package lasting

import (
	"context"
	"errors"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Value is loaded on first use. It is safe for many goroutines, and its zero value is ready.
type Value[V any] struct {
	mu       sync.Mutex
	isLoaded bool
	value    V
	err      error
}

// Get loads the value unless an earlier call has settled it.
func (v *Value[V]) Get(load func() (V, error)) (V, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.isLoaded {
		v.value, v.err = load()
		v.isLoaded = !MayPass(v.err)
	}
	return v.value, v.err
}

// Func is sync.OnceValues, but for a failure that may pass.
func Func[V any](load func() (V, error)) func() (V, error) {
	var v Value[V]
	return func() (V, error) { return v.Get(load) }
}

// MayPass reports whether an error says nothing of the files: a cancelled statement, or a store, disk or limit that failed it.
func MayPass(err error) bool {
	if err == nil {
		return false
	}
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) ||
		sqlstate.Is(err, sqlstate.IOError) || sqlstate.Is(err, sqlstate.DiskFull) || sqlstate.Is(err, sqlstate.OutOfMemory)
}
