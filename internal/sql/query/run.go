package query

import (
	"context"
	"time"

	"github.com/pgsift/pgsift/internal/sql/exec"
	"github.com/pgsift/pgsift/internal/sql/explain"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Run is one execution of a Statement. Use it under source.Guard, from one goroutine at a time.
type Run struct {
	mem     *memctx.Context
	cursor  *exec.Cursor
	columns []*batch.Vector
	// nested is set for a run within a function that another calls.
	nested bool
	// IsEncoded is set if the only column has each row as an encoder prints it.
	IsEncoded bool
}

// NewEncoder returns another encoder of a run's rows.
type NewEncoder = func() (exec.RowEncoder, error)

// Start readies an execution, which lasts until ctx ends. The Run must be closed.
func (s *Statement) Start(ctx context.Context, env *Env, args []types.Element) (*Run, error) {
	return s.StartEncoding(ctx, env, args, nil)
}

// StartEncoding is Start for a reader that will print all rows with encoders from newEncoder, unless that is nil. The workers may do it instead.
func (s *Statement) StartEncoding(ctx context.Context, env *Env, args []types.Element, newEncoder NewEncoder) (*Run, error) {
	r, started := &Run{mem: env.Pool.NewContext("query", memctx.Bump)}, false
	// A fault in a mapped page unwinds through here too.
	defer func() {
		if !started {
			r.Close()
		}
	}()
	ctx = r.within(ctx, env)
	planned, err := s.planFor(ctx, env, args, r.mem, newEncoder != nil)
	if err != nil {
		return nil, err
	}
	r.makeCursor(ctx, env, s.args, nil)
	if newEncoder != nil {
		r.columns, r.IsEncoded, err = r.cursor.OpenEncoded(planned.Root, newEncoder)
	} else {
		r.columns, err = r.cursor.Open(planned.Root)
	}
	if err != nil {
		return nil, err
	}
	started = true
	if !r.IsEncoded {
		r.columns = r.columns[:len(s.Columns)]
	}
	return r, nil
}

func (r *Run) open(ctx context.Context, env *Env, planned *plan.Plan, args []types.Element, profile *exec.Profile) (err error) {
	r.makeCursor(ctx, env, args, profile)
	r.columns, err = r.cursor.Open(planned.Root)
	return err
}

func (r *Run) makeCursor(ctx context.Context, env *Env, args []types.Element, profile *exec.Profile) {
	r.cursor = exec.NewCursor(ctx, exec.Env{
		Cluster: env.Cluster, Cores: env.Cores, Mem: r.mem, Style: env.Bind.Style,
		Args: args, WorkMem: env.Settings.WorkMem, BatchRows: env.BatchRows, MayStop: env.MayStop, Profile: profile,
		Temp: env.Temp, Salvage: env.Settings.Salvage, Losses: env.Losses, Nested: r.nested,
	})
}

// Columns returns the vectors that Next fills.
func (r *Run) Columns() []*batch.Vector { return r.columns }

// Next returns the rows of the next batch, which live until the call after. It returns nil at the end.
func (r *Run) Next() (batch.Rows, error) { return r.cursor.Next() }

// Suspend leaves the run's cores to other queries until the next call of Next.
func (r *Run) Suspend() { r.cursor.Suspend() }

// Close stops the workers and returns the memory. It may be called again.
func (r *Run) Close() {
	if r.cursor != nil {
		r.cursor.Close()
	}
	if r.mem != nil {
		r.mem.Delete()
	}
	*r = Run{}
}

// Explain returns the lines of EXPLAIN. If analyze is set it runs the query too.
func (s *Statement) Explain(ctx context.Context, env *Env, args []types.Element, options explain.Options, analyze bool) ([]string, error) {
	started, r := time.Now(), &Run{mem: env.Pool.NewContext("query", memctx.Bump)}
	defer r.Close()
	before := fetchedBy(env.Cluster.Source)
	ctx = r.within(ctx, env)
	planned, err := s.planFor(ctx, env, args, r.mem, false)
	if err != nil {
		return nil, err
	}
	report := explain.Report{Plan: planned.Root, Style: env.Bind.Style, Planning: time.Since(started)}
	if analyze {
		report.Profile = &exec.Profile{}
		err = r.open(ctx, env, planned, s.args, report.Profile)
		for rows := batch.First(1); err == nil && rows != nil; {
			rows, err = r.Next()
		}
		if err != nil {
			return nil, err
		}
		report.Execution, report.PeakBytes = time.Since(started)-report.Planning, r.mem.PeakBytes()
		r.Close() // Counters are whole only now.
	}
	if after := fetchedBy(env.Cluster.Source); after != nil {
		report.Fetched = &explain.Traffic{Requests: after.Requests - before.Requests, Bytes: after.Bytes - before.Bytes}
	}
	return report.Lines(options), nil
}

// fetchedBy returns nil for a source on this host.
func fetchedBy(src source.Source) *explain.Traffic {
	distant, isDistant := src.(source.Distant)
	if !isDistant {
		return nil
	}
	requests, bytes := distant.Fetched()
	return &explain.Traffic{Requests: requests, Bytes: bytes}
}
