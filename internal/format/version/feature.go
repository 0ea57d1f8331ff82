package version

// Feature is a change in how SQL behaves that the catalogs do not show. Its value is the first release that has it.
type Feature int

// The features that change an answer.
const (
	// OctalChar is "char" writing and reading a byte above 127 as \ooo.
	OctalChar Feature = 15
	// RoundedIntervalMonths is interval input rounding a fraction of a year to months, which was truncated before.
	RoundedIntervalMonths Feature = 15
	// AnyNumericScale is numeric(p, s) with s below 0 or above p.
	AnyNumericScale Feature = 15
	// Petabytes is the unit PB in pg_size_pretty.
	Petabytes Feature = 15
	// NonDecimalInput is 0x1F, 0o17, 0b11 and 1_000 as integers and numerics.
	NonDecimalInput Feature = 16
	// PreciseIntegerPowers is power(numeric, integer) choosing its scale from the size of its result.
	PreciseIntegerPowers Feature = 16
	// InfiniteIntervals is 'infinity' and '-infinity' as intervals.
	InfiniteIntervals Feature = 17
	// NullJSONCasts is a cast of jsonb's null to a scalar giving NULL rather than an error.
	NullJSONCasts Feature = 18
	// SignedIntervalQuarters is extract(quarter) of a negative interval being negative, and extract(week) of any.
	SignedIntervalQuarters Feature = 18
	// SessionZoneAbbreviations is an abbreviation in input being looked up in the session's time zone first.
	SessionZoneAbbreviations Feature = 18
)

// Has reports whether the release behaves in the newer way. A nil Release is the newest.
func (r *Release) Has(f Feature) bool { return r == nil || r.Major >= int(f) }
