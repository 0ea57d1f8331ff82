package version

// Feature is a change in how SQL behaves that the catalogs do not show. Its value is the first release that has it.
type Feature int

// The features that change how a cluster is laid out.
const (
	// GroupFrames is GROUPS as the mode of a window's frame.
	GroupFrames Feature = 11
	// PlainOIDs is oid being an ordinary column of the catalogs, and tables no longer being WITH OIDS.
	PlainOIDs Feature = 12
	// RecoverySignals is standby.signal and ordinary settings, in place of recovery.conf.
	RecoverySignals Feature = 12
)

// The features that change an answer.
const (
	// SkippingNumberTemplates is to_number passing over only the characters that its template accounts for.
	SkippingNumberTemplates Feature = 11
	// ZoneTemplates is the patterns TZH and TZM.
	ZoneTemplates Feature = 11
	// PowersOfNaN is 1 to the power of NaN, and NaN to the power of 0, being 1.
	PowersOfNaN Feature = 11
	// LooseSeparators is to_timestamp and to_date matching a template's separators with any that the text has, or none.
	LooseSeparators Feature = 12
	// StableFloatMoments is the variances of floats being summed by the method of Youngs and Cramer, and not from their squares.
	StableFloatMoments Feature = 12
	// ShortestSimilarPrefix is SUBSTRING with SIMILAR giving as little as it can to what comes before the quotes.
	ShortestSimilarPrefix Feature = 12
	// FractionTemplates is the patterns FF1 to FF6 and SSSSS.
	FractionTemplates Feature = 13
	// ShortestFloats is floats printing with the fewest digits that read back exactly, by default.
	ShortestFloats Feature = 12
	// StrictSimilarEscape is SIMILAR TO giving NULL for a NULL escape, which meant the default.
	StrictSimilarEscape Feature = 13
	// PathDatetime is jsonpath's .datetime(), which moved the stored numbers of the items after it up by one.
	PathDatetime Feature = 13
	// WholeZoneHours is the timezone_hour of a zone just west of Greenwich being 0, and not -0.
	WholeZoneHours Feature = 11
	// DatabaseOwnsPublic is schema public belonging to pg_database_owner.
	DatabaseOwnsPublic Feature = 15
	// ExecuteFunction is a trigger's definition saying EXECUTE FUNCTION, and not EXECUTE PROCEDURE.
	ExecuteFunction Feature = 12
	// CountedQueryLevels is an lquery matching by levels that each have a count. Before, a negated or counted level matched otherwise.
	CountedQueryLevels Feature = 13
	// BareLabels is most keywords naming a result column without AS, and pg_get_keywords saying which.
	BareLabels Feature = 14
	// NumericExtract is EXTRACT giving a numeric. It was another spelling of date_part.
	NumericExtract Feature = 14
	// OctalChar is "char" writing and reading a byte above 127 as \ooo.
	OctalChar Feature = 15
	// RoundedIntervalMonths is interval input rounding a fraction of a year to months, which was truncated before.
	RoundedIntervalMonths Feature = 15
	// BooleanLiterals is TRUE and FALSE being constants. They were casts, which name their column "bool".
	BooleanLiterals Feature = 15
	// Petabytes is the unit PB in pg_size_pretty.
	Petabytes Feature = 15
	// EnclosedPathNumbers is jsonpath writing (1).a for a number that a path continues.
	EnclosedPathNumbers Feature = 15
	// StandardPathNumbers is jsonpath reading 1. and .1 as numbers, and 1a as a mistake.
	StandardPathNumbers Feature = 15
	// NonDecimalInput is 0x1F, 0o17, 0b11 and 1_000 as integers and numerics.
	NonDecimalInput Feature = 16
	// PreciseIntegerPowers is power(numeric, integer) choosing its scale from the size of its result.
	PreciseIntegerPowers Feature = 16
	// BucketsByFraction is width_bucket of floats dividing before it multiplies by the count, and no rounding leading past the last bucket.
	BucketsByFraction Feature = 16
	// InfiniteIntervals is 'infinity' and '-infinity' as intervals.
	InfiniteIntervals Feature = 17
	// ScannedZones is to_timestamp reading the patterns TZ and OF.
	ScannedZones Feature = 17
	// PathConversions is the jsonpath methods that name a type, such as .integer() and .date().
	PathConversions Feature = 17
	// CheckedJSONLengths is JSON_OBJECT and its kin failing for a result longer than its type, which was cut before.
	CheckedJSONLengths Feature = 17
	// UUIDVersion7 is uuid_extract_timestamp knowing that version.
	UUIDVersion7 Feature = 18
	// ExactNumericBuckets is width_bucket of numerics not rounding its quotient.
	ExactNumericBuckets Feature = 18
	// NullJSONCasts is a cast of jsonb's null to a scalar giving NULL rather than an error.
	NullJSONCasts Feature = 18
	// SignedIntervalQuarters is extract(quarter) of a negative interval being negative, and extract(week) of any.
	SignedIntervalQuarters Feature = 18
	// SessionZoneAbbreviations is an abbreviation in input being looked up in the session's time zone first.
	SessionZoneAbbreviations Feature = 18
	// PaddedLSNs is a pg_lsn printing all eight digits of its second half.
	PaddedLSNs Feature = 19
	// JSONStatistics is pg_ndistinct and pg_dependencies printing as arrays of objects.
	JSONStatistics Feature = 19
)

// The features of text search.
const (
	// Snowball2Stemmers is the changes of Snowball 2.0 to Danish, Finnish, French, Hungarian and Russian.
	Snowball2Stemmers Feature = 12
	// PhrasesFromCompounds is to_tsquery and websearch_to_tsquery making a phrase of a token that has several words, whose parts were joined by AND.
	PhrasesFromCompounds Feature = 14
	// CheckedLexemeArrays is array_to_tsvector refusing an empty string, and ts_delete and setweight passing over a NULL.
	CheckedLexemeArrays Feature = 15
	// ZeroWidthFormatCharacters is a soft hyphen, a zero-width joiner and the like continuing a word.
	ZeroWidthFormatCharacters Feature = 16
	// TightHeadlineCovers is ts_headline starting from the matches of a query's parts, not from each of its words.
	TightHeadlineCovers Feature = 16
	// QuotedUnaccentRules is a rule's replacement standing in quotes if it has a space.
	QuotedUnaccentRules Feature = 17
	// SearchLowersByCollation is text search and pg_trgm lowering words by the database's collation, not by its LC_CTYPE.
	SearchLowersByCollation Feature = 18
	// ASCIISearchSpaces is only ASCII's spaces ending a word of a query.
	ASCIISearchSpaces Feature = 18
	// RevisedStemmers is Snowball's changes after 2.2 to English, French, German, Italian, Romanian, Swedish and Turkish.
	RevisedStemmers Feature = 18
)

// Has reports whether the release behaves in the newer way. A nil Release is the newest.
func (r *Release) Has(f Feature) bool { return r == nil || r.Major >= int(f) }
