package datetime

import (
	"cmp"
	"encoding/binary"
)

// maxOffset is the first offset from UTC, in seconds, that a timetz cannot have.
const maxOffset = 16 * 3600

// TimeTZ is a time of day with an offset from UTC.
type TimeTZ struct {
	Clock int64
	// East is in seconds. It is stored negated.
	East int64
}

// LoadTimeTZ decodes the 12 bytes that PostgreSQL stores.
func LoadTimeTZ(stored []byte) TimeTZ {
	return TimeTZ{int64(binary.LittleEndian.Uint64(stored)), -int64(int32(binary.LittleEndian.Uint32(stored[8:])))}
}

// AppendStored is the inverse of LoadTimeTZ.
func (v TimeTZ) AppendStored(dst []byte) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(dst, uint64(v.Clock)), uint32(-v.East))
}

// Valid reports whether v's clock lies within a day.
func (v TimeTZ) Valid() bool { return 0 <= v.Clock && v.Clock <= day }

// AppendText appends the text of a valid value, which no style changes.
func (v TimeTZ) AppendText(dst []byte) []byte {
	return appendOffset(appendClock(dst, uint64(v.Clock)), v.East)
}

// Compare orders by UTC, without wrapping at midnight, and then from east to west.
func (v TimeTZ) Compare(w TimeTZ) int {
	return cmp.Or(cmp.Compare(v.UTC(), w.UTC()), cmp.Compare(w.East, v.East))
}

// UTC returns the microseconds from midnight in UTC, which may lie outside the day.
func (v TimeTZ) UTC() int64 { return v.Clock - v.East*second }

// TimeTZOf returns the time of day at a finite instant.
func (z *Zone) TimeTZOf(v int64) TimeTZ { return TimeTZ{z.TimeOf(v), z.offsetAt(v)} }

// OnDate gives a time the offset that the zone has at that time on a date.
func (z *Zone) OnDate(date, clock int64) TimeTZ {
	return TimeTZ{clock, z.offsetOfLocal(date*day + clock)}
}

// Convert returns the same time of day under the offset that the zone has at an instant.
func (z *Zone) Convert(v TimeTZ, now int64) TimeTZ {
	east := z.offsetAt(now)
	return TimeTZ{floorMod(v.UTC()+east*second, day), east}
}

// ParseTimeTZ reads a timetz. Without an offset it has the session's, on the date before it or else today.
func ParseTimeTZ(text string, typmod int32, s *Style) (v TimeTZ, err error) {
	switch specialWord(text) {
	case "allballs":
	case "now":
		if s.Doubts.Zone != nil {
			return v, s.Doubts.Zone
		}
		v = s.Zone().TimeTZOf(s.Now)
	default:
		if v, err = readTimeTZ(text, s); err != nil {
			return v, explain(err, "time with time zone", text)
		}
	}
	v.Clock = Round(v.Clock, typmod)
	return v, nil
}

func readTimeTZ(text string, s *Style) (TimeTZ, error) {
	w, err := readTime(text, s)
	if err != nil {
		return TimeTZ{}, err
	}
	zone := cmp.Or(w.zone, s.Zone())
	if zone.doubt != nil {
		return TimeTZ{}, zone.doubt
	}
	// Date 0 is either 2000-01-01 or none. Only the session's zone may come without a date.
	if dated, err := readDatetime(text, s); w.zone == nil && w.date == 0 && (err != nil || dated.date != 0) {
		w.date = s.Today()
	}
	if _, err := midnight(w.date); err != nil {
		return TimeTZ{}, errSpelling
	}
	v := zone.OnDate(w.date, w.clock.total())
	if magnitude(v.East) >= maxOffset {
		return v, errSpelling
	}
	return v, nil
}
