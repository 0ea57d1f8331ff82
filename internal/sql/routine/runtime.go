// Package routine runs users' functions in SQL and in PL/pgSQL, one call at a time.
//
// Each call site of a statement has a machine, and so has each worker's copy of that site. The functions that those
// call in turn share it. A machine keeps frames: a frame has the variables, bound statements and compiled expressions
// of one function, and serves one call after another. So a recursion makes as many frames as it is deep.
package routine

import (
	"sync"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Host is the connection, as functions need it. Workers may call it at the same time.
type Host interface {
	// Enter returns what a function's statements run in: its caller's settings, and then its own.
	Enter(caller *query.Env, def *catalog.Definition) (*query.Env, error)
	// Parse reads the statements of a text, which is UTF-8.
	Parse(env *query.Env, sql string) ([]*pg.Node, error)
	// Refuse returns the error for a statement that is not a query.
	Refuse(*pg.Node) error
	// Notify passes a message on to the client.
	Notify(env *query.Env, notice *sqlstate.Error)
}

// Runtime implements bind.Routines for one connection, and keeps the bodies that it has read.
type Runtime struct {
	host Host

	mu     sync.Mutex
	bodies map[types.OID]*body
}

// NewRuntime returns the Runtime of a connection.
func NewRuntime(host Host) *Runtime { return &Runtime{host: host} }

// Function returns the implementation of a function that gives one value.
func (r *Runtime) Function(f *catalog.Function) builtin.Function {
	return builtin.ChargesItself(builtin.Function{Prepare: func(site *builtin.Site) (builtin.Kernel, error) {
		c, err := r.newCallSite(f, site)
		switch {
		case err != nil:
			return nil, err
		case !site.Early:
			return c.compute, nil
		case f.Immutable && c.caller == nil:
			return c.computeOnce, nil
		}
		// Within a function the constants may be variables, and a recursion that the rows would end might go on for ever.
		return nil, builtin.ErrNotYet
	}})
}

// Set returns the implementation of a function that gives rows.
func (r *Runtime) Set(f *catalog.Function) builtin.SetFunction {
	return builtin.SetFunction{Prepare: func(site *builtin.Site) (builtin.Generator, error) {
		c, err := r.newCallSite(f, site)
		if err != nil {
			return nil, err
		}
		return newGenerator(c)
	}}
}

func (r *Runtime) bodyOf(env *query.Env, f *catalog.Function, def *catalog.Definition) (*body, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.bodies[f.OID]; known != nil && known.definition == def {
		return known, nil
	}
	b, err := readBody(r.host, env, f, def)
	if err != nil {
		return nil, err
	}
	if r.bodies == nil {
		r.bodies = map[types.OID]*body{}
	}
	r.bodies[f.OID] = b
	return b, nil
}
