// Package epoch relates PostgreSQL's dates and timestamps, which count from 2000-01-01, to Unix time. See datatype/timestamp.h.
package epoch

import "time"

// UnixDays is POSTGRES_EPOCH_JDATE less UNIX_EPOCH_JDATE.
const UnixDays = 10_957

const secondsPerDay = 24 * 60 * 60

// Date returns the start, in UTC, of a finite date.
func Date(days int64) time.Time { return time.Unix((UnixDays+days)*secondsPerDay, 0).UTC() }

// Timestamp returns a finite timestamp in UTC. The latest ones are too late for time.UnixMicro.
func Timestamp(micros int64) time.Time {
	return time.Unix(UnixDays*secondsPerDay+micros/1e6, micros%1e6*1e3).UTC()
}
