package types

import (
	"encoding/binary"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// spanWriter appends one span, as text or in binary.
type spanWriter func(dst []byte, s Span) ([]byte, error)

func (t *Type) spanPrinter(s *Style) (spanWriter, error) {
	printer, err := t.Bounds.Subtype.Printer(s)
	return func(dst []byte, span Span) (_ []byte, err error) {
		before := [...]byte{"(["[BoolDatum(span.Lower.Inclusive).Word], ','}
		for i, b := range span.bounds() {
			dst = append(dst, before[i])
			if !b.Infinite && err == nil {
				dst, err = s.appendField(dst, printer, b.Datum, &rangeSyntax)
			}
		}
		return append(dst, ")]"[BoolDatum(span.Upper.Inclusive).Word]), err
	}, err
}

// oneSpan returns the Printer of a range type.
func (t *Type) oneSpan(write spanWriter, empty string) Printer {
	return func(dst []byte, d Datum) ([]byte, error) {
		if r := t.readSpans(d.Bytes); r.next() {
			return write(dst, r.span)
		}
		return append(dst, empty...), nil
	}
}

func (t *Type) rangePrinter(s *Style) (Printer, error) {
	write, err := t.spanPrinter(s)
	return t.oneSpan(write, "empty"), err
}

func (t *Type) multirangePrinter(s *Style) (Printer, error) {
	write, err := t.spanPrinter(s)
	var spans []Span
	return func(dst []byte, d Datum) (_ []byte, err error) {
		spans, err = t.ChargedSpans(spans[:0], d.Bytes, s.Pool)
		dst = append(dst, '{')
		for i := 0; i < len(spans) && err == nil; i++ {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst, err = write(dst, spans[i])
		}
		return append(dst, '}'), err
	}, err
}

// spanParser reads ranges, and keeps its first error.
type spanParser struct {
	order      SpanOrder
	style      *Style
	text, rest string
	spans      []Span
	err        error
}

func (t *Type) newSpanParser(text string, s *Style) *spanParser {
	p := &spanParser{style: s, text: text, rest: text}
	p.order, p.err = t.SpanOrder()
	return p
}

func (p *spanParser) malformed(detail string) {
	if name := "range"; p.err == nil {
		if p.order.t.Kind == Multirange {
			name = "multirange"
		}
		p.err = sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `malformed %s literal: "%s"`, name, p.text).WithDetail("%s", detail)
	}
}

// take skips white space, and then one of marks if it is there. It returns that, or 0.
func (p *spanParser) take(marks string) (mark byte) {
	p.rest = strings.TrimLeft(p.rest, spaces)
	if p.rest != "" && strings.IndexByte(marks, p.rest[0]) >= 0 {
		mark, p.rest = p.rest[0], p.rest[1:]
	}
	return mark
}

func (p *spanParser) span() {
	if rest, empty := cutWord(strings.TrimLeft(p.rest, spaces), "empty"); empty {
		p.rest = rest
		return
	}
	var s Span
	var texts [2]string
	marks := [...]byte{p.take("[("), 0, 0}
	for i, b := range s.bounds() {
		before := len(p.rest)
		texts[i], p.rest = cutField(p.rest, ",)]")
		b.Infinite, marks[i+1] = len(p.rest) == before, p.take([...]string{",", ")]"}[i])
	}
	s.Lower.Inclusive, s.Upper.Inclusive = marks[0] == '[', marks[2] == ']'
	if min(marks[0], marks[1], marks[2]) == 0 {
		p.malformed("A range is two bounds and a comma, in brackets or parentheses.")
	}
	for i, b := range s.bounds() {
		if !b.Infinite && p.err == nil {
			b.Datum, p.err = p.order.t.Bounds.Subtype.Parse(texts[i], NoModifier, p.style)
		}
	}
	if p.err == nil {
		p.spans, p.err = p.order.Append(p.spans, s)
	}
}

