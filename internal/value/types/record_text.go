package types

import (
	"encoding/binary"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func (t *Type) recordPrinter(s *Style) (Printer, error) {
	printers, err := perField(t, func(f *Field) (Printer, error) { return f.Type.Printer(s) })
	if err != nil {
		return nil, err
	}
	return func(dst []byte, d Datum) (_ []byte, err error) {
		var r recordReader
		dst = append(dst, '(')
		first := true
		for _ = r.open(t, d.Bytes); r.next(); {
			printer := printers[r.index-1]
			if printer == nil {
				continue
			}
			if !first {
				dst = append(dst, ',')
			}
			first = false
			if !r.element.Null {
				if dst, err = s.appendField(dst, printer, r.element.Datum, &recordSyntax); err != nil {
					return dst, err
				}
			}
		}
		return append(dst, ')'), r.err
	}, nil
}

// appendField appends a record's field or a range's bound, in quotes if it is empty or has any of special.
func (s *Style) appendField(dst []byte, printer Printer, d Datum, special *[256]bool) ([]byte, error) {
	start := len(dst)
	dst, err := s.Reserve(dst, 0)
	if err == nil {
		dst, err = printer(dst, d)
	}
	if err != nil || len(dst) > start && !hasAny(dst[start:], special) {
		return dst, err
	}
	return s.quote(dst, start, '"')
}

func hasAny(text []byte, set *[256]bool) bool {
	for _, c := range text {
		if set[c] {
			return true
		}
	}
	return false
}

// cutField is the inverse of appendField. The field ends before the first of stops
// that is neither quoted nor escaped. If there is none, rest is empty.
func cutField(text, stops string) (field, rest string) {
	var value []byte
	quoted := false
	for ; text != "" && (quoted || strings.IndexByte(stops, text[0]) < 0); text = text[1:] {
		switch {
		case text[0] == '\\' && len(text) > 1, quoted && strings.HasPrefix(text, `""`):
			text = text[1:]
		case text[0] == '"':
			quoted = !quoted
			continue
		}
		value = append(value, text[0])
	}
	return string(value), text
}

var errAnonymousInput = sqlstate.Errorf(sqlstate.FeatureNotSupported, "input of anonymous composite types is not implemented")

func (t *Type) parseRecord(text string, _ int32, s *Style) (Datum, error) {
	if t.OID == RecordOID {
		return Datum{}, errAnonymousInput
	}
	malformed := func(detail string) (Datum, error) {
		return Datum{}, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `malformed record literal: "%s"`, text).WithDetail("%s", detail)
	}
	rest, found := strings.CutPrefix(strings.TrimLeft(text, spaces), "(")
	if !found {
		return malformed("Missing left parenthesis.")
	}
	values, separator := make([]Element, len(t.Fields)), ""
	for i, f := range t.Fields {
		if f.Dropped {
			continue
		}
		rest, found = strings.CutPrefix(rest, separator)
		if !found {
			return malformed("Too few columns.")
		}
		field, after := cutField(rest, ",)")
		if after == "" {
			return malformed("Unexpected end of input.")
		}
		values[i].Null = len(after) == len(rest)
		if !values[i].Null {
			var err error
			if values[i].Datum, err = f.Type.Parse(field, f.Modifier, s); err != nil {
				return Datum{}, err
			}
		}
		rest, separator = after, ","
	}
	rest, found = strings.CutPrefix(rest, ")")
	if !found {
		return malformed("Too many columns.")
	}
	if !isBlank(rest) {
		return malformed("Junk after right parenthesis.")
	}
	return bytesDatum(t.AppendRecord(nil, values))
}

// LiveFields returns the fields that are not dropped.
func (t *Type) LiveFields() (live []Field) {
	for _, f := range t.Fields {
		if !f.Dropped {
			live = append(live, f)
		}
	}
	return live
}

func (t *Type) recordSender(s *Style) (Printer, error) {
	senders, err := perField(t, func(f *Field) (Printer, error) { return f.Type.Sender(s) })
	if err != nil {
		return nil, err
	}
	count := uint32(len(t.LiveFields()))
	return func(dst []byte, d Datum) (_ []byte, err error) {
		var r recordReader
		dst = binary.BigEndian.AppendUint32(dst, count)
		for _ = r.open(t, d.Bytes); r.next(); {
			if i := r.index - 1; senders[i] != nil {
				dst = binary.BigEndian.AppendUint32(dst, uint32(t.Fields[i].Type.OID))
				if dst, err = appendSized(dst, senders[i], r.element, s); err != nil {
					return dst, err
				}
			}
		}
		return dst, r.err
	}, nil
}

func (t *Type) receiveRecord(binary []byte, _ int32, s *Style) (_ Datum, err error) {
	if t.OID == RecordOID {
		return Datum{}, errAnonymousInput
	}
	m := message{rest: binary}
	if sent, live := m.word(), len(t.LiveFields()); int(sent) != live {
		return Datum{}, sqlstate.Errorf(sqlstate.DatatypeMismatch, "wrong number of columns: %d, expected %d", sent, live)
	}
	values := make([]Element, len(t.Fields))
	for i, f := range t.Fields {
		if f.Dropped {
			continue
		}
		if err = f.Type.checkSentType(m.word()); err != nil {
			return Datum{}, err
		}
		if values[i], err = m.sized(f.Type, f.Modifier, s); err != nil {
			return Datum{}, err
		}
	}
	if !m.whole() {
		return Datum{}, t.invalidBinary()
	}
	return bytesDatum(t.AppendRecord(nil, values))
}

// A field or a bound that has one of these bytes is quoted.
var recordSyntax, rangeSyntax = byteSet(`"\(),` + spaces), byteSet(`"\()[],` + spaces)

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}
