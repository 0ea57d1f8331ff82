package picture

import (
	"bytes"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// blank is a place that has no digit.
const blank = ' '

// appendDigits writes a number by the template. The number is in plain digits, with no more decimals than the template has.
func (p *Picture) appendDigits(dst, number []byte) ([]byte, error) {
	number, negative := bytes.CutPrefix(number, []byte("-"))
	switch {
	case number[len(number)-1] > '9':
		return nil, sqlstate.Unsupported("to_char of NaN or an infinity")
	case p.hasPoint && p.decimals == 0:
		return nil, sqlstate.Unsupported("a number template with no digit after its point")
	case p.notation.role == roman:
		return p.appendRoman(dst, number, negative), nil
	}
	places, first := p.places(number)
	opening, closing := p.clinging(negative)
	at, inDigits := 0, false
	for _, next := range p.parts {
		switch next.role {
		case digit, point:
			if at == first {
				dst = append(dst, opening...)
			}
			if places[at] != blank || !p.trims {
				dst = append(dst, places[at])
			}
			// The zero that FM puts before a bare point does not count.
			inDigits = places[at] != blank && places[at] != '.' && (at != first || !p.hidesZero(number))
			at++
			if at == len(places) && (first < at || p.sign == trailingSign) {
				dst = append(dst, closing...)
			}
		case comma:
			dst = p.appendIf(dst, inDigits, ',')
		case minusMark:
			dst = p.appendIf(dst, negative, '-')
		case plusMark:
			dst = p.appendIf(dst, !negative, '+')
		case signMark:
			dst = append(dst, signOf(negative)...)
		case ordinal:
			if len(places) == 0 {
				return nil, sqlstate.Unsupported("TH in a number template with no digit")
			}
			if !negative && !p.hasPoint && len(number) <= p.whole {
				dst = append(dst, ordinalSuffix(number, next.text == "TH")...)
			}
		case literal, currency:
			dst = append(dst, next.text...)
		default:
		}
	}
	return dst, nil
}

// hidesZero reports whether the number is a fraction whose zero before the point is not asked for.
func (p *Picture) hidesZero(number []byte) bool {
	return number[0] == '0' && p.firstZero < 0 && p.decimals > 0 && p.whole > 0
}

// places returns a character for each digit and point of the template, and the index of the first that shows.
func (p *Picture) places(number []byte) (places []byte, first int) {
	whole, decimals, _ := bytes.Cut(number, []byte("."))
	overflows := len(whole) > p.whole
	if overflows {
		whole, decimals = bytes.Repeat([]byte("#"), p.whole), bytes.Repeat([]byte("#"), p.decimals)
	}
	places = make([]byte, 0, p.whole+1+p.decimals)
	for at := range p.whole - len(whole) {
		if p.firstZero >= 0 && at >= p.firstZero {
			places = append(places, '0')
		} else {
			places, first = append(places, blank), at+1
		}
	}
	places = append(places, whole...)
	if p.hasPoint {
		places = append(places, '.')
	}
	shown := p.decimals
	if p.trims {
		shown = max(len(bytes.TrimRight(decimals, "0")), p.keptDecimals)
	}
	for at := range p.decimals {
		switch {
		case at >= shown:
			places = append(places, blank)
		case at < len(decimals):
			places = append(places, decimals[at])
		default:
			places = append(places, '0')
		}
	}
	if p.hidesZero(number) && shown > 0 {
		places[first] = blank
		first++
	}
	return places, first
}

// clinging returns what goes just before the first digit, and just after the last.
func (p *Picture) clinging(negative bool) (opening, closing string) {
	switch {
	case p.sign == leadingSign:
		return signOf(negative), ""
	case p.sign == trailingSign:
		return "", signOf(negative)
	case p.sign == minusMark || p.sign == signMark || !negative && p.trims:
		return "", ""
	case p.sign == brackets && negative:
		return "<", ">"
	case p.sign == brackets:
		return " ", " "
	case negative:
		return "-", ""
	}
	return " ", ""
}

func signOf(negative bool) string {
	if negative {
		return "-"
	}
	return "+"
}

func (p *Picture) appendIf(dst []byte, shows bool, b byte) []byte {
	switch {
	case shows:
		return append(dst, b)
	case p.trims:
		return dst
	}
	return append(dst, blank)
}

func ordinalSuffix(number []byte, capitals bool) string {
	suffix, last := "th", number[len(number)-1]-'1'
	if isTeen := len(number) > 1 && number[len(number)-2] == '1'; last < 3 && !isTeen {
		suffix = [...]string{"st", "nd", "rd"}[last]
	}
	if capitals {
		return strings.ToUpper(suffix)
	}
	return suffix
}
