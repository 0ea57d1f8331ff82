package numeric

import "math/bits"

// Nearly every stored value has a short header and three digits at most, and so fits in a word. Its digits
// are then handled side by side, with no branch on how many they are, and with AVX-512 eight values are.

// ShortBlock is how many values DecodeShort takes.
const ShortBlock = 64

// shortForm is what such values of one scale look like. The assembly knows its fields.
type shortForm struct {
	// header is what the form and the scale must be. A value of weight 0 has places digits, down to the last that its scale shows.
	header, places uint64
	// unit is the power of ten that fills up that last digit. Multiplying by reciprocal divides by it, and rest is base/unit.
	unit, reciprocal, rest uint64
}

const (
	reciprocalShift   = 28
	shortFormAndScale = formMask | shortMaxScale<<shortScaleShift
)

var shortScales = func() (forms [shortMaxScale + 1]shortForm) {
	for scale := range forms {
		b, padding := &forms[scale], -scale&(baseDigits-1)
		b.header, b.places = uint64(formShort|scale<<shortScaleShift), uint64(1+(scale+padding)/baseDigits)
		b.unit, b.rest = powersOfTen[padding].low, powersOfTen[baseDigits-padding].low
		b.reciprocal = (1<<reciprocalShift + b.unit - 1) / b.unit
	}
	return forms
}()

// decodePortable returns a bit for each wanted value that is too long, of another scale
// or invalid, and whose word is then undefined, and the union of the others' magnitudes.
func decodePortable(b *shortForm, words *[ShortBlock]int64, sizes *[ShortBlock]uint64, wanted uint64) (left, magnitudes uint64) {
	const (
		lanes     = 1 | 1<<16 | 1<<32
		digitMask = 0xFFFF
	)
	for ; wanted != 0; wanted &= wanted - 1 {
		i := bits.TrailingZeros64(wanted) % ShortBlock
		word, size := uint64(words[i]), sizes[i]
		last := word >> 48
		word >>= (64 - 8*size) & 63
		digits := word >> 16
		total := b.places + uint64(shortWeight(uint16(word)))
		aligned := digits << ((64 - 16*total) & 63)
		shown := aligned >> 48 * b.reciprocal >> reciprocalShift
		invalid := (size-2)&^6 | (word&shortFormAndScale ^ b.header)
		invalid |= (digits + (0x8000-base)*lanes | digits) & (0x8000 * lanes)
		invalid |= shown*b.unit ^ aligned>>48
		if invalid != 0 || total > 4 || 2*total+2 < size || last == 0 || digits&digitMask|(size-4)>>63 == 0 {
			left |= 1 << i
			continue
		}
		whole := ((aligned&digitMask*base+aligned>>16&digitMask)*base+aligned>>32&digitMask)*b.rest + shown
		magnitudes |= whole
		sign := -(word / shortNegative & 1)
		words[i] = int64(whole ^ sign - sign)
	}
	return left, magnitudes
}
