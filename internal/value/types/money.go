package types

import (
	"strconv"
	"strings"
)

const centDigits = 2

func moneyPrinter(_ *Type, s *Style) (Printer, error) {
	before, after := "-", ""
	if s.hasWindowsDollars() {
		before, after = "(", ")"
	}
	return func(dst []byte, d Datum) ([]byte, error) {
		cents, end := uint64(d.Word), ""
		if d.Word < 0 {
			dst, cents, end = append(dst, before...), -cents, after
		}
		dollars := strconv.AppendUint(make([]byte, 0, 20), cents/100, 10)
		dst = append(dst, '$')
		for i, digit := range dollars {
			if i > 0 && (len(dollars)-i)%3 == 0 {
				dst = append(dst, ',')
			}
			dst = append(dst, digit)
		}
		dst = append(dst, '.', '0'+byte(cents/10%10), '0'+byte(cents%10))
		return append(dst, end...), nil
	}, s.CheckMonetary()
}

// parseMoney takes a sign before or after the amount, and a parenthesis before it as a minus.
func (t *Type) parseMoney(text string, _ int32, s *Style) (Datum, error) {
	if err := s.CheckMonetary(); err != nil {
		return Datum{}, err
	}
	skipSymbol := func(text string) string {
		return strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(text, spaces), "$"), spaces)
	}
	rest, negative := skipSymbol(text), false
	if rest != "" && strings.IndexByte("-(+", rest[0]) >= 0 {
		rest, negative = rest[1:], rest[0] != '+'
	}
	// digits has the whole part, and up to the cents of the fraction.
	digits, decimals := "0", -1
	for rest = skipSymbol(rest); rest != ""; rest = rest[1:] {
		if c := rest[0]; isDigit(c) && decimals < centDigits {
			digits = strings.TrimPrefix(digits, "00") + rest[:1]
			if decimals >= 0 {
				decimals++
			}
		} else if c == '.' && decimals < 0 {
			decimals = 0
		} else if c != ',' {
			break
		}
		if len(digits) > len("0018446744073709551616") {
			return Datum{}, t.outOfRange(text)
		}
	}
	cents, err := strconv.ParseUint(digits+strings.Repeat("0", centDigits-max(decimals, 0)), 10, 64)
	if rest != "" && '5' <= rest[0] && rest[0] <= '9' && cents <= 1<<63 {
		cents++
	}
	rest = strings.TrimLeft(rest, "0123456789")
	negative = negative || strings.Contains(rest, "-")
	switch {
	case err != nil || cents > 1<<63 || cents == 1<<63 && !negative:
		return Datum{}, t.outOfRange(text)
	case strings.Trim(rest, spaces+")-+$") != "":
		return Datum{}, t.invalidInput(text)
	case negative:
		cents = -cents
	}
	return Datum{Word: int64(cents)}, nil
}
