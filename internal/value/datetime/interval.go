package datetime

import (
	"cmp"
	"encoding/binary"
	"math"
)

// IntervalSize is the length of a stored interval.
const IntervalSize = 16

// Interval is a span of time. Its parts have their own signs, and stay apart
// because the lengths of days and months vary.
type Interval struct {
	Micros       int64
	Days, Months int32
}

var (
	longestInterval  = Interval{math.MaxInt64, math.MaxInt32, math.MaxInt32}
	shortestInterval = Interval{math.MinInt64, math.MinInt32, math.MinInt32}
)

// LoadInterval decodes IntervalSize bytes.
func LoadInterval(stored []byte) Interval {
	return Interval{
		Micros: int64(binary.LittleEndian.Uint64(stored)),
		Days:   int32(binary.LittleEndian.Uint32(stored[8:])),
		Months: int32(binary.LittleEndian.Uint32(stored[12:])),
	}
}

// AppendStored appends the IntervalSize bytes that PostgreSQL stores.
func (v Interval) AppendStored(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(v.Micros))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(v.Days))
	return binary.LittleEndian.AppendUint32(dst, uint32(v.Months))
}

// Finite reports whether v is neither infinity.
func (v Interval) Finite() bool { return v.infinity() == 0 }

// infinity returns the sign of an infinite interval, or 0.
func (v Interval) infinity() int64 {
	switch v {
	case longestInterval:
		return 1
	case shortestInterval:
		return -1
	}
	return 0
}

// InfiniteInterval returns the infinity with the given sign.
func InfiniteInterval(sign int64) Interval {
	if sign < 0 {
		return shortestInterval
	}
	return longestInterval
}

// finiteInterval assembles the result of c's arithmetic, which must not land on an infinity.
func (c *checked) finiteInterval(months, days, micros int64) (Interval, error) {
	v := Interval{micros, c.narrow(days), c.narrow(months)}
	if c.failed || !v.Finite() {
		return Interval{}, errIntervalRange
	}
	return v, nil
}

// span returns the length in whole days and a remainder that is not negative.
func (v Interval) span() (days, micros int64) {
	days, micros = split(v.Micros)
	return days + int64(v.Days) + int64(v.Months)*daysPerMonth, micros
}

// CompareIntervals orders by length, with months of 30 days and days of 24 hours.
func CompareIntervals(a, b Interval) int {
	aDays, aMicros := a.span()
	bDays, bMicros := b.span()
	if aDays != bDays {
		return cmp.Compare(aDays, bDays)
	}
	return cmp.Compare(aMicros, bMicros)
}

// AppendKey appends bytes that are equal exactly when the intervals are.
func (v Interval) AppendKey(dst []byte) []byte {
	days, micros := v.span()
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, uint64(days)), uint64(micros))
}
