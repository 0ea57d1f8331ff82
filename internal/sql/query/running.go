package query

import (
	"context"

	"github.com/pgsift/pgsift/memctx"
)

// Running is a statement's run, as the users' functions that it calls see it. Its Env never changes.
type Running struct {
	Env Env
	// Mem lasts as long as the run.
	Mem *memctx.Context
}

type runningKey struct{}

// RunningIn returns the innermost run that a context belongs to, or nil.
func RunningIn(ctx context.Context) *Running {
	if ctx == nil {
		return nil
	}
	running, _ := ctx.Value(runningKey{}).(*Running)
	return running
}

// within returns the context for planning and running.
func (r *Run) within(ctx context.Context, env *Env) context.Context {
	r.nested = RunningIn(ctx) != nil
	return context.WithValue(ctx, runningKey{}, &Running{*env, r.mem})
}
