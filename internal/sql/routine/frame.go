package routine

import (
	"context"
	"fmt"

	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/plpgsql"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// value is a value with its type.
type value struct {
	types.Element
	typed
}

var null = types.Element{Null: true}

func word(n int64) types.Element { return types.Element{Datum: types.Datum{Word: n}} }

// frame runs one call of a routine at a time.
type frame struct {
	*routine
	// ctx leads the functions that this one calls back to it.
	ctx context.Context
	// mem lasts as long as the frame. scratch, and the compiler's results, last until the next statement.
	mem, scratch *memctx.Context
	compiler     *eval.Compiler
	// inputs is what compiled expressions read: each variable, and then the operand of a cast in a word and in bytes.
	inputs []*batch.Vector
	vars   []variable
	casts  []cast
	// fieldReads is by the slots of the expressions' parameters.
	fieldReads []*fieldRead
	// staged has one row of a set.
	staged batch.Batch
	// run runs the body, and returns the result unless that is a set.
	run func() (types.Element, error)
	// nesting is how deep the frame's own statements and expressions go.
	nesting int

	caller *frame
	level  int
	// out takes the rows of a set.
	out *rowstore.Store
	activation
}

func newFrame(r *routine) (_ *frame, err error) {
	f := &frame{routine: r, mem: r.machine.mem.NewChild("variables", memctx.General), vars: make([]variable, len(r.variables))}
	f.scratch = f.mem.NewChild("statement's values", memctx.Bump)
	f.ctx = context.WithValue(r.machine.ctx, callerKey{}, f)
	vector := func(kind types.Kind) *batch.Vector {
		if err != nil {
			return nil
		}
		var v *batch.Vector
		v, err = batch.NewShortVector(f.mem, kind, 1)
		return v
	}
	for i := range f.vars {
		v := &f.vars[i]
		v.Variable, v.declaration = r.variables[i], r.declared[i]
		v.vector = vector(v.t.Kind)
		if v.loose {
			v.spare = vector(types.Int8)
		}
		f.inputs = append(f.inputs, v.vector)
	}
	f.inputs = append(f.inputs, vector(types.Int8), vector(types.Text))
	f.staged.Rows = batch.First(1)
	for _, t := range r.outputs {
		f.staged.Columns = append(f.staged.Columns, vector(t.Kind))
	}
	if err != nil {
		return nil, err
	}
	f.compiler = eval.NewCompiler(f.ctx, f.mem, f.inputs, r.env.Bind.Style, f)
	f.compiler.OneRow()
	if r.tree == nil {
		f.run = f.compileSQL()
		return f, nil
	}
	f.run, err = f.compilePLpgSQL()
	return f, err
}

// call runs the function. The result lasts until the next call.
func (f *frame) call(args []types.Element) (types.Element, error) {
	if err := f.machine.ctx.Err(); err != nil {
		return null, err
	}
	for i := range f.parameters {
		if f.parameters[i].In {
			f.vars[i].show(args[0])
			args = args[1:]
		} else {
			f.vars[i].show(null)
		}
	}
	result, err := f.run()
	if err != nil {
		return null, within(err, f.where())
	}
	return result, nil
}

// where is the frame's line in an error's context.
func (f *frame) where() string {
	switch {
	case f.tree == nil:
		return fmt.Sprintf(`SQL function "%s"`, f.function.Name)
	case f.failedAt == plpgsql.Place{}:
		return "PL/pgSQL function " + f.function.Name
	}
	return fmt.Sprintf("PL/pgSQL function %s line %d at %s", f.function.Name, f.failedAt.Line, f.failedAt.Kind)
}

// nextStatement frees the values that expressions have given.
func (f *frame) nextStatement() {
	f.compiler.NextBatch()
	f.scratch.Reset()
}
