package eval

import (
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Word computes integer arithmetic and comparisons for the first row alone, with none of a batch's overhead.
// It gives up at a NULL and wherever an error is near. The expression's Program then decides.
type Word struct {
	op          wordOp
	left, right *Word
	// A leaf has vector or value.
	vector *batch.Vector
	value  *types.Element

	integer  builtin.IntegerOperation
	outcomes builtin.Outcomes
	// decisive is 0 for AND and 1 for OR.
	decisive int64
}

type wordOp uint8

const (
	readVector wordOp = iota
	readValue
	computeIntegers
	compareWords
	compareNumerics
	combineConditions
)

// maxWordSize bounds the recursion.
const maxWordSize = 64

// CompileWord returns nil if an expression has anything that a Word does not serve.
func (c *Compiler) CompileWord(e *expr.Expr) *Word {
	if e.Size > maxWordSize || !e.Type.Kind.InWord() {
		return nil
	}
	if leaf := c.wordLeaf(e); leaf != nil || len(e.Args) != 2 {
		return leaf
	}
	w, operand := &Word{op: combineConditions}, c.CompileWord
	switch {
	case e.Op == expr.And, e.Op == expr.Or:
		w.decisive = int64(batch.Bit(e.Op == expr.Or))
	case e.Op != expr.Function:
		return nil
	case e.Call.Implementation.Integer.Operator != 0:
		w.op, w.integer = computeIntegers, e.Call.Implementation.Integer
	case e.Call.Implementation.WordComparison != 0:
		w.op, w.outcomes = compareWords, e.Call.Implementation.WordComparison
	case e.Call.Implementation.BytesComparison != 0 && e.Args[0].Type.Kind == types.Numeric:
		w.op, w.outcomes, operand = compareNumerics, e.Call.Implementation.BytesComparison, c.wordLeaf
	default:
		return nil
	}
	w.left, w.right = operand(e.Args[0]), operand(e.Args[1])
	if w.left == nil || w.right == nil {
		return nil
	}
	return w
}

func (c *Compiler) wordLeaf(e *expr.Expr) *Word {
	if e.Op == expr.Column {
		return &Word{op: readVector, vector: c.inputs[e.Slot]}
	}
	if value := c.fixed(e); value != nil {
		return &Word{op: readValue, value: value}
	}
	return nil
}

// Compute returns the value, unless it gives up.
func (w *Word) Compute() (value int64, known bool) {
	switch w.op {
	case readVector:
		return w.vector.Words[0], !w.vector.HasNulls()
	case readValue:
		return w.value.Word, !w.value.Null
	case compareNumerics:
		a, b := w.left.element(), w.right.element()
		if a.Null || b.Null {
			return 0, false
		}
		order := numeric.Compare(a.Bytes, b.Bytes)
		return w.outcomes.Word(order < 0, order > 0), true
	default:
	}
	a, known := w.left.Compute()
	if !known || w.op == combineConditions && a == w.decisive {
		return a, known
	}
	b, known := w.right.Compute()
	switch {
	case !known || w.op == combineConditions:
		return b, known
	case w.op == compareWords:
		return w.outcomes.Word(a < b, a > b), true
	}
	return w.integer.Try(a, b)
}

func (w *Word) element() types.Element {
	if w.op == readValue {
		return *w.value
	}
	return w.vector.Element(0)
}
