package builtin

import (
	"math"
	"math/bits"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

var (
	errDivisionByZero = sqlstate.Errorf(sqlstate.DivisionByZero, "division by zero")

	int2Width = integerWidth{"int2", 16, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "smallint out of range"), "smallint"}
	int4Width = integerWidth{"int4", 32, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "integer out of range"), "integer"}
	int8Width = integerWidth{"int8", 64, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "bigint out of range"), "bigint"}

	integerWidths = [...]*integerWidth{&int2Width, &int4Width, &int8Width}
)

// integerPairs lists the operand types of the integer operators, with their result's width.
var integerPairs = [...]struct {
	prefix, args string
	result       *integerWidth
}{
	{"int2", "(int2,int2)", &int2Width}, {"int24", "(int2,int4)", &int4Width}, {"int28", "(int2,int8)", &int8Width},
	{"int42", "(int4,int2)", &int4Width}, {"int4", "(int4,int4)", &int4Width}, {"int48", "(int4,int8)", &int8Width},
	{"int82", "(int8,int2)", &int8Width}, {"int84", "(int8,int4)", &int8Width}, {"int8", "(int8,int8)", &int8Width},
}

// integerWidth is one of the integer types. Its kernels compute in 64 bits, gather
// any overflow without a branch, and report it after the batch.
type integerWidth struct {
	name       string
	bits       uint8
	outOfRange error
	sqlName    string
}

func (r *registry) addIntegers() {
	for _, pair := range integerPairs {
		r.add(pair.prefix+"pl"+pair.args, pair.result.operator('+', pair.result.add))
		r.add(pair.prefix+"mi"+pair.args, pair.result.operator('-', pair.result.subtract))
		r.add(pair.prefix+"mul"+pair.args, pair.result.operator('*', pair.result.multiply))
		r.add(pair.prefix+"div"+pair.args, pair.result.operator('/', pair.result.divide))
	}
	for _, w := range integerWidths {
		one, two, shift := "("+w.name+")", "("+w.name+","+w.name+")", "("+w.name+",int4)"
		r.add(w.name+"mod"+two, w.operator('%', integerModulo))
		r.add("mod"+two, w.operator('%', integerModulo))
		r.add(w.name+"up"+one, copyWords)
		r.add(w.name+"um"+one, fn1(w.negate))
		r.add(w.name+"abs"+one, fn1(w.abs))
		r.add("abs"+one, fn1(w.abs))
		if w != &int2Width {
			r.add("gcd"+two, fn2(w.gcd))
			r.add("lcm"+two, fn2(w.lcm))
		}

		r.add(w.name+"and"+two, total2(func(a, b int64) int64 { return a & b }))
		r.add(w.name+"or"+two, total2(func(a, b int64) int64 { return a | b }))
		r.add(w.name+"xor"+two, total2(func(a, b int64) int64 { return a ^ b }))
		r.add(w.name+"not"+one, total1(func(a int64) int64 { return ^a }))
		// C widens a smallint to 32 bits first, and the processor then masks the count.
		countMask := int64(max(w.bits, 32) - 1)
		r.add(w.name+"shl"+shift, total2(func(a, n int64) int64 { return w.wrap(a << (n & countMask)) }))
		r.add(w.name+"shr"+shift, total2(func(a, n int64) int64 { return a >> (n & countMask) }))
	}
}

// IntegerOperation describes an operator on two integers.
type IntegerOperation struct {
	// Operator is one of + - * / %, or 0.
	Operator byte
	width    *integerWidth
}

func (w *integerWidth) operator(operator byte, kernel Kernel) Function {
	f := fromKernel(kernel)
	f.Integer = IntegerOperation{operator, w}
	return f
}

// Try computes one result, if the operands are such that nothing but its width can go wrong, and that does not.
func (o IntegerOperation) Try(a, b int64) (result int64, known bool) {
	// Neither a sum of 63 bits nor a product of two times 32 can overflow.
	known = a<<1>>1 == a && b<<1>>1 == b
	switch {
	case o.Operator == '+':
		result = a + b
	case o.Operator == '-':
		result = a - b
	case o.Operator == '*':
		result, known = a*b, a == int64(int32(a)) && b == int64(int32(b))
	case b <= 0:
		return 0, false
	case o.Operator == '/':
		result = a / b
	default:
		result = a % b
	}
	return result, known && o.width.wrap(result) == result
}

