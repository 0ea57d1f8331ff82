package exec

import (
	"context"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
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
	// Args has the values of a generic plan's parameters.
	Args []types.Element
	// BatchRows is the most rows that a scan gives at once.
	BatchRows int
	// MayStop is set if the reader may not ask for all rows. A row's error then waits for the rows before it.
	MayStop bool
	// Nested is set if the plan runs within another, on a core that the other has.
	Nested bool
	// Profile, if set, counts each step's work.
	Profile *Profile
	Temp    *spill.Folder
	// Losses counts what is skipped, because Salvage is set or a dead row's value is gone.
	Salvage bool
	Losses  *heap.Losses
}

// operator is a running plan node.
type operator interface {
	columns() []*batch.Vector
	// next refills the columns and returns their rows, which may be none. It returns nil at the end.
	next() (batch.Rows, error)
	// rewind makes it start again, with the values that its parameters then have.
	rewind()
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
	// caches has a function that empties each of the results that are kept from one run to the next.
	caches []func()
	// operators counts what build has made against the cap.
	operators expr.Budget
	// helpers is how many workers the query has claimed. All its Gathers share them.
	helpers   int
	suspended bool
	// What is computed once for the whole query.
	constants map[*expr.Nested]*constantSubquery
	shared    map[*plan.Shared]*sharedRows
	// onlyDecimals has the columns of some projections whose reader needs no stored numerics.
	onlyDecimals map[*plan.Project][]int
}

// NewCursor returns a cursor that has no plan yet. It must be closed.
func NewCursor(ctx context.Context, env Env) *Cursor {
	c := &Cursor{Env: env, operators: expr.Budget{Pool: env.Mem.Pool()}}
	c.Args = slices.Clone(env.Args)
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.occupy(1)
	return c
}

// Open readies a plan, and returns the vectors that Next fills.
func (c *Cursor) Open(root plan.Node) (columns []*batch.Vector, err error) {
	if c.root, err = c.build(root, participant{mayStop: c.MayStop}); err != nil {
		return nil, err
	}
	return c.root.columns(), nil
}

// Next returns the rows of the next batch, which live until the call after. It returns nil at the end.
func (c *Cursor) Next() (batch.Rows, error) {
	if c.suspended {
		c.suspended = false
		c.occupy(1)
	}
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

// Restart runs an open generic plan again, for other values of its parameters, whose bytes it keeps until the
// next call. The plan must have no Gather, and no run of it may have failed.
func (c *Cursor) Restart(args []types.Element) {
	copy(c.Args, args)
	for _, forget := range c.caches {
		forget()
	}
	c.root.rewind()
}

// Suspend leaves the query's cores to others until the next call of Next.
func (c *Cursor) Suspend() {
	if !c.suspended {
		c.suspended = true
		c.occupy(-1)
	}
}

// occupy counts the query's cores as busy, or with a sign of -1 as free.
func (c *Cursor) occupy(sign int) {
	cores := c.helpers
	if !c.Nested {
		cores++
	}
	if cores > 0 {
		c.Cores.busy.Add(int64(sign * cores))
	}
}

// Close stops the workers, and waits until none touches the query's memory.
func (c *Cursor) Close() {
	c.cancel(nil)
	c.workers.Wait()
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
	c.Suspend()
}

func (c *Cursor) build(node plan.Node, who participant) (op operator, err error) {
	if err := c.operators.Add(footprint(node)); err != nil {
		return nil, err
	}
	switch n := node.(type) {
	case *plan.Values:
		op, err = c.newValues(n, who)
	case *plan.Scan:
		op, err = c.newScan(n, who)
		if s, built := op.(*scan); built && n.MayTie {
			op = &tiedScan{scan: s}
		}
	case *plan.Filter:
		op, err = c.newFilter(n, who)
	case *plan.Project:
		op, err = c.newProject(n, who)
	case *plan.Limit:
		op, err = c.newLimit(n, who)
	case *plan.Gather:
		op, err = c.newGather(n, who)
	case *plan.Aggregate:
		op, err = c.newAggregate(n, who)
	case *plan.Sort:
		op, err = c.newSort(n, who)
	default:
		op, err = c.buildCompound(node, who)
	}
	if err == nil {
		err = c.operators.Add(len(op.columns()) * columnBytes)
	}
	if err != nil || c.Profile == nil {
		return op, err
	}
	return &counted{operator: op, counters: c.Profile.counters(node.Estimate(), who.number)}, nil
}

func (c *Cursor) buildCompound(node plan.Node, who participant) (operator, error) {
	switch n := node.(type) {
	case *plan.HashJoin:
		return c.newHashJoin(n, who)
	case *plan.MergeJoin:
		return c.newMergeJoin(n, who)
	case *plan.Loop:
		return c.newLoop(n, who)
	case *plan.Expand:
		return c.newExpand(n, who)
	case *plan.Append:
		return c.newAppend(n, who)
	case *plan.SetOp:
		return c.newSetOp(n, who)
	case *plan.Unique:
		return c.newUnique(n, who)
	case *plan.Window:
		return c.newWindow(n, who)
	case *plan.SharedScan:
		return c.newSharedScan(n, who)
	case *plan.Recursion:
		return c.newRecursion(n, who)
	case *plan.WorkScan:
		return c.newWorkScan(n, who)
	}
	return nil, sqlstate.Errorf(sqlstate.InternalError, "a plan node of type %T cannot be run", node)
}

func columnTypes(columns []*catalog.Column) []*types.Type {
	list := make([]*types.Type, len(columns))
	for i, column := range columns {
		list[i] = column.Type
	}
	return list
}
