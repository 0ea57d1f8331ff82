package numeric

import (
	"math"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// maxExpArgument is where an exponential overflows, and its opposite where one is taken for zero.
const maxExpArgument = 6000

// inexactScale is the scale for a result whose first digit is worth about 10^order.
func inexactScale(order, least int) int {
	return min(max(minSignificant-order, least, 0), maxInexactScale)
}

// leadingDigits returns the first few stored digits of n, as a number that is to be multiplied by 10^exponent.
func (n Number) leadingDigits(count int) (digits float64, exponent int) {
	var buffer [2 * narrowDigits]byte
	text := n.magnitudeText(buffer[:0])
	place := len(text) - 1 - n.Scale()
	length := place&3 + 1 + (count-1)*baseDigits
	for len(text) < length {
		text = append(text, '0')
	}
	digits, _ = strconv.ParseFloat(string(text[:length]), 64)
	return digits, place + 1 - length
}

// lnOrder estimates the order of the logarithm of a positive n, as PostgreSQL does to choose scales.
func (n Number) lnOrder() int {
	distance := n.Sub(Int(1))
	switch {
	case distance.Sign() == 0:
		return 0
	case distance.Abs().Sub(Decimal(1, 1)).Sign() <= 0:
		return distance.integerDigits() - 1
	}
	digits, exponent := n.leadingDigits(2)
	return int(math.Log10(math.Abs(math.Log(digits) + float64(exponent)*math.Ln10)))
}

func (n Number) checkHasLogarithm() error {
	switch n.Sign() {
	case 0:
		return sqlstate.Errorf(sqlstate.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	case -1:
		return sqlstate.Errorf(sqlstate.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
	}
	return nil
}

// Ln returns the natural logarithm.
func (n Number) Ln() (Number, error) {
	if err := n.checkHasLogarithm(); err != nil || !n.IsFinite() {
		return n, err
	}
	order := n.lnOrder()
	scale := inexactScale(order, n.Scale())
	if result, certain := n.quickLn(scale); certain {
		return result, nil
	}
	bits, err := realBits(scale + max(order, 0))
	if err != nil {
		return n, err
	}
	return settle(lnReal(n.real(bits)), scale)
}

// Log returns the logarithm of m to the base n.
func (n Number) Log(m Number) (Number, error) {
	if n.IsNaN() || m.IsNaN() {
		return nan, nil
	}
	for _, operand := range [...]Number{n, m} {
		if err := operand.checkHasLogarithm(); err != nil {
			return n, err
		}
	}
	switch {
	case !n.IsFinite() && !m.IsFinite():
		return nan, nil
	case !n.IsFinite():
		return Number{}, nil
	case !m.IsFinite():
		return m, nil
	case n.Sub(Int(1)).Sign() == 0:
		return n, errDivisionByZero
	}
	baseOrder, order := n.lnOrder(), m.lnOrder()
	scale := inexactScale(order-baseOrder, max(n.Scale(), m.Scale()))
	if radix, fits := n.double(); fits && baseOrder >= 0 && math.Abs(math.Log(radix.high)) > 0.5 {
		if x, fits := m.double(); fits {
			if result, certain := x.ln().over(radix.ln()).round(scale); certain {
				return result, nil
			}
		}
	}
	// A base near 1 loses digits in its logarithm, and magnifies every error.
	bits, err := realBits(scale + max(order, 0) + 2*max(-baseOrder, 0))
	if err != nil {
		return n, err
	}
	return settle(newReal(bits).Quo(lnReal(m.real(bits)), lnReal(n.real(bits))), scale)
}

// expOrder is the order of e^x, by the constant with which PostgreSQL chooses scales.
func expOrder(x float64) int { return int(x * 0.434294481903252) }

// Exp returns e to the power n.
func (n Number) Exp() (Number, error) {
	switch {
	case n.class() == minusInfinity:
		return Number{}, nil
	case !n.IsFinite():
		return n, nil
	}
	x := n.float()
	switch {
	case x >= maxExpArgument:
		return n, errOverflow
	case x <= -maxExpArgument:
		return Decimal(0, maxInexactScale), nil
	}
	scale := inexactScale(expOrder(x), n.Scale())
	if exponent, fits := n.double(); fits && math.Abs(x) < maxDoubleExponent {
		if result, certain := exponent.exp().round(scale); certain {
			return result, nil
		}
	}
	bits, err := realBits(scale + expOrder(x) + len("6000"))
	if err != nil {
		return n, err
	}
	return settle(expReal(n.real(bits)), scale)
}
