package numeric

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
)

const (
	// MaxDecimalBits bounds the coefficients of Decimals, so that two can be added.
	MaxDecimalBits = 62
	// MaxDecimalScale bounds their scale.
	MaxDecimalScale = shortMaxScale
	// MaxDecimalBytes is the longest stored form of one of them.
	MaxDecimalBytes = 16
)

// Decimals is a column of values that share a display scale, as most do: each is its coefficient over 10^Scale.
type Decimals struct {
	Coefficients []int64
	Scale        int
	// Bits is enough for any coefficient's magnitude. It lets a whole column be computed with no check for overflow.
	Bits int
}

// At returns the value of a row.
func (d *Decimals) At(row uint16) Number { return Decimal(d.Coefficients[row], int32(d.Scale)) }

// Begin readies d for values at the scale of a stored one.
func (d *Decimals) Begin(stored []byte) {
	var v view
	v.decode(stored)
	d.Scale, d.Bits = min(v.scale, MaxDecimalScale), 0
}

// Read sets the coefficients of some rows. It reports whether their stored forms pass Check, and fit d.
func (d *Decimals) Read(stored [][]byte, rows []uint16) bool {
	if len(rows) <= 2 {
		return !slices.ContainsFunc(rows, func(row uint16) bool { return !d.readOne(row, stored[row]) })
	}
	var words [ShortBlock]int64
	var sizes [ShortBlock]uint64
	out := d.Coefficients
	for ; len(rows) > 0; rows = rows[min(len(rows), ShortBlock):] {
		part := rows[:min(len(rows), ShortBlock)]
		for i, row := range part {
			value := stored[row]
			words[i], sizes[i] = int64(slice.Head(value)<<((64-8*uint(len(value)))&63)), uint64(len(value))
		}
		left := d.DecodeShort(&words, &sizes, 1<<len(part)-1)
		for i, row := range part {
			out[row] = words[i]
		}
		if !d.ReadLeft(stored, part, left) {
			return false
		}
	}
	return true
}

// DecodeShort takes the sizes of some stored values, and the eight bytes that end where each does. It replaces those with
// the coefficients, and spoils the words that are not wanted. It returns the values that need ReadLeft. Both sets have a bit for each.
func (d *Decimals) DecodeShort(words *[ShortBlock]int64, sizes *[ShortBlock]uint64, wanted uint64) (left uint64) {
	left, magnitudes := shortScales[d.Scale].decode(words, sizes, wanted)
	d.Bits = max(d.Bits, bits.Len64(magnitudes))
	return left
}

// ReadLeft is Read for those of up to ShortBlock rows that have a bit.
func (d *Decimals) ReadLeft(stored [][]byte, rows []uint16, left uint64) bool {
	for ; left != 0; left &= left - 1 {
		if row := rows[bits.TrailingZeros64(left)]; !d.readOne(row, stored[row]) {
			return false
		}
	}
	return true
}

func (d *Decimals) readOne(row uint16, stored []byte) bool {
	return Check(stored) == nil && d.Set(row, Load(stored))
}

// Set stores the value of a row, and reports whether it fits d.
func (d *Decimals) Set(row uint16, n Number) bool {
	coefficient, scale, fits := n.Parts()
	d.Coefficients[row] = coefficient
	d.Bits = max(d.Bits, bits.Len64(magnitude(coefficient)))
	return fits && int(scale) == d.Scale && d.Bits <= MaxDecimalBits
}

// Measure sets Bits for some rows' coefficients, and reports whether they and the scale are within bounds.
func (d *Decimals) Measure(rows []uint16) bool {
	var magnitudes uint64
	for _, row := range rows {
		magnitudes |= magnitude(d.Coefficients[row])
	}
	d.Bits = bits.Len64(magnitudes)
	return d.Bits <= MaxDecimalBits && d.Scale <= MaxDecimalScale
}

// Store puts the stored forms of some rows in out. They live in room, which has MaxDecimalBytes for each.
func (d *Decimals) Store(out [][]byte, rows []uint16, room []byte) {
	for _, row := range rows {
		stored, _ := d.At(row).appendSmall(room[:0])
		out[row], room = stored, room[len(stored):]
	}
}

// appendNarrow is appendSmall for a padded coefficient of four digits at most, and a short header.
func (n Number) appendNarrow(dst []byte, padded uint64) []byte {
	high, low := padded/(base*base), padded%(base*base)
	digits := high/base | high%base<<16 | low/base<<32 | low%base<<48
	header := uint16(formShort | n.Scale()<<shortScaleShift)
	if digits == 0 {
		return binary.LittleEndian.AppendUint16(dst, header)
	}
	leading, trailing := bits.TrailingZeros64(digits)/16, bits.LeadingZeros64(digits)/16
	weight := 3 - leading - (n.Scale()+baseDigits-1)/baseDigits
	header |= uint16(weight & shortWeightMask)
	if n.isNegative() {
		header |= shortNegative
	}
	dst = binary.LittleEndian.AppendUint16(dst, header)
	dst = binary.LittleEndian.AppendUint64(dst, digits>>(16*leading&63))
	return dst[:len(dst)-2*(leading+trailing)]
}

// factorTo returns what raises the coefficients to a scale that is not lower, and how many bits they then take.
func (d *Decimals) factorTo(scale int) (factor int64, size int) {
	if scale-d.Scale >= narrowDigits {
		return 0, 64
	}
	power := powersOfTen[scale-d.Scale].low
	return int64(power), d.Bits + bits.Len64(power-1)
}

// Sum sets some rows to a + sign*b, where sign is 1 or -1. It reports whether the results are sure to fit.
func (d *Decimals) Sum(a, b *Decimals, sign int64, rows []uint16) bool {
	d.Scale = max(a.Scale, b.Scale)
	aFactor, aBits := a.factorTo(d.Scale)
	bFactor, bBits := b.factorTo(d.Scale)
	d.Bits = max(aBits, bBits) + 1
	if d.Bits > MaxDecimalBits {
		return false
	}
	bFactor *= sign
	out := d.Coefficients
	x, y := a.Coefficients, b.Coefficients
	for _, row := range rows {
		out[row] = x[row]*aFactor + y[row]*bFactor
	}
	return true
}

// Product is Sum for a * b.
func (d *Decimals) Product(a, b *Decimals, rows []uint16) bool {
	d.Scale, d.Bits = a.Scale+b.Scale, a.Bits+b.Bits
	if d.Scale > MaxDecimalScale || d.Bits > MaxDecimalBits {
		return false
	}
	out := d.Coefficients
	x, y := a.Coefficients, b.Coefficients
	for _, row := range rows {
		out[row] = x[row] * y[row]
	}
	return true
}

// Coefficient returns n as one of d's coefficients, if it is exactly that.
func (d *Decimals) Coefficient(n Number) (coefficient int64, exact bool) {
	coefficient, scale, fits := n.Parts()
	if !fits || int(scale) > d.Scale {
		return 0, false
	}
	own := Decimals{Scale: int(scale), Bits: bits.Len64(magnitude(coefficient))}
	factor, size := own.factorTo(d.Scale)
	return coefficient * factor, size <= MaxDecimalBits
}
