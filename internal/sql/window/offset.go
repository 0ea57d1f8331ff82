package window

import (
	"cmp"
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
)

// offsetComparer orders a value against a base that is moved by a RANGE offset. An
// infinite base that is moved infinitely far the other way equals every value but NaN.
type offsetComparer func(value, base types.Datum) (int, error)

// newOffsetComparer moves the base down or up. As in PostgreSQL, a bad offset is an error only once it is used.
func newOffsetComparer(t *types.Type, offset types.Datum, down bool, style *types.Style) (offsetComparer, error) {
	var compare offsetComparer
	var valid bool
	switch t.Kind {
	case types.Int2, types.Int4, types.Int8:
		compare, valid = integerOffset(offset.Word, down), offset.Word >= 0
	case types.Time:
		micros := datetime.LoadInterval(offset.Bytes).Micros
		compare, valid = integerOffset(micros, down), micros >= 0
	case types.Float4, types.Float8:
		compare, valid = floatOffset(offset.Float(), down), offset.Float() >= 0
	case types.Numeric:
		n := numeric.Load(offset.Bytes)
		compare, valid = numericOffset(n, down), !n.IsNaN() && n.Sign() >= 0
	case types.Date, types.Timestamp, types.TimestampTZ, types.Interval:
		span := datetime.LoadInterval(offset.Bytes)
		compare, valid = calendarOffset(t.Kind, span, down, style), datetime.CompareIntervals(span, datetime.Interval{}) >= 0
	default:
		return nil, sqlstate.Unsupported("RANGE with an offset over type %s", t)
	}
	if !valid {
		return func(_, _ types.Datum) (int, error) {
			return 0, sqlstate.Errorf(sqlstate.InvalidPrecedingOrFollowingSize, "invalid preceding or following size in window function")
		}, nil
	}
	return compare, nil
}

func integerOffset(offset int64, down bool) offsetComparer {
	if down {
		offset = -offset
	}
	return func(value, base types.Datum) (int, error) {
		bound := base.Word + offset
		if overflowed := (bound < base.Word) != (offset < 0); overflowed {
			return cmp.Compare(0, offset), nil
		}
		return cmp.Compare(value.Word, bound), nil
	}
}

// orderNaNs compares two values of which at least one is NaN, the greatest of all.
func orderNaNs(valueIsNaN, baseIsNaN bool) int {
	switch {
	case !baseIsNaN:
		return 1
	case !valueIsNaN:
		return -1
	}
	return 0
}

func floatOffset(offset float64, down bool) offsetComparer {
	if down {
		offset = -offset
	}
	return func(value, base types.Datum) (int, error) {
		v, b := value.Float(), base.Float()
		switch {
		case math.IsNaN(v) || math.IsNaN(b):
			return orderNaNs(math.IsNaN(v), math.IsNaN(b)), nil
		case math.IsNaN(b + offset):
			return 0, nil
		}
		return cmp.Compare(v, b+offset), nil
	}
}

func numericOffset(offset numeric.Number, down bool) offsetComparer {
	if down {
		offset = offset.Neg()
	}
	return func(value, base types.Datum) (int, error) {
		v, b := numeric.Load(value.Bytes), numeric.Load(base.Bytes)
		if v.IsNaN() || b.IsNaN() {
			return orderNaNs(v.IsNaN(), b.IsNaN()), nil
		}
		if difference := v.Sub(b.Add(offset)); !difference.IsNaN() {
			return difference.Sign(), nil
		}
		return 0, nil
	}
}

func calendarOffset(kind types.Kind, offset datetime.Interval, down bool, style *types.Style) offsetComparer {
	switch kind {
	case types.Interval:
		return intervalOffset(offset, down)
	case types.TimestampTZ:
		return timestampOffset(style.Datetime.Zone(), offset, down)
	case types.Timestamp:
		return timestampOffset(datetime.UTC(), offset, down)
	}
	compare := timestampOffset(datetime.UTC(), offset, down)
	return func(value, base types.Datum) (int, error) {
		v, valueErr := datetime.DateToTimestamp(value.Word)
		b, baseErr := datetime.DateToTimestamp(base.Word)
		if err := cmp.Or(valueErr, baseErr); err != nil {
			return 0, err
		}
		return compare(types.Datum{Word: v}, types.Datum{Word: b})
	}
}

func timestampOffset(zone *datetime.Zone, offset datetime.Interval, down bool) offsetComparer {
	move := zone.Add
	if down {
		move = zone.Subtract
	}
	return func(value, base types.Datum) (int, error) {
		if !offset.Finite() && !datetime.FiniteTimestamp(base.Word) && (base.Word > 0) == down {
			return 0, nil
		}
		bound, err := move(base.Word, offset)
		return cmp.Compare(value.Word, bound), err
	}
}

func intervalOffset(offset datetime.Interval, down bool) offsetComparer {
	move := datetime.Interval.Add
	if down {
		move = datetime.Interval.Subtract
	}
	return func(value, base types.Datum) (int, error) {
		from := datetime.LoadInterval(base.Bytes)
		if !offset.Finite() && !from.Finite() && (from.Micros > 0) == down {
			return 0, nil
		}
		bound, err := move(from, offset)
		return datetime.CompareIntervals(datetime.LoadInterval(value.Bytes), bound), err
	}
}
