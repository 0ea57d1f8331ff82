package types

import (
	"math"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// unknownLength marks a dimension whose first sub-array has not ended yet.
const unknownLength = -1

type arrayParser struct {
	elementType *Type
	typmod      int32
	style       *Style
	text, rest  string
	delimiter   string

	dims []Dimension
	// rankKnown is set once bounds or an element have fixed the number of dimensions.
	rankKnown bool
	array     ArrayBuilder
	// unescaped holds the latest element's text.
	unescaped []byte
}

func (t *Type) parseArray(text string, typmod int32, s *Style) (Datum, error) {
	if t.isVector() {
		return bytesDatum(t.parseVector(text, s))
	}
	return bytesDatum(t.parseBraces(text, typmod, s))
}

func (t *Type) parseBraces(text string, typmod int32, s *Style) ([]byte, error) {
	p := arrayParser{elementType: t.Element, typmod: typmod, style: s, text: text, rest: text, delimiter: string(t.Element.delimiter())}
	p.array.Start(t, nil, s.Pool)
	for p.take("[") {
		if err := p.bounds(); err != nil {
			return nil, err
		}
	}
	if p.rankKnown && !p.take("=") {
		return nil, p.malformed(`Missing "=" after array dimensions.`)
	}
	if !p.take("{") {
		return nil, p.malformed(`Array value must start with "{" or dimension information.`)
	}
	if err := p.level(0); err != nil {
		return nil, err
	}
	if !isBlank(p.rest) {
		return nil, p.malformed("Junk after closing right brace.")
	}
	return p.array.Finish(p.dims)
}

func (p *arrayParser) malformed(detail string) error {
	return sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `malformed array literal: "%s"`, p.text).WithDetail("%s", detail)
}

func (p *arrayParser) unexpected() error {
	if p.rest == "" {
		return p.malformed("Unexpected end of input.")
	}
	return p.malformed(`Unexpected "` + string(p.style.Encoding.Prefix([]byte(p.rest), 1)) + `" character.`)
}

func (p *arrayParser) uneven() error {
	return p.malformed("Sub-arrays must match each other and any specified dimensions.")
}

// take skips white space, and then the token if it is there.
func (p *arrayParser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, spaces), token)
	return found
}

// bounds reads the rest of [upper] or [lower:upper], which hold no white space.
func (p *arrayParser) bounds() error {
	if len(p.dims) == MaxDimensions {
		return errTooManyDimensions
	}
	lower := int64(1)
	upper, err := p.bound()
	if rest, ok := strings.CutPrefix(p.rest, ":"); ok && err == nil {
		p.rest, lower = rest, upper
		upper, err = p.bound()
	}
	rest, closed := strings.CutPrefix(p.rest, "]")
	switch {
	case err != nil:
		return err
	case !closed:
		return p.malformed(`Missing "]" after array dimensions.`)
	case upper < lower:
		return sqlstate.Errorf(sqlstate.ArraySubscriptError, "upper bound cannot be less than lower bound")
	case upper == math.MaxInt32:
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "array upper bound is too large: %d", upper)
	case upper-lower >= math.MaxInt32:
		return errArrayTooLong
	}
	p.rest, p.rankKnown = rest, true
	p.dims = append(p.dims, Dimension{Length: int32(upper - lower + 1), Lower: int32(lower)})
	return nil
}

func (p *arrayParser) bound() (int64, error) {
	n := scanCInteger(p.rest, false)
	if !n.found || isSpace(p.rest[0]) {
		return 0, p.malformed("Missing array bound.")
	}
	bound, err := strconv.ParseInt(p.rest[:len(p.rest)-len(n.rest)], 10, 32)
	if err != nil {
		return 0, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "array bound is out of integer range")
	}
	p.rest = n.rest
	return bound, nil
}

// level reads the rest of a list in braces, which spans the given dimension.
func (p *arrayParser) level(dimension int) error {
	if dimension == MaxDimensions {
		return errTooManyDimensions
	}
	if dimension == len(p.dims) {
		if p.rankKnown {
			return p.uneven()
		}
		p.dims = append(p.dims, Dimension{Length: unknownLength, Lower: 1})
	}
	length := int32(0)
	for ; !p.take("}"); length++ {
		var err error
		switch {
		case length > 0 && !p.take(p.delimiter):
			err = p.unexpected()
		case p.take("{"):
			err = p.level(dimension + 1)
		default:
			err = p.element(dimension)
		}
		if err != nil {
			return err
		}
	}
	if known := p.dims[dimension].Length; known != unknownLength && known != length {
		return p.uneven()
	}
	p.dims[dimension].Length = length
	return nil
}

func (p *arrayParser) element(dimension int) error {
	read := p.unquoted
	if p.take(`"`) {
		read = p.quoted
	}
	text, null, err := read()
	if err != nil {
		return err
	}
	if null && p.style.Doubts.ArrayNulls != nil {
		return p.style.Doubts.ArrayNulls
	}
	element := Element{Null: null}
	if !null {
		if element.Datum, err = p.elementType.Parse(text, p.typmod, p.style); err != nil {
			return err
		}
	}
	if dimension != len(p.dims)-1 {
		return p.uneven()
	}
	p.rankKnown = true
	return p.array.Add(element)
}

// until reads up to a byte of stops that no backslash precedes. It also returns
// the length of the text up to its last escaped byte.
func (p *arrayParser) until(stops string) (text string, escaped int) {
	end := 0
	for end < len(p.rest) && p.rest[end] != '\\' && strings.IndexByte(stops, p.rest[end]) < 0 {
		end++
	}
	text, p.rest = p.rest[:end], p.rest[end:]
	if !strings.HasPrefix(p.rest, `\`) {
		return text, 0
	}
	p.unescaped = append(p.unescaped[:0], text...)
	for p.rest != "" && strings.IndexByte(stops, p.rest[0]) < 0 {
		if p.rest[0] == '\\' && len(p.rest) > 1 {
			p.rest, escaped = p.rest[1:], len(p.unescaped)+1
		}
		p.unescaped, p.rest = append(p.unescaped, p.rest[0]), p.rest[1:]
	}
	return string(p.unescaped), escaped
}

func (p *arrayParser) quoted() (text string, null bool, err error) {
	text, _ = p.until(`"`)
	closed := p.take(`"`)
	p.rest = strings.TrimLeft(p.rest, spaces)
	if !closed || strings.IndexAny(p.rest, p.delimiter+"{}") != 0 {
		return "", false, p.unexpected()
	}
	return text, false, nil
}

func (p *arrayParser) unquoted() (text string, null bool, err error) {
	text, escaped := p.until(p.delimiter + `{}"`)
	if len(text) == 0 || strings.IndexAny(p.rest, p.delimiter+"}") != 0 {
		return "", false, p.unexpected()
	}
	for len(text) > escaped && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text, escaped == 0 && len(text) == len(nullWord) && strings.EqualFold(text, nullWord), nil
}
