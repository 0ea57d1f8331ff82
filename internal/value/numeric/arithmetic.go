package numeric

import (
	"math/big"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// minSignificant is how many digits an inexact result has, at least.
	minSignificant = 16
	// maxInexactScale caps the scale that is chosen for an inexact result.
	maxInexactScale = 1000
)

// Neg returns -n.
func (n Number) Neg() Number {
	switch {
	case n.class() == notANumber:
		return n
	case n.class() != finite:
		return special(-n.class())
	case n.big == nil:
		return fromWide(n.small, !n.isNegative(), n.Scale())
	}
	coefficient := n.shifted(0)
	return fromBig(coefficient.Neg(coefficient), n.Scale())
}

// Abs returns |n|.
func (n Number) Abs() Number {
	if n.Sign() < 0 {
		return n.Neg()
	}
	return n
}

// alignSmall returns both magnitudes at the larger of the two scales, if they fit.
func alignSmall(a, b Number) (x, y wide, fits bool) {
	x, y, fits = a.small, b.small, true
	if places := b.Scale() - a.Scale(); places > 0 {
		x, fits = x.shifted(places)
	} else if places < 0 {
		y, fits = y.shifted(-places)
	}
	return x, y, fits && a.big == nil && b.big == nil
}

// Add returns n + m, at the larger of their scales.
func (n Number) Add(m Number) Number {
	switch {
	case n.class() == finite && m.class() == finite:
	case n.class() == finite:
		return m
	case m.class() == finite || m.class() == n.class():
		return n
	default:
		return nan
	}
	scale := max(n.Scale(), m.Scale())
	if x, y, fits := alignSmall(n, m); fits && n.isNegative() != m.isNegative() {
		difference, wrapped := x.minus(y)
		if wrapped {
			difference, _ = y.minus(x)
		}
		return fromWide(difference, n.isNegative() != wrapped, scale)
	} else if sum, sumFits := x.plus(y); fits && sumFits {
		return fromWide(sum, n.isNegative(), scale)
	}
	sum := n.shifted(scale - n.Scale())
	return fromBig(sum.Add(sum, m.shifted(scale-m.Scale())), scale)
}

// Sub returns n - m, at the larger of their scales.
func (n Number) Sub(m Number) Number { return n.Add(m.Neg()) }

// Mul returns n * m, at the sum of their scales as far as that can be stored.
func (n Number) Mul(m Number) Number {
	product := n.MulExact(m)
	if product.Scale() > maxScale {
		return product.Round(maxScale)
	}
	return product
}

// MulExact is Mul for intermediate results: its scale has no limit.
func (n Number) MulExact(m Number) Number {
	if n.class() != finite || m.class() != finite {
		sign := n.Sign() * m.Sign()
		if n.IsNaN() || m.IsNaN() || sign == 0 {
			return nan
		}
		return special(class(sign))
	}
	if n.big == nil && m.big == nil {
		if product, ok := n.small.timesWide(m.small); ok {
			return fromWide(product, n.isNegative() != m.isNegative(), n.Scale()+m.Scale())
		}
	}
	product := n.shifted(0)
	return fromBig(product.Mul(product, m.shifted(0)), n.Scale()+m.Scale())
}

// TimesPowerOfTen is exact.
func (n Number) TimesPowerOfTen(power int) Number {
	if power <= 0 || !n.IsFinite() {
		return n.MulExact(Decimal(1, int32(max(-power, 0))))
	}
	return fromBig(n.shifted(power), n.Scale())
}

// Div returns n / m, rounded at the scale that PostgreSQL chooses.
func (n Number) Div(m Number) (Number, error) {
	if n.class() != finite || m.class() != finite || m.Sign() == 0 {
		return divideSpecial(n, m)
	}
	nWeight, nFirst := n.leadingDigit()
	mWeight, mFirst := m.leadingDigit()
	weight := nWeight - mWeight
	if nFirst <= mFirst {
		weight--
	}
	scale := min(max(minSignificant-weight*baseDigits, n.Scale(), m.Scale()), maxInexactScale)
	return divide(n, m, scale, halfAway), nil
}

// Quo returns n / m, truncated to an integer.
func (n Number) Quo(m Number) (Number, error) {
	if n.class() != finite || m.class() != finite || m.Sign() == 0 {
		return divideSpecial(n, m)
	}
	return divide(n, m, 0, towardZero), nil
}

