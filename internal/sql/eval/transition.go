package eval

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Transition is an aggregate as CREATE AGGREGATE describes one. Its expressions read the state as column 0,
// and Step reads the arguments from column 1 on.
type Transition struct {
	Step, Final *expr.Expr
	Initial     types.Element
	// Strict leaves out rows with a NULL argument, and makes the first argument the state if Initial is NULL.
	Strict bool
}

// Aggregate returns an implementation that sees each group's rows in order, on one worker.
func (t *Transition) Aggregate() builtin.Aggregate {
	return builtin.Aggregate{Prepare: t.prepare, Mergeable: func(*builtin.Site) bool { return false }}
}

// finisher computes Final.
type finisher struct {
	*Transition
	compiler *Compiler
	// inputs has the state, and then the arguments.
	inputs []*batch.Vector
	final  Program
}

func (t *Transition) prepare(site *builtin.Site, mem *memctx.Context) (builtin.Accumulator, error) {
	state, err := batch.NewVector(mem, t.Step.Type.Kind)
	if err != nil {
		return nil, err
	}
	f := finisher{Transition: t, inputs: []*batch.Vector{state}}
	for range site.Args {
		f.inputs = append(f.inputs, &batch.Vector{})
	}
	f.compiler = NewCompiler(site.Context, mem, f.inputs, site.Style, nil)
	f.final, err = f.compiler.Compile(t.Final)
	if err != nil {
		return nil, err
	}
	if t.collects(site) {
		collect, _ := builtin.LookupAggregate("array_agg(anynonarray)")
		collected := *site
		collected.Result = t.Step.Type.Base()
		elements, err := collect.Prepare(&collected, mem)
		return &collector{Accumulator: elements, finisher: f}, err
	}
	a := &stepper{finisher: f, mem: mem.NewChild("aggregate states", memctx.General)}
	a.step, err = f.compiler.Compile(t.Step)
	return a, err
}

// collects reports whether the state is just an array of the input. Appending to it row by row would take quadratic time.
func (t *Transition) collects(site *builtin.Site) bool {
	f := t.Step.Call.Function
	if !f.Own || f.Signature != "array_append(anycompatiblearray,anycompatible)" || site.Args[0] != t.Step.Type.Element {
		return false
	}
	var initial types.ArrayReader
	return t.Initial.Null || initial.Open(t.Step.Type, t.Initial.Bytes) == nil && initial.Len() == 0
}

func (*finisher) Merge(builtin.Accumulator, []int32, []int32) error {
	return sqlstate.Errorf(sqlstate.InternalError, "a user's aggregate cannot be merged")
}

// finish computes the results of the first n states in inputs.
func (f *finisher) finish(n int, out *batch.Vector, mem *memctx.Context) error {
	f.compiler.NextBatch()
	if err := f.final.Run(batch.First(n)); err != nil {
		return err
	}
	for _, row := range batch.First(n) {
		if err := out.StoreCopy(row, f.final.Out.Element(row), mem); err != nil {
			return err
		}
	}
	return nil
}

// collector gathers the state as array_agg does.
type collector struct {
	builtin.Accumulator
	finisher
}

func (c *collector) Merge(other builtin.Accumulator, from, into []int32) error {
	return c.finisher.Merge(other, from, into)
}

func (c *collector) Results(first, n int, out *batch.Vector, mem *memctx.Context) error {
	states := c.inputs[0]
	states.Reset()
	if err := c.Accumulator.Results(first, n, states, mem); err != nil {
		return err
	}
	for _, row := range batch.First(n) {
		if states.IsNull(row) {
			states.Replace(row, c.Initial)
		}
	}
	return c.finish(n, out, mem)
}

// stepper computes Step for each row. Rows of different groups go through it together.
type stepper struct {
	finisher
	step   Program
	mem    *memctx.Context
	groups []groupState
	// rounds has at n the rows that are the nth of their groups in a batch.
	rounds []batch.Rows
}

type groupState struct {
	// value is meaningful once begun is set. Its bytes are a chunk of the stepper's memory.
	value types.Element
	begun bool
	// met counts the group's rows while a batch is divided into rounds.
	met uint16
}

func (a *stepper) Grow(n int) (err error) {
	more := max(n-len(a.groups), 0)
	a.groups, err = memctx.Grow(a.mem.Pool(), a.groups, more)
	if err == nil {
		a.groups = a.groups[:len(a.groups)+more]
	}
	return err
}

func (a *stepper) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	stateOf := func(row uint16) *groupState {
		if groups == nil {
			return &a.groups[0]
		}
		return &a.groups[groups[row]]
	}
	for i, arg := range args {
		*a.inputs[i+1] = *arg
	}
	for i := range a.rounds {
		a.rounds[i] = a.rounds[i][:0]
	}
	a.rounds = a.rounds[:0]
	for _, row := range rows {
		if a.Strict && slices.ContainsFunc(args, func(arg *batch.Vector) bool { return arg.IsNull(row) }) {
			continue
		}
		state := stateOf(row)
		if a.Strict && a.Initial.Null && !state.begun {
			if err := a.keep(state, args[0].Element(row)); err != nil {
				return err
			}
			continue
		}
		if int(state.met) == len(a.rounds) {
			a.rounds = slices.Grow(a.rounds, 1)[:state.met+1]
		}
		a.rounds[state.met] = append(a.rounds[state.met], row)
		state.met++
	}
	for _, round := range a.rounds {
		if err := a.advance(round, stateOf); err != nil {
			return err
		}
	}
	return nil
}

func (a *stepper) advance(rows batch.Rows, stateOf func(row uint16) *groupState) error {
	a.inputs[0].Reset()
	for _, row := range rows {
		a.inputs[0].Store(row, a.valueOf(stateOf(row)))
	}
	a.compiler.NextBatch()
	if err := a.step.Run(rows); err != nil {
		return err
	}
	for _, row := range rows {
		if err := a.keep(stateOf(row), a.step.Out.Element(row)); err != nil {
			return err
		}
	}
	return a.compiler.ctx.Err()
}

func (a *stepper) valueOf(state *groupState) types.Element {
	if state.begun {
		return state.value
	}
	return a.Initial
}

func (a *stepper) keep(state *groupState, value types.Element) (err error) {
	if !a.Step.Type.Kind.InWord() {
		value.Bytes, err = batch.Overwrite(a.mem, state.value.Bytes, value.Bytes)
	}
	*state = groupState{value: value, begun: true}
	return err
}

func (a *stepper) Results(first, n int, out *batch.Vector, mem *memctx.Context) error {
	a.inputs[0].Reset()
	for _, row := range batch.First(n) {
		a.inputs[0].Store(row, a.valueOf(&a.groups[first+int(row)]))
	}
	return a.finish(n, out, mem)
}