// copyWords returns its argument.
var copyWords = fromKernel(func(c *Call) error {
	in, out := c.Args[0].Words, c.Out.Words
	for _, row := range c.Rows {
		out[row] = in[row]
	}
	return nil
})

func (w *integerWidth) unusedBits() uint8 { return (64 - w.bits) & 63 }

func (w *integerWidth) lowest() int64 { return math.MinInt64 >> w.unusedBits() }

// wrap keeps the low bits of v, sign-extended.
func (w *integerWidth) wrap(v int64) int64 { return v << w.unusedBits() >> w.unusedBits() }

func (w *integerWidth) narrow(v int64) (int64, error) { return v, w.failIf(w.wrap(v) != v) }

func (w *integerWidth) failIf(overflow bool) error {
	if overflow {
		return w.outOfRange
	}
	return nil
}

func (w *integerWidth) negate(v int64) (int64, error) { return -v, w.failIf(v == w.lowest()) }

func (w *integerWidth) abs(v int64) (int64, error) { return max(v, -v), w.failIf(v == w.lowest()) }

func (w *integerWidth) gcd(a, b int64) (int64, error) {
	for b != 0 {
		a, b = b, a%b
	}
	return w.abs(a)
}

func (w *integerWidth) lcm(a, b int64) (int64, error) {
	if a == 0 || b == 0 {
		return 0, nil
	}
	divisor, err := w.gcd(a, b)
	a /= divisor
	high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	return int64(low), w.failIf(err != nil || high != 0 || low >= uint64(-w.lowest()))
}

func (w *integerWidth) add(c *Call) error {
	a, b, out := c.Args[0].Words, c.Args[1].Words, c.Out.Words
	var overflow int64
	for _, row := range c.Rows {
		x, y := a[row], b[row]
		sum := x + y
		overflow |= (sum ^ x) & (sum ^ y)
		out[row] = sum
	}
	return w.failIf(overflow < 0 || !w.holds(c))
}

func (w *integerWidth) subtract(c *Call) error {
	a, b, out := c.Args[0].Words, c.Args[1].Words, c.Out.Words
	var overflow int64
	for _, row := range c.Rows {
		x, y := a[row], b[row]
		difference := x - y
		overflow |= (x ^ y) & (x ^ difference)
		out[row] = difference
	}
	return w.failIf(overflow < 0 || !w.holds(c))
}

func (w *integerWidth) multiply(c *Call) error {
	a, b, out := c.Args[0].Words, c.Args[1].Words, c.Out.Words
	var overflow int64
	for _, row := range c.Rows {
		x, y := a[row], b[row]
		high, low := bits.Mul64(uint64(x), uint64(y))
		// The signed product's high half must be the sign of its low half.
		overflow |= (int64(high) - x>>63&y - y>>63&x) ^ int64(low)>>63
		out[row] = int64(low)
	}
	return w.failIf(overflow != 0 || !w.holds(c))
}

// holds reports whether every result of the call is within the width.
func (w *integerWidth) holds(c *Call) bool {
	if w.bits == 64 {
		return true
	}
	out, lowest := c.Out.Words, w.lowest()
	var spread uint64
	for _, row := range c.Rows {
		spread |= uint64(out[row] - lowest)
	}
	return spread>>w.bits == 0
}

func (w *integerWidth) divide(c *Call) error {
	a, b, out, lowest := c.Args[0].Words, c.Args[1].Words, c.Out.Words, w.lowest()
	for _, row := range c.Rows {
		x, y := a[row], b[row]
		switch {
		case y == 0:
			return errDivisionByZero
		case (x|y)>>32 == 0:
			// Many processors divide 32 bits several times faster than 64.
			out[row] = int64(uint32(x) / uint32(y))
		case y == -1 && x == lowest:
			return w.outOfRange
		default:
			out[row] = x / y
		}
	}
	return nil
}

func integerModulo(c *Call) error {
	a, b, out := c.Args[0].Words, c.Args[1].Words, c.Out.Words
	for _, row := range c.Rows {
		x, y := a[row], b[row]
		switch {
		case y == 0:
			return errDivisionByZero
		case (x|y)>>32 == 0:
			out[row] = int64(uint32(x) % uint32(y))
		default:
			out[row] = x % y
		}
	}
	return nil
}
