package eval

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/memctx"
)

// To load a numeric and to store one each cost more than to add two. A formula of
// nested numeric operations therefore passes Numbers along, and stores only its result.

const (
	// termRows is how many rows go through a formula together, and between two looks for a cancel.
	termRows = 32
	// maxOperations bounds a formula, all of whose inputs need a vector at once. A deeper part becomes an input.
	maxOperations = 16
)

// term is an operation of a formula, an input or, with neither set, a constant.
type term struct {
	apply func(a, b numeric.Number) (numeric.Number, error)
	// left and right are the same term if the operation has one operand.
	left, right *term
	input       *batch.Vector
	exact       builtin.Exact

	// whole is nil, or has the values of the present batch. room is where the term itself computes those.
	whole, room *numeric.Decimals

	values [termRows]numeric.Number
	// nulls has a bit for each of values.
	nulls uint32
}

type formula struct {
	inputs []Program
	// terms is in the order of computing, and so ends with the result.
	terms      []*term
	operations int
	stored     []byte
	present    batch.Rows
	// numbers is made by the first batch whose results need not be stored, and do not fit Decimals.
	numbers []numeric.Number
	charge  memctx.Charge
}

func isArithmetic(e *expr.Expr) bool {
	return e.Op == expr.Function && e.Call.Implementation.Arithmetic != nil
}

// arithmetic compiles a formula. If onlyDecimals is set, results that fit that form get no other.
func (c *Compiler) arithmetic(out *batch.Vector, e *expr.Expr, onlyDecimals bool) (runner, error) {
	f := &formula{}
	result, err := c.addTerm(f, e)
	if err != nil {
		return nil, err
	}
	for _, p := range f.inputs {
		c.release(p)
	}
	vectors := slice.Map(f.inputs, func(p Program) *batch.Vector { return p.Out })
	return func(rows batch.Rows) error {
		for i := range f.inputs {
			if err := f.inputs[i].Run(rows); err != nil {
				return err
			}
		}
		out.Reset()
		present := dropNulls(vectors, rows, out, &f.present)
		for _, t := range f.terms {
			t.computeWhole(present)
		}
		switch {
		case result.whole == nil:
			return c.computeInStrides(f, rows, len(present) == len(rows), onlyDecimals, out)
		case onlyDecimals:
			out.SetOnlyDecimals(result.whole)
			return nil
		}
		return out.StoreDecimals(result.whole, present, c.scratch)
	}, nil
}

// computeInStrides computes Numbers. A term may fail in a row whose result is NULL, so its whole values serve only if there is none.
func (c *Compiler) computeInStrides(f *formula, rows batch.Rows, noNulls, unstored bool, out *batch.Vector) error {
	result := f.terms[len(f.terms)-1]
	if unstored && f.numbers == nil {
		if err := f.makeNumbers(c.mem.Pool(), c.capacity); err != nil {
			return err
		}
	}
	for done := 0; done < len(rows); done += termRows {
		stride := rows[done:min(done+termRows, len(rows))]
		for _, t := range f.terms {
			if t.whole != nil && noNulls {
				t.loadWhole(stride)
			} else if err := t.compute(stride); err != nil {
				return err
			}
		}
		var err error
		if unstored && !result.passOn(f.numbers, out, stride) {
			// A value is too large to be kept for a whole batch, so all are stored after all.
			out.SetOnlyNumbers(&f.numbers)
			unstored, err = false, out.Restore(rows[:done], c.scratch)
		}
		if !unstored && err == nil {
			err = c.storeTerm(out, stride, result, &f.stored)
		}
		if err = cmp.Or(err, c.ctx.Err()); err != nil {
			return err
		}
	}
	if unstored {
		out.SetOnlyNumbers(&f.numbers)
	}
	return nil
}

// makeNumbers charges for them, since a statement may have thousands of formulas.
func (f *formula) makeNumbers(pool *memctx.Pool, rows int) (err error) {
	const numberBytes = 32
	if f.charge, err = pool.Hold(numberBytes * rows); err == nil {
		f.numbers = make([]numeric.Number, rows)
	}
	return err
}

// passOn puts a stride's values at their rows, and reports whether all are small.
func (t *term) passOn(numbers []numeric.Number, out *batch.Vector, rows batch.Rows) bool {
	for i, row := range rows {
		switch {
		case t.nulls>>i&1 != 0:
			out.SetNull(row)
		case t.values[i].IsSmall():
			numbers[row] = t.values[i]
		default:
			return false
		}
	}
	return true
}

func (t *term) loadWhole(rows batch.Rows) {
	t.nulls = 0
	for i, row := range rows {
		t.values[i] = t.whole.At(row)
	}
}

func (c *Compiler) addTerm(f *formula, e *expr.Expr) (t *term, err error) {
	t = new(term)
	switch {
	case e.IsConst():
		value := numeric.Int(e.Value.Word)
		if !e.Type.Kind.InWord() {
			value = numeric.Load(e.Value.Bytes)
		}
		for i := range t.values {
			t.values[i] = value
		}
		t.whole, err = c.constantDecimals(value)
		return t, err
	case isArithmetic(e) && f.operations < maxOperations:
		f.operations++
		t.apply, t.exact = e.Call.Implementation.Arithmetic, e.Call.Implementation.Exact
		t.left, err = c.addTerm(f, e.Args[0])
		t.right = t.left
		if err == nil && len(e.Args) > 1 {
			t.right, err = c.addTerm(f, e.Args[1])
		}
	default:
		var p Program
		p, err = c.operand(e)
		t.input, f.inputs = p.Out, append(f.inputs, p)
	}
	f.terms = append(f.terms, t)
	if err == nil {
		t.room, err = batch.NewDecimals(c.mem, c.capacity)
	}
	return t, err
}

func (t *term) compute(rows batch.Rows) error {
	if t.input != nil {
		t.load(rows)
		return nil
	}
	t.nulls = t.left.nulls | t.right.nulls
	for i := range min(len(rows), termRows) {
		if t.nulls>>i&1 != 0 {
			continue
		}
		n, err := t.apply(t.left.values[i], t.right.values[i])
		if err != nil {
			return err
		}
		t.values[i] = n
		if !n.IsSmall() {
			// PostgreSQL stores each step, and so fails at one that is too large for that.
			if _, err := n.AppendStored(nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *term) load(rows batch.Rows) {
	t.nulls = 0
	for i, row := range rows {
		if t.input.IsNull(row) {
			t.nulls |= 1 << i
		} else {
			t.values[i] = t.input.Number(row)
		}
	}
}

func (c *Compiler) storeTerm(out *batch.Vector, rows batch.Rows, t *term, buffer *[]byte) (err error) {
	var ends [termRows]int
	all := (*buffer)[:0]
	for i := range rows {
		if t.nulls>>i&1 == 0 {
			if all, err = t.values[i].AppendStored(all); err != nil {
				return err
			}
		}
		ends[i] = len(all)
	}
	*buffer = all
	if all, err = c.scratch.Clone(all); err != nil {
		return err
	}
	start := 0
	for i, row := range rows {
		out.Bytes[row], start = all[start:ends[i]:ends[i]], ends[i]
		if t.nulls>>i&1 != 0 {
			out.SetNull(row)
		}
	}
	return nil
}
