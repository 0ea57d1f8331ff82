// Package geometry implements the operators of PostgreSQL's points, lines, segments, boxes, paths, polygons and circles.
//
// Most comparisons allow for an error of a millionth. The order of the arithmetic shows in
// the last digit of a result, and in which inputs overflow, so it may not change.
package geometry

import (
	"context"
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/memctx"
)

const epsilon = 1e-6

func isZero(a float64) bool      { return math.Abs(a) <= epsilon }
func near(a, b float64) bool     { return a == b || isZero(a-b) }
func below(a, b float64) bool    { return a+epsilon < b }
func above(a, b float64) bool    { return a > b+epsilon }
func notAbove(a, b float64) bool { return a <= b+epsilon }
func notBelow(a, b float64) bool { return a+epsilon >= b }

// Comparisons has the six of two sizes, by the ends of their functions' names.
var Comparisons = map[string]func(a, b float64) bool{
	"eq": near, "ne": func(a, b float64) bool { return a != b && math.Abs(a-b) > epsilon },
	"lt": below, "le": notAbove, "gt": above, "ge": notBelow,
}

// less and same are exact, and take NaN for the greatest number.
func less(a, b float64) bool { return a < b || !math.IsNaN(a) && math.IsNaN(b) }
func same(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

func lesser(a, b float64) float64 {
	if less(a, b) {
		return a
	}
	return b
}

func greater(a, b float64) float64 {
	if less(b, a) {
		return a
	}
	return b
}

func isInf(a float64) bool { return math.Abs(a) > math.MaxFloat64 }

// unsigned turns -0 into 0.
func unsigned(a float64) float64 { return a + 0 }

var (
	errOverflow       = sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "value out of range: overflow")
	errUnderflow      = sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "value out of range: underflow")
	errDivisionByZero = sqlstate.Errorf(sqlstate.DivisionByZero, "division by zero")
)

// Calc computes one result after another. It belongs to one goroutine.
type Calc struct {
	// Err is the first failure. The results since then mean nothing.
	Err error
	// Undefined is set when a result is NULL.
	Undefined bool
	// Context, if not nil, ends what takes more than linear time.
	Context context.Context
	// Pool is charged for a result that outgrows the arguments.
	Pool *memctx.Pool

	// points holds those of the last path or polygon that was made.
	points Points
}

// Made returns about how many bytes the last path or polygon that was made will be stored in.
func (c *Calc) Made() int { return len(c.points) + 3*pointSize }

// Fail keeps an error, unless there is an earlier one.
func (c *Calc) Fail(err error) {
	if c.Err == nil {
		c.Err = err
	}
}

func (c *Calc) stopped() bool {
	if c.Err == nil && c.Context != nil {
		c.Err = context.Cause(c.Context)
	}
	return c.Err != nil
}

func (c *Calc) add(a, b float64) float64 {
	sum := a + b
	if isInf(sum) && !isInf(a) && !isInf(b) {
		c.Fail(errOverflow)
	}
	return sum
}

func (c *Calc) sub(a, b float64) float64 { return c.add(a, -b) }

func (c *Calc) mul(a, b float64) float64 {
	// The conversion keeps the product from being fused with a sum.
	product := float64(a * b)
	switch {
	case isInf(product) && !isInf(a) && !isInf(b):
		c.Fail(errOverflow)
	case product == 0 && a != 0 && b != 0:
		c.Fail(errUnderflow)
	}
	return product
}

func (c *Calc) div(a, b float64) float64 {
	quotient := a / b
	switch {
	case b == 0 && !math.IsNaN(a):
		c.Fail(errDivisionByZero)
	case isInf(quotient) && !isInf(a):
		c.Fail(errOverflow)
	case quotient == 0 && a != 0 && !isInf(b):
		c.Fail(errUnderflow)
	}
	return quotient
}

// cross is a·b - x·y.
func (c *Calc) cross(a, b, x, y float64) float64 { return c.sub(c.mul(a, b), c.mul(x, y)) }

func (c *Calc) mean(a, b float64) float64 { return c.div(c.add(a, b), 2) }

// hypot scales by the longer side, so that no square overflows.
func (c *Calc) hypot(x, y float64) float64 {
	long, short := max(math.Abs(x), math.Abs(y)), min(math.Abs(x), math.Abs(y))
	switch {
	case isInf(x) || isInf(y):
		return math.Inf(1)
	case short == 0:
		return long
	}
	ratio := short / long
	return c.mul(long, math.Sqrt(1+float64(ratio*ratio)))
}
