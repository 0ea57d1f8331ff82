package types

import (
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/memctx"
)

// Parse reads a value as the type's input function does. For a domain it applies
// the base type's modifier, but knows nothing of the domain's constraints.
func (t *Type) Parse(text string, typmod int32, s *Style) (Datum, error) {
	if t.Underlying != nil {
		return t.Underlying.Parse(text, t.UnderlyingModifier, s)
	}
	parse := forms[t.Kind].parse
	if parse == nil {
		return Datum{}, t.noInput()
	}
	if len(text) <= shortInput {
		return parse(t, text, typmod, s)
	}
	charge, err := s.Pool.Charge(len(text) * t.inputScratch())
	if err != nil {
		return Datum{}, err
	}
	defer charge.Release()
	return parse(t, text, typmod, s)
}

// Reader returns Parse, with no modifier, for one text after another. It belongs to one goroutine.
// A value that it returns may point into the text, and lasts until the next.
func (t *Type) Reader(s *Style) func(text []byte) (Datum, error) {
	switch t.Kind {
	case Text:
		return func(text []byte) (Datum, error) { return Datum{Bytes: text}, nil }
	case JSON:
		return func(text []byte) (Datum, error) { return bytesDatum(text, jsonb.CheckText(text)) }
	case JSONB:
		return jsonbReader(s)
	default:
	}
	digits := map[Kind]int{Int2: 4, Int4: 9, Int8: 18}[t.Kind]
	return func(text []byte) (Datum, error) {
		if value, isPlain := plainDigits(text, digits); isPlain {
			return Datum{Word: value}, nil
		}
		if len(text) <= memctx.SmallBytes {
			return t.Parse(string(text), NoModifier, s)
		}
		copied, err := s.Pool.Charge(len(text))
		if err != nil {
			return Datum{}, err
		}
		defer copied.Release()
		return t.Parse(string(text), NoModifier, s)
	}
}

// plainDigits reads a text that is no more than some digits, as most integers are.
func plainDigits(text []byte, most int) (value int64, isPlain bool) {
	if len(text) == 0 || len(text) > most {
		return 0, false
	}
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		value = value*10 + int64(c-'0')
	}
	return value, true
}

func jsonbReader(s *Style) func(text []byte) (Datum, error) {
	builder := jsonb.Builder{Pool: s.Pool}
	var buffer []byte
	return func(text []byte) (Datum, error) {
		stored, err := builder.AppendParsed(buffer[:0], text, s.Encoding)
		buffer = stored
		if cap(stored) > memctx.SmallBytes {
			builder, buffer = jsonb.Builder{Pool: s.Pool}, nil
		}
		return bytesDatum(stored, err)
	}
}

func (t *Type) noInput() error {
	return sqlstate.Unsupported("input of type %s", t.SQLName(NoModifier)).WithHint("Cast the column to text, and compare that.")
}

func timeParser(parse func(string, int32, *datetime.Style) (int64, error)) parser {
	return func(_ *Type, text string, typmod int32, s *Style) (Datum, error) {
		return wordDatum(parse(text, typmod, &s.Datetime))
	}
}

func parseInterval(_ *Type, text string, typmod int32, s *Style) (Datum, error) {
	interval, err := datetime.ParseInterval(text, typmod, &s.Datetime)
	return bytesDatum(interval.AppendStored(nil), err)
}

func (t *Type) parseNumeric(text string, typmod int32, s *Style) (Datum, error) {
	if err := t.checkDecimal(text, s); err != nil {
		return Datum{}, err
	}
	return bytesDatum(numeric.Parse(text, typmod))
}

func parseJSON(text string) ([]byte, error) {
	json := []byte(text)
	return json, jsonb.CheckText(json)
}

func parseJSONB(_ *Type, text string, _ int32, s *Style) (Datum, error) {
	return jsonbReader(s)([]byte(text))
}

func wordDatum(word int64, err error) (Datum, error) { return Datum{Word: word}, err }

func bytesDatum(b []byte, err error) (Datum, error) { return Datum{Bytes: b}, err }

func (t *Type) invalidInput(text string) error {
	return sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, t.SQLName(NoModifier), text)
}

// spaces are the bytes that input functions skip.
const spaces = " \t\n\v\f\r"

func isSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

func isDigit(c byte) bool { return c-'0' <= 9 }

// digitValue returns the value of a hexadecimal digit, or a number that is too large for any base.
func digitValue(c byte) uint64 {
	switch lower := c | 0x20; {
	case isDigit(c):
		return uint64(c - '0')
	case 'a' <= lower && lower <= 'f':
		return uint64(lower-'a') + 10
	}
	return 16
}

// cutWord removes a prefix, given in lower-case ASCII, whatever its case in text.
func cutWord(text, word string) (rest string, found bool) {
	// Equal lengths in bytes keep out the other letters that Unicode folds to ASCII.
	if len(text) >= len(word) && strings.EqualFold(text[:len(word)], word) {
		return text[len(word):], true
	}
	return text, false
}

// cutSign removes leading white space and a sign.
func cutSign(text string) (rest string, negative bool) {
	rest = trimLeadingSpaces(text)
	rest, negative = strings.CutPrefix(rest, "-")
	if !negative {
		rest = strings.TrimPrefix(rest, "+")
	}
	return rest, negative
}

func trimLeadingSpaces(text string) string {
	for text != "" && (text[0] == ' ' || text[0]-'\t' <= '\r'-'\t') {
		text = text[1:]
	}
	return text
}

func isBlank(text string) bool { return trimLeadingSpaces(text) == "" }

func (t *Type) parseBool(text string) (Datum, error) {
	given := strings.Trim(text, spaces)
	// Any prefix of a word will do, if it is not also a prefix of its opposite.
	if given != "" && given != "o" && given != "O" {
		for i, word := range [...]string{"false", "true", "no", "yes", "off", "on", "0", "1"} {
			if len(given) <= len(word) && strings.EqualFold(given, word[:len(given)]) {
				return BoolDatum(i%2 == 1), nil
			}
		}
	}
	return Datum{}, t.invalidInput(text)
}

// parseCharacters applies a declared length: only spaces may be cut off, and char(n) is padded.
func (t *Type) parseCharacters(text string, typmod int32, s *Style) (Datum, error) {
	if t.OID == NodeTreeOID {
		return Datum{}, sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot accept a value of type pg_node_tree")
	}
	if typmod < lengthBias || t.OID != VarcharOID && t.Kind != Bpchar {
		return Datum{Bytes: []byte(text)}, nil
	}
	length := s.Encoding.Length([]byte(text))
	switch excess := length - int(typmod-lengthBias); {
	case excess > len(text)-len(strings.TrimRight(text, " ")):
		return Datum{}, sqlstate.Errorf(sqlstate.StringDataRightTruncation, "value too long for type %s", t.SQLName(typmod))
	case excess > 0:
		text = text[:len(text)-excess]
	case t.Kind == Bpchar:
		padded, err := memctx.Grow(s.Pool, []byte(text), -excess)
		for ; excess < 0 && err == nil; excess++ {
			padded = append(padded, ' ')
		}
		return bytesDatum(padded, err)
	}
	return Datum{Bytes: []byte(text)}, nil
}

func parseName(_ *Type, text string, _ int32, s *Style) (Datum, error) {
	return Datum{Bytes: s.Encoding.Clip([]byte(text), nameSize-1)}, nil
}
