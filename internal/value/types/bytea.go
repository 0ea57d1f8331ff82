package types

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
)

// octalEscapeSize is the length of an escape such as \377.
const octalEscapeSize = 4

func appendOctalEscape(dst []byte, c byte) []byte {
	return append(dst, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
}

// octalEscape reads the backslash and three octal digits that text starts with.
func octalEscape(text string) (value int, found bool) {
	if len(text) < octalEscapeSize || text[0] != '\\' {
		return 0, false
	}
	for i := 1; i < octalEscapeSize; i++ {
		if text[i]-'0' > 7 {
			return 0, false
		}
		value = value<<3 | int(text[i]-'0')
	}
	return value, true
}

// hexByte reads the two hexadecimal digits that text starts with.
func hexByte(text string) (value byte, found bool) {
	if len(text) < 2 {
		return 0, false
	}
	high, low := digitValue(text[0]), digitValue(text[1])
	return byte(high<<4 | low), high < 16 && low < 16
}

func (*Type) charPrinter(s *Style) (Printer, error) {
	octal := s.Release.Has(version.OctalChar)
	return func(dst []byte, d Datum) ([]byte, error) {
		switch c := byte(d.Word); {
		case c >= utf8.RuneSelf && octal:
			return appendOctalEscape(dst, c), nil
		case c != 0:
			return append(dst, c), nil
		}
		return dst, nil
	}, nil
}

func (*Type) parseChar(text string, _ int32, s *Style) (Datum, error) {
	if value, ok := octalEscape(text); ok && len(text) == octalEscapeSize && s.Release.Has(version.OctalChar) {
		return Datum{Word: int64(byte(value))}, nil
	}
	if text == "" {
		return Datum{}, nil
	}
	return Datum{Word: int64(text[0])}, nil
}

func printByteaHex(dst []byte, d Datum) ([]byte, error) {
	return hex.AppendEncode(append(dst, '\\', 'x'), d.Bytes), nil
}

func printByteaEscaped(dst []byte, d Datum) ([]byte, error) {
	for _, c := range d.Bytes {
		switch {
		case c == '\\':
			dst = append(dst, c, c)
		case c < ' ' || c > '~':
			dst = appendOctalEscape(dst, c)
		default:
			dst = append(dst, c)
		}
	}
	return dst, nil
}

func parseBytea(text string) ([]byte, error) {
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		return parseByteaHex(digits)
	}
	parsed := make([]byte, 0, len(text))
	for text != "" {
		switch value, octal := octalEscape(text); {
		case text[0] != '\\':
			parsed, text = append(parsed, text[0]), text[1:]
		case octal && value <= 0xFF:
			parsed, text = append(parsed, byte(value)), text[octalEscapeSize:]
		case strings.HasPrefix(text, `\\`):
			parsed, text = append(parsed, '\\'), text[2:]
		default:
			return nil, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
	}
	return parsed, nil
}

func parseByteaHex(digits string) ([]byte, error) {
	parsed := make([]byte, 0, len(digits)/2)
	for {
		digits = strings.TrimLeft(digits, " \t\n\r")
		if digits == "" {
			return parsed, nil
		}
		value, ok := hexByte(digits)
		if !ok {
			return nil, invalidHex(digits)
		}
		parsed, digits = append(parsed, value), digits[2:]
	}
}

func invalidHex(pair string) error {
	if digitValue(pair[0]) < 16 {
		pair = pair[1:]
	}
	if pair == "" {
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
	}
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, `invalid hexadecimal digit: "%.1s"`, pair)
}

func printUUID(dst []byte, d Datum) ([]byte, error) {
	dst = hex.AppendEncode(dst, d.Bytes[:4])
	dst = hex.AppendEncode(append(dst, '-'), d.Bytes[4:6])
	dst = hex.AppendEncode(append(dst, '-'), d.Bytes[6:8])
	dst = hex.AppendEncode(append(dst, '-'), d.Bytes[8:10])
	return hex.AppendEncode(append(dst, '-'), d.Bytes[10:]), nil
}

// parseUUID allows braces around the digits, and a hyphen between any groups of four.
func (t *Type) parseUUID(text string) (Datum, error) {
	rest, closer := text, ""
	if inner, ok := strings.CutPrefix(text, "{"); ok {
		rest, closer = inner, "}"
	}
	parsed := make([]byte, storedSizes[UUID])
	for i := range parsed {
		if i > 0 && i%2 == 0 {
			rest = strings.TrimPrefix(rest, "-")
		}
		value, ok := hexByte(rest)
		if !ok {
			return Datum{}, t.invalidInput(text)
		}
		parsed[i], rest = value, rest[2:]
	}
	if rest != closer {
		return Datum{}, t.invalidInput(text)
	}
	return Datum{Bytes: parsed}, nil
}
