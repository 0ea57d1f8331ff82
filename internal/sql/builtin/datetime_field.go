package builtin

import "github.com/pgsift/pgsift/internal/value/datetime"

func (r *registry) addDatetimeFields() {
	r.add("isfinite(date)", total1(datetime.FiniteDate))
	r.add("isfinite(interval)", total1(func(v []byte) bool { return datetime.LoadInterval(v).Finite() }))
	r.addTimestampFields("timestamp", func(*datetime.Style) *datetime.Zone { return nil })
	r.addTimestampFields("timestamptz", (*datetime.Style).Zone)

	r.add("extract(text,date)", perKernel(func() Function { return exactField(datetime.DateExtractor, sameWord) }))
	r.add("extract(text,time)", perKernel(func() Function { return exactField(datetime.TimeExtractor, sameWord) }))
	r.add("date_part(text,time)", perKernel(func() Function { return floatField(datetime.TimeExtractor, sameWord) }))
	r.add("date_part(text,date)", perKernel(func() Function {
		return floatField(timestampExtractor(nil), datetime.DateToTimestamp)
	}))
	load := func(v []byte) (datetime.Interval, error) { return datetime.LoadInterval(v), nil }
	r.add("extract(text,interval)", withDatetimeStyle(func(s *datetime.Style) Function { return exactField(s.IntervalExtractor, load) }))
	r.add("date_part(text,interval)", withDatetimeStyle(func(s *datetime.Style) Function { return floatField(s.IntervalExtractor, load) }))

	r.add("to_char(timestamp,text)", withDatetimeStyle(func(s *datetime.Style) Function { return formattedTimestamp(s, nil) }))
	r.add("to_char(timestamptz,text)", withDatetimeStyle(func(s *datetime.Style) Function {
		return needingZone(s.Zone(), func(zone *datetime.Zone) Function { return formattedTimestamp(s, zone) })
	}))
	r.add("to_char(interval,text)", withDatetimeStyle(formattedInterval))
	r.add("date_trunc(text,interval)", perKernel(truncatedInterval))
	r.add("date_trunc(text,timestamptz,text)", withDatetimeStyle(truncatedInNamedZone))
}

// addTimestampFields takes a zoneOf that returns nil for timestamp.
func (r *registry) addTimestampFields(name string, zoneOf func(*datetime.Style) *datetime.Zone) {
	add := func(signature string, choose func(*datetime.Zone) Function) {
		r.add(signature, withDatetimeStyle(func(s *datetime.Style) Function { return choose(zoneOf(s)) }))
	}
	add("extract(text,"+name+")", func(z *datetime.Zone) Function { return exactField(timestampExtractor(z), sameWord) })
	add("date_part(text,"+name+")", func(z *datetime.Zone) Function { return floatField(timestampExtractor(z), sameWord) })
	add("date_trunc(text,"+name+")", func(z *datetime.Zone) Function { return fn2(timestampTruncation(z)) })
	r.add("isfinite("+name+")", total1(datetime.FiniteTimestamp))
	r.add("date_bin(interval,"+name+","+name+")", fn3(func(stride []byte, v, origin int64) (int64, error) {
		return datetime.Bin(datetime.LoadInterval(stride), v, origin)
	}))
}

func sameWord(v int64) (int64, error) { return v, nil }

func timestampExtractor(zone *datetime.Zone) func(string) (datetime.Extractor[int64], error) {
	return func(unit string) (datetime.Extractor[int64], error) { return datetime.TimestampExtractor(unit, zone) }
}

// exactField is extract. It and floatField keep state, so each serves one kernel.
func exactField[A scalar, T any](compile func(string) (datetime.Extractor[T], error), load func(A) (T, error)) Function {
	lookup := compiledOnce(compile)
	return build2(func(dst, unit []byte, arg A) ([]byte, error) {
		v, err := load(arg)
		if err != nil {
			return nil, err
		}
		extractor, err := lookup(unit)
		if err != nil {
			return nil, err
		}
		if n, ok := extractor.Exact(v); ok {
			return n.AppendStored(dst)
		}
		return nil, errNull
	})
}

// floatField is date_part.
func floatField[A scalar, T any](compile func(string) (datetime.Extractor[T], error), load func(A) (T, error)) Function {
	lookup := compiledOnce(compile)
	return fn2(func(unit []byte, arg A) (float64, error) {
		v, err := load(arg)
		if err != nil {
			return 0, err
		}
		extractor, err := lookup(unit)
		if err != nil {
			return 0, err
		}
		if f, ok := extractor.Float(v); ok {
			return f, nil
		}
		return 0, errNull
	})
}

func timestampTruncation(zone *datetime.Zone) func(unit []byte, v int64) (int64, error) {
	lookup := compiledOnce(func(unit string) (func(int64) (int64, error), error) { return datetime.TimestampTruncator(unit, zone) })
	return func(unit []byte, v int64) (int64, error) {
		truncate, err := lookup(unit)
		if err != nil {
			return 0, err
		}
		return truncate(v)
	}
}

func truncatedInNamedZone(s *datetime.Style) Function {
	lookup := compiledOnce(func(name string) (func([]byte, int64) (int64, error), error) {
		zone, err := s.LookupZone(name)
		return timestampTruncation(zone), err
	})
	return fn3(func(unit []byte, v int64, zone []byte) (int64, error) {
		truncate, err := lookup(zone)
		if err != nil {
			return 0, err
		}
		return truncate(unit, v)
	})
}

func truncatedInterval() Function {
	lookup := compiledOnce(datetime.IntervalTruncator)
	return build2(func(dst, unit, v []byte) ([]byte, error) {
		truncate, err := lookup(unit)
		if err != nil {
			return nil, err
		}
		return truncate(datetime.LoadInterval(v)).AppendStored(dst), nil
	})
}

func formattedTimestamp(s *datetime.Style, zone *datetime.Zone) Function {
	lookup := compiledOnce(s.CompileTemplate)
	return build2(func(dst []byte, v int64, format []byte) ([]byte, error) {
		if len(format) == 0 || !datetime.FiniteTimestamp(v) {
			return nil, errNull
		}
		template, err := lookup(format)
		if err != nil {
			return nil, err
		}
		return template.Append(dst, v, zone), nil
	})
}

func formattedInterval(s *datetime.Style) Function {
	lookup := compiledOnce(s.CompileTemplate)
	return build2(func(dst, stored, format []byte) ([]byte, error) {
		v := datetime.LoadInterval(stored)
		if len(format) == 0 || !v.Finite() {
			return nil, errNull
		}
		template, err := lookup(format)
		if err != nil {
			return nil, err
		}
		return template.AppendInterval(dst, v)
	})
}
