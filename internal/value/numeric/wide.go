package numeric

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

// wide is an unsigned integer of 128 bits. A quotient has 16 significant digits or more, which soon outgrow 64.
type wide struct{ high, low uint64 }

const (
	// narrowDigits and wideDigits are how many decimal digits always fit in 64 and in 128 bits.
	narrowDigits = 19
	wideDigits   = 38
)

var powersOfTen = func() (powers [wideDigits + 1]wide) {
	powers[0].low = 1
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].times(10)
	}
	return powers
}()

func (w wide) isZero() bool { return w.high|w.low == 0 }

// plus, times and shifted also report whether the result fits.
func (w wide) plus(v wide) (_ wide, fits bool) {
	low, carry := bits.Add64(w.low, v.low, 0)
	high, carry := bits.Add64(w.high, v.high, carry)
	return wide{high, low}, carry == 0
}

// minus wraps round, and reports that it did, if v is the greater.
func (w wide) minus(v wide) (_ wide, wrapped bool) {
	low, borrow := bits.Sub64(w.low, v.low, 0)
	high, borrow := bits.Sub64(w.high, v.high, borrow)
	return wide{high, low}, borrow != 0
}

func (w wide) times(factor uint64) (_ wide, fits bool) {
	carried, low := bits.Mul64(w.low, factor)
	over, high := bits.Mul64(w.high, factor)
	high, carry := bits.Add64(high, carried, 0)
	return wide{high, low}, over|carry == 0
}

func (w wide) timesWide(v wide) (_ wide, fits bool) {
	if v.high != 0 {
		w, v = v, w
	}
	product, fits := w.times(v.low)
	return product, fits && v.high == 0
}

// shifted multiplies by a power of ten that is not negative.
func (w wide) shifted(places int) (_ wide, fits bool) {
	if uint(places) >= uint(len(powersOfTen)) {
		return w, false
	}
	if places <= narrowDigits {
		return w.times(powersOfTen[places].low)
	}
	return w.timesWide(powersOfTen[places])
}

func (w wide) divided(by uint64) (quotient wide, rest uint64) {
	rest = w.high
	if rest >= by {
		quotient.high, rest = w.high/by, w.high%by
	}
	quotient.low, rest = bits.Div64(rest, w.low, by)
	return quotient, rest
}

// rounded is divided for the quotient alone. There is a rest only if the divisor is at least 2, which leaves room to round up.
func (w wide) rounded(by uint64, mode rounding) wide {
	quotient, rest := w.divided(by)
	var up uint64
	if mode == halfAway && rest >= by-rest {
		up = 1
	}
	quotient, _ = quotient.plus(wide{low: up})
	return quotient
}

func (w wide) dividedWide(by wide) (quotient, rest wide) {
	if by.high == 0 {
		quotient, rest.low = w.divided(by.low)
		return quotient, rest
	}
	// Dividing by the top 64 bits alone gives the quotient or one more. Halving w keeps that division in range.
	spare := uint(bits.LeadingZeros64(by.high))
	estimate, _ := bits.Div64(w.high>>1, w.high<<63|w.low>>1, by.high<<spare|by.low>>(64-spare))
	quotient.low = max(estimate>>(63-spare), 1) - 1
	taken, _ := by.times(quotient.low)
	rest, _ = w.minus(taken)
	if less, wrapped := rest.minus(by); !wrapped {
		return wide{low: quotient.low + 1}, less
	}
	return quotient, rest
}

// root returns the integer part of the square root.
func (w wide) root() uint64 {
	// From any start that is not too low, Newton's steps descend to it.
	root := uint64(math.MaxUint64)
	if above := math.Sqrt(float64(w.high)*0x1p64+float64(w.low))*(1+0x1p-50) + 1; above < 0x1p64 {
		root = uint64(above)
	}
	for root > 0 {
		other, _ := w.divided(root)
		if other.high != 0 || other.low >= root {
			break
		}
		root = other.low + (root-other.low)/2
	}
	return root
}

// digits returns the length in decimal, which is 0 for 0.
func (w wide) digits() int {
	if w.high == 0 {
		return narrowLength(w.low)
	}
	length := 64 + bits.Len64(w.high)
	// 1233/4096 is just under the logarithm of 2.
	guess := length * 1233 >> 12
	if _, below := w.minus(powersOfTen[guess]); below {
		return guess
	}
	return guess + 1
}

// narrowLength is digits for 64 bits, without a branch.
func narrowLength(v uint64) int {
	guess := bits.Len64(v) * 1233 >> 12
	_, below := bits.Sub64(v, powersOfTen[guess].low, 0)
	return guess + 1 - int(below)
}

func (w wide) appendBytes(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, w.high), w.low)
}

const wideBytes = 16

func wideFrom(b *[wideBytes]byte) wide {
	return wide{binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])}
}

func (w wide) toBig() *big.Int {
	var buffer [wideBytes]byte
	return new(big.Int).SetBytes(w.appendBytes(buffer[:0]))
}
