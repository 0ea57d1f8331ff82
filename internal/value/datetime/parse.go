package datetime

// ParseDate reads a date. A time or a zone after it is checked and dropped.
func ParseDate(text string, _ int32, s *Style) (int64, error) {
	switch specialWord(text) {
	case "infinity", "+infinity":
		return latestDate, nil
	case "-infinity":
		return earliestDate, nil
	case "epoch":
		return unixEpochDate, nil
	case "now":
		if s.Doubts.Zone != nil {
			return 0, s.Doubts.Zone
		}
		return s.Today(), nil
	}
	w, err := readDatetime(text, s)
	if err == nil && (w.date < firstDate || w.date >= endDate) {
		err = errValueRange
	}
	if err != nil {
		return 0, explain(err, dateName, text)
	}
	return w.date, nil
}

// ParseTime reads a time. A date before it or a zone after it is checked and dropped.
func ParseTime(text string, typmod int32, s *Style) (int64, error) {
	switch specialWord(text) {
	case "allballs":
		return 0, nil
	case "now":
		if s.Doubts.Zone != nil {
			return 0, s.Doubts.Zone
		}
		return Round(s.Zone().TimeOf(s.Now), typmod), nil
	}
	w, err := readTime(text, s)
	if err != nil {
		return 0, explain(err, "time", text)
	}
	return Round(w.clock.total(), typmod), nil
}

// ParseTimestamp reads a timestamp. A zone after it is checked and dropped.
func ParseTimestamp(text string, typmod int32, s *Style) (int64, error) {
	v, err := parseInstant(text, s, false)
	if err != nil {
		return 0, explain(err, "timestamp", text)
	}
	return Round(v, typmod), nil
}

// ParseTimestampTZ reads a timestamptz, which is in the session's zone unless it names one.
func ParseTimestampTZ(text string, typmod int32, s *Style) (int64, error) {
	v, err := parseInstant(text, s, true)
	if err != nil {
		return 0, explain(err, timestampTZName, text)
	}
	return Round(v, typmod), nil
}

func parseInstant(text string, s *Style, zoned bool) (int64, error) {
	switch specialWord(text) {
	case "infinity", "+infinity":
		return latestTimestamp, nil
	case "-infinity":
		return earliestTimestamp, nil
	case "epoch":
		return unixEpochDate * day, nil
	case "now":
		if zoned {
			return s.Now, nil
		}
		return s.Zone().ToTimestamp(s.Now)
	}
	w, err := readDatetime(text, s)
	if err != nil {
		return 0, err
	}
	v, err := midnight(w.date)
	if err != nil {
		return 0, errValueRange
	}
	v += w.clock.total()
	if zoned {
		if w.zone == nil {
			w.zone = s.Zone()
		}
		if w.zone.doubt != nil {
			return 0, w.zone.doubt
		}
		// A fraction that rounds up to a second does not cross a change of offset.
		v -= w.zone.offsetOfLocal(v-w.clock.micros) * second
	}
	if v, err = checkTimestamp(v); err != nil {
		return 0, errValueRange
	}
	return v, nil
}

// specialWord returns what to compare with words such as "infinity", which stand alone.
func specialWord(text string) string {
	text = trimSpace(text)
	if len(text) > len("-infinity") {
		return ""
	}
	return lowerASCII(text)
}
