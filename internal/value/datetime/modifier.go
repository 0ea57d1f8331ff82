package datetime

import (
	"fmt"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// An interval's typmod has a set of fields in its high half and a precision in its low half.
const (
	monthField   = 1 << 1
	yearField    = 1 << 2
	dayField     = 1 << 3
	hourField    = 1 << 10
	minuteField  = 1 << 11
	secondField  = 1 << 12
	allFields    = 0x7FFF
	anyPrecision = 0xFFFF
	maxPrecision = 6
)

// fieldRanges has the sets of fields that SQL can name, each with its smallest unit.
var fieldRanges = map[int32]struct {
	text     string
	smallest timeUnit
}{
	allFields:                          {"", unitSecond},
	yearField:                          {" year", unitYear},
	monthField:                         {" month", unitMonth},
	dayField:                           {" day", unitDay},
	hourField:                          {" hour", unitHour},
	minuteField:                        {" minute", unitMinute},
	secondField:                        {" second", unitSecond},
	yearField | monthField:             {" year to month", unitMonth},
	dayField | hourField:               {" day to hour", unitHour},
	dayField | hourField | minuteField: {" day to minute", unitMinute},
	dayField | hourField | minuteField | secondField: {" day to second", unitSecond},
	hourField | minuteField:                          {" hour to minute", unitMinute},
	hourField | minuteField | secondField:            {" hour to second", unitSecond},
	minuteField | secondField:                        {" minute to second", unitSecond},
}

var errIntervalModifier = sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid INTERVAL type modifier")

// IntervalModifier packs the grammar's set of fields and optional precision into a typmod.
func IntervalModifier(args []int32) (int32, error) {
	if len(args) == 0 || len(args) > 2 || fieldRanges[args[0]].smallest == 0 {
		return 0, errIntervalModifier
	}
	switch {
	case len(args) == 1 && args[0] == allFields:
		return -1, nil
	case len(args) == 1:
		return args[0]<<16 | anyPrecision, nil
	case args[1] < 0:
		return 0, sqlstate.Errorf(sqlstate.InvalidParameterValue, "INTERVAL(%d) precision must not be negative", args[1])
	}
	return args[0]<<16 | min(args[1], maxPrecision), nil
}

// IntervalModifierText returns what follows "interval" in the type's name, such as " day to second(3)".
func IntervalModifierText(typmod int32) string {
	fields, precision := unpackModifier(typmod)
	if precision == anyPrecision {
		return fieldRanges[fields].text
	}
	return fmt.Sprintf("%s(%d)", fieldRanges[fields].text, precision)
}

func unpackModifier(typmod int32) (fields, precision int32) {
	if typmod < 0 {
		return allFields, anyPrecision
	}
	return typmod >> 16, typmod & anyPrecision
}

// Round keeps so many fractional digits of a time, timestamp or timestamptz.
// Halves go away from zero, which for a timestamp is the year 2000.
func Round(v int64, precision int32) int64 {
	if precision < 0 || precision >= maxPrecision || !printable(v) {
		return v
	}
	return new(checked).round(v, precision)
}

func (c *checked) round(v int64, precision int32) int64 {
	step := [...]int64{1e6, 1e5, 1e4, 1e3, 100, 10}[precision]
	half := step / 2
	if v < 0 {
		half = -half
	}
	return c.add(v, half) / step * step
}

// Coerce drops what is smaller than a typmod's fields, and rounds to its precision.
func (v Interval) Coerce(typmod int32) (Interval, error) {
	if typmod < 0 || !v.Finite() {
		return v, nil
	}
	fields, precision := unpackModifier(typmod)
	smallest := fieldRanges[fields].smallest
	if smallest == 0 || precision > maxPrecision && precision != anyPrecision {
		return v, errIntervalModifier
	}
	if smallest != unitSecond {
		v = v.truncate(smallest)
	}
	var c checked
	if precision < maxPrecision {
		v.Micros = c.round(v.Micros, precision)
	}
	if c.failed {
		return v, errIntervalRange
	}
	return v, nil
}
