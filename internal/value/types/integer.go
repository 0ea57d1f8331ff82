package types

import (
	"math"
	"math/bits"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/tid"
)

func (t *Type) outOfRange(text string) error {
	return sqlstate.Errorf(sqlstate.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, t.SQLName(NoModifier))
}

// checkDecimal refuses other bases, and underscores, where the release does not read them.
func (t *Type) checkDecimal(text string, s *Style) error {
	if !s.Release.Has(version.NonDecimalInput) && strings.ContainsAny(text, "_xXoObB") {
		return t.invalidInput(text)
	}
	return nil
}

// parseInteger reads a smallint, integer or bigint.
func (t *Type) parseInteger(text string, _ int32, s *Style) (Datum, error) {
	if err := t.checkDecimal(text, s); err != nil {
		return Datum{}, err
	}
	return wordDatum(t.readInteger(text))
}

func (t *Type) readInteger(text string) (int64, error) {
	rest, negative := cutSign(text)
	base := uint64(10)
	if len(rest) >= 2 && rest[0] == '0' {
		if i := strings.IndexByte("xXoObB", rest[1]); i >= 0 {
			base, rest = [...]uint64{16, 8, 2}[i/2], rest[2:]
		}
	}
	limit := uint64(1) << (8*storedSizes[t.Kind] - 1)
	var magnitude uint64
	end := 0
	for ; end < len(rest); end++ {
		// An underscore comes before a digit, and after a digit or a base's prefix.
		if rest[end] == '_' && (end > 0 || base != 10) && end+1 < len(rest) && digitValue(rest[end+1]) < base {
			continue
		}
		digit := digitValue(rest[end])
		if digit >= base {
			break
		}
		if magnitude > limit>>4 && magnitude > limit/base {
			return 0, t.outOfRange(text)
		}
		magnitude = magnitude*base + digit
	}
	switch {
	case end == 0 || !isBlank(rest[end:]):
		return 0, t.invalidInput(text)
	case negative && magnitude <= limit:
		return int64(-magnitude), nil
	case magnitude < limit:
		return int64(magnitude), nil
	}
	return 0, t.outOfRange(text)
}

// cInteger is a number in the syntax of C's strtoul, which the system types accept.
type cInteger struct {
	// value is negated modulo 2^64 if the text has a minus sign.
	value           uint64
	found, overflow bool
	rest            string
}

// scanCInteger reads the number that text starts with. With prefixes, 0x means hexadecimal and 0 octal.
func scanCInteger(text string, prefixes bool) cInteger {
	rest, negative := cutSign(text)
	base := uint64(10)
	if prefixes && strings.HasPrefix(rest, "0") {
		base = 8
		if digits, ok := cutWord(rest, "0x"); ok && digits != "" && digitValue(digits[0]) < 16 {
			base, rest = 16, digits
		}
	}
	n := cInteger{rest: text}
	for ; rest != "" && digitValue(rest[0]) < base; rest = rest[1:] {
		high, low := bits.Mul64(n.value, base)
		sum, carry := bits.Add64(low, digitValue(rest[0]), 0)
		n = cInteger{value: sum, found: true, overflow: n.overflow || high|carry != 0, rest: rest[1:]}
	}
	if negative {
		n.value = -n.value
	}
	return n
}

// fits32 reports whether the number is in the range of either a signed or an unsigned 32-bit integer.
func (n cInteger) fits32() bool {
	return !n.overflow && int64(n.value) >= math.MinInt32 && int64(n.value) <= math.MaxUint32
}

// parseUnsigned reads an oid, xid or cid.
func (t *Type) parseUnsigned(text string) (Datum, error) {
	n := scanCInteger(text, true)
	switch {
	case !n.overflow && (!n.found || !isBlank(n.rest)):
		return Datum{}, t.invalidInput(text)
	case !n.fits32():
		return Datum{}, t.outOfRange(text)
	}
	return Datum{Word: int64(uint32(n.value))}, nil
}

func (t *Type) parseRegName(text string, _ int32, s *Style) (Datum, error) {
	names := s.Names
	switch {
	case text == t.noObject():
		return Datum{}, nil
	case text != "" && strings.Trim(text, "0123456789") == "":
		oidType := Type{OID: OidOID, Name: "oid"}
		return oidType.parseUnsigned(text)
	case names == nil:
		return Datum{}, t.unsupported()
	}
	object, err := names.Resolve(t.OID, text)
	return wordDatum(int64(object), err)
}

// parseTID is as lax as PostgreSQL: it ignores text around the parentheses, and takes a missing number for 0.
func (t *Type) parseTID(text string) (Datum, error) {
	if start := strings.IndexAny(text, "(,)"); start >= 0 && text[start] != ')' {
		block := scanCInteger(text[start+1:], false)
		if rest, ok := strings.CutPrefix(block.rest, ","); ok && block.fits32() {
			offset := scanCInteger(rest, false)
			if strings.HasPrefix(offset.rest, ")") && !offset.overflow && offset.value <= math.MaxUint16 {
				return Datum{Word: int64(tid.New(uint32(block.value), uint16(offset.value)))}, nil
			}
		}
	}
	return Datum{}, t.invalidInput(text)
}

// parseVector reads an int2vector or oidvector. Even an empty one has a dimension, which starts at 0.
func (t *Type) parseVector(text string, s *Style) ([]byte, error) {
	var elements ArrayBuilder
	elements.Start(t, nil, s.Pool)
	short := t.OID == Int2VectorOID
	for !isBlank(text) {
		text = strings.TrimLeft(text, spaces)
		n := scanCInteger(text, !short)
		word := int64(n.value)
		switch {
		case !n.found:
			return nil, t.Element.invalidInput(text)
		case !n.fits32(), short && (word != int64(int16(word)) || word != 0 && (word < 0) != (text[0] == '-')):
			return nil, t.Element.outOfRange(text)
		case short && n.rest != "" && n.rest[0] != ' ':
			return nil, t.Element.invalidInput(text)
		}
		if err := elements.Add(Element{Datum: Datum{Word: word}}); err != nil {
			return nil, err
		}
		text = n.rest
	}
	return elements.finishShaped([]Dimension{{Length: int32(elements.Len())}})
}
