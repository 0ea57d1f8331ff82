package numeric

import (
	"math"
	"math/big"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
)

const (
	// maxExactPowerDigits is the longest power that is found as an exact product.
	maxExactPowerDigits = 2 * maxIntegerDigits
	// estimateScale is the precision of the logarithm from which PostgreSQL chooses a power's scale.
	estimateScale = 8
)

// Pow returns n to the power m.
func (n Number) Pow(m Number, release *version.Release) (Number, error) {
	whole := m.TrimScale()
	switch {
	case n.IsNaN() && m.Sign() == 0, m.IsNaN() && n.Sub(Int(1)).Sign() == 0:
		return Int(1), nil
	case n.IsNaN() || m.IsNaN():
		return nan, nil
	case n.Sign() == 0 && m.Sign() < 0:
		return Number{}, sqlstate.Errorf(sqlstate.InvalidArgumentForPowerFunction, "zero raised to a negative power is undefined")
	case n.Sign() < 0 && whole.Scale() != 0:
		return Number{}, sqlstate.Errorf(sqlstate.InvalidArgumentForPowerFunction, "a negative number raised to a non-integer power yields a complex result")
	}
	var power Number
	var err error
	switch exponent, scale, small := whole.Parts(); {
	case !n.IsFinite() || !m.IsFinite():
		power = infinitePower(n.Abs(), m)
	case small && scale == 0 && exponent == int64(int32(exponent)):
		power, err = n.Abs().integerPower(int(exponent), m.Scale(), release)
	case n.Sign() == 0:
		power = Decimal(0, minSignificant)
	default:
		power, err = n.Abs().realPower(m)
	}
	if n.Sign() >= 0 {
		return power, err
	}
	if rest, _ := whole.Mod(Int(2)); rest.IsFinite() && rest.Sign() != 0 {
		power = power.Neg()
	}
	return power, err
}

// infinitePower takes an n that is not negative.
func infinitePower(n, m Number) Number {
	switch n.Sub(Int(1)).Sign() * m.Sign() {
	case 0:
		return Int(1)
	case 1:
		return special(infinity)
	}
	return Number{}
}

// powerOrder estimates the logarithm of n^exponent. It is not certain if rounding decides its whole part.
func (n Number) powerOrder(exponent int) (order float64, certain bool) {
	if n.Sign() == 0 {
		return 0, true
	}
	digits, shift := n.leadingDigits(4)
	log := math.Log10(digits)
	if whole := math.Round(log); digits == math.Pow10(int(whole)) {
		return float64(exponent) * (whole + float64(shift)), true
	}
	order = float64(exponent) * (log + float64(shift))
	return order, math.Round(order) == 0 || math.Abs(order-math.Round(order)) > 1e-14*math.Abs(float64(exponent))*(1+math.Abs(float64(shift))/16)
}

// integerPower takes an n that is not negative.
func (n Number) integerPower(exponent, exponentScale int, release *version.Release) (Number, error) {
	order, certain := n.powerOrder(exponent)
	scale, zeroScale := inexactScale(int(order), max(n.Scale(), exponentScale)), maxInexactScale
	if !release.Has(version.PreciseIntegerPowers) {
		scale, certain = inexactScale(0, n.Scale()), true
		zeroScale = scale
	}
	switch {
	case order > maxIntegerDigits:
		return n, errOverflow
	case order+1 < -float64(zeroScale):
		return Decimal(0, int32(zeroScale)), nil
	case !certain && inexactScale(int(order)-1, max(n.Scale(), exponentScale)) != scale:
		return n, errUncertain
	}
	trimmed, factors := n.TrimScale(), max(exponent, -exponent)
	if length := max(len(trimmed.magnitudeText(nil)), trimmed.Scale()); length*factors > maxExactPowerDigits {
		return n.raise(Int(int64(exponent)), int(order), scale)
	}
	coefficient := trimmed.shifted(0)
	product := fromBig(coefficient.Exp(coefficient, big.NewInt(int64(factors)), nil), trimmed.Scale()*factors)
	if exponent < 0 {
		return divide(Int(1), product, scale, halfAway), nil
	}
	return product.Round(scale), nil
}

// realPower takes a positive n.
func (n Number) realPower(m Number) (Number, error) {
	roughScale := max(estimateScale-n.lnOrder(), 0)
	rough, err := n.roughLn(roughScale)
	if err != nil {
		return n, err
	}
	x := rough.MulExact(m).Round(roughScale).float()
	switch {
	case x >= maxExpArgument:
		return n, errOverflow
	case x <= -maxExpArgument:
		return Decimal(0, maxInexactScale), nil
	}
	return n.raise(m, expOrder(x), inexactScale(expOrder(x), max(n.Scale(), m.Scale())))
}

func (n Number) roughLn(scale int) (Number, error) {
	if result, certain := n.quickLn(scale); certain {
		return result, nil
	}
	bits, err := realBits(scale + estimateScale)
	if err != nil {
		return n, err
	}
	return nearReal(lnReal(n.real(bits)), scale), nil
}

// raise finds a power of the given order through its logarithm.
func (n Number) raise(m Number, order, scale int) (Number, error) {
	x, fits := n.double()
	// The exponent magnifies the logarithm's error.
	if exponent, alsoFits := m.double(); fits && alsoFits && math.Abs(exponent.high) < maxDoubleExponent {
		if product := x.ln().times(exponent); math.Abs(product.high) < maxDoubleExponent {
			if result, certain := product.exp().round(scale); certain {
				return result, nil
			}
		}
	}
	bits, err := realBits(max(scale+order, 0) + max(m.integerDigits(), 0) + len("6000"))
	if err != nil {
		return n, err
	}
	return settle(expReal(newReal(bits).Mul(lnReal(n.real(bits)), m.real(bits))), scale)
}