// Mod returns the remainder of Quo, which has n's sign.
func (n Number) Mod(m Number) (Number, error) {
	switch {
	case n.IsNaN() || m.IsNaN():
		return nan, nil
	case m.Sign() == 0:
		return Number{}, errDivisionByZero
	case n.class() != finite:
		return nan, nil
	case m.class() != finite:
		return n, nil
	}
	return n.Sub(divide(n, m, 0, towardZero).MulExact(m)), nil
}

func divideSpecial(n, m Number) (Number, error) {
	switch {
	case n.IsNaN() || m.IsNaN() || n.class() != finite && m.class() != finite:
		return nan, nil
	case m.Sign() == 0:
		return Number{}, errDivisionByZero
	case m.class() != finite:
		return Number{}, nil
	}
	return special(class(n.Sign() * m.Sign())), nil
}

// leadingDigit returns the weight and value of the first stored digit. Result
// scales depend on them, so on the base of the stored form.
func (n Number) leadingDigit() (weight, digit int) {
	if n.small.isZero() {
		return 0, 0
	}
	if n.big == nil && n.small.high == 0 {
		place := narrowLength(n.small.low) - n.Scale() - 1
		// The digit is what is left when so many of the coefficient's own are cut off, or added.
		cut := place&^3 + n.Scale()
		if cut <= 0 {
			return place >> 2, int(n.small.low * powersOfTen[-cut].low)
		}
		return place >> 2, int(n.small.low / powersOfTen[cut].low)
	}
	text := n.magnitudeText(nil)
	place := len(text) - 1 - n.Scale()
	for _, c := range append(text, "000"...)[:place&3+1] {
		digit = digit*10 + int(c-'0')
	}
	return place >> 2, digit
}

type rounding bool

const (
	towardZero rounding = false
	halfAway   rounding = true
)

// divide returns n / m at a scale that is not negative. Both are finite, and m is not zero.
func divide(n, m Number, scale int, mode rounding) Number {
	places := scale - n.Scale() + m.Scale()
	if by := m.small.low; m.small.high == 0 && m.big == nil && n.big == nil && places >= 0 {
		if dividend, fits := n.small.shifted(places); fits {
			return fromWide(dividend.rounded(by, mode), n.isNegative() != m.isNegative(), scale)
		}
	}
	up, down := max(places, 0), max(-places, 0)
	dividend, dividendFits := n.small.shifted(up)
	if by, fits := m.small.shifted(down); fits && dividendFits && n.big == nil && m.big == nil {
		quotient, rest := dividend.dividedWide(by)
		// There is a rest only if the divisor is at least 2, which leaves room to round up.
		missing, _ := by.minus(rest)
		if _, belowHalf := rest.minus(missing); mode == halfAway && !belowHalf {
			quotient, _ = quotient.plus(wide{low: 1})
		}
		return fromWide(quotient, n.isNegative() != m.isNegative(), scale)
	}
	divisor := m.shifted(down)
	quotient, rest := new(big.Int).QuoRem(n.shifted(up), divisor, new(big.Int))
	if mode == halfAway && rest.Lsh(rest, 1).CmpAbs(divisor) >= 0 {
		quotient.Add(quotient, big.NewInt(int64(n.Sign()*m.Sign())))
	}
	return fromBig(quotient, scale)
}

// Sqrt returns the square root, rounded at the scale that PostgreSQL chooses.
func (n Number) Sqrt() (Number, error) {
	if n.Sign() < 0 {
		return Number{}, sqlstate.Errorf(sqlstate.InvalidArgumentForPowerFunction, "cannot take square root of a negative number")
	}
	if n.class() != finite {
		return n, nil
	}
	weight, _ := n.leadingDigit()
	return n.SqrtAt(min(max(minSignificant-(weight*baseDigits/2+1), n.Scale()), maxInexactScale)), nil
}

// SqrtAt returns the square root of a finite n that is not negative, rounded at a scale.
func (n Number) SqrtAt(scale int) Number {
	// One more digit, truncated, decides the rounding.
	square := divide(n, Int(1), 2*(scale+1), towardZero)
	if square.big == nil {
		return fromWide(wide{low: square.small.root()}, false, scale+1).Round(scale)
	}
	return fromBig(new(big.Int).Sqrt(square.big), scale+1).Round(scale)
}
