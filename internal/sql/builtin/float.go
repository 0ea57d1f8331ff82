package builtin

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

var (
	errFloatOverflow  = sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "value out of range: overflow")
	errFloatUnderflow = sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "value out of range: underflow")
)

// floatWidth is the precision to which an operator rounds its result.
type floatWidth interface{ float32 | float64 }

// floatPairs lists the operand types of the float operators. Only the first gives a float4.
var floatPairs = [...]struct{ prefix, args string }{
	{"float4", "(float4,float4)"}, {"float48", "(float4,float8)"},
	{"float84", "(float8,float4)"}, {"float8", "(float8,float8)"},
}

func (r *registry) addFloats() {
	addFloatOperators[float32](r, floatPairs[0].prefix, floatPairs[0].args)
	for _, pair := range floatPairs[1:] {
		addFloatOperators[float64](r, pair.prefix, pair.args)
	}
	for _, name := range [...]string{"float4", "float8"} {
		one := "(" + name + ")"
		r.add(name+"up"+one, copyWords)
		r.add(name+"um"+one, total1(func(x float64) float64 { return -x }))
		r.add(name+"abs"+one, total1(math.Abs))
		r.add("abs"+one, total1(math.Abs))
	}
	r.add("pi()", fromKernel(func(c *Call) error {
		for _, row := range c.Rows {
			c.Out.Words[row] = floatWord(math.Pi)
		}
		return nil
	}))
	r.add("round(float8)", total1(math.RoundToEven))
	r.add("trunc(float8)", total1(math.Trunc))
	r.add("ceil(float8)", total1(math.Ceil))
	r.add("ceiling(float8)", total1(math.Ceil))
	r.add("floor(float8)", total1(math.Floor))
	r.add("sign(float8)", total1(func(x float64) float64 { return float64(boolWord(x > 0) - boolWord(x < 0)) }))
	r.add("sqrt(float8)", fn1(floatSqrt))
	r.add("dsqrt(float8)", fn1(floatSqrt))
	r.addFloatMath()
}

func addFloatOperators[F floatWidth](r *registry, prefix, args string) {
	r.add(prefix+"pl"+args, fromKernel(func(c *Call) error { return floatAdd[F](c, 0) }))
	r.add(prefix+"mi"+args, fromKernel(func(c *Call) error { return floatAdd[F](c, math.MinInt64) }))
	r.add(prefix+"mul"+args, fromKernel(floatMultiply[F]))
	r.add(prefix+"div"+args, fromKernel(floatDivide[F]))
}

func infinite(x float64) bool { return math.Abs(x) > math.MaxFloat64 }

// floatAdd flips the given bits of its second operand first: the sign, to subtract.
func floatAdd[F floatWidth](c *Call, flip int64) error {
	a, b, out := c.Args[0].Words, c.Args[1].Words, c.Out.Words
	for _, row := range c.Rows {
		x, y := wordFloat(a[row]), wordFloat(b[row]^flip)
		sum := float64(F(x) + F(y))
		if infinite(sum) && !infinite(x) && !infinite(y) {
			return errFloatOverflow
		}
		out[row] = floatWord(sum)
	}
	return nil
}

func floatMultiply[F floatWidth](c *Call) error {
	a, b, out := c.Args[0].Words, c.Args[1].Words, c.Out.Words
	for _, row := range c.Rows {
		x, y := wordFloat(a[row]), wordFloat(b[row])
		product := float64(F(x) * F(y))
		switch {
		case infinite(product) && !infinite(x) && !infinite(y):
			return errFloatOverflow
		case product == 0 && x != 0 && y != 0:
			return errFloatUnderflow
		}
		out[row] = floatWord(product)
	}
	return nil
}

func floatDivide[F floatWidth](c *Call) error {
	a, b, out := c.Args[0].Words, c.Args[1].Words, c.Out.Words
	for _, row := range c.Rows {
		x, y := wordFloat(a[row]), wordFloat(b[row])
		quotient := float64(F(x) / F(y))
		switch {
		case y == 0 && !math.IsNaN(x):
			return errDivisionByZero
		case infinite(quotient) && !infinite(x):
			return errFloatOverflow
		case quotient == 0 && x != 0 && !infinite(y):
			return errFloatUnderflow
		}
		out[row] = floatWord(quotient)
	}
	return nil
}

func floatSqrt(x float64) (float64, error) {
	if x < 0 {
		return 0, sqlstate.Errorf(sqlstate.InvalidArgumentForPowerFunction, "cannot take square root of a negative number")
	}
	return math.Sqrt(x), nil
}
