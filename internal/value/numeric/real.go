package numeric

import (
	"math"
	"math/big"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// PostgreSQL finds logarithms and powers with about 8 digits more than it shows. So a
// correctly rounded result is the same as its own, unless that is very near to a tie.
const (
	// tieDigits is how many further digits must differ from those of a tie.
	tieDigits = 7
	// spareDigits are computed beyond those, against rounding along the way.
	spareDigits = tieDigits + 12
	// maxRealDigits bounds the time that a series takes.
	maxRealDigits = 8000
	// keptLn2Bits is the precision of the logarithm of 2 that is kept.
	keptLn2Bits = 1024
)

var errUncertain = sqlstate.Unsupported("a logarithm or power whose last digit is uncertain")

// realBits returns the precision for a result of so many significant digits.
func realBits(digits int) (uint, error) {
	if digits > maxRealDigits {
		return 0, sqlstate.Unsupported("a logarithm or power that needs more than %d digits", maxRealDigits)
	}
	return uint(float64(max(digits, 1)+spareDigits)*math.Ln10/math.Ln2) + 1, nil
}

func newReal(bits uint) *big.Float { return new(big.Float).SetPrec(bits) }

func (n Number) real(bits uint) *big.Float {
	x := newReal(bits).SetInt(n.shifted(0))
	return x.Quo(x, newReal(bits).SetInt(bigPowerOfTen(n.Scale())))
}

func (n Number) float() float64 {
	if x, fits := n.double(); fits {
		return x.high
	}
	f, _ := n.real(128).Float64()
	return f
}

// nearReal returns the nearest Number of a scale, with ties either way.
func nearReal(x *big.Float, scale int) Number {
	scaled := newReal(x.Prec()).SetInt(bigPowerOfTen(scale))
	coefficient, _ := scaled.Mul(scaled, x).Add(scaled, big.NewFloat(0.5*float64(x.Sign()))).Int(nil)
	return fromBig(coefficient, scale)
}

// settle rounds x at a scale, or fails if PostgreSQL might round it the other way.
func settle(x *big.Float, scale int) (Number, error) {
	longer := nearReal(x, scale+tieDigits)
	if rest := longer.Sub(longer.Trunc(scale)).Abs(); rest.Sub(Decimal(5, int32(scale+1))).Sign() == 0 {
		return Number{}, errUncertain
	}
	return longer.Round(scale), nil
}

// negligible reports whether adding a term no longer changes a sum.
func negligible(term, sum *big.Float) bool {
	return term.Sign() == 0 || sum.MantExp(nil)-term.MantExp(nil) > int(sum.Prec())
}

// lnNearOne sums 2(z + z^3/3 + z^5/5...), where z is (x-1)/(x+1).
func lnNearOne(x *big.Float) *big.Float {
	bits, one := x.Prec(), big.NewFloat(1)
	power := newReal(bits).Quo(newReal(bits).Sub(x, one), newReal(bits).Add(x, one))
	square, sum, term, divisor := newReal(bits).Mul(power, power), newReal(bits).Set(power), newReal(bits).Set(power), newReal(64)
	for k := int64(3); !negligible(term, sum); k += 2 {
		sum.Add(sum, term.Quo(power.Mul(power, square), divisor.SetInt64(k)))
	}
	return sum.SetMantExp(sum, 1)
}

var keptLn2 = sync.OnceValue(func() *big.Float { return lnNearOne(newReal(keptLn2Bits).SetInt64(2)) })

// lnReal takes a positive x, and keeps its precision.
func lnReal(x *big.Float) *big.Float {
	bits, mantissa := x.Prec(), new(big.Float)
	twos := x.MantExp(mantissa)
	if mantissa.Cmp(big.NewFloat(math.Sqrt2/2)) < 0 {
		mantissa.SetMantExp(mantissa, 1)
		twos--
	}
	sum := lnNearOne(mantissa)
	if twos == 0 {
		return sum
	}
	ln2 := keptLn2()
	if bits >= keptLn2Bits {
		ln2 = lnNearOne(newReal(bits).SetInt64(2))
	}
	return sum.Add(sum, newReal(bits).Mul(ln2, big.NewFloat(float64(twos))))
}

// expReal sums the series for a small part of x, and squares the sum back up.
func expReal(x *big.Float) *big.Float {
	halvings := max(x.MantExp(nil)+8, 0)
	bits := x.Prec() + uint(halvings)
	part := new(big.Float).SetMantExp(x, -halvings)
	sum, term, divisor := newReal(bits).SetInt64(1), newReal(bits).SetInt64(1), newReal(64)
	for k := int64(1); !negligible(term, sum); k++ {
		sum.Add(sum, term.Quo(term.Mul(term, part), divisor.SetInt64(k)))
	}
	for range halvings {
		sum.Mul(sum, sum)
	}
	return sum
}
