package query

import (
	"context"

	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Of returns the Statement of a query that has been bound under env. It must run under the same.
func Of(env *Env, bound *bind.Statement) *Statement {
	return &Statement{Params: bound.Params, Columns: columnsOf(bound), generation: env.Generation, bound: bound}
}

// customRuns is how many runs get plans of their own, as in PostgreSQL. Their costs show whether one plan can serve the rest.
const customRuns = 5

// Repeater runs a statement again and again within another, one run at a time and always under one context and Env.
// If the runs are small, the later ones share a generic plan whose operators stay open.
type Repeater struct {
	Statement *Statement
	// Mem closes the open operators when it is reset.
	Mem *memctx.Context
	// Blind is set if PostgreSQL would not fail by computing ahead with the arguments.
	Blind bool

	runs int
	cost float64
	// kept is nil, or the open run. holder closes it.
	kept   *Run
	holder *memctx.Context
	// args has the open run's arguments, whose bytes are in room.
	args []types.Element
	room []byte
}

// Visit takes a batch, and says whether it wants more.
type Visit func(columns []*batch.Vector, rows batch.Rows) (more bool, err error)

// Read runs the statement.
func (r *Repeater) Read(ctx context.Context, env *Env, args []types.Element, visit Visit) error {
	if r.kept == nil && r.runs == customRuns {
		r.runs++
		r.keep(ctx, env, args, r.cost/customRuns)
	}
	if r.kept != nil {
		return r.again(env, args, visit)
	}
	run, err := r.Statement.Start(ctx, env, args)
	if err != nil && r.Blind && len(args) > 0 && r.keep(ctx, env, args, plan.AnyCost) {
		return r.again(env, args, visit)
	}
	if err != nil {
		return err
	}
	defer run.Close()
	r.runs++
	r.cost += r.Statement.plan.Root.Estimate().Cost
	_, err = run.each(visit)
	return err
}

// keep opens a generic plan, if that is about as good as those of a usual cost. A failure here is met by the next custom plan too.
func (r *Repeater) keep(ctx context.Context, env *Env, args []types.Element, usualCost float64) (kept bool) {
	run := &Run{mem: env.Pool.NewContext("query", memctx.Bump)}
	r.holder = r.Mem.NewChild("open query", memctx.Bump)
	r.holder.OnReset(run.Close)
	ctx = run.within(ctx, env)
	planning := plan.Env{Settings: env.Settings, Style: env.Bind.Style, Temp: env.Temp, Mem: run.mem, Losses: env.Losses}
	planned := plan.NewRepeated(ctx, planning, &r.Statement.bound.Statement, usualCost)
	if planned == nil || run.open(ctx, env, planned, args, nil) != nil {
		r.Close()
		return false
	}
	run.columns = run.columns[:len(r.Statement.Columns)]
	r.kept = run
	return true
}

func (r *Repeater) again(env *Env, args []types.Element, visit Visit) (err error) {
	size := 0
	for _, arg := range args {
		size += len(arg.Bytes)
	}
	r.room, err = memctx.Grow(env.Pool, r.room[:0], size)
	if err != nil {
		return err
	}
	r.args = append(r.args[:0], args...)
	for i, arg := range args {
		if arg.Bytes != nil {
			r.room = append(r.room, arg.Bytes...)
			r.args[i].Bytes = r.room[len(r.room)-len(arg.Bytes):]
		}
	}
	r.kept.cursor.Restart(r.args)
	broken, err := r.kept.each(visit)
	if broken {
		r.Close()
		r.runs = customRuns
	}
	return err
}

// Close frees the open operators, if there are any.
func (r *Repeater) Close() {
	if r.holder != nil {
		r.holder.Delete()
	}
	r.kept, r.holder = nil, nil
}

// each also reports whether it is the run that has failed, and not visit.
func (r *Run) each(visit Visit) (broken bool, _ error) {
	for {
		rows, err := r.Next()
		if err != nil || rows == nil {
			return err != nil, err
		}
		if more, err := visit(r.columns, rows); err != nil || !more {
			return false, err
		}
	}
}
