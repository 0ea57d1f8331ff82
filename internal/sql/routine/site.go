package routine

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// callerKey finds, in a context, the frame whose statement is running.
type callerKey struct{}

// callSite is one place where a function is called. It belongs to one goroutine at a time.
type callSite struct {
	*builtin.Site
	runtime  *Runtime
	function *catalog.Function
	running  *query.Running
	// caller is nil unless the site is within another function.
	caller *frame
	// routine is nil until the first call, so that a recursion unfolds only as far as it runs.
	routine *routine
	args    []types.Element
}

func (r *Runtime) newCallSite(f *catalog.Function, site *builtin.Site) (*callSite, error) {
	c := &callSite{Site: site, runtime: r, function: f, running: query.RunningIn(site.Context), args: make([]types.Element, len(site.Args))}
	if c.running == nil {
		return nil, sqlstate.Unsupported("a call of %s outside a query", f.Name)
	}
	c.caller, _ = site.Context.Value(callerKey{}).(*frame)
	return c, nil
}

// enter returns a frame, which the caller must give back with leave.
func (c *callSite) enter() (*frame, error) {
	if c.routine == nil {
		if err := c.resolve(); err != nil {
			return nil, err
		}
	}
	return c.routine.enter(c.caller)
}

func (c *callSite) resolve() (err error) {
	if c.caller != nil {
		c.routine, err = c.caller.machine.routineFor(c, c.caller.env)
		return err
	}
	m := &machine{ctx: c.Context, host: c.runtime.host, mem: c.running.Mem.NewChild("functions", memctx.Bump), routines: map[*catalog.Function][]*routine{}}
	c.routine, err = m.routineFor(c, &c.running.Env)
	return err
}

// compute is the kernel of a function that gives one value.
func (c *callSite) compute(call *builtin.Call) error {
	f, err := c.enter()
	if err != nil {
		return err
	}
	defer f.leave()
	for _, row := range call.Rows {
		for i, arg := range call.Args {
			arg.Load(row, &c.args[i])
		}
		result, err := f.call(c.args)
		if err != nil {
			return err
		}
		if err := call.Out.StoreCopy(row, result, call.Mem); err != nil {
			return err
		}
	}
	return nil
}

// computeOnce is compute for the planner, which makes a site for each call.
func (c *callSite) computeOnce(call *builtin.Call) error {
	defer func() {
		if c.routine != nil {
			c.routine.machine.mem.Delete()
			c.routine = nil
		}
	}()
	return c.compute(call)
}

// generator gives the rows of a function. As in PostgreSQL's FROM, a call makes them all before the first is read.
type generator struct {
	site   *callSite
	store  *rowstore.Store
	reader *rowstore.Reader
	// pending is what is left of the reader's batch.
	pending batch.Rows
}

func newGenerator(c *callSite) (builtin.Generator, error) {
	env := &c.running.Env
	mem := c.running.Mem.NewChild("function's rows", memctx.Bump)
	g := &generator{site: c, store: rowstore.New(mem, rowstore.Config{Columns: c.Outputs, WorkMem: env.Settings.WorkMem, Temp: env.Temp})}
	mem.OnReset(g.store.Close)
	var err error
	g.reader, err = g.store.NewReader(mem)
	return g, err
}

func (g *generator) Start(args []types.Element) error {
	g.store.Reset()
	g.reader.Rewind()
	g.pending = nil
	f, err := g.site.enter()
	if err != nil {
		return err
	}
	defer f.leave()
	f.out = g.store
	_, err = f.call(args)
	return err
}

func (g *generator) Next(out []*batch.Vector, first, limit int, mem *memctx.Context) (_ int, err error) {
	if len(g.pending) == 0 {
		g.pending, err = g.reader.Next()
		if err != nil {
			return 0, err
		}
	}
	taken := g.pending[:min(limit, len(g.pending))]
	g.pending = g.pending[len(taken):]
	for column, from := range g.reader.Columns() {
		for i, row := range taken {
			if err := out[column].StoreCopy(uint16(first+i), from.Element(row), mem); err != nil {
				return 0, err
			}
		}
	}
	return len(taken), nil
}