func (p *spanParser) finish() (Datum, error) {
	if !isBlank(p.rest) {
		p.malformed("Junk after the end.")
	}
	if p.err != nil {
		return Datum{}, p.err
	}
	return p.order.stored(p.spans)
}

func (o SpanOrder) stored(spans []Span) (Datum, error) {
	spans, err := o.Merge(spans)
	return bytesDatum(o.t.AppendSpans(nil, spans), err)
}

func (t *Type) parseRange(text string, _ int32, s *Style) (Datum, error) {
	p := t.newSpanParser(text, s)
	p.span()
	return p.finish()
}

func (t *Type) parseMultirange(text string, _ int32, s *Style) (Datum, error) {
	p := t.newSpanParser(text, s)
	if p.take("{") == 0 {
		p.malformed("Missing left brace.")
	}
	for mark := p.take("}"); mark != '}' && p.err == nil; {
		p.span()
		mark = p.take(",}")
		if mark == 0 {
			p.malformed("Expected comma or end of multirange.")
		}
	}
	return p.finish()
}

func (t *Type) spanSender(s *Style) (spanWriter, error) {
	send, err := t.Bounds.Subtype.Sender(s)
	return func(dst []byte, span Span) (_ []byte, err error) {
		dst = append(dst, span.flags())
		for _, b := range span.bounds() {
			if !b.Infinite && err == nil {
				dst, err = appendSized(dst, send, Element{Datum: b.Datum}, s)
			}
		}
		return dst, err
	}, err
}

func (t *Type) rangeSender(s *Style) (Printer, error) {
	write, err := t.spanSender(s)
	return t.oneSpan(write, string(rune(emptyRange))), err
}

func (t *Type) multirangeSender(s *Style) (Printer, error) {
	write, err := t.spanSender(s)
	var spans []Span
	return func(dst []byte, d Datum) (_ []byte, err error) {
		spans, err = t.ChargedSpans(spans[:0], d.Bytes, s.Pool)
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(spans)))
		for i := 0; i < len(spans) && err == nil; i++ {
			dst, err = appendSized(dst, func(dst []byte, _ Datum) ([]byte, error) { return write(dst, spans[i]) }, Element{}, s)
		}
		return dst, err
	}, err
}

// receiveSpan appends the span of a range in binary form, unless it is empty.
func (o SpanOrder) receiveSpan(dst []Span, binary []byte, s *Style) ([]Span, error) {
	if len(binary) == 0 {
		return dst, o.t.invalidBinary()
	}
	if len(binary) == 1 && binary[0]&emptyRange != 0 {
		return dst, nil
	}
	span, m := spanOf(binary[0]), message{rest: binary[1:]}
	valid := binary[0]&emptyRange == 0
	for _, b := range span.bounds() {
		if !b.Infinite {
			value, err := m.sized(o.t.Bounds.Subtype, NoModifier, s)
			if err != nil {
				return dst, err
			}
			b.Datum, valid = value.Datum, valid && !value.Null
		}
	}
	if !valid || !m.whole() {
		return dst, o.t.invalidBinary()
	}
	return o.Append(dst, span)
}

func (t *Type) receiveRange(binary []byte, _ int32, s *Style) (Datum, error) {
	order, err := t.SpanOrder()
	if err != nil {
		return Datum{}, err
	}
	spans, err := order.receiveSpan(nil, binary, s)
	return bytesDatum(t.AppendSpans(nil, spans), err)
}

func (t *Type) receiveMultirange(binary []byte, _ int32, s *Style) (Datum, error) {
	order, err := t.SpanOrder()
	m := message{rest: binary}
	var spans []Span
	for left := m.word(); left > 0 && err == nil; left-- {
		spans, err = order.receiveSpan(spans, m.take(int(m.word())), s)
	}
	if err == nil && !m.whole() {
		err = t.invalidBinary()
	}
	if err != nil {
		return Datum{}, err
	}
	return order.stored(spans)
}
