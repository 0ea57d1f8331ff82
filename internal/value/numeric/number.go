package numeric

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Number is an immutable value: an integer coefficient, divided by ten to the
// power of its display scale. The zero Number is 0.
type Number struct {
	// The coefficient's magnitude is small, unless it does not fit there. Then big is the coefficient, and small is not 0.
	small wide
	big   *big.Int
	// form packs the scale, the class and the sign into one word, so that two Numbers fit in the registers of a call.
	form uint64
}

const (
	classShift  = 32
	negativeBit = 1 << 40
)

func special(c class) Number { return Number{form: uint64(uint8(c)) << classShift} }

func (n Number) class() class { return class(n.form >> classShift) }

// isNegative is false for a special value.
func (n Number) isNegative() bool { return n.form&negativeBit != 0 }

func fromWide(magnitude wide, negative bool, scale int) Number {
	n := Number{small: magnitude, form: uint64(uint32(scale))}
	if negative && !magnitude.isZero() {
		n.form |= negativeBit
	}
	return n
}

var (
	nan = special(notANumber)

	errOverflow       = sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "value overflows numeric format")
	errDivisionByZero = sqlstate.Errorf(sqlstate.DivisionByZero, "division by zero")
)

// Int returns an integer as a Number.
func Int(v int64) Number { return Decimal(v, 0) }

// Decimal returns coefficient / 10^scale. The scale is not negative.
func Decimal(coefficient int64, scale int32) Number {
	return Number{small: wide{low: magnitude(coefficient)}, form: uint64(uint32(scale)) | uint64(coefficient>>63)&negativeBit}
}

// Parts is the inverse of Decimal. It fails for a large or special value.
func (n Number) Parts() (coefficient int64, scale int32, ok bool) {
	coefficient = int64(n.small.low)
	if n.isNegative() {
		coefficient = -coefficient
	}
	return coefficient, int32(n.form), n.big == nil && n.small.high == 0 && n.IsFinite() && coefficient < 0 == n.isNegative()
}

// fromBig takes ownership of coefficient.
func fromBig(coefficient *big.Int, scale int) Number {
	if coefficient.BitLen() <= 8*wideBytes {
		var buffer [wideBytes]byte
		coefficient.FillBytes(buffer[:])
		return fromWide(wideFrom(&buffer), coefficient.Sign() < 0, scale)
	}
	n := fromWide(wide{low: 1}, coefficient.Sign() < 0, scale)
	n.big = coefficient
	return n
}

// Load returns the value of a stored form that has passed Check.
func Load(stored []byte) Number {
	// A short header and up to four digits, which is nearly every value, fit in 64 bits.
	const maxNarrowBytes = 2 + 2*4
	if len(stored) < 2 || len(stored) > maxNarrowBytes || binary.LittleEndian.Uint16(stored)&formMask != formShort {
		return loadWide(stored)
	}
	header := binary.LittleEndian.Uint16(stored)
	var whole uint64
	for i := 2; i+1 < len(stored); i += 2 {
		whole = whole*base + (uint64(stored[i]) | uint64(stored[i+1])<<8)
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
		if uint(shift) > narrowDigits {
			return loadWide(stored)
		}
		padded, _ := wide{low: whole}.times(powersOfTen[shift].low)
		return fromWide(padded, header&shortNegative != 0, shortScale(header))
	}
	return fromWide(wide{low: whole}, header&shortNegative != 0, shortScale(header))
}

// coefficientShift is the power of ten that turns the digits, read as one integer, into the coefficient.
func coefficientShift(weight, count, scale int) int { return (weight+1-count)*baseDigits + scale }

func loadWide(stored []byte) Number {
	var v view
	v.decode(stored)
	switch {
	case v.class != finite:
		return special(v.class)
	case v.count() == 0:
		return Decimal(0, int32(v.scale))
	case v.count() > wideDigits/baseDigits:
		return v.loadBig()
	}
	var whole wide
	for i := range v.count() {
		whole, _ = whole.times(base)
		whole, _ = whole.plus(wide{low: uint64(v.digit(i))})
	}
	shift := coefficientShift(v.weight, v.count(), v.scale)
	if shift < 0 && shift > -baseDigits {
		whole, _ = whole.divided(powersOfTen[-shift].low)
		return fromWide(whole, v.negative, v.scale)
	}
	whole, fits := whole.shifted(shift)
	if !fits {
		return v.loadBig()
	}
	return fromWide(whole, v.negative, v.scale)
}

func (v *view) loadBig() Number {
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
func (n Number) IsFinite() bool { return n.class() == finite }

// MaxSmallBytes is the longest stored form of a Number that IsSmall.
const MaxSmallBytes = 32

// IsSmall reports whether n is sure to be within the limits of the stored form.
func (n Number) IsSmall() bool { return n.big == nil && n.Scale() <= maxScale }

// IsNaN reports whether n is NaN.
func (n Number) IsNaN() bool { return n.class() == notANumber }

// Scale returns the number of digits that n shows after the point.
func (n Number) Scale() int { return int(int32(n.form)) }

// Sign returns -1, 0 or 1. NaN counts as positive.
func (n Number) Sign() int {
	switch {
	case n.class() != finite:
		return cmp.Compare(n.class(), finite)
	case n.isNegative():
		return -1
	case n.small.isZero():
		return 0
	}
	return 1
}

// shifted returns the coefficient times 10^places, in memory of its own.
func (n Number) shifted(places int) *big.Int {
	coefficient := n.big
	if coefficient == nil {
		coefficient = n.small.toBig()
		if n.isNegative() {
			coefficient.Neg(coefficient)
		}
	}
	return new(big.Int).Mul(coefficient, bigPowerOfTen(places))
}

func (n Number) magnitudeText(dst []byte) []byte {
	switch {
	case n.big != nil:
		return new(big.Int).Abs(n.big).Append(dst, 10)
	case n.small.high != 0:
		return n.small.toBig().Append(dst, 10)
	}
	return strconv.AppendUint(dst, n.small.low, 10)
}

// integerDigits returns the d for which 10^(d-1) <= |n| < 10^d. n is not zero.
func (n Number) integerDigits() int {
	if n.big == nil {
		return n.small.digits() - n.Scale()
	}
	return len(n.magnitudeText(nil)) - n.Scale()
}

func magnitude(v int64) uint64 {
	if v < 0 {
		return -uint64(v)
	}
	return uint64(v)
}

func bigPowerOfTen(exponent int) *big.Int {
	if exponent < len(powersOfTen) {
		return powersOfTen[exponent].toBig()
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil)
}
