package numeric

import (
	"math/big"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// maxFactorial is the largest number whose factorial can be stored.
const maxFactorial = 32177

// GCD returns the greatest common divisor, at the larger of the two scales.
func (n Number) GCD(m Number) Number {
	if !n.IsFinite() || !m.IsFinite() {
		return nan
	}
	scale := max(n.Scale(), m.Scale())
	return fromBig(new(big.Int).GCD(nil, nil, n.shifted(scale-n.Scale()), m.shifted(scale-m.Scale())), scale)
}

// LCM returns the least common multiple, at the larger of the two scales.
func (n Number) LCM(m Number) Number {
	divisor := n.GCD(m)
	if divisor.IsNaN() || divisor.Sign() == 0 {
		return divisor
	}
	return divide(n, divisor, 0, towardZero).MulExact(m).Abs().Round(divisor.Scale())
}

// Factorial returns n!.
func Factorial(n int64) (Number, error) {
	switch {
	case n < 0:
		return Number{}, sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "factorial of a negative number is undefined")
	case n > maxFactorial:
		return Number{}, errOverflow
	}
	return fromBig(new(big.Int).MulRange(1, n), 0), nil
}
