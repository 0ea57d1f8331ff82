package eval

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// branch is a node that takes in its operands one at a time.
type branch struct {
	out      *batch.Vector
	operands []Program
	// open has the rows that later operands can still change.
	open  batch.Rows
	taken batch.Rows
}

func (c *Compiler) branching(out *batch.Vector, e *expr.Expr) (runner, error) {
	operands, err := c.inTurn(e.Args)
	if err != nil {
		return nil, err
	}
	b := &branch{out: out, operands: operands}
	var run func() error
	switch e.Op {
	case expr.And:
		run = func() error { return b.logic(0) }
	case expr.Or:
		run = func() error { return b.logic(1) }
	case expr.Case:
		run = b.choose
	case expr.Coalesce:
		run = b.coalesce
	default:
		compare, err := e.Type.Comparer(e.Call.Collation)
		if err != nil {
			return nil, err
		}
		run = func() error { return b.extreme(compare, e.Op == expr.Greatest) }
	}
	return func(rows batch.Rows) error {
		out.Reset()
		b.open = append(b.open[:0], rows...)
		return run()
	}, nil
}

// each runs every operand on the rows that are still open, and then shows it to take.
func (b *branch) each(take func(operand *batch.Vector)) error {
	for i := 0; i < len(b.operands) && len(b.open) > 0; i++ {
		if err := b.operands[i].Run(b.open); err != nil {
			return err
		}
		take(b.operands[i].Out)
	}
	return nil
}

// logic computes AND, which 0 decides, or OR, which 1 does. A row that nothing
// decides is NULL if any operand was; until the end, that is kept in its word.
func (b *branch) logic(decisive int64) error {
	const sawNull = 2
	words := b.out.Words
	for _, row := range b.open {
		words[row] = decisive ^ 1
	}
	err := b.each(func(operand *batch.Vector) {
		open := b.open[:0]
		for _, row := range b.open {
			if operand.IsNull(row) {
				words[row] = sawNull
			} else if operand.Words[row] == decisive {
				words[row] = decisive
				continue
			}
			open = append(open, row)
		}
		b.open = open
	})
	for _, row := range b.open {
		if words[row] == sawNull {
			b.out.SetNull(row)
		}
	}
	return err
}

func (b *branch) coalesce() error {
	err := b.each(func(operand *batch.Vector) {
		open := b.open[:0]
		for _, row := range b.open {
			if operand.IsNull(row) {
				open = append(open, row)
			} else {
				b.out.Set(row, operand.Datum(row))
			}
		}
		b.open = open
	})
	for _, row := range b.open {
		b.out.SetNull(row)
	}
	return err
}

// extreme computes GREATEST or LEAST, which pass over NULLs and keep the first of equals.
func (b *branch) extreme(compare types.Comparer, greatest bool) error {
	var found [batch.Capacity]bool
	err := b.each(func(operand *batch.Vector) {
		for _, row := range b.open {
			if operand.IsNull(row) {
				continue
			}
			if found[row] {
				if order := compare(operand.Datum(row), b.out.Datum(row)); order == 0 || order > 0 != greatest {
					continue
				}
			}
			found[row] = true
			b.out.Set(row, operand.Datum(row))
		}
	})
	for _, row := range b.open {
		if !found[row] {
			b.out.SetNull(row)
		}
	}
	return err
}

func (b *branch) choose() error {
	last := len(b.operands) - 1
	for i := 0; i < last && len(b.open) > 0; i += 2 {
		test := &b.operands[i]
		if err := test.Run(b.open); err != nil {
			return err
		}
		b.taken = slices.Grow(b.taken[:0], len(b.open))[:len(b.open)]
		words, nulls, n := test.Out.Words, test.Out.Nulls(), 0
		for i, row := range b.open {
			b.taken[n], b.open[i-n] = row, row
			n += batch.Bit(words[row] != 0) &^ batch.Bit(nulls[row])
		}
		b.open = b.open[:len(b.open)-n]
		if err := b.resultFrom(i+1, b.taken[:n]); err != nil {
			return err
		}
	}
	return b.resultFrom(last, b.open)
}

func (b *branch) resultFrom(operand int, rows batch.Rows) error {
	if len(rows) == 0 {
		return nil
	}
	err := b.operands[operand].Run(rows)
	if err == nil {
		b.out.CopyRows(b.operands[operand].Out, rows)
	}
	return err
}
