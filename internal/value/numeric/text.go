package numeric

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// AppendText appends a stored value as PostgreSQL prints it.
func AppendText(dst, stored []byte) []byte {
	var v view
	v.decode(stored)
	switch v.class {
	case notANumber:
		return append(dst, "NaN"...)
	case infinity:
		return append(dst, "Infinity"...)
	case minusInfinity:
		return append(dst, "-Infinity"...)
	case finite:
	}
	if v.sign() < 0 {
		dst = append(dst, '-')
	}
	if v.weight < 0 || v.count() == 0 {
		dst = append(dst, '0')
	} else {
		first := characters(v.digit(0))
		zeros := bits.TrailingZeros32(first&^asciiZeros|1<<24) / 8
		dst = binary.LittleEndian.AppendUint32(dst, first>>(8*zeros))
		dst = dst[:len(dst)-zeros]
		for i := 1; i <= v.weight; i++ {
			dst = appendPadded(dst, v.digit(i))
		}
	}
	if v.scale == 0 {
		return dst
	}
	dst = append(dst, '.')
	end := len(dst) + v.scale
	for i := v.weight + 1; len(dst) < end; i++ {
		dst = appendPadded(dst, v.digit(i))
	}
	return dst[:end]
}

const asciiZeros = 0x30303030

// characters returns a digit's four, the first in the lowest byte. Each multiplication divides two halves at once.
func characters(digit int) uint32 {
	pairs := uint32(digit)/100 | uint32(digit)%100<<16
	tens := pairs * 103 >> 10 & 0x000F000F
	return tens | (pairs-10*tens)<<8 | asciiZeros
}

func appendPadded(dst []byte, digit int) []byte {
	return binary.LittleEndian.AppendUint32(dst, characters(digit))
}

// Parse returns the stored form of a literal, fitted to typmod.
func Parse(text string, typmod int32) ([]byte, error) {
	n, err := parse(text, typmod >= modifierOffset)
	if err == nil {
		n, err = n.Fit(typmod)
	}
	if err != nil {
		return nil, err
	}
	return n.AppendStored(nil)
}

// AppendParsed is Parse with no modifier. It allocates nothing for a short decimal.
func AppendParsed(dst, text []byte) ([]byte, error) {
	n, isShort := parseShort(text)
	if !isShort {
		var err error
		if n, err = parse(string(text), false); err != nil {
			return dst, err
		}
	}
	return n.AppendStored(dst)
}

// parseShort reads a minus sign, digits and a point, if they surely fit an int64.
func parseShort(text []byte) (n Number, isShort bool) {
	const mostDigits = 18
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	if len(digits) == 0 || len(digits) > mostDigits {
		return n, false
	}
	coefficient, scale := int64(0), 0
	for i, c := range digits {
		switch {
		case c-'0' <= 9:
			coefficient = 10*coefficient + int64(c-'0')
		case c == '.' && scale == 0 && i+1 < len(digits):
			scale = len(digits) - i - 1
		default:
			return n, false
		}
	}
	if negative {
		coefficient = -coefficient
	}
	return Decimal(coefficient, int32(scale)), true
}

// literal is a number's text taken apart: digits in a radix, times 10^exponent.
type literal struct {
	digits   string
	radix    int
	exponent int
}

// maxExponent is the largest exponent that a literal may have, even that of a zero.
const maxExponent = math.MaxInt32 / 2

// parse reads a literal. If it will be rounded, it may have more than maxScale digits.
func parse(text string, willRound bool) (Number, error) {
	body := strings.Map(lowerASCII, strings.Trim(text, " \t\n\r\v\f"))
	if body == "nan" {
		return nan, nil
	}
	body, negative := cutSign(body)
	n := special(infinity)
	if body != "inf" && body != "infinity" {
		parts, rest, ok := scanLiteral(body)
		if !ok || rest != "" {
			return Number{}, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `invalid input syntax for type numeric: "%s"`, text)
		}
		var err error
		if n, err = parts.number(willRound); err != nil {
			return Number{}, err
		}
	}
	if negative {
		n = n.Neg()
	}
	return n, nil
}

func lowerASCII(r rune) rune {
	if r >= 'A' && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

func cutSign(text string) (rest string, negative bool) {
	rest, negative = strings.CutPrefix(text, "-")
	if negative {
		return rest, true
	}
	return strings.TrimPrefix(text, "+"), false
}

func scanLiteral(text string) (parts literal, rest string, ok bool) {
	for _, form := range [...]struct {
		prefix string
		radix  int
	}{{"0x", 16}, {"0o", 8}, {"0b", 2}} {
		if rest, found := strings.CutPrefix(text, form.prefix); found {
			digits, rest := scanDigits(strings.TrimPrefix(rest, "_"), form.radix)
			return literal{digits: digits, radix: form.radix}, rest, digits != ""
		}
	}
	whole, rest := scanDigits(text, 10)
	var fraction string
	if after, found := strings.CutPrefix(rest, "."); found {
		fraction, rest = scanDigits(after, 10)
	}
	parts = literal{digits: whole + fraction, radix: 10, exponent: -len(fraction)}
	after, found := strings.CutPrefix(rest, "e")
	if !found || parts.digits == "" {
		return parts, rest, parts.digits != ""
	}
	after, negative := cutSign(after)
	digits, rest := scanDigits(after, 10)
	exponent, err := strconv.Atoi(digits)
	switch {
	case digits == "":
		return parts, rest, false
	case err != nil || exponent > maxExponent:
		// The overflow is reported whatever follows.
		return literal{exponent: math.MaxInt}, "", true
	case negative:
		exponent = -exponent
	}
	parts.exponent += exponent
	return parts, rest, true
}

// scanDigits takes leading digits, which single underscores may separate.
func scanDigits(text string, radix int) (digits, rest string) {
	isDigit := func(i int) bool {
		return i < len(text) && strings.IndexByte("0123456789abcdef"[:radix], text[i]) >= 0
	}
	end := 0
	for isDigit(end) || end > 0 && end < len(text) && text[end] == '_' && isDigit(end+1) {
		end++
	}
	return strings.ReplaceAll(text[:end], "_", ""), text[end:]
}

// number checks every size before it computes, so that no literal costs much.
func (l literal) number(willRound bool) (Number, error) {
	const maxBitsPerDigit = 4
	digits, scale := strings.TrimLeft(l.digits, "0"), max(-l.exponent, 0)
	switch {
	case l.exponent > maxExponent, scale > maxScale && !willRound:
		return Number{}, errOverflow
	case scale > maxScale:
		digits, scale = digits[:max(len(digits)-(scale-maxScale), 0)], maxScale
	}
	if digits == "" {
		return Decimal(0, int32(scale)), nil
	}
	zeros := max(l.exponent, 0)
	if l.radix == 10 && len(digits)+zeros-scale > maxIntegerDigits || len(digits) > maxBitsPerDigit*maxIntegerDigits {
		return Number{}, errOverflow
	}
	if small, err := strconv.ParseInt(digits, l.radix, 64); err == nil && zeros == 0 {
		return Decimal(small, int32(scale)), nil
	}
	coefficient, _ := new(big.Int).SetString(digits, l.radix)
	return fromBig(coefficient.Mul(coefficient, bigPowerOfTen(zeros)), scale), nil
}
