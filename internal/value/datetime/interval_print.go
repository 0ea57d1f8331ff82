package datetime

import "strconv"

// AppendInterval appends an interval's text.
func AppendInterval(dst []byte, v Interval, s *Style) ([]byte, error) {
	switch {
	case !v.Finite():
		return appendInfinity(dst, v.Micros), nil
	case s.intervals == verboseIntervals:
		return v.appendVerbose(dst), nil
	case s.intervals == sqlIntervals:
		return v.appendSQL(dst), nil
	case s.intervals == isoIntervals:
		return v.appendISO(dst), nil
	}
	return v.appendPostgres(dst), nil
}

var partNames = [...]string{" year", " mon", " day", " hour", " min", " sec"}

// parts returns years, months, days, hours, minutes and the remaining microseconds.
func (v Interval) parts() [6]int64 {
	return [...]int64{
		int64(v.Months / 12), int64(v.Months % 12), int64(v.Days),
		v.Micros / hour, v.Micros % hour / minute, v.Micros % minute,
	}
}

const secondsPart = 5

// appendPart prints one of parts, and reports whether that was exactly "1".
func appendPart(dst []byte, index int, amount int64) ([]byte, bool) {
	if index != secondsPart {
		return strconv.AppendInt(dst, amount, 10), amount == 1
	}
	if amount < 0 {
		dst = append(dst, '-')
	}
	micros := magnitude(amount)
	// Unlike the other units, minus one second is singular too.
	return appendFraction(strconv.AppendUint(dst, micros/second, 10), micros%second), micros == second
}

func appendNamedPart(dst []byte, index int, amount int64) []byte {
	dst, singular := appendPart(dst, index, amount)
	dst = append(dst, partNames[index]...)
	if singular {
		return dst
	}
	return append(dst, 's')
}

func (v Interval) appendPostgres(dst []byte) []byte {
	var previous int64
	parts := v.parts()
	for i, amount := range parts[:3] {
		if amount != 0 {
			dst = appendNamedPart(appendGap(dst, previous, amount), i, amount)
			previous = amount
		}
	}
	if v.Micros == 0 && previous != 0 {
		return dst
	}
	dst = appendGap(dst, previous, v.Micros)
	if v.Micros < 0 {
		dst = append(dst, '-')
	}
	return appendClock(dst, magnitude(v.Micros))
}

// appendGap separates two parts. A positive one after a negative one shows its sign.
func appendGap(dst []byte, previous, next int64) []byte {
	if previous != 0 {
		dst = append(dst, ' ')
	}
	if previous < 0 && next > 0 {
		dst = append(dst, '+')
	}
	return dst
}

func (v Interval) appendVerbose(dst []byte) []byte {
	dst = append(dst, '@')
	var direction int64
	for i, amount := range v.parts() {
		if amount == 0 {
			continue
		}
		if direction == 0 {
			direction = max(-1, min(amount, 1))
		}
		dst = appendNamedPart(append(dst, ' '), i, amount*direction)
	}
	switch direction {
	case 0:
		return append(dst, " 0"...)
	case -1:
		return append(dst, " ago"...)
	}
	return dst
}

func (v Interval) appendSQL(dst []byte) []byte {
	months, days := int64(v.Months), int64(v.Days)
	negative, positive := min(months, days, v.Micros) < 0, max(months, days, v.Micros) > 0
	switch {
	case !negative && !positive:
		return append(dst, '0')
	case negative && positive, months != 0 && (days != 0 || v.Micros != 0):
		// The standard has no such value, so every group gets a sign.
		dst = appendYearMonth(append(dst, signOf(months)), magnitude(months))
		dst = strconv.AppendUint(append(dst, ' ', signOf(days)), magnitude(days), 10)
		dst = append(dst, ' ', signOf(v.Micros))
	default:
		if negative {
			dst = append(dst, '-')
		}
		if months != 0 {
			return appendYearMonth(dst, magnitude(months))
		}
		if days != 0 {
			dst = append(strconv.AppendUint(dst, magnitude(days), 10), ' ')
		}
	}
	micros := magnitude(v.Micros)
	return appendAfterHours(strconv.AppendUint(dst, micros/hour, 10), micros)
}

func appendYearMonth(dst []byte, months uint64) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(dst, months/12, 10), '-'), months%12, 10)
}

func (v Interval) appendISO(dst []byte) []byte {
	if v == (Interval{}) {
		return append(dst, "PT0S"...)
	}
	const designators = "YMDHMS"
	dst = append(dst, 'P')
	for i, amount := range v.parts() {
		if designators[i] == 'H' && v.Micros != 0 {
			dst = append(dst, 'T')
		}
		if amount != 0 {
			dst, _ = appendPart(dst, i, amount)
			dst = append(dst, designators[i])
		}
	}
	return dst
}
