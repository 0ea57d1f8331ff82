package builtin

import (
	"math/rand/v2"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/datetime"
)

// longestSleep keeps a sleep within what a time.Duration holds.
const longestSleep = 100 * 365 * 24 * time.Hour

// addVolatiles adds the functions whose results depend on more than their arguments.
func (r *registry) addVolatiles() {
	r.add("random()", wordPerRow(func(*Call, uint16) (int64, error) { return floatWord(rand.Float64()), nil }))
	r.add("random(int4,int4)", fn2(randomBetween))
	r.add("random(int8,int8)", fn2(randomBetween))
	r.add("random_normal(float8,float8)", total2(func(mean, deviation float64) float64 { return mean + deviation*rand.NormFloat64() }))
	r.add("clock_timestamp()", wordPerRow(func(*Call, uint16) (int64, error) { return datetime.FromTime(time.Now()), nil }))
	r.add("pg_sleep(float8)", wordPerRow(func(c *Call, row uint16) (int64, error) { return 0, sleep(c, wordFloat(c.Args[0].Words[row])) }))
}

func randomBetween(low, high int64) (int64, error) {
	switch count := uint64(high-low) + 1; {
	case low > high:
		return 0, sqlstate.Errorf(sqlstate.InvalidParameterValue, "lower bound must be less than or equal to upper bound")
	case count == 0:
		return int64(rand.Uint64()), nil
	default:
		return low + int64(rand.Uint64N(count)), nil
	}
}

func sleep(c *Call, seconds float64) error {
	if c.Context == nil {
		return sqlstate.Unsupported("pg_sleep where it cannot be cancelled")
	}
	if seconds > 0 {
		select {
		case <-time.After(time.Duration(min(seconds*float64(time.Second), float64(longestSleep)))):
		case <-c.Context.Done():
		}
	}
	return c.Context.Err()
}
