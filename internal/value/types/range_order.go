package types

import (
	"cmp"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/datetime"
)

// SpanOrder compares the bounds of a range type, and makes spans of them.
type SpanOrder struct {
	t       *Type
	compare Comparer
}

func (t *Type) ownOrder() error {
	return sqlstate.Unsupported("comparing values of type %s, which has its own operator class,", t)
}

// SpanOrder returns the order of a range or multirange type's bounds.
func (t *Type) SpanOrder() (SpanOrder, error) {
	if t.Bounds.OwnOrder {
		return SpanOrder{}, t.ownOrder()
	}
	compare, err := t.Bounds.Subtype.Comparer(t.Bounds.Order)
	return SpanOrder{t, compare}, err
}

// outward is 1 for an upper bound and -1 for a lower one.
func (b *Bound) outward() int { return 2*int(BoolDatum(b.IsUpper).Word) - 1 }

// Compare orders two bounds of either side. An exclusive one lies just inside its value.
func (o SpanOrder) Compare(a, b Bound) int {
	if a.Infinite || b.Infinite {
		return cmp.Compare(a.outward()*int(BoolDatum(a.Infinite).Word), b.outward()*int(BoolDatum(b.Infinite).Word))
	}
	return cmp.Or(o.compare(a.Datum, b.Datum), cmp.Compare(b.outward()*int(BoolDatum(!b.Inclusive).Word), a.outward()*int(BoolDatum(!a.Inclusive).Word)))
}

func (o SpanOrder) compareSpans(a, b Span) int {
	if order := o.Compare(a.Lower, b.Lower); order != 0 {
		return order
	}
	return o.Compare(a.Upper, b.Upper)
}

// Touches reports whether one span's upper bound meets another's lower bound, with no gap and no overlap.
func (o SpanOrder) Touches(upper, lower Bound) bool {
	return !upper.Infinite && !lower.Infinite && upper.Inclusive != lower.Inclusive && o.compare(upper.Datum, lower.Datum) == 0
}

// CheckCanonical refuses a type whose new ranges a user's function would normalise.
func (o SpanOrder) CheckCanonical() error {
	if o.t.Bounds.OwnCanonical {
		return sqlstate.Unsupported("making or joining ranges of type %s, which has its own canonical function,", o.t)
	}
	return nil
}

// Append appends the span between two bounds in its type's canonical form, unless it is empty.
func (o SpanOrder) Append(dst []Span, s Span) ([]Span, error) {
	if err := o.CheckCanonical(); err != nil {
		return dst, err
	}
	s.Lower.IsUpper, s.Upper.IsUpper = false, true
	if !s.Lower.Infinite && !s.Upper.Infinite && o.compare(s.Lower.Datum, s.Upper.Datum) > 0 {
		return dst, sqlstate.Errorf(sqlstate.DataException, "range lower bound must be less than or equal to range upper bound")
	}
	for _, b := range s.bounds() {
		b.Inclusive = b.Inclusive && !b.Infinite
		if o.Compare(s.Lower, s.Upper) > 0 {
			return dst, nil
		}
	}
	// Ranges of integers and dates include their lower bound, and not their upper one.
	for _, b := range s.bounds() {
		if !b.Infinite && b.Inclusive == b.IsUpper {
			if err := o.stepUp(b); err != nil {
				return dst, err
			}
		}
	}
	if o.Compare(s.Lower, s.Upper) > 0 {
		return dst, nil
	}
	return append(dst, s), nil
}

// stepUp moves a bound of a discrete type to the next value, where it means the same with the other inclusiveness.
func (o SpanOrder) stepUp(b *Bound) (err error) {
	switch oid := o.t.Bounds.RangeOID; {
	case oid == Int4RangeOID && b.Word == math.MaxInt32, oid == Int8RangeOID && b.Word == math.MaxInt64:
		return sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "%s out of range", o.t.Bounds.Subtype)
	case oid == Int4RangeOID, oid == Int8RangeOID:
		b.Word, b.Inclusive = b.Word+1, !b.Inclusive
	case oid == DateRangeOID && datetime.FiniteDate(b.Word):
		b.Word, err = datetime.AddDays(b.Word, 1)
		b.Inclusive = !b.Inclusive
	}
	return err
}

// Hull returns the least span that covers two. Of equal bounds, such as 1.0 and 1.00, it takes the second's.
func (o SpanOrder) Hull(a, b Span) Span {
	if o.Compare(a.Lower, b.Lower) < 0 {
		b.Lower = a.Lower
	}
	if o.Compare(a.Upper, b.Upper) > 0 {
		b.Upper = a.Upper
	}
	return b
}

// Merge sorts spans in place, and joins those that overlap or touch.
func (o SpanOrder) Merge(spans []Span) ([]Span, error) {
	slices.SortStableFunc(spans, o.compareSpans)
	merged := spans[:min(len(spans), 1)]
	for _, s := range spans[len(merged):] {
		if last := &merged[len(merged)-1]; o.Compare(last.Upper, s.Lower) >= 0 || o.Touches(last.Upper, s.Lower) {
			*last = o.Hull(*last, s)
		} else {
			merged = append(merged, s)
		}
	}
	return merged, o.CheckCanonical()
}
