// Package exec runs plans. Operators pull batches from their inputs; each has a
// fixed set of output vectors, and all its state belongs to one participant.
//
// A parallel plan gives every participant its own copy of the scan. They share
// only counters that hand out work, and two barriers for each bitmap.
package exec

import (
	"context"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Env is what a plan runs in.
type Env struct {
	Cluster *catalog.Cluster
	Cores   *Cores
	// Mem is the parent of all the query's memory. Delete it after Close.
	Mem     *memctx.Context
	Style   *types.Style
	WorkMem int64
	// BatchRows is the most rows that a scan gives at once.
	BatchRows int
	// Profile, if set, counts each step's work.
	Profile *Profile
}

// operator is a running plan node.
type operator interface {
	columns() []*batch.Vector
	// next refills the columns and returns their rows, which may be none. It returns nil at the end.
	next() (batch.Rows, error)
}

// noRows is a batch that is empty, but not the last.
var noRows = batch.Rows{}

// Cursor is a running plan. Use it under source.Guard, from one goroutine.
type Cursor struct {
	Env
	ctx    context.Context
	cancel context.CancelCauseFunc
	root   operator

	workers  sync.WaitGroup
	cleanups []func()
}

// NewCursor returns a cursor that has no plan yet. It must be closed.
func NewCursor(ctx context.Context, env Env) *Cursor {
	c := &Cursor{Env: env}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.Cores.busy.Add(1)
	return c
}

// Open readies a plan, and returns the vectors that Next fills.
func (c *Cursor) Open(root plan.Node) (columns []*batch.Vector, err error) {
	if c.root, err = c.build(root, participant{}); err != nil {
		return nil, err
	}
	return c.root.columns(), nil
}

// Next returns the rows of the next batch, which live until the call after. It returns nil at the end.
func (c *Cursor) Next() (batch.Rows, error) {
	for {
		rows, err := c.root.next()
		if c.ctx.Err() != nil {
			// Whatever failed first stopped the rest.
			return nil, context.Cause(c.ctx)
		}
		if err != nil || rows == nil || len(rows) > 0 {
			return rows, err
		}
	}
}

// Close stops the workers, and waits until none touches the query's memory.
func (c *Cursor) Close() {
	c.cancel(nil)
	c.workers.Wait()
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
	c.Cores.busy.Add(-1)
}

func (c *Cursor) build(node plan.Node, who participant) (op operator, err error) {
	switch n := node.(type) {
	case *plan.Values:
		op, err = c.newValues(n)
	case *plan.Scan:
		op, err = c.newScan(n, who)
	case *plan.Filter:
		op, err = c.newFilter(n, who)
	case *plan.Project:
		op, err = c.newProject(n, who)
	case *plan.Limit:
		op, err = c.newLimit(n, who)
	case *plan.Gather:
		op, err = c.newGather(n)
	case *plan.Aggregate:
		op, err = c.newAggregate(n)
	case *plan.Sort:
		op, err = c.newSort(n)
	default:
		err = sqlstate.Errorf(sqlstate.InternalError, "a plan node of type %T cannot be run", node)
	}
	if err != nil || c.Profile == nil {
		return op, err
	}
	return &counted{op, c.Profile.counters(node.Estimate(), who.number)}, nil
}

func newVectors(mem *memctx.Context, list []*types.Type) ([]*batch.Vector, error) {
	vectors := make([]*batch.Vector, len(list))
	for i, t := range list {
		var err error
		if vectors[i], err = batch.NewVector(mem, t.Kind); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

func columnTypes(columns []*catalog.Column) []*types.Type {
	list := make([]*types.Type, len(columns))
	for i, column := range columns {
		list[i] = column.Type
	}
	return list
}
