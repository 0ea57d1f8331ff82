package builtin

import (
	"strings"

	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

func (r *registry) addTimesWithZone() {
	r.add("time(timetz)", total1(func(stored []byte) int64 { return datetime.LoadTimeTZ(stored).Clock }))
	r.add("timetz(time)", withDatetimeStyle(func(s *datetime.Style) Function {
		return needingZone(s.Zone(), func(zone *datetime.Zone) Function {
			return build1(func(dst []byte, clock int64) ([]byte, error) {
				return zone.OnDate(s.Today(), clock).AppendStored(dst), nil
			})
		})
	}))
	r.add("timetz(timestamptz)", inCheckedZone(func(z *datetime.Zone) Function {
		return build1(func(dst []byte, instant int64) ([]byte, error) {
			if !datetime.FiniteTimestamp(instant) {
				return nil, errNull
			}
			return z.TimeTZOf(instant).AppendStored(dst), nil
		})
	}))
	r.add("timetz(timetz,int4)", withOtherClock(func(clock, typmod int64) (int64, error) { return datetime.Round(clock, int32(typmod)), nil }))
	r.add("timetz_pl_interval(timetz,interval)", withOtherClock(func(clock int64, span []byte) (int64, error) {
		return datetime.AddToTime(clock, datetime.LoadInterval(span))
	}))
	r.add("timetz_mi_interval(timetz,interval)", withOtherClock(func(clock int64, span []byte) (int64, error) {
		return datetime.SubtractFromTime(clock, datetime.LoadInterval(span))
	}))

	onDate := func(date int64, stored []byte) (int64, error) {
		return datetime.Combine(date, datetime.LoadTimeTZ(stored).UTC())
	}
	r.add("datetimetz_pl(date,timetz)", fn2(onDate))
	r.add("timestamptz(date,timetz)", fn2(onDate))
	r.add("timetzdate_pl(timetz,date)", fn2(func(stored []byte, date int64) (int64, error) { return onDate(date, stored) }))

	r.add("timezone(text,timetz)", withDatetimeStyle(func(s *datetime.Style) Function { return timeAtZone(s, s.LookupZone) }))
	r.add("timezone(interval,timetz)", withDatetimeStyle(func(s *datetime.Style) Function {
		return timeAtZone(s, func(stored string) (*datetime.Zone, error) { return datetime.LoadInterval([]byte(stored)).Zone() })
	}))

	r.add("timezone(timetz)", withDatetimeStyle(func(s *datetime.Style) Function {
		return needingZone(s.Zone(), func(zone *datetime.Zone) Function {
			return build1(func(dst, stored []byte) ([]byte, error) {
				return zone.Convert(datetime.LoadTimeTZ(stored), s.Now).AppendStored(dst), nil
			})
		})
	}))
	r.add("date_part(text,timetz)", perKernel(timeTZPart))
	r.add("extract(text,timetz)", perKernel(func() Function {
		lookup := compiledOnce(timeTZField)
		return build2(func(dst, unit, stored []byte) ([]byte, error) {
			field, err := lookup(unit)
			if err != nil {
				return nil, err
			}
			return field(datetime.LoadTimeTZ(stored)).AppendStored(dst)
		})
	}))
}

func timeTZPart() Function {
	lookup := compiledOnce(timeTZField)
	return fn2(func(unit, stored []byte) (float64, error) {
		field, err := lookup(unit)
		if err != nil {
			return 0, err
		}
		exact, err := field(datetime.LoadTimeTZ(stored)).AppendStored(nil)
		if err != nil {
			return 0, err
		}
		return numeric.Float(exact, 64)
	})
}

func withOtherClock[A scalar](change func(clock int64, arg A) (int64, error)) Function {
	return build2(func(dst, stored []byte, arg A) (_ []byte, err error) {
		v := datetime.LoadTimeTZ(stored)
		v.Clock, err = change(v.Clock, arg)
		return v.AppendStored(dst), err
	})
}

func timeAtZone(s *datetime.Style, find func(string) (*datetime.Zone, error)) Function {
	lookup := compiledOnce(find)
	return build2(func(dst, name, stored []byte) ([]byte, error) {
		zone, err := lookup(name)
		if err != nil {
			return nil, err
		}
		return zone.Convert(datetime.LoadTimeTZ(stored), s.Now).AppendStored(dst), nil
	})
}

func timeTZField(unit string) (func(datetime.TimeTZ) numeric.Number, error) {
	switch strings.ToLower(unit) {
	case "timezone":
		return func(v datetime.TimeTZ) numeric.Number { return numeric.Int(v.East) }, nil
	case "timezone_hour":
		return func(v datetime.TimeTZ) numeric.Number { return numeric.Int(v.East / 3600) }, nil
	case "timezone_minute":
		return func(v datetime.TimeTZ) numeric.Number { return numeric.Int(v.East / 60 % 60) }, nil
	case "epoch":
		return func(v datetime.TimeTZ) numeric.Number { return numeric.Decimal(v.UTC(), 6) }, nil
	}
	extractor, err := datetime.TimeExtractor(unit)
	return func(v datetime.TimeTZ) numeric.Number {
		n, _ := extractor.Exact(v.Clock)
		return n
	}, err
}
