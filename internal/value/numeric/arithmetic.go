package numeric

import (
	"math"
	"math/big"
	"math/bits"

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
	case n.class == notANumber:
		return n
	case n.class != finite:
		return Number{class: -n.class}
	case n.big == nil && n.small != math.MinInt64:
		return Decimal(-n.small, n.scale)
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

// alignSmall returns both coefficients at the larger of the two scales, if they are int64s.
func alignSmall(a, b Number) (x, y int64, ok bool) {
	switch {
	case a.big != nil || b.big != nil:
		return 0, 0, false
	case a.scale < b.scale:
		x, ok = shiftSmall(a.small, int(b.scale-a.scale))
		return x, b.small, ok
	}
	y, ok = shiftSmall(b.small, int(a.scale-b.scale))
	return a.small, y, ok
}

// Add returns n + m, at the larger of their scales.
func (n Number) Add(m Number) Number {
	switch {
	case n.class == finite && m.class == finite:
	case n.class == finite:
		return m
	case m.class == finite || m.class == n.class:
		return n
	default:
		return nan
	}
	scale := max(n.Scale(), m.Scale())
	if x, y, ok := alignSmall(n, m); ok {
		if sum := x + y; (sum^x)&(sum^y) >= 0 {
			return Decimal(sum, int32(scale))
		}
	}
	sum := n.shifted(scale - n.Scale())
	return fromBig(sum.Add(sum, m.shifted(scale-m.Scale())), scale)
}

// Sub returns n - m, at the larger of their scales.
func (n Number) Sub(m Number) Number { return n.Add(m.Neg()) }

// Mul returns n * m, at the sum of their scales as far as that can be stored.
func (n Number) Mul(m Number) Number {
	product := n.MulExact(m)
	if product.scale > maxScale {
		return product.Round(maxScale)
	}
	return product
}

// MulExact is Mul for intermediate results: its scale has no limit.
func (n Number) MulExact(m Number) Number {
	if n.class != finite || m.class != finite {
		sign := n.Sign() * m.Sign()
		if n.IsNaN() || m.IsNaN() || sign == 0 {
			return nan
		}
		return Number{class: class(sign)}
	}
	if n.big == nil && m.big == nil {
		if product, ok := mulSmall(n.small, m.small); ok {
			return Decimal(product, n.scale+m.scale)
		}
	}
	product := n.shifted(0)
	return fromBig(product.Mul(product, m.shifted(0)), n.Scale()+m.Scale())
}

// Div returns n / m, rounded at the scale that PostgreSQL chooses.
func (n Number) Div(m Number) (Number, error) {
	if n.class != finite || m.class != finite || m.Sign() == 0 {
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
	if n.class != finite || m.class != finite || m.Sign() == 0 {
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
	case n.class != finite:
		return nan, nil
	case m.class != finite:
		return n, nil
	}
	return n.Sub(divide(n, m, 0, towardZero).MulExact(m)), nil
}

func divideSpecial(n, m Number) (Number, error) {
	switch {
	case n.IsNaN() || m.IsNaN() || n.class != finite && m.class != finite:
		return nan, nil
	case m.Sign() == 0:
		return Number{}, errDivisionByZero
	case m.class != finite:
		return Number{}, nil
	}
	return Number{class: class(n.Sign() * m.Sign())}, nil
}

// leadingDigit returns the weight and value of the first stored digit. Result
// scales depend on them, so on the base of the stored form.
func (n Number) leadingDigit() (weight, digit int) {
	if n.Sign() == 0 {
		return 0, 0
	}
	var buffer [24]byte
	text := n.magnitudeText(buffer[:0])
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
	up, down := max(places, 0), max(-places, 0)
	sign := int64(n.Sign() * m.Sign())
	if divisor, ok := shiftSmall(m.small, down); ok && n.big == nil && m.big == nil && up < len(powersOfTen) {
		high, low := bits.Mul64(magnitude(n.small), uint64(powersOfTen[up]))
		if by := magnitude(divisor); high < by {
			if quotient, rest := bits.Div64(high, low, by); quotient < math.MaxInt64 {
				if mode == halfAway && rest >= by-rest {
					quotient++
				}
				return Decimal(sign*int64(quotient), int32(scale))
			}
		}
	}
	divisor := m.shifted(down)
	quotient, rest := new(big.Int).QuoRem(n.shifted(up), divisor, new(big.Int))
	if mode == halfAway && rest.Lsh(rest, 1).CmpAbs(divisor) >= 0 {
		quotient.Add(quotient, big.NewInt(sign))
	}
	return fromBig(quotient, scale)
}

// Sqrt returns the square root, rounded at the scale that PostgreSQL chooses.
func (n Number) Sqrt() (Number, error) {
	if n.Sign() < 0 {
		return Number{}, sqlstate.Errorf(sqlstate.InvalidArgumentForPowerFunction, "cannot take square root of a negative number")
	}
	if n.class != finite {
		return n, nil
	}
	weight, _ := n.leadingDigit()
	return n.SqrtAt(min(max(minSignificant-(weight*baseDigits/2+1), n.Scale()), maxInexactScale)), nil
}

// SqrtAt returns the square root of a finite n that is not negative, rounded at a scale.
func (n Number) SqrtAt(scale int) Number {
	// One more digit, truncated, decides the rounding.
	square := divide(n, Int(1), 2*(scale+1), towardZero).shifted(0)
	return fromBig(square.Sqrt(square), scale+1).Round(scale)
}
