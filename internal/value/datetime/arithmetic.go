package datetime

import "cmp"

// AddDays returns a date so many days later.
func AddDays(date, days int64) (int64, error) {
	if !FiniteDate(date) {
		return date, nil
	}
	return checkDate(date + days)
}

// SubtractDates returns the days from b to a.
func SubtractDates(a, b int64) (int64, error) {
	if !FiniteDate(a) || !FiniteDate(b) {
		return 0, overflow("cannot subtract infinite dates")
	}
	return a - b, nil
}

// Combine returns the timestamp of a time on a date.
func Combine(date, clock int64) (int64, error) {
	v, err := DateToTimestamp(date)
	if err != nil || !FiniteTimestamp(v) {
		return v, err
	}
	return checkTimestamp(v + clock)
}

// AddToTime moves a time around the clock.
func AddToTime(clock int64, span Interval) (int64, error) {
	if !span.Finite() {
		return 0, overflow("cannot add infinite interval to time")
	}
	return floorMod(clock+span.Micros, day), nil
}

// SubtractFromTime moves a time back around the clock.
func SubtractFromTime(clock int64, span Interval) (int64, error) {
	if !span.Finite() {
		return 0, overflow("cannot subtract infinite interval from time")
	}
	return floorMod(clock-span.Micros, day), nil
}

// timestampInfinity returns the sign of an infinite timestamp, or 0.
func timestampInfinity(v int64) int64 {
	if FiniteTimestamp(v) {
		return 0
	}
	return int64(cmp.Compare(v, 0))
}

// Add moves an instant by months and then by days on the zone's calendar, and last by elapsed time.
func (z *Zone) Add(v int64, span Interval) (int64, error) {
	switch sign := span.infinity(); {
	case sign*timestampInfinity(v) < 0:
		return 0, errTimestampRange
	case sign > 0:
		return latestTimestamp, nil
	case sign < 0:
		return earliestTimestamp, nil
	case !FiniteTimestamp(v):
		return v, nil
	case z.doubt != nil && (span.Months != 0 || span.Days != 0):
		return 0, z.doubt
	}
	var err error
	if span.Months != 0 {
		date, clock := split(z.local(v))
		if v, err = z.instantOn(addMonths(date, int64(span.Months)), clock); err != nil {
			return 0, err
		}
	}
	if span.Days != 0 {
		date, clock := split(z.local(v))
		if v, err = z.instantOn(date+int64(span.Days), clock); err != nil {
			return 0, err
		}
	}
	var c checked
	v = c.add(v, span.Micros)
	if c.failed {
		return 0, errTimestampRange
	}
	return checkTimestamp(v)
}

// Subtract adds the opposite of an interval.
func (z *Zone) Subtract(v int64, span Interval) (int64, error) {
	span, err := span.Negate()
	if err != nil {
		return 0, err
	}
	return z.Add(v, span)
}

func (z *Zone) instantOn(date, clock int64) (int64, error) {
	start, err := midnight(date)
	if err != nil {
		return 0, err
	}
	return z.instant(start + clock)
}

// addMonths keeps the day of the month, or takes the last day of a shorter month.
func addMonths(date, months int64) int64 {
	c := civilOf(date)
	months += c.month - 1
	c.year, c.month = c.year+floorDiv(months, 12), floorMod(months, 12)+1
	c.day = min(c.day, c.monthLength())
	return c.date()
}

// Difference returns a - b in days of 24 hours and a time.
func Difference(a, b int64) (Interval, error) {
	if !FiniteTimestamp(a) || !FiniteTimestamp(b) {
		return infiniteSum(timestampInfinity(a), -timestampInfinity(b))
	}
	var c checked
	micros := c.subtract(a, b)
	return c.finiteInterval(0, micros/day, micros%day)
}

// Age returns a - b field by field on the zone's calendar. A borrowed month is as
// long as that of the earlier value.
func (z *Zone) Age(a, b int64) (Interval, error) {
	if !FiniteTimestamp(a) || !FiniteTimestamp(b) {
		return Difference(a, b)
	}
	if z.doubt != nil {
		return Interval{}, z.doubt
	}
	sign := int64(1)
	if a < b {
		a, b, sign = b, a, -1
	}
	laterDate, laterClock := split(z.local(a))
	earlierDate, earlierClock := split(z.local(b))
	later, earlier := civilOf(laterDate), civilOf(earlierDate)
	months := (later.year-earlier.year)*12 + later.month - earlier.month
	days, micros := split(laterClock - earlierClock)
	for days += later.day - earlier.day; days < 0; months-- {
		days += earlier.monthLength()
	}
	return new(checked).finiteInterval(sign*months, sign*days, sign*micros)
}

// Today returns the date on which the statement began. Check the zone first.
func (s *Style) Today() int64 { return s.Zone().DateOf(s.Now) }
