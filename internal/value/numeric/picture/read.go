package picture

import (
	"bytes"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

// reader gathers a number from a text. Each part of the template takes about one character, whether it fits or not.
type reader struct {
	*Picture
	rest []byte

	sign     byte
	digits   []byte
	decimals int
	inDigits bool
	// afterPoint is set once the point has been read.
	afterPoint bool
}

// Read returns, in numeric's stored form, the number that a text has by the template.
func (p *Picture) Read(text []byte) ([]byte, error) {
	for _, next := range p.parts {
		if next.role == plusMark || next.role == signMark || next.role == ordinal || next == p.notation {
			return nil, sqlstate.Unsupported(`"%s" in a template of to_number`, next.text)
		}
	}
	r := reader{Picture: p, rest: text}
	for _, next := range p.parts {
		if len(r.rest) == 0 {
			break
		}
		switch next.role {
		case digit, point:
			r.place(next.role == digit)
		case comma:
			if !p.trims {
				r.take(",")
			}
		case currency:
			r.skipDecoration()
		case minusMark:
			if !r.takeSign("-") {
				r.skipDecoration()
			}
		case literal:
			r.rest = r.rest[p.encoding.Next(r.rest, 0):]
		default:
		}
	}
	number := string(max(r.sign, blank)) + strings.TrimSuffix(string(r.digits), ".")
	// A template with no digits at all sets no limit that numeric can express.
	typmod, err := numeric.Modifier([]int32{int32(p.whole + r.decimals), int32(r.decimals)})
	if err != nil {
		return nil, sqlstate.Unsupported("to_number with no digit in its template")
	}
	return numeric.Parse(number, typmod)
}

// take takes the next character if it is one of some.
func (r *reader) take(some string) bool {
	found := len(r.rest) > 0 && strings.IndexByte(some, r.rest[0]) >= 0
	if found {
		r.rest = r.rest[1:]
	}
	return found
}

func (r *reader) takeSign(signs string) bool {
	whole := r.rest
	if !r.take(signs) {
		return false
	}
	r.sign = whole[0]
	if r.sign == '<' {
		r.sign = '-'
	}
	return true
}

// skipDecoration passes over a character that cannot belong to a number.
func (r *reader) skipDecoration() {
	if !bytes.ContainsAny(r.rest[:1], "0123456789.,+-") {
		r.rest = r.rest[r.encoding.Next(r.rest, 0):]
	}
}

// place reads what stands at a digit or the point: perhaps a space and a sign, and then one character.
func (r *reader) place(isDigit bool) {
	r.take(" ")
	if isDigit && r.sign == 0 && !r.inDigits && !r.takeSign("+-") && r.Picture.sign == brackets {
		r.takeSign("<")
	}
	if len(r.rest) == 0 {
		return
	}
	char, fits := r.rest[0], true
	r.rest = r.rest[1:]
	switch {
	case char-'0' <= 9 && r.afterPoint && r.decimals == r.Picture.decimals:
		return
	case char-'0' <= 9:
		r.digits, r.inDigits = append(r.digits, char), true
		if r.afterPoint {
			r.decimals++
		}
	case char == '.' && r.hasPoint && !r.afterPoint:
		r.digits, r.afterPoint = append(r.digits, char), true
	default:
		fits = false
	}
	switch clings := r.Picture.sign == leadingSign || r.Picture.sign == trailingSign; {
	case r.sign != 0 || !r.inDigits:
	case clings && fits:
		r.takeSign("+-")
	case !fits && r.Picture.sign == minusMark && (char == '-' || char == '+'):
		r.sign = char
	}
}
