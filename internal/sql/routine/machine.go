package routine

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Go cannot recover from a stack that overflows. A call therefore counts as some levels,
// and each level of nesting in the caller's statements and expressions as one more.
const (
	maxLevels     = 250_000
	levelsPerCall = 40
)

var errTooDeep = sqlstate.Errorf(sqlstate.StatementTooComplex, "stack depth limit exceeded").
	WithHint("Look for a function that calls itself without end.")

// machine holds the frames of one call site's functions. The workers of a query within a function share it.
type machine struct {
	ctx  context.Context
	host Host
	mem  *memctx.Context

	// portals counts the cursors that were given no name.
	portals atomic.Int64

	// mu guards routines, and the idle frames of each routine.
	mu       sync.Mutex
	routines map[*catalog.Function][]*routine
}

// signature is what a function's meaning depends on, besides its text.
type signature struct {
	outside *query.Env
	args    []*types.Type
	// outputs has the columns of a set, or else the one result.
	outputs []*types.Type
	// collation is nil unless the arguments have one.
	collation *collation.Collation
}

func (s signature) equal(other signature) bool {
	return s.outside == other.outside && s.collation == other.collation && slices.Equal(s.args, other.args) && slices.Equal(s.outputs, other.outputs)
}

// routine is a function with actual types and settings.
type routine struct {
	signature
	*body
	machine  *machine
	function *catalog.Function
	env      *query.Env
	// result is the type of the function's value, or of a row of its set.
	result *types.Type
	// declared has the type of each variable.
	declared []declaration
	idle     []*frame
}

func (m *machine) routineFor(c *callSite, outside *query.Env) (*routine, error) {
	wanted := signature{outside: outside, args: c.Args, outputs: c.Outputs}
	if !c.function.ReturnsSet {
		wanted.outputs = []*types.Type{c.Result}
	}
	if slices.ContainsFunc(c.Args, func(t *types.Type) bool { return t.Collation != 0 }) {
		wanted.collation = c.Collation
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	known := m.routines[c.function]
	if i := slices.IndexFunc(known, func(r *routine) bool { return r.equal(wanted) }); i >= 0 {
		return known[i], nil
	}
	r := &routine{signature: wanted, machine: m, function: c.function, result: wanted.outputs[0]}
	if err := r.prepare(c.runtime); err != nil {
		return nil, within(err, "function "+c.function.Name)
	}
	m.routines[c.function] = append(known, r)
	return r, nil
}

func (r *routine) prepare(runtime *Runtime) error {
	db := r.outside.Bind.DB
	// The function has been read once, so an error here means that this moment lacks it.
	if own, _ := db.Function(r.function.OID); own != r.function {
		return sqlstate.Unsupported("a call of %s as of another moment than the query's", r.function.Name).WithHint("SET pgsift.until to that moment.")
	}
	def, err := db.Definition(r.function)
	if err != nil {
		return err
	}
	r.env, err = r.machine.host.Enter(r.outside, def)
	if err != nil {
		return err
	}
	r.body, err = runtime.bodyOf(r.env, r.function, def)
	if err != nil {
		return err
	}
	if len(r.outputs) > 1 {
		columns := slices.Clone(r.function.Outputs)
		for i := range columns {
			columns[i].Type = r.outputs[i]
		}
		r.result, err = db.RecordOf(columns)
	}
	return cmp.Or(err, r.declare())
}

// enter returns a frame that no call is using. caller may be nil.
func (r *routine) enter(caller *frame) (f *frame, err error) {
	level := levelsPerCall
	if caller != nil {
		level += caller.level + caller.nesting
	}
	if level > maxLevels {
		return nil, errTooDeep
	}
	r.machine.mu.Lock()
	defer r.machine.mu.Unlock()
	if last := len(r.idle) - 1; last >= 0 {
		f, r.idle = r.idle[last], r.idle[:last]
	} else {
		f, err = newFrame(r)
		if err != nil {
			return nil, err
		}
	}
	f.caller, f.level = caller, level
	return f, nil
}

func (f *frame) leave() {
	f.closeCursors(0)
	f.machine.mu.Lock()
	f.idle = append(f.idle, f)
	f.machine.mu.Unlock()
}
