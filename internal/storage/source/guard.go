package source

import (
	"runtime"
	"runtime/debug"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/mapped"
)

// Guard runs work, which may touch mapped pages. A file that shrinks or a disk
// that fails then gives an error instead of killing the process, and so does a
// bug. Every goroutine that touches pages needs a Guard of its own.
func Guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case fault:
			err = faultError(failure)
		default:
			err = sqlstate.Errorf(sqlstate.InternalError, "internal error: %v", failure).
				WithDetail("%s", debug.Stack()).
				WithHint("This is a bug in pgsift: please report it. The source was not changed.")
		}
	}()
	return work()
}

// fault is the runtime's error for a memory access that the kernel refused.
type fault interface {
	runtime.Error
	Addr() uintptr
}

func faultError(f fault) error {
	path := mapped.PathAt(f.Addr())
	if path == "" {
		return sqlstate.Errorf(sqlstate.InternalError, "internal error: %v", f)
	}
	return sqlstate.Errorf(sqlstate.IOError, "could not read %q: it shrank while it was open, or its disk failed", path).
		WithHint("Make sure that nothing is changing the directory, check the disk, and start pgsift again.")
}
