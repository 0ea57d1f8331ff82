package types

import (
	"cmp"
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/memctx"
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

// spanReader walks the spans of a range or a multirange, without allocating.
type spanReader struct {
	// span is the current one. It may point into the value.
	span Span

	subtype *Type
	// flags has a byte for each span that is still to come.
	flags, data []byte
	at          int
	damaged     bool
}

func (t *Type) readSpans(stored []byte) spanReader {
	r := spanReader{subtype: t.Bounds.Subtype}
	switch {
	case t.Kind == Range && len(stored) > rangeHeader:
		if last := len(stored) - 1; stored[last]&emptyRange == 0 {
			r.data, r.flags = stored[rangeHeader:last], stored[last:]
		}
	case t.Kind == Multirange && len(stored) >= multirangeHeader:
		n := int(binary.LittleEndian.Uint32(stored[rangeHeader:]))
		first := multirangeHeader + 4*max(n-1, 0)
		r.damaged = first+n > len(stored)
		if !r.damaged {
			r.flags, r.data = stored[first:first+n], stored[min(t.boundsStart(n)-varlenaHeader, len(stored)):]
		}
	default:
		r.damaged = true
	}
	return r
}

func (r *spanReader) next() bool {
	if len(r.flags) == 0 || r.damaged {
		return false
	}
	layout := r.subtype.layout()
	r.span, r.flags, r.at = spanOf(r.flags[0]), r.flags[1:], layout.Aligned(r.at)
	for _, b := range r.span.bounds() {
		if b.Infinite {
			continue
		}
		start, end := layout.Span(r.data, r.at)
		if end > len(r.data) {
			r.damaged = true
			return false
		}
		bound, err := r.subtype.loadNested(r.data[start:end:end])
		if err != nil {
			r.damaged = true
			return false
		}
		b.Datum, r.at = bound, end
	}
	return true
}

// Spans appends the spans of a range or a multirange. They may point into stored.
func (t *Type) Spans(dst []Span, stored []byte) ([]Span, error) {
	r := t.readSpans(stored)
	for r.next() {
		dst = append(dst, r.span)
	}
	if r.damaged {
		return dst, t.damaged()
	}
	return dst, nil
}

// ChargedSpans is Spans with a charge for a long list.
func (t *Type) ChargedSpans(dst []Span, stored []byte, pool *memctx.Pool) ([]Span, error) {
	dst, err := memctx.Grow(pool, dst, len(t.readSpans(stored).flags))
	if err != nil {
		return dst, err
	}
	return t.Spans(dst, stored)
}

// MostSpanBytes returns a bound on what AppendSpans appends.
func (t *Type) MostSpanBytes(spans []Span) int {
	subtype := t.Bounds.Subtype
	perBound := subtype.layout().Aligned(cmp.Or(subtype.storedSize(), varlenaHeader+maxAlign))
	size := t.boundsStart(len(spans)) + 2*len(spans)*perBound
	for i := range spans {
		size += len(spans[i].Lower.Bytes) + len(spans[i].Upper.Bytes)
	}
	return size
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

func rangeForm(printer printerOf, parse parser, wire wireForm) form {
	return form{
		sound: func(t *Type, stored []byte) bool {
			r := t.readSpans(stored)
			for r.next() {
			}
			return !r.damaged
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
		left, right := t.readSpans(a.Bytes), t.readSpans(b.Bytes)
		byLength := cmp.Compare(len(left.flags), len(right.flags))
		for left.next() && right.next() {
			if bySpan := order.compareSpans(left.span, right.span); bySpan != 0 {
				return bySpan
			}
		}
		return byLength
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
		r := t.readSpans(d.Bytes)
		for r.next() {
			dst = append(dst, r.span.flags())
			for _, b := range r.span.bounds() {
				dst = appendNestedKey(dst, appendKey, Element{b.Datum, b.Infinite})
			}
		}
		return dst
	}, nil
}
