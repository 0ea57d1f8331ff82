package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// fetches is what requests to a store are made under. A statement that waits for one does not see its own context end.
var fetches, stopFetches = context.WithCancel(context.Background())

// interrupts turns Ctrl-C into the cancellation of the running statement, so
// that output ends on a whole row. One handler serves every statement: adding
// and removing a handler would cost more than a small query does.
type interrupts struct {
	cancel atomic.Pointer[context.CancelFunc]
	// atPrompt keeps the process alive when there is nothing left to cancel.
	atPrompt atomic.Bool
}

func catchInterrupts() *interrupts {
	i := &interrupts{}
	if signal.Ignored(os.Interrupt) {
		return i // A shell asks this of its background jobs.
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	go func() {
		for range signals {
			if cancel := i.cancel.Swap(nil); cancel != nil {
				(*cancel)()
			} else if !i.atPrompt.Load() {
				os.Exit(statusError)
			}
			if !i.atPrompt.Load() {
				stopFetches()
			}
		}
	}()
	return i
}

// cancelling runs work with a context that Ctrl-C cancels.
func (i *interrupts) cancelling(work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	i.cancel.Store(&cancel)
	err := work(ctx)
	if interrupted := i.cancel.Swap(nil) == nil; interrupted && err == nil {
		// The work ended before it noticed, but the script must still stop.
		return sqlstate.Errorf(sqlstate.QueryCanceled, "canceling statement due to user request")
	}
	return err
}

// untilSignalled returns a context that ends at the first signal to stop. A second one ends the process.
func untilSignalled() (context.Context, context.CancelFunc) {
	// A shell's background jobs, and nohup's, go on ignoring theirs.
	heeded := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored)
	ctx, stop := signal.NotifyContext(context.Background(), append(heeded, syscall.SIGTERM)...)
	context.AfterFunc(ctx, stop)
	context.AfterFunc(ctx, stopFetches)
	return ctx, stop
}
