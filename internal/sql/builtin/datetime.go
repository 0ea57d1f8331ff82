package builtin

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/value/datetime"
)

func (r *registry) addDatetime() {
	r.addDatetimeComparisons()
	r.addDatetimeCasts()
	r.addDatetimeArithmetic()
	r.addIntervalArithmetic()
	r.addDatetimeFields()
	r.addOverlaps()
	r.addDatetimeConstructors()
	r.addAggregate("sum(interval)", intervalAggregate(false))
	r.addAggregate("avg(interval)", intervalAggregate(true))
}

// withDatetimeStyle chooses a function once the session's settings are known.
func withDatetimeStyle(choose func(*datetime.Style) Function) Function {
	return withSite(func(site *Site) (Function, error) { return choose(&site.Style.Datetime), nil })
}

// perKernel makes a function anew for each kernel, so that it may keep state.
func perKernel(create func() Function) Function {
	return withSite(func(*Site) (Function, error) { return create(), nil })
}

// inSessionZone chooses a function once the session's zone is known.
func inSessionZone(choose func(*datetime.Zone) Function) Function {
	return withDatetimeStyle(func(s *datetime.Style) Function { return choose(s.Zone()) })
}

// inCheckedZone is inSessionZone for a function that does not itself fail if the zone is in doubt.
func inCheckedZone(choose func(*datetime.Zone) Function) Function {
	return withDatetimeStyle(func(s *datetime.Style) Function { return needingZone(s.Zone(), choose) })
}

// needingZone refuses only once there is a row, as a function that is never called depends on nothing.
func needingZone(zone *datetime.Zone, choose func(*datetime.Zone) Function) Function {
	if zone.Check() == nil {
		return choose(zone)
	}
	return fromKernel(func(c *Call) error {
		if len(c.Rows) == 0 {
			return nil
		}
		return zone.Check()
	})
}

// compiledOnce wraps the reading of a unit, a zone or a format. That argument is
// nearly always constant, so the result for the last text is kept.
func compiledOnce[T any](compile func(string) (T, error)) func([]byte) (T, error) {
	var (
		last  []byte
		value T
		err   error
		ready bool
	)
	return func(text []byte) (T, error) {
		if !ready || !bytes.Equal(text, last) {
			last, ready = append(last[:0], text...), true
			value, err = compile(string(text))
		}
		return value, err
	}
}

// intervalAfter returns a function that appends an interval result, or passes on its error.
func intervalAfter(dst []byte) func(datetime.Interval, error) ([]byte, error) {
	return func(v datetime.Interval, err error) ([]byte, error) { return v.AppendStored(dst), err }
}
