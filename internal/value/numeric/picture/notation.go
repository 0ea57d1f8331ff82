package picture

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

// usualDigits is room on the stack for most numbers' text.
const usualDigits = 48

// AppendNumeric writes a numeric by the template.
func (p *Picture) AppendNumeric(dst []byte, n numeric.Number) ([]byte, error) {
	if p.notation.role == exponent {
		return p.appendScientific(dst, n)
	}
	if p.shifted > 0 {
		n = n.TimesPowerOfTen(p.shifted)
	}
	var room [usualDigits]byte
	digits, err := appendRounded(room[:0], n, p.decimals)
	if err != nil {
		return nil, err
	}
	return p.appendDigits(dst, digits)
}

func appendRounded(dst []byte, n numeric.Number, decimals int) ([]byte, error) {
	var room [usualDigits]byte
	stored, err := n.Round(decimals).AppendStored(room[:0])
	if err != nil {
		return nil, err
	}
	return numeric.AppendText(dst, stored), nil
}

// AppendInteger writes an integer of 32 or 64 bits by the template.
func (p *Picture) AppendInteger(dst []byte, v int64, bits int) ([]byte, error) {
	switch {
	case p.notation.role == exponent && bits == 32:
		return p.AppendFloat(dst, float64(v), 0)
	case p.notation.role == exponent:
		return p.appendScientific(dst, numeric.Int(v))
	}
	var room [usualDigits]byte
	digits := strconv.AppendInt(room[:0], v, 10)
	if p.shifted > 0 {
		zeros := strings.Repeat("0", p.shifted)
		_, factorErr := strconv.ParseInt("1"+zeros, 10, bits)
		shifted, err := strconv.ParseInt(string(digits)+zeros, 10, bits)
		if err != nil || factorErr != nil {
			return nil, sqlstate.Unsupported("V in a template that takes an integer out of its range").WithHint("Cast it to numeric.")
		}
		digits = strconv.AppendInt(digits[:0], shifted, 10)
	}
	return p.appendDigits(dst, digits)
}

// AppendFloat writes a float, whose type has so many significant digits, by the template.
func (p *Picture) AppendFloat(dst []byte, v float64, significantDigits int) ([]byte, error) {
	switch p.notation.role {
	case exponent:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return p.appendNoExponent(dst), nil
		}
		return fmt.Appendf(dst, "% .*e", p.decimals, v), nil
	case shift:
		return nil, sqlstate.Unsupported("V in the template for a float").WithHint("Cast it to numeric.")
	default:
	}
	var room [usualDigits]byte
	// PostgreSQL cuts the output short there.
	if whole := len(strconv.AppendFloat(room[:0], math.Abs(v), 'f', 0, 64)); p.decimals > max(significantDigits-whole, 0) {
		return nil, sqlstate.Unsupported("to_char of a float with more than %d digits", significantDigits).WithHint("Cast it to numeric.")
	}
	return p.appendDigits(dst, strconv.AppendFloat(room[:0], v, 'f', p.decimals, 64))
}

// appendScientific chooses the exponent before it rounds, so 9.99 may become 10.0e+00.
func (p *Picture) appendScientific(dst []byte, n numeric.Number) ([]byte, error) {
	if !n.IsFinite() {
		return p.appendNoExponent(dst), nil
	}
	plain, err := appendRounded(nil, n.Abs(), n.Scale())
	if err != nil {
		return nil, err
	}
	whole, decimals, _ := bytes.Cut(plain, []byte("."))
	power := len(whole) - 1
	if whole[0] == '0' && n.Sign() != 0 {
		power = len(bytes.TrimLeft(decimals, "0")) - len(decimals) - 1
	}
	if n.Sign() >= 0 {
		dst = append(dst, blank)
	}
	dst, err = appendRounded(dst, n.TimesPowerOfTen(-power), p.decimals)
	return fmt.Appendf(dst, "e%+03d", power), err
}

func (p *Picture) appendNoExponent(dst []byte) []byte {
	return fmt.Appendf(dst, " %s.%s", strings.Repeat("#", p.whole), strings.Repeat("#", p.decimals+len("e+00")))
}

func (p *Picture) appendRoman(dst, number []byte, negative bool) []byte {
	const width, largest = 15, 3999
	numeral := strings.Repeat("#", width)
	if v, err := strconv.Atoi(string(number)); err == nil && !negative && v >= 1 && v <= largest {
		numeral = romanNumeral(v)
	}
	if p.notation.text == "rn" {
		numeral = strings.ToLower(numeral)
	}
	if !p.trims {
		numeral = strings.Repeat(" ", width-len(numeral)) + numeral
	}
	for _, next := range p.parts {
		switch next.role {
		case roman:
			dst = append(dst, numeral...)
		case literal:
			dst = append(dst, next.text...)
		default:
		}
	}
	return dst
}

func romanNumeral(v int) (numeral string) {
	// A digit is spelled by the letters for one, five and ten of its place.
	spellings := [...]string{"", "0", "00", "000", "01", "1", "10", "100", "1000", "02"}
	for letters := "IVXLCDM"; v > 0; letters, v = letters[min(2, len(letters)):], v/10 {
		numeral = strings.Map(func(position rune) rune { return rune(letters[position-'0']) }, spellings[v%10]) + numeral
	}
	return numeral
}
