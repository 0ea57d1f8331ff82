package eval

import (
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

// A term whose operands fit numeric.Decimals is computed for the whole batch at once, in integers. That cannot fail.

// constantDecimals returns a constant for every row, or nil if it does not fit.
func (c *Compiler) constantDecimals(value numeric.Number) (*numeric.Decimals, error) {
	d, err := batch.NewDecimals(c.mem, c.capacity)
	d.Scale = min(value.Scale(), numeric.MaxDecimalScale)
	if err != nil || !d.Set(0, value) {
		return nil, err
	}
	for row := range d.Coefficients {
		d.Coefficients[row] = d.Coefficients[0]
	}
	return d, nil
}

// computeWhole sets whole for a batch. The rows are those in which no input is NULL.
func (t *term) computeWhole(rows batch.Rows) {
	t.whole = nil
	switch {
	case t.input != nil:
		t.whole = t.input.Decimals(rows, t.room)
	case t.left.whole == nil || t.right.whole == nil:
	case t.exact == builtin.ExactSame:
		t.whole = t.left.whole
	case t.exact == builtin.ExactProduct && t.room.Product(t.left.whole, t.right.whole, rows),
		t.exact == builtin.ExactSum && t.room.Sum(t.left.whole, t.right.whole, 1, rows),
		t.exact == builtin.ExactDifference && t.room.Sum(t.left.whole, t.right.whole, -1, rows):
		t.whole = t.room
	}
}
