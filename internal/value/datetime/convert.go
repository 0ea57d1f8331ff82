package datetime

import "math"

var errDateForTimestamp = overflow("date out of range for timestamp")

// DateToTimestamp returns a date's midnight. Infinities stay infinite, here and in the other conversions.
func DateToTimestamp(date int64) (int64, error) { return utc.DateToTimestampTZ(date) }

// DateToTimestampTZ returns the instant at which a date begins in the zone.
func (z *Zone) DateToTimestampTZ(date int64) (int64, error) {
	switch {
	case date == earliestDate:
		return earliestTimestamp, nil
	case date == latestDate:
		return latestTimestamp, nil
	case date < firstDate || date >= endTimestampDate:
		return 0, errDateForTimestamp
	case z.doubt != nil:
		return 0, z.doubt
	}
	v, err := z.instant(date * day)
	if err != nil {
		return 0, errDateForTimestamp
	}
	return v, nil
}

// ToTimestampTZ returns the instant at which the zone's clocks show a timestamp.
func (z *Zone) ToTimestampTZ(local int64) (int64, error) {
	if !FiniteTimestamp(local) {
		return local, nil
	}
	return z.instant(local)
}

// ToTimestamp returns what the zone's clocks show at an instant.
func (z *Zone) ToTimestamp(v int64) (int64, error) {
	if !FiniteTimestamp(v) {
		return v, nil
	}
	if z.doubt != nil {
		return 0, z.doubt
	}
	return checkTimestamp(z.local(v))
}

// DateOf returns the zone's date at an instant.
func (z *Zone) DateOf(v int64) int64 {
	switch v {
	case earliestTimestamp:
		return earliestDate
	case latestTimestamp:
		return latestDate
	}
	return floorDiv(z.local(v), day)
}

// TimeOf returns the zone's time of day at a finite instant.
func (z *Zone) TimeOf(v int64) int64 { return floorMod(z.local(v), day) }

// UTC returns the zone in which a timestamp and a timestamptz are the same number.
func UTC() *Zone { return utc }

// Time returns an interval's hours, minutes and seconds as a time of day.
func (v Interval) Time() (int64, error) {
	if !v.Finite() {
		return 0, overflow("cannot convert infinite interval to time")
	}
	return floorMod(v.Micros, day), nil
}

// FromUnix returns the timestamptz that is so many seconds after 1970.
func FromUnix(seconds float64) (int64, error) {
	switch {
	case math.IsNaN(seconds):
		return 0, overflow("timestamp cannot be NaN")
	case math.IsInf(seconds, 1):
		return latestTimestamp, nil
	case math.IsInf(seconds, -1):
		return earliestTimestamp, nil
	}
	var c checked
	v := c.truncate(math.RoundToEven((seconds + unixEpochSeconds) * second))
	if c.failed || v < firstTimestamp || v >= endTimestamp {
		return 0, overflow(`timestamp out of range: "%.6g"`, seconds)
	}
	return v, nil
}
