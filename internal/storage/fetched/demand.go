package fetched

import (
	"context"
	"sync"
)

// Demand stops fetches once nobody wants them. A page is shared by all statements and is read with
// no context, so a fetch belongs to all that are running, and ends when each of them has been cancelled.
type Demand struct {
	base context.Context

	mu sync.Mutex
	// wanting and cancelled count the statements that are running.
	wanting, cancelled int
	ctx                context.Context
	cancel             context.CancelCauseFunc
}

// NewDemand returns one that ends for good with ctx.
func NewDemand(ctx context.Context) *Demand {
	d := &Demand{base: ctx}
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	return d
}

// Attend counts a statement until leave is called.
func (d *Demand) Attend(ctx context.Context) (leave func()) {
	d.change(1, 0, nil)
	noted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(noted)
		d.change(-1, 1, ctx.Err())
	})
	return func() {
		if stop() {
			d.change(-1, 0, nil)
			return
		}
		<-noted
		d.change(0, -1, nil)
	}
}

func (d *Demand) change(wanting, cancelled int, cause error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.wanting += wanting
	d.cancelled += cancelled
	if d.wanting == 0 && d.cancelled > 0 {
		d.cancel(cause)
	} else if d.ctx.Err() != nil {
		d.ctx, d.cancel = context.WithCancelCause(d.base)
	}
}

// current returns the context for a fetch that starts now.
func (d *Demand) current() context.Context {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.ctx
}
