package numeric

import (
	"encoding/binary"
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
	if rest = w.high; rest >= by {
		quotient.high, rest = w.high/by, w.high%by
	}
	quotient.low, rest = bits.Div64(rest, w.low, by)
	return quotient, rest
}

// digits returns the length in decimal, which is 0 for 0.
func (w wide) digits() int {
	length := bits.Len64(w.low)
	if w.high != 0 {
		length = 64 + bits.Len64(w.high)
	}
	// 1233/4096 is just under the logarithm of 2.
	guess := length * 1233 >> 12
	if _, below := w.minus(powersOfTen[guess]); below {
		return guess
	}
	return guess + 1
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
