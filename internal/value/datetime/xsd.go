package datetime

// AppendXSD appends a value that has some parts in XML Schema's form, which JSON uses: ISO, with a T before
// the time and with minutes in an offset. A timestamptz is shown at so many seconds east.
func AppendXSD(dst []byte, parts Parts, v, east int64) ([]byte, error) {
	var iso Style
	switch {
	case parts == Dated:
		return AppendDate(dst, v, &iso)
	case parts == Timed:
		return AppendTime(dst, v, &iso)
	case parts&Dated == 0:
		return appendXSDOffset(appendClock(dst, uint64(v)), east), nil
	case !printable(v):
		return appendUnprintable(dst, v)
	}
	date, clock := split(v + east*second)
	c := civilOf(date)
	dst = append(appendCivil(dst, c, &iso), 'T')
	dst = appendClock(dst, uint64(clock))
	if parts&Zoned != 0 {
		dst = appendXSDOffset(dst, east)
	}
	return appendEra(dst, c), nil
}

// AppendXSD appends a timestamptz in the session's zone.
func (s *Style) AppendXSD(dst []byte, v int64) ([]byte, error) {
	if !printable(v) {
		return appendUnprintable(dst, v)
	}
	if s.Doubts.Zone != nil {
		return dst, s.Doubts.Zone
	}
	_, east := s.Zone().lookup(floorDiv(v, second))
	return AppendXSD(dst, Dated|Timed|Zoned, v, east)
}

func appendXSDOffset(dst []byte, east int64) []byte {
	dst = appendOffset(dst, east)
	if east%3600 == 0 {
		dst = append(dst, ":00"...)
	}
	return dst
}
