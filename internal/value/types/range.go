package types

import (
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/value/collation"
)

// Bounds describes the bounds of a range type, and of its multirange type.
type Bounds struct {
	Subtype *Type
	// Order is the collation under which they compare: the range's own, or else the database's.
	Order *collation.Collation
	// RangeOID and MultirangeOID are the two types.
	RangeOID, MultirangeOID OID
	// OwnOrder is set if they compare by another operator class than the subtype's default.
	OwnOrder bool
	// OwnCanonical is set if a user's function normalises the ranges.
	OwnCanonical bool
}

// Bound is one end of a Span. Its Datum is meaningless if it is infinite, and it is then never inclusive.
type Bound struct {
	Datum
	Infinite, Inclusive, IsUpper bool
}

// Span is a range that is not empty. A range is one span or none, and a multirange any number, in order and apart.
type Span struct{ Lower, Upper Bound }

// A stored range is its type's OID, its finite bounds, and a byte of flags. A stored multirange is its OID,
// the number of ranges, a word for each but the first to find it by, the flags of each, and then the bounds of each.
const (
	rangeHeader      = 4
	multirangeHeader = 8

	emptyRange     = 0x01
	lowerInclusive = 0x02
	upperInclusive = 0x04
	lowerInfinite  = 0x08
	upperInfinite  = 0x10
)

func spanOf(flags byte) Span {
	return Span{
		Bound{Infinite: flags&lowerInfinite != 0, Inclusive: flags&(lowerInclusive|lowerInfinite) == lowerInclusive},
		Bound{Infinite: flags&upperInfinite != 0, Inclusive: flags&(upperInclusive|upperInfinite) == upperInclusive, IsUpper: true},
	}
}

func (s *Span) flags() byte {
	bit := func(set bool, flag byte) byte { return byte(BoolDatum(set).Word) * flag }
	return bit(s.Lower.Inclusive, lowerInclusive) | bit(s.Upper.Inclusive, upperInclusive) |
		bit(s.Lower.Infinite, lowerInfinite) | bit(s.Upper.Infinite, upperInfinite)
}

func (s *Span) bounds() [2]*Bound { return [2]*Bound{&s.Lower, &s.Upper} }

// boundsStart returns where the bounds of a multirange of n ranges begin, counted from its varlena header.
func (t *Type) boundsStart(n int) int {
	return t.Bounds.Subtype.layout().Aligned(varlenaHeader + multirangeHeader + 4*max(n-1, 0) + n)
}

// Spans appends the spans of a range or a multirange. They may point into stored.
func (t *Type) Spans(dst []Span, stored []byte) (_ []Span, err error) {
	var flags, data []byte
	switch {
	case t.Kind == Range && len(stored) > rangeHeader:
		if data, flags = stored[rangeHeader:len(stored)-1], stored[len(stored)-1:]; flags[0]&emptyRange != 0 {
			return dst, nil
		}
	case t.Kind == Multirange && len(stored) >= multirangeHeader:
		n := int(binary.LittleEndian.Uint32(stored[rangeHeader:]))
		first := multirangeHeader + 4*max(n-1, 0)
		if first+n > len(stored) {
			return dst, t.damaged()
		}
		flags, data = stored[first:first+n], stored[min(t.boundsStart(n)-varlenaHeader, len(stored)):]
	default:
		return dst, t.damaged()
	}
	layout, at := t.Bounds.Subtype.layout(), 0
	for _, f := range flags {
		span := spanOf(f)
		at = layout.Aligned(at)
		for _, b := range span.bounds() {
			if b.Infinite {
				continue
			}
			var start int
			if start, at = layout.Span(data, at); at > len(data) {
				return dst, t.damaged()
			}
			if b.Datum, err = t.Bounds.Subtype.loadNested(data[start:at:at]); err != nil {
				return dst, err
			}
		}
		dst = append(dst, span)
	}
	return dst, nil
}

// AppendSpans is the inverse of Spans. It leaves out the words that find a multirange's ranges, which Spans ignores.
func (t *Type) AppendSpans(dst []byte, spans []Span) []byte {
	start := len(dst)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(t.Base().OID))
	if n := len(spans); t.Kind == Multirange {
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(n)), make([]byte, 4*max(n-1, 0))...)
		for i := range spans {
			dst = append(dst, spans[i].flags())
		}
		dst = append(dst, make([]byte, start+t.boundsStart(n)-varlenaHeader-len(dst))...)
	}
	data := len(dst)
	for i := range spans {
		for _, b := range spans[i].bounds() {
			if !b.Infinite {
				dst = t.Bounds.Subtype.appendNested(dst, data, b.Datum)
			}
		}
	}
	switch {
	case t.Kind == Multirange:
		return dst
	case len(spans) == 0:
		return append(dst, emptyRange)
	}
	return append(dst, spans[0].flags())
}

// fewSpans is the number of spans that temporary lists hold without allocating.
const fewSpans = 2

// soundSpans is Spans for a value that Load has checked.
func (t *Type) soundSpans(dst []Span, d Datum) []Span {
	dst, _ = t.Spans(dst, d.Bytes)
	return dst
}

func rangeForm(printer printerOf, parse parser, wire wireForm) form {
	return form{
		sound: func(t *Type, stored []byte) bool {
			_, err := t.Spans(make([]Span, 0, fewSpans), stored)
			return err == nil
		},
		printer: printer, parse: parse, wire: wire, comparer: (*Type).rangeComparer, keyer: (*Type).rangeKeyer,
	}
}

func (t *Type) rangeComparer(*collation.Collation) (Comparer, error) {
	order, err := t.SpanOrder()
	if err != nil {
		return nil, err
	}
	return func(a, b Datum) int {
		return slices.CompareFunc(t.soundSpans(make([]Span, 0, fewSpans), a), t.soundSpans(make([]Span, 0, fewSpans), b), order.compareSpans)
	}, nil
}

func (t *Type) rangeKeyer(*collation.Collation) (Keyer, error) {
	if t.Bounds.OwnOrder {
		return nil, t.ownOrder()
	}
	appendKey, err := t.Bounds.Subtype.Keyer(t.Bounds.Order)
	if err != nil {
		return nil, err
	}
	return func(dst []byte, d Datum) []byte {
		for _, span := range t.soundSpans(make([]Span, 0, fewSpans), d) {
			dst = append(dst, span.flags())
			for _, b := range span.bounds() {
				dst = appendNestedKey(dst, appendKey, Element{b.Datum, b.Infinite})
			}
		}
		return dst
	}, nil
}
