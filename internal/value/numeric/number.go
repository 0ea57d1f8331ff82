package numeric

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Number is an immutable value: an integer coefficient, divided by ten to the
// power of its display scale. The zero Number is 0.
type Number struct {
	// The coefficient is small, unless it does not fit there and big is set.
	small int64
	big   *big.Int
	scale int32
	class class
}

var (
	nan = Number{class: notANumber}

	errOverflow       = sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "value overflows numeric format")
	errDivisionByZero = sqlstate.Errorf(sqlstate.DivisionByZero, "division by zero")
)

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// Int returns an integer as a Number.
func Int(v int64) Number { return Number{small: v} }

// Decimal returns coefficient / 10^scale. The scale is not negative.
func Decimal(coefficient int64, scale int32) Number { return Number{small: coefficient, scale: scale} }

// Parts is the inverse of Decimal. It fails for a large or special value.
func (n Number) Parts() (coefficient int64, scale int32, ok bool) {
	return n.small, n.scale, n.big == nil && n.class == finite
}

// fromBig takes ownership of coefficient.
func fromBig(coefficient *big.Int, scale int) Number {
	if coefficient.IsInt64() {
		return Decimal(coefficient.Int64(), int32(scale))
	}
	return Number{big: coefficient, scale: int32(scale)}
}

// Load returns the value of a stored form that has passed Check.
func Load(stored []byte) Number {
	// A short header and up to four digits, which is nearly every value, need no big.Int.
	const maxSmallBytes = 2 + 2*4
	if len(stored) < 2 || len(stored) > maxSmallBytes || binary.LittleEndian.Uint16(stored)&formMask != formShort {
		return loadLarge(stored)
	}
	header := binary.LittleEndian.Uint16(stored)
	var whole int64
	for i := 2; i+1 < len(stored); i += 2 {
		whole = whole*base + (int64(stored[i]) | int64(stored[i+1])<<8)
	}
	if header&shortNegative != 0 {
		whole = -whole
	}
	// Division by a constant is a multiplication.
	switch shift := coefficientShift(shortWeight(header), len(stored)/2-1, shortScale(header)); shift {
	case 0:
	case -1:
		whole /= 10
	case -2:
		whole /= 100
	case -3:
		whole /= 1000
	default:
		var ok bool
		if whole, ok = shiftSmall(whole, shift); !ok {
			return loadLarge(stored)
		}
	}
	return Decimal(whole, int32(shortScale(header)))
}

// coefficientShift is the power of ten that turns the digits, read as one integer, into the coefficient.
func coefficientShift(weight, count, scale int) int { return (weight+1-count)*baseDigits + scale }

func loadLarge(stored []byte) Number {
	var v view
	v.decode(stored)
	if v.count() == 0 {
		return Number{class: v.class, scale: int32(v.scale)}
	}
	whole, chunk, chunkBase := new(big.Int), new(big.Int), big.NewInt(base*base*base*base)
	// Chunks of four digits are aligned to the end, so the first may start early.
	for i := -(-v.count() & 3); i < v.count(); i += 4 {
		var next int64
		for j := range 4 {
			next = next*base + int64(v.digit(i+j))
		}
		whole.Add(whole.Mul(whole, chunkBase), chunk.SetInt64(next))
	}
	if shift := coefficientShift(v.weight, v.count(), v.scale); shift >= 0 {
		whole.Mul(whole, bigPowerOfTen(shift))
	} else {
		whole.Quo(whole, bigPowerOfTen(-shift))
	}
	if v.negative {
		whole.Neg(whole)
	}
	return fromBig(whole, v.scale)
}

// IsFinite reports whether n is neither NaN nor an infinity.
func (n Number) IsFinite() bool { return n.class == finite }

// IsNaN reports whether n is NaN.
func (n Number) IsNaN() bool { return n.class == notANumber }

// Scale returns the number of digits that n shows after the point.
func (n Number) Scale() int { return int(n.scale) }

// Sign returns -1, 0 or 1. NaN counts as positive.
func (n Number) Sign() int {
	switch {
	case n.class != finite:
		return cmp.Compare(n.class, finite)
	case n.big != nil:
		return n.big.Sign()
	}
	return cmp.Compare(n.small, 0)
}

// shifted returns the coefficient times 10^places, in memory of its own.
func (n Number) shifted(places int) *big.Int {
	coefficient := n.big
	if coefficient == nil {
		coefficient = big.NewInt(n.small)
	}
	return new(big.Int).Mul(coefficient, bigPowerOfTen(places))
}

func (n Number) magnitudeText(dst []byte) []byte {
	if n.big != nil {
		return new(big.Int).Abs(n.big).Append(dst, 10)
	}
	return strconv.AppendUint(dst, magnitude(n.small), 10)
}

// integerDigits returns the d for which 10^(d-1) <= |n| < 10^d. n is not zero.
func (n Number) integerDigits() int {
	var buffer [20]byte
	return len(n.magnitudeText(buffer[:0])) - int(n.scale)
}

func magnitude(v int64) uint64 {
	if v < 0 {
		return -uint64(v)
	}
	return uint64(v)
}

func mulSmall(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64
}

// shiftSmall returns v times 10^places, if that is an int64.
func shiftSmall(v int64, places int) (int64, bool) {
	if places < 0 || places >= len(powersOfTen) {
		return 0, false
	}
	return mulSmall(v, powersOfTen[places])
}

func bigPowerOfTen(exponent int) *big.Int {
	if exponent < len(powersOfTen) {
		return big.NewInt(powersOfTen[exponent])
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}
