package numeric

import (
	"math"
	"math/big"
	"slices"
	"sync"
)

// Most logarithms and powers have so few digits that 106 bits decide them, at a hundredth of the cost of big.Float.

// maxDoubleDigits is how many significant digits a double gives, with seven to spare after all its rounding.
const maxDoubleDigits = 22

// maxConvertedDigits is how many a double holds exactly.
const maxConvertedDigits = 31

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

// orderedSum is exactSum for an a whose last bit is worth no less than b's.
func orderedSum(a, b float64) double {
	sum := a + b
	return double{sum, b - (sum - a)}
}

func (a double) plus(b double) double {
	high, low := exactSum(a.high, b.high), exactSum(a.low, b.low)
	high = orderedSum(high.high, high.low+low.high)
	return orderedSum(high.high, high.low+low.low)
}

func (a double) times(b double) double {
	product := float64(a.high * b.high)
	return orderedSum(product, math.FMA(a.high, b.high, -product)+(a.high*b.low+a.low*b.high))
}

func (a double) over(b double) (quotient double) {
	for range 3 {
		digit := a.high / b.high
		quotient, a = quotient.plus(double{high: digit}), a.plus(b.times(double{high: -digit}))
	}
	return quotient
}

// inverseFactorials has 1/n! from n = 1, as far as exp needs them.
var inverseFactorials = func() (terms [11]double) {
	term := double{high: 1}
	for i := range terms {
		term = term.over(double{high: float64(i + 1)})
		terms[i] = term
	}
	return terms
}()

// twoSteps is into how many steps a doubling is divided.
const twoSteps = 64

var rootsOfTwo = sync.OnceValue(func() (roots *[twoSteps]double) {
	const bits = 160
	step := newReal(bits).SetInt64(2)
	for parts := 1; parts < twoSteps; parts *= 2 {
		step.Sqrt(step)
	}
	roots = new([twoSteps]double)
	for i, root := 0, newReal(bits).SetInt64(1); i < twoSteps; i, root = i+1, root.Mul(root, step) {
		roots[i].high, _ = root.Float64()
		roots[i].low, _ = newReal(bits).Sub(root, big.NewFloat(roots[i].high)).Float64()
	}
	return roots
})

// exp takes the nearest of the roots of two, and a series for what is left. That is so small that the later terms need only a float.
func (a double) exp() double {
	const preciseTerms = 5
	steps := math.Round(a.high * (twoSteps / math.Ln2))
	rest := a.plus(doubleLn2.times(double{high: -steps / twoSteps}))
	var sum double
	for _, term := range slices.Backward(inverseFactorials[preciseTerms:]) {
		sum.high = (sum.high + term.high) * rest.high
	}
	for _, term := range slices.Backward(inverseFactorials[:preciseTerms]) {
		sum = sum.plus(term).times(rest)
	}
	root, twos := rootsOfTwo()[int(steps)&(twoSteps-1)], math.Ldexp(1, int(math.Floor(steps/twoSteps)))
	sum = sum.times(root).plus(root)
	return double{sum.high * twos, sum.low * twos}
}

// ln corrects the processor's logarithm by a step of second order. Its error is absolute: near 1, fewer digits are right.
func (a double) ln() double {
	guess := math.Log(a.high)
	rest := a.times(double{high: -guess}.exp()).plus(double{high: -1})
	return rest.plus(double{high: -rest.high * rest.high / 2}).plus(double{high: guess})
}

// double returns n, if it has at most maxConvertedDigits, and as many after the point.
func (n Number) double() (x double, fits bool) {
	if n.big != nil || !n.IsFinite() || n.small.digits() > maxConvertedDigits || n.Scale() > maxConvertedDigits {
		return x, false
	}
	const half = 1 << 32
	x = exactSum(float64(n.small.high)*half*half, float64(n.small.low/half)*half).plus(double{high: float64(n.small.low % half)})
	for places := n.Scale(); places > 0; places -= maxDoubleDigits {
		x = x.over(double{high: math.Pow10(min(places, maxDoubleDigits))})
	}
	if n.isNegative() {
		x = double{-x.high, -x.low}
	}
	return x, true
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
