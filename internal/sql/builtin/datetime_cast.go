package builtin

import "github.com/pgsift/pgsift/internal/value/datetime"

func (r *registry) addDatetimeCasts() {
	toInstant := inSessionZone(func(z *datetime.Zone) Function { return fn1(z.ToTimestampTZ) })
	toLocal := inSessionZone(func(z *datetime.Zone) Function { return fn1(z.ToTimestamp) })
	r.add("timestamptz(timestamp)", toInstant)
	r.add("timestamp(timestamptz)", toLocal)
	r.add("timestamp(date)", fn1(datetime.DateToTimestamp))
	r.add("timestamptz(date)", inSessionZone(func(z *datetime.Zone) Function { return fn1(z.DateToTimestampTZ) }))
	r.add("date(timestamp)", total1(datetime.UTC().DateOf))
	r.add("date(timestamptz)", inCheckedZone(func(z *datetime.Zone) Function { return total1(z.DateOf) }))
	r.add("time(timestamp)", timeOfDay(datetime.UTC()))
	r.add("time(timestamptz)", inCheckedZone(timeOfDay))
	r.add("time(interval)", fn1(func(v []byte) (int64, error) { return datetime.LoadInterval(v).Time() }))
	r.add("interval(time)", build1(func(dst []byte, v int64) ([]byte, error) {
		return datetime.Interval{Micros: v}.AppendStored(dst), nil
	}))

	round := total2(func(v, typmod int64) int64 { return datetime.Round(v, int32(typmod)) })
	r.add("time(time,int4)", round)
	r.add("timestamp(timestamp,int4)", round)
	r.add("timestamptz(timestamptz,int4)", round)
	r.add("interval(interval,int4)", build2(func(dst, v []byte, typmod int64) ([]byte, error) {
		return intervalAfter(dst)(datetime.LoadInterval(v).Coerce(int32(typmod)))
	}))

	r.add("timezone(timestamp)", toInstant)
	r.add("timezone(timestamptz)", toLocal)
	r.addAtTimeZone("timestamp", (*datetime.Zone).ToTimestampTZ)
	r.addAtTimeZone("timestamptz", (*datetime.Zone).ToTimestamp)
}

func timeOfDay(zone *datetime.Zone) Function {
	return fn1(func(v int64) (int64, error) {
		if !datetime.FiniteTimestamp(v) {
			return 0, errNull
		}
		return zone.TimeOf(v), nil
	})
}

func (r *registry) addAtTimeZone(from string, convert func(*datetime.Zone, int64) (int64, error)) {
	through := func(lookup func([]byte) (*datetime.Zone, error)) Function {
		return fn2(func(name []byte, v int64) (int64, error) {
			if !datetime.FiniteTimestamp(v) {
				return v, nil
			}
			zone, err := lookup(name)
			if err != nil {
				return 0, err
			}
			return convert(zone, v)
		})
	}
	r.add("timezone(text,"+from+")", withDatetimeStyle(func(s *datetime.Style) Function {
		return through(compiledOnce(s.LookupZone))
	}))
	r.add("timezone(interval,"+from+")", perKernel(func() Function {
		return through(compiledOnce(func(stored string) (*datetime.Zone, error) { return datetime.LoadInterval([]byte(stored)).Zone() }))
	}))
}
