package datetime

import "github.com/pgsift/pgsift/internal/base/sqlstate"

var errMonthStride = sqlstate.Errorf(sqlstate.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")

// TimestampTruncator returns date_trunc for a unit. With a zone it takes and
// returns a timestamptz, and with nil a timestamp.
func TimestampTruncator(name string, zone *Zone) (func(int64) (int64, error), error) {
	typeName := timestampTZName
	if zone == nil {
		zone, typeName = utc, timestampName
	}
	unit := unitNamed(lowerASCII(name))
	if unit == 0 || unit > unitMillennium {
		return nil, badUnit(unit, name, typeName)
	}
	if unit <= unitSecond {
		// Offsets are whole seconds.
		zone = utc
	}
	if zone.doubt != nil {
		return nil, zone.doubt
	}
	zone = zone.Whole()
	return func(v int64) (int64, error) {
		if !FiniteTimestamp(v) {
			return v, nil
		}
		local := zone.local(v)
		if unit < unitDay {
			// The offset is kept, so the two runs of a repeated hour stay apart.
			return checkTimestamp(v - floorMod(local, unitMicros[unit]))
		}
		return zone.instant(truncateDate(floorDiv(local, day), unit) * day)
	}, nil
}

func truncateDate(date int64, unit timeUnit) int64 {
	if unit == unitDay {
		return date
	}
	if unit == unitWeek {
		return mondayOf(date)
	}
	c := civilOf(date)
	months := c.year*12 + c.month - 1
	if unit >= unitCentury {
		// Centuries and millennia begin with a year that ends in 1.
		months -= floorMod(months-12, unitMonths[unit])
	} else {
		months -= floorMod(months, unitMonths[unit])
	}
	return civil{floorDiv(months, 12), floorMod(months, 12) + 1, 1}.date()
}

// IntervalTruncator returns date_trunc for a unit.
func IntervalTruncator(name string) (func(Interval) Interval, error) {
	unit := unitNamed(lowerASCII(name))
	if unit == 0 || unit > unitMillennium || unit == unitWeek {
		return nil, badUnit(unit, name, intervalName)
	}
	return func(v Interval) Interval {
		if !v.Finite() {
			return v
		}
		return v.truncate(unit)
	}, nil
}

func (v Interval) truncate(unit timeUnit) Interval {
	switch {
	case unit >= unitMonth:
		return Interval{Months: v.Months - v.Months%int32(unitMonths[unit])}
	case unit == unitDay:
		v.Micros = 0
	default:
		v.Micros -= v.Micros % unitMicros[unit]
	}
	return v
}

// Bin returns the start of the stride that v is in, with strides counted from origin.
func Bin(stride Interval, v, origin int64) (int64, error) {
	var c checked
	width := c.add(c.scale(int64(stride.Days), day), stride.Micros)
	switch {
	case !FiniteTimestamp(v):
		return v, nil
	case !FiniteTimestamp(origin):
		return 0, overflow("origin out of range")
	case !stride.Finite():
		return 0, overflow("timestamps cannot be binned into infinite intervals")
	case stride.Months != 0:
		return 0, errMonthStride
	case c.failed:
		return 0, errIntervalRange
	case width <= 0:
		return 0, overflow("stride must be greater than zero")
	}
	distance := c.subtract(v, origin)
	if c.failed {
		return 0, errIntervalRange
	}
	start := c.subtract(v, floorMod(distance, width))
	if c.failed {
		return 0, errTimestampRange
	}
	return checkTimestamp(start)
}
