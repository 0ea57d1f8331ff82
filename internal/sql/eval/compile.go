// Package eval compiles expressions into programs over batches. A program is
// tied to the vectors that it reads and writes, and so to one goroutine.
//
// AND, OR, CASE and COALESCE narrow the rows as they go, so an operand is never
// computed, and never fails, for a row that does not need it.
//
// In a <> 0 AND 10 / a > 2, with a = 0, 5, 2, the division sees only the last two rows, and the last passes.
package eval

import (
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// maxFilledConstants is how many constants get a vector of their own. Later ones
// are written again for each batch, so that memory follows depth, not size.
const maxFilledConstants = 64

// Program computes an expression.
type Program struct {
	// Out holds the results of the last Run.
	Out *batch.Vector
	// run is nil if Out needs no work.
	run func(batch.Rows) error
	// temporary is set if Out is free for reuse once its reader has run.
	temporary bool
}

// Run computes the given rows.
func (p *Program) Run(rows batch.Rows) error {
	if p.run == nil {
		return nil
	}
	return p.run(rows)
}

// Outside supplies what an expression takes from beyond its own row.
type Outside interface {
	// Param returns where a parameter's value is whenever a program runs.
	Param(slot int) *types.Element
	// Subquery returns the kernel of a Subquery node.
	Subquery(e *expr.Expr) (builtin.Kernel, error)
}

// Compiler makes programs that read one set of vectors, and run one at a time.
type Compiler struct {
	ctx    context.Context
	inputs []*batch.Vector
	style  *types.Style
	// mem holds the vectors, and scratch the bytes of results.
	mem, scratch *memctx.Context
	// outside is nil where there can be no parameter or subquery.
	outside  Outside
	capacity int
	early    bool

	freeWords, freeBytes []*batch.Vector
	filledConstants      int
	// bound has the value of each Let around the node that is being compiled, by its slot.
	bound map[int]*batch.Vector
}

// NewCompiler returns a Compiler whose programs live as long as mem's allocations do.
func NewCompiler(ctx context.Context, mem *memctx.Context, inputs []*batch.Vector, style *types.Style, outside Outside) *Compiler {
	return &Compiler{ctx: ctx, outside: outside, inputs: inputs, style: style, mem: mem, scratch: mem.NewChild("expression results", memctx.Bump), capacity: batch.Capacity}
}

// OneRow says that programs will compute the first row only, and so need no room for more.
func (c *Compiler) OneRow() { c.capacity = 1 }

// NextBatch frees the bytes of all earlier results.
func (c *Compiler) NextBatch() { c.scratch.Reset() }

// Compile returns a program whose Out no other program writes to.
func (c *Compiler) Compile(e *expr.Expr) (Program, error) {
	if e.Op == expr.Column {
		return Program{Out: c.inputs[e.Slot]}, nil
	}
	out, err := batch.NewShortVector(c.mem, e.Type.Kind, c.capacity)
	if err != nil {
		return Program{}, err
	}
	if e.Op == expr.Const {
		fill(out, e.Value, batch.First(c.capacity))
		return Program{Out: out}, nil
	}
	run, err := c.compileInto(out, e)
	return Program{Out: out, run: run}, err
}

// CompileForDecimals is Compile for a reader that takes a numeric's Decimals if it has them, or else calls SetBytes.
func (c *Compiler) CompileForDecimals(e *expr.Expr) (p Program, err error) {
	if !isArithmetic(e) {
		return c.Compile(e)
	}
	if p.Out, err = batch.NewShortVector(c.mem, e.Type.Kind, c.capacity); err == nil {
		p.run, err = c.arithmetic(p.Out, e, true)
	}
	return p, err
}

// Constant computes an expression that reads no column, for planning. The result's bytes live in mem.
// If the error is builtin.ErrNotYet, the expression must stay as it is.
func Constant(ctx context.Context, e *expr.Expr, mem *memctx.Context, style *types.Style) (types.Element, error) {
	c := &Compiler{ctx: ctx, style: style, mem: mem, scratch: mem, capacity: 1, early: true}
	p, err := c.Compile(e)
	if err == nil {
		err = p.Run(batch.First(1))
	}
	if err != nil {
		return types.Element{}, err
	}
	return p.Out.Element(0), nil
}

func fill(v *batch.Vector, value types.Element, rows batch.Rows) {
	v.Reset()
	v.Fill(value, rows)
}

func (c *Compiler) freeList(inWord bool) *[]*batch.Vector {
	if inWord {
		return &c.freeWords
	}
	return &c.freeBytes
}

// operand compiles a part of an expression. Programs run in the order in which
// they were compiled, so a vector can serve again once its reader is compiled.
func (c *Compiler) operand(e *expr.Expr) (p Program, err error) {
	for e.Op == expr.Relabel && e.Type.Kind == e.Args[0].Type.Kind {
		e = e.Args[0]
	}
	if e.Op == expr.Const {
		c.filledConstants++
	}
	if e.Op == expr.Column || e.Op == expr.Const && c.filledConstants <= maxFilledConstants {
		return c.Compile(e)
	}
	if free := c.freeList(e.Type.Kind.InWord()); len(*free) > 0 {
		p.Out, *free = (*free)[len(*free)-1], (*free)[:len(*free)-1]
	} else if p.Out, err = batch.NewShortVector(c.mem, e.Type.Kind, c.capacity); err != nil {
		return p, err
	}
	p.temporary = true
	p.run, err = c.compileInto(p.Out, e)
	return p, err
}

func (c *Compiler) release(p Program) {
	if p.temporary {
		free := c.freeList(p.Out.Words != nil)
		*free = append(*free, p.Out)
	}
}

// inTurn compiles operands that are each read before the next one runs.
func (c *Compiler) inTurn(list []*expr.Expr) ([]Program, error) {
	programs := make([]Program, len(list))
	for i, e := range list {
		var err error
		if programs[i], err = c.operand(e); err != nil {
			return nil, err
		}
		c.release(programs[i])
	}
	return programs, nil
}

// runner is the work of one node.
type runner = func(batch.Rows) error

func (c *Compiler) compileInto(out *batch.Vector, e *expr.Expr) (runner, error) {
	switch e.Op {
	case expr.Const, expr.Param:
		value := &e.Value
		if e.Op == expr.Param {
			value = c.outside.Param(e.Slot)
		}
		return func(rows batch.Rows) error {
			fill(out, *value, rows)
			return nil
		}, nil
	case expr.And, expr.Or, expr.Case, expr.Coalesce, expr.Greatest, expr.Least:
		return c.branching(out, e)
	case expr.Let:
		return c.let(out, e)
	case expr.Bound:
		value := c.bound[e.Slot]
		return func(rows batch.Rows) error {
			out.Reset()
			out.CopyRows(value, rows)
			return nil
		}, nil
	default:
		if isArithmetic(e) {
			return c.arithmetic(out, e, false)
		}
		return c.applying(out, e)
	}
}

func (c *Compiler) let(out *batch.Vector, e *expr.Expr) (runner, error) {
	value, err := c.Compile(e.Args[0])
	if err != nil {
		return nil, err
	}
	if c.bound == nil {
		c.bound = map[int]*batch.Vector{}
	}
	defer func(outer *batch.Vector) { c.bound[e.Slot] = outer }(c.bound[e.Slot])
	c.bound[e.Slot] = value.Out
	body, err := c.inTurn(e.Args[1:])
	return func(rows batch.Rows) error {
		if err := value.Run(rows); err != nil {
			return err
		}
		if err := body[0].Run(rows); err != nil {
			return err
		}
		out.Reset()
		out.CopyRows(body[0].Out, rows)
		return nil
	}, err
}

// applying compiles a node that computes all of its operands, and then a kernel.
func (c *Compiler) applying(out *batch.Vector, e *expr.Expr) (runner, error) {
	operands := make([]Program, len(e.Args))
	call := &builtin.Call{Args: make([]*batch.Vector, len(e.Args)), Out: out, Mem: c.scratch, Context: c.ctx}
	for i, arg := range e.Args {
		var err error
		if operands[i], err = c.operand(arg); err != nil {
			return nil, err
		}
		call.Args[i] = operands[i].Out
	}
	kernel, strict, err := c.kernel(e)
	if err != nil {
		return nil, err
	}
	for _, p := range operands {
		c.release(p)
	}
	if slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !arg.Type.Kind.InWord() }) {
		kernel = c.interruptible(kernel)
	}
	var present batch.Rows
	return func(rows batch.Rows) error {
		for i := range operands {
			if err := operands[i].Run(rows); err != nil {
				return err
			}
		}
		out.Reset()
		call.Rows = rows
		if strict {
			call.Rows = dropNulls(call.Args, rows, out, &present)
		}
		if len(call.Rows) == 0 {
			return nil
		}
		return kernel(call)
	}, nil
}

