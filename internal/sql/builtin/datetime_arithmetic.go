package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/datetime"
)

// intervalShift moves a date, a time or a timestamp by an interval.
type intervalShift func(int64, datetime.Interval) (int64, error)

func (move intervalShift) valueFirst() Function {
	return fn2(func(v int64, span []byte) (int64, error) { return move(v, datetime.LoadInterval(span)) })
}

func (move intervalShift) intervalFirst() Function {
	return fn2(func(span []byte, v int64) (int64, error) { return move(v, datetime.LoadInterval(span)) })
}

// fromDate makes a shift of timestamps take a date.
func (move intervalShift) fromDate() intervalShift {
	return func(date int64, span datetime.Interval) (int64, error) {
		v, err := datetime.DateToTimestamp(date)
		if err != nil {
			return 0, err
		}
		return move(v, span)
	}
}

func (r *registry) addDatetimeArithmetic() {
	r.add("date_pli(date,int4)", fn2(datetime.AddDays))
	r.add("integer_pl_date(int4,date)", fn2(func(days, date int64) (int64, error) { return datetime.AddDays(date, days) }))
	r.add("date_mii(date,int4)", fn2(func(date, days int64) (int64, error) { return datetime.AddDays(date, -days) }))
	r.add("date_mi(date,date)", fn2(datetime.SubtractDates))
	r.add("datetime_pl(date,time)", fn2(datetime.Combine))
	r.add("timedate_pl(time,date)", fn2(func(clock, date int64) (int64, error) { return datetime.Combine(date, clock) }))
	r.add("time_mi_time(time,time)", build2(func(dst []byte, a, b int64) ([]byte, error) {
		return datetime.Interval{Micros: a - b}.AppendStored(dst), nil
	}))
	r.add("timestamp_mi(timestamp,timestamp)", intervalBetween(datetime.Difference))
	r.add("timestamptz_mi(timestamptz,timestamptz)", intervalBetween(datetime.Difference))

	add, subtract := intervalShift(datetime.UTC().Add), intervalShift(datetime.UTC().Subtract)
	r.addShifts("timestamp", add, subtract)
	r.addShifts("date", add.fromDate(), subtract.fromDate())
	r.addShifts("time", datetime.AddToTime, datetime.SubtractFromTime)
	r.addZonedShift("timestamptz_pl_interval", "date_add", (*datetime.Zone).Add)
	r.addZonedShift("timestamptz_mi_interval", "date_subtract", (*datetime.Zone).Subtract)
	r.add("interval_pl_timestamptz(interval,timestamptz)", inSessionZone(func(z *datetime.Zone) Function {
		return intervalShift(z.Add).intervalFirst()
	}))

	r.add("age(timestamp,timestamp)", intervalBetween(datetime.UTC().Age))
	r.add("age(timestamptz,timestamptz)", inSessionZone(func(z *datetime.Zone) Function { return intervalBetween(z.Age) }))
	r.add("age(timestamp)", withDatetimeStyle(func(s *datetime.Style) Function { return ageToday(datetime.UTC(), s) }))
	r.add("age(timestamptz)", withDatetimeStyle(func(s *datetime.Style) Function { return ageToday(s.Zone(), s) }))
}

func (r *registry) addShifts(name string, add, subtract intervalShift) {
	r.add(name+"_pl_interval("+name+",interval)", add.valueFirst())
	r.add("interval_pl_"+name+"(interval,"+name+")", add.intervalFirst())
	r.add(name+"_mi_interval("+name+",interval)", subtract.valueFirst())
}

func (r *registry) addZonedShift(operator, function string, move func(*datetime.Zone, int64, datetime.Interval) (int64, error)) {
	inSession := inSessionZone(func(zone *datetime.Zone) Function {
		return fn2(func(v int64, span []byte) (int64, error) { return move(zone, v, datetime.LoadInterval(span)) })
	})
	r.add(operator+"(timestamptz,interval)", inSession)
	r.add(function+"(timestamptz,interval)", inSession)
	r.add(function+"(timestamptz,interval,text)", withDatetimeStyle(func(s *datetime.Style) Function {
		lookup := compiledOnce(s.LookupZone)
		return fn3(func(v int64, span, name []byte) (int64, error) {
			zone, err := lookup(name)
			if err != nil {
				return 0, err
			}
			return move(zone.Whole(), v, datetime.LoadInterval(span))
		})
	}))
}

func intervalBetween(f func(a, b int64) (datetime.Interval, error)) Function {
	return withDatetimeStyle(func(s *datetime.Style) Function {
		return build2(func(dst []byte, a, b int64) ([]byte, error) { return intervalIn(s, dst)(f(a, b)) })
	})
}

func ageToday(zone *datetime.Zone, s *datetime.Style) Function {
	return needingZone(s.Zone(), func(*datetime.Zone) Function {
		midnight, err := zone.DateToTimestampTZ(s.Today())
		return build1(func(dst []byte, v int64) ([]byte, error) {
			if err != nil {
				return nil, err
			}
			return intervalIn(s, dst)(zone.Age(midnight, v))
		})
	})
}

// intervalIn is intervalAfter for a result that may be infinite, as it cannot be in older releases.
func intervalIn(s *datetime.Style, dst []byte) func(datetime.Interval, error) ([]byte, error) {
	return func(v datetime.Interval, err error) ([]byte, error) {
		if !v.Finite() && !s.Release.Has(version.InfiniteIntervals) {
			err = sqlstate.Errorf(sqlstate.DatetimeFieldOverflow, "interval out of range")
		}
		return intervalAfter(dst)(v, err)
	}
}

func (r *registry) addIntervalArithmetic() {
	type interval = datetime.Interval
	unary := func(name string, f func(interval) (interval, error)) {
		r.add(name+"(interval)", build1(func(dst, v []byte) ([]byte, error) {
			return intervalAfter(dst)(f(datetime.LoadInterval(v)))
		}))
	}
	binary := func(name string, f func(a, b interval) (interval, error)) {
		r.add(name+"(interval,interval)", build2(func(dst, a, b []byte) ([]byte, error) {
			return intervalAfter(dst)(f(datetime.LoadInterval(a), datetime.LoadInterval(b)))
		}))
	}
	unary("interval_um", interval.Negate)
	unary("justify_hours", interval.JustifyHours)
	unary("justify_days", interval.JustifyDays)
	unary("justify_interval", interval.Justify)
	binary("interval_pl", interval.Add)
	binary("interval_mi", interval.Subtract)
	r.add("interval_mul(interval,float8)", scaledInterval(0, 1, interval.Multiply))
	r.add("interval_div(interval,float8)", scaledInterval(0, 1, interval.Divide))
	r.add("mul_d_interval(float8,interval)", scaledInterval(1, 0, interval.Multiply))
}

func scaledInterval(intervalArg, floatArg int, scale func(datetime.Interval, float64) (datetime.Interval, error)) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) {
		return BuildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
			return intervalIn(&site.Style.Datetime, dst)(scale(datetime.LoadInterval(args[intervalArg].Bytes[row]), wordFloat(args[floatArg].Words[row])))
		}), nil
	}}
}
