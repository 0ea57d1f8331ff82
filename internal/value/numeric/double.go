package numeric

import "math"

// Most logarithms and powers have so few digits that 106 bits decide them, at a hundredth of the cost of big.Float.

// maxDoubleDigits is how many significant digits a double gives, with seven to spare after all its rounding.
const maxDoubleDigits = 22

// maxDoubleExponent bounds the argument of exp.
const maxDoubleExponent = 40

// double is the sum of two floats, of which low lies below high's last bit.
// Conversions keep the compiler from fusing operations whose rounding matters.
type double struct{ high, low float64 }

var doubleLn2 = double{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}

// exactSum returns a + b with its rounding error.
func exactSum(a, b float64) double {
	sum := a + b
	part := sum - a
	return double{sum, (a - (sum - part)) + (b - part)}
}

func (a double) plus(b double) double {
	high, low := exactSum(a.high, b.high), exactSum(a.low, b.low)
	high = exactSum(high.high, high.low+low.high)
	return exactSum(high.high, high.low+low.low)
}

func (a double) times(b double) double {
	product := float64(a.high * b.high)
	return exactSum(product, math.FMA(a.high, b.high, -product)+(a.high*b.low+a.low*b.high))
}

func (a double) over(b double) (quotient double) {
	for range 3 {
		digit := a.high / b.high
		quotient, a = quotient.plus(double{high: digit}), a.plus(b.times(double{high: -digit}))
	}
	return quotient
}

// inverseFactorials has 1/n! from n = 1, as far as exp needs them.
var inverseFactorials = func() (terms [10]double) {
	term := double{high: 1}
	for i := range terms {
		term = term.over(double{high: float64(i + 1)})
		terms[i] = term
	}
	return terms
}()

// exp works on the result less one, which keeps the precision through the squarings.
func (a double) exp() double {
	const halvings = 7
	twos := math.Round(a.high / math.Ln2)
	part := a.plus(doubleLn2.times(double{high: -twos})).times(double{high: 1.0 / (1 << halvings)})
	var sum double
	for i := len(inverseFactorials) - 1; i >= 0; i-- {
		sum = sum.plus(inverseFactorials[i]).times(part)
	}
	for range halvings {
		sum = sum.times(sum.plus(double{high: 2}))
	}
	return sum.plus(double{high: 1}).times(double{high: math.Ldexp(1, int(twos))})
}

// ln corrects the processor's logarithm by a step of second order. Its error is absolute: near 1, fewer digits are right.
func (a double) ln() double {
	guess := math.Log(a.high)
	rest := a.times(double{high: -guess}.exp()).plus(double{high: -1})
	return rest.plus(double{high: -rest.high * rest.high / 2}).plus(double{high: guess})
}

// double returns n, if it has at most 15 digits and as many after the point.
func (n Number) double() (_ double, fits bool) {
	coefficient, scale, fits := n.Parts()
	if !fits || magnitude(coefficient) >= 1e15 || scale > 15 {
		return double{}, false
	}
	return double{high: float64(coefficient)}.over(double{high: math.Pow10(int(scale))}), true
}

// round returns a at a scale, unless that takes more digits than are sure, or a is near a tie.
// a's error must be below 1e-29 times the greater of itself and 1.
func (a double) round(scale int) (_ Number, certain bool) {
	if scale > maxDoubleDigits || math.Abs(a.high) >= math.Pow10(maxDoubleDigits-scale) {
		return Number{}, false
	}
	const split = 1 << 32
	scaled := a.times(double{high: math.Pow10(scale)})
	upper := math.Round(scaled.high / split)
	rest := scaled.plus(double{high: -upper * split})
	lower := math.Round(rest.high)
	whole := Decimal(int64(upper), int32(scale)).MulExact(Int(split)).Add(Decimal(int64(lower), int32(scale)))
	return whole, math.Abs(rest.high-lower) < 0.4999
}

func (n Number) quickLn(scale int) (_ Number, certain bool) {
	x, fits := n.double()
	if !fits {
		return Number{}, false
	}
	return x.ln().round(scale)
}
