package datetime

import (
	"strconv"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// AppendDate appends a date's text.
func AppendDate(dst []byte, v int64, s *Style) ([]byte, error) {
	if v < firstDate-zoneSlack || v >= endDate {
		if FiniteDate(v) {
			return dst, sqlstate.Corrupt("date value %d is out of range", v)
		}
		return appendInfinity(dst, v), nil
	}
	c := civilOf(v)
	return appendEra(appendCivil(dst, c, s), c), s.checkPrintedOrder()
}

// checkPrintedOrder fails if the format follows an order of fields that is in doubt.
func (s *Style) checkPrintedOrder() error {
	if s.dates == sqlDates || s.dates == postgresDates {
		return s.Doubts.Order
	}
	return nil
}

// AppendTime appends a time's text, which no style changes.
func AppendTime(dst []byte, v int64, _ *Style) ([]byte, error) {
	if v < 0 || v > day {
		return dst, sqlstate.Corrupt("time value %d is out of range", v)
	}
	return appendClock(dst, uint64(v)), nil
}

// AppendTimestamp appends a timestamp's text.
func AppendTimestamp(dst []byte, v int64, s *Style) ([]byte, error) {
	if !printable(v) {
		return appendUnprintable(dst, v)
	}
	dst, c := appendLocal(dst, v, s)
	return appendEra(dst, c), s.checkPrintedOrder()
}

// AppendTimestampTZ appends a timestamptz's text, in the session's zone.
func AppendTimestampTZ(dst []byte, v int64, s *Style) ([]byte, error) {
	if !printable(v) {
		return appendUnprintable(dst, v)
	}
	if s.Doubts.Zone != nil {
		return dst, s.Doubts.Zone
	}
	label, offset := s.Zone().lookup(floorDiv(v, second))
	dst, c := appendLocal(dst, v+offset*second, s)
	if s.dates == isoDates {
		dst = appendOffset(dst, offset)
	} else {
		dst = append(append(dst, ' '), label[:min(len(label), maxLabelLength)]...)
	}
	return appendEra(dst, c), s.checkPrintedOrder()
}

// printable includes the range's end, which rounding to a precision can produce.
func printable(v int64) bool { return v >= firstTimestamp && v <= endTimestamp }

func appendUnprintable(dst []byte, v int64) ([]byte, error) {
	if FiniteTimestamp(v) {
		return dst, errTimestampRange
	}
	return appendInfinity(dst, v), nil
}

func appendInfinity(dst []byte, sign int64) []byte {
	if sign < 0 {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

func appendLocal(dst []byte, local int64, s *Style) ([]byte, civil) {
	date, clock := split(local)
	c := civilOf(date)
	if s.dates != postgresDates {
		return appendClock(append(appendCivil(dst, c, s), ' '), uint64(clock)), c
	}
	dst = append(append(dst, time.Weekday(weekday(date)).String()[:3]...), ' ')
	month := time.Month(c.month).String()[:3]
	if s.order == dayFirst {
		dst = append(append(appendPair(dst, uint64(c.day)), ' '), month...)
	} else {
		dst = appendPair(append(append(dst, month...), ' '), uint64(c.day))
	}
	dst = appendClock(append(dst, ' '), uint64(clock))
	return appendYear(append(dst, ' '), c), c
}

func appendCivil(dst []byte, c civil, s *Style) []byte {
	first, next := uint64(c.month), uint64(c.day)
	if s.dates == isoDates {
		return append(appendYear(dst, c), '-', tens(first), ones(first), '-', tens(next), ones(next))
	}
	if s.order == dayFirst || s.dates == germanDates {
		first, next = next, first
	}
	mark := [...]byte{sqlDates: '/', postgresDates: '-', germanDates: '.'}[s.dates]
	return appendYear(append(dst, tens(first), ones(first), mark, tens(next), ones(next), mark), c)
}

func appendYear(dst []byte, c civil) []byte {
	year := uint64(eraYear(c.year))
	if year > 9999 {
		return strconv.AppendUint(dst, year, 10)
	}
	high, low := year/100, year%100
	return append(dst, tens(high), ones(high), tens(low), ones(low))
}

func appendEra(dst []byte, c civil) []byte {
	if c.year <= 0 {
		return append(dst, " BC"...)
	}
	return dst
}

// appendClock prints microseconds as HH:MM:SS, with as many hours as there are.
func appendClock(dst []byte, micros uint64) []byte {
	return appendAfterHours(appendPair(dst, micros/hour), micros)
}

func appendAfterHours(dst []byte, micros uint64) []byte {
	minutes, seconds := micros/minute%60, micros/second%60
	dst = append(dst, ':', tens(minutes), ones(minutes), ':', tens(seconds), ones(seconds))
	return appendFraction(dst, micros%second)
}

func appendFraction(dst []byte, micros uint64) []byte {
	if micros == 0 {
		return dst
	}
	a, b, c := micros/10000, micros/100%100, micros%100
	dst = append(dst, '.', tens(a), ones(a), tens(b), ones(b), tens(c), ones(c))
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func appendOffset(dst []byte, east int64) []byte {
	seconds := magnitude(east)
	dst = appendPair(append(dst, signOf(east)), seconds/3600)
	if seconds%3600 != 0 {
		dst = appendPair(append(dst, ':'), seconds/60%60)
	}
	if seconds%60 != 0 {
		dst = appendPair(append(dst, ':'), seconds%60)
	}
	return dst
}

func signOf(v int64) byte {
	if v < 0 {
		return '-'
	}
	return '+'
}

// appendPair prints at least two digits.
func appendPair(dst []byte, v uint64) []byte {
	if v > 99 {
		return strconv.AppendUint(dst, v, 10)
	}
	return append(dst, tens(v), ones(v))
}

func tens(v uint64) byte { return '0' + byte(v)/10 }
func ones(v uint64) byte { return '0' + byte(v)%10 }
