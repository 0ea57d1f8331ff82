// Package picture writes and reads numbers by the templates of to_char and to_number.
package picture

import (
	"bytes"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

// maxDigits is the most digits that a template may have.
const maxDigits = 1000

// Locale has the settings that a template depends on. An empty name is C.
type Locale struct {
	Numeric, Monetary string
	// NumericDoubt and MonetaryDoubt, if set, are the errors for a locale that is not known.
	NumericDoubt, MonetaryDoubt error
	Encoding                    *encoding.Encoding
}

// role is what a part of a template stands for.
type role uint8

const (
	literal role = iota
	digit
	point
	comma
	currency
	// minusMark, plusMark and signMark show the sign where they stand.
	minusMark
	plusMark
	signMark
	// leadingSign, trailingSign and brackets cling to the digits.
	leadingSign
	trailingSign
	brackets
	ordinal
	fill
	// shift moves the point to the template's end.
	shift
	roman
	exponent
	// inert is read, and means nothing.
	inert
)

// keywords has the longer of two that start alike first.
var keywords = []struct {
	text string
	role role
}{
	{"9", digit}, {"0", digit}, {".", point}, {"D", point}, {",", comma}, {"G", comma}, {"L", currency}, {"FM", fill},
	{"MI", minusMark}, {"PL", plusMark}, {"PR", brackets}, {"SG", signMark}, {"SP", inert}, {"S", leadingSign},
	{"TH", ordinal}, {"B", inert}, {"C", inert}, {"EEEE", exponent}, {"RN", roman}, {"V", shift},
}

type part struct {
	role role
	// text is what the template has, or the currency's symbol.
	text string
}

// Picture is a template, read. It is immutable.
type Picture struct {
	parts    []part
	encoding *encoding.Encoding
	// whole and decimals count the digits to either side of the point.
	whole, decimals int
	hasPoint        bool
	// Leading zeros show from the digit firstZero on, if it is not negative, and keptDecimals are never trimmed.
	firstZero, keptDecimals int
	// sign is the one part that shows the sign, or literal if there is none.
	sign role
	// trims is FM, which drops padding and trailing zeros.
	trims bool
	// notation is the part that chooses another way to write the number, or literal. shifted counts the digits after V.
	notation part
	shifted  int
}

// New reads a template. It refuses odd combinations, and the patterns that a locale other than C or English would change.
func New(template []byte, locale Locale) (*Picture, error) {
	p := &Picture{encoding: locale.Encoding, firstZero: -1}
	digitsBeforeSign := 0
	for _, next := range partsOf(template, locale.Encoding) {
		valid := p.whole+p.decimals < maxDigits && p.notation.role != exponent
		switch next.role {
		case digit:
			valid = valid && p.sign != brackets
			p.addDigit(next.text == "0")
		case point:
			valid, p.hasPoint = valid && !p.hasPoint, true
		case fill:
			p.trims = true
		case shift, roman, exponent:
			valid = valid && p.notation.role == literal
			p.notation = next
		case minusMark, plusMark, signMark, leadingSign, brackets:
			valid, p.sign, digitsBeforeSign = valid && p.sign == literal, next.role, p.whole
			if next.role == leadingSign && p.hasPoint {
				p.sign = trailingSign
			}
		default:
		}
		if !valid {
			return nil, refusal(next, template)
		}
		if err := locale.apply(&next); err != nil {
			return nil, err
		}
		p.parts = append(p.parts, next)
	}
	if p.sign == leadingSign && digitsBeforeSign == p.whole {
		p.sign = trailingSign
	}
	for _, next := range p.parts {
		if !p.notation.role.allows(next) {
			return nil, refusal(next, template)
		}
	}
	return p, nil
}

func refusal(of part, template []byte) error {
	return sqlstate.Unsupported(`"%s" at its place in the number template "%s"`, of.text, template).
		WithHint("Use one of S, MI, PL, SG and PR. V takes no point and no S, RN only FM, and EEEE only digits and a point before it.")
}

// allows reports whether a part may stand in a template of a notation.
func (notation role) allows(other part) bool {
	switch notation {
	case shift:
		return other.role != point && other.role != leadingSign && other.text != "0"
	case roman:
		return other.role == roman || other.role == fill || other.role == literal
	case exponent:
		return other.role == exponent || other.role == digit || other.role == point
	default:
		return true
	}
}

func (p *Picture) addDigit(isZero bool) {
	if p.hasPoint {
		p.decimals++
		if isZero {
			p.keptDecimals = p.decimals
		}
		return
	}
	if isZero && p.firstZero < 0 {
		p.firstZero = p.whole
	}
	p.whole++
	if p.notation.role == shift {
		p.shifted++
	}
}

func partsOf(template []byte, e *encoding.Encoding) (parts []part) {
	for quoted := false; len(template) > 0; {
		switch {
		case template[0] == '"':
			quoted, template = !quoted, template[1:]
			continue
		case template[0] == '\\' && len(template) > 1 && (quoted || template[1] == '"'):
			template = template[1:]
		case !quoted:
			if next, found := keywordAt(template); found {
				parts, template = append(parts, next), template[len(next.text):]
				continue
			}
		}
		end := e.Next(template, 0)
		parts, template = append(parts, part{literal, string(template[:end])}), template[end:]
	}
	return parts
}

func keywordAt(template []byte) (_ part, found bool) {
	for _, keyword := range keywords {
		for _, spelling := range [...]string{keyword.text, strings.ToLower(keyword.text)} {
			if bytes.HasPrefix(template, []byte(spelling)) {
				return part{keyword.role, spelling}, true
			}
		}
	}
	return part{}, false
}

// apply gives a currency its symbol, and checks that D and G are a point and a comma.
func (l Locale) apply(next *part) error {
	name, doubt := l.Numeric, l.NumericDoubt
	switch {
	case next.role == currency:
		name, doubt = l.Monetary, l.MonetaryDoubt
	case next.role == literal || !strings.ContainsAny(next.text, "DdGg") || next.role == signMark:
		return nil
	}
	language, _, _ := strings.Cut(name, ".")
	switch {
	case doubt != nil:
		return doubt
	case language == "en_US" && next.role == currency:
		next.text = "$"
	case language == "" || language == "C" || language == "POSIX":
		if next.role == currency {
			next.text = " "
		}
	case next.role == currency || language != "en_US" && language != "en_GB":
		return sqlstate.Unsupported(`"%s" in a number template under the locale "%s"`, next.text, name).
			WithHint(`Write the characters themselves, or set lc_numeric and lc_monetary to 'C'.`)
	}
	return nil
}