// interruptible looks for a cancel every few rows, since work on text can take any time.
func (c *Compiler) interruptible(kernel builtin.Kernel) builtin.Kernel {
	const stride = 32
	return func(call *builtin.Call) error {
		for rows := call.Rows; len(rows) > 0; rows = rows[len(call.Rows):] {
			call.Rows = rows[:min(len(rows), stride)]
			if err := kernel(call); err != nil {
				return err
			}
			if err := c.ctx.Err(); err != nil {
				return err
			}
		}
		return nil
	}
}

// dropNulls gives NULL for those of rows that have a NULL argument, and returns the others, which may live in buffer.
func dropNulls(args []*batch.Vector, rows batch.Rows, out *batch.Vector, buffer *batch.Rows) batch.Rows {
	for _, arg := range args {
		if arg.HasNulls() {
			out.AddNulls(arg, rows)
			*buffer = arg.NotNull(rows, *buffer)
			rows = *buffer
		}
	}
	return rows
}

// kernel returns a node's kernel, and whether a NULL argument makes its result NULL.
func (c *Compiler) kernel(e *expr.Expr) (kernel builtin.Kernel, strict bool, err error) {
	strict = true
	switch e.Op {
	case expr.Function:
		kernel, err = c.prepare(e.Call, expr.Types(e.Args), constants(e.Args), e.Type)
		strict = e.Call.Function.Strict
	case expr.Subquery:
		kernel, err = c.outside.Subquery(e)
		strict = false
	case expr.Not:
		kernel = not
	case expr.IsNull, expr.IsNotNull:
		kernel, strict = nullTest(e.Op == expr.IsNull), false
	case expr.Any, expr.All:
		kernel, err = c.quantified(e)
		strict = false
	case expr.Array, expr.Stack:
		kernel, strict = c.construct(e), false
	case expr.Subscript:
		kernel = subscript(e.Args[0].Type)
	case expr.Slice:
		kernel = c.slice(e.Args[0].Type)
	case expr.MapArray:
		kernel, err = c.mapArray(e)
	case expr.Relabel:
		kernel = relabel(e.Args[0].Type.Kind, e.Type.Kind)
	case expr.ViaText:
		kernel, err = c.viaText(e.Args[0].Type, e.Type)
	default:
		err = sqlstate.Errorf(sqlstate.InternalError, "operation %d cannot be computed here", e.Op)
	}
	return kernel, strict, err
}

func (c *Compiler) prepare(call *expr.Call, args []*types.Type, constants []*types.Element, result *types.Type) (builtin.Kernel, error) {
	return call.Implementation.Charged(&builtin.Site{
		Args: args, Constants: constants, Result: result, Collation: call.Collation, Style: c.style, Context: c.ctx, Early: c.early,
	})
}

// constants is builtin.Site's field of that name.
func constants(args []*expr.Expr) (values []*types.Element) {
	for i, arg := range args {
		if arg.Op != expr.Const || arg.Type.Kind.InWord() {
			continue
		}
		if values == nil {
			values = make([]*types.Element, len(args))
		}
		values[i] = &arg.Value
	}
	return values
}
