package numeric

import (
	"math/big"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// PostgreSQL raises to a power with rounded intermediates, and picks the scale from
// a float's logarithm. Within these limits neither can change the result.
const (
	// maxPowerBaseDigits keeps the logarithm of a power well clear of the next integer.
	maxPowerBaseDigits = 11
	// maxRoundedPowerDigits is fewer than the intermediates keep.
	maxRoundedPowerDigits = 20
	maxIntegerPowerDigits = 1000
)

// Pow returns n to the power m. It refuses unless m is an integer and the exact
// result is short enough for PostgreSQL to find it too.
func (n Number) Pow(m Number) (Number, error) {
	exponent, scale, small := m.TrimScale().Parts()
	switch {
	case n.IsNaN() || m.IsNaN():
	case n.Sign() == 0 && m.Sign() < 0:
		return Number{}, sqlstate.Errorf(sqlstate.InvalidArgumentForPowerFunction, "zero raised to a negative power is undefined")
	case n.Sign() < 0 && scale != 0:
		return Number{}, sqlstate.Errorf(sqlstate.InvalidArgumentForPowerFunction, "a negative number raised to a non-integer power yields a complex result")
	case n.IsFinite() && small && scale == 0 && magnitude(exponent) <= maxIntegerPowerDigits:
		if power, ok := n.integerPower(int(exponent), max(n.Scale(), m.Scale())); ok {
			return power, nil
		}
	}
	return Number{}, sqlstate.Unsupported("a numeric power that is not a short exact product").
		WithHint("Write it as a multiplication.")
}

func (n Number) integerPower(exponent, minScale int) (Number, bool) {
	trimmed, factors := n.TrimScale(), max(exponent, -exponent)
	if trimmed.big != nil || magnitude(trimmed.small) >= uint64(powersOfTen[maxPowerBaseDigits]) || trimmed.scale > maxPowerBaseDigits {
		return Number{}, false
	}
	coefficient := trimmed.shifted(0)
	product := fromBig(coefficient.Exp(coefficient, big.NewInt(int64(factors)), nil), trimmed.Scale()*factors)
	digits := product.integerDigits() + product.Scale()
	limit := maxRoundedPowerDigits
	if exponent == 2 || exponent > 0 && n.scale == 0 {
		limit = maxIntegerPowerDigits
	}
	if digits > limit || product.scale > maxRoundedPowerDigits+2 {
		return Number{}, false
	}
	// order is the product's logarithm, truncated toward zero.
	order := 0
	if product.Sign() != 0 {
		order = product.integerDigits() - 1
		if order < 0 && magnitude(trimmed.small) != 1 {
			order++
		}
	}
	if exponent < 0 {
		return divide(Int(1), product, min(max(minSignificant+order, minScale), maxInexactScale), halfAway), true
	}
	return product.Round(min(max(minSignificant-order, minScale), maxInexactScale)), true
}
