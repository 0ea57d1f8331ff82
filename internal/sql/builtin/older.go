package builtin

import (
	"bytes"
	"regexp"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/batch"
)

// gap is a behaviour of older releases that pgsift does not reproduce, and so refuses.
type gap struct {
	until version.Feature
	what  string
	// shows reports whether a row's arguments, none of them NULL, bring it out. If it is nil, any may.
	shows func(site *Site, args []*batch.Vector, row uint16) bool
}

var (
	fractionPatterns = gap{version.FractionTemplates, "a template with FF1 to FF6 or SSSSS", templateHas(`ff[1-6]|sssss`)}
	zonePatterns     = gap{version.ZoneTemplates, "a template with TZH or TZM", templateHas(`tz[hm]`)}
	otherSeparators  = gap{version.LooseSeparators, "reading a date whose separators are not those of its template", separatorsDiffer}
	powerOfNaN       = []gap{{version.PowersOfNaN, "a power of NaN", anyPrintsWith("N")}}
	countedLevels    = gap{version.CountedQueryLevels, "matching an lquery that has ! or {}", anyPrintsWith("!{")}
	floatMoments     = gap{until: version.StableFloatMoments, what: "a variance, deviation or regression of floats"}
)

var gaps = map[string][]gap{
	"to_char(timestamp,text)":        {fractionPatterns, zonePatterns},
	"to_char(timestamptz,text)":      {fractionPatterns, zonePatterns},
	"to_char(interval,text)":         {fractionPatterns, zonePatterns},
	"to_timestamp(text,text)":        {fractionPatterns, zonePatterns, otherSeparators},
	"to_date(text,text)":             {fractionPatterns, zonePatterns, otherSeparators},
	"to_number(text,text)":           {{until: version.SkippingNumberTemplates, what: "to_number"}},
	"substring(text,text,text)":      {{until: version.ShortestSimilarPrefix, what: "SUBSTRING with SIMILAR"}},
	"ltree:ltq_regex(ltree,lquery)":  {countedLevels},
	"ltree:ltq_rregex(lquery,ltree)": {countedLevels},
	"date_part(text,timetz)":         {{version.WholeZoneHours, "the timezone_hour of a time", asksForZoneHour}},
	"dpow(float8,float8)":            powerOfNaN,
	"pow(float8,float8)":             powerOfNaN,
	"power(float8,float8)":           powerOfNaN,
	"pow(numeric,numeric)":           powerOfNaN,
	"power(numeric,numeric)":         powerOfNaN,
	"numeric_power(numeric,numeric)": powerOfNaN,
}

func templateHas(pattern string) func(*Site, []*batch.Vector, uint16) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + pattern) })
	return func(_ *Site, args []*batch.Vector, row uint16) bool { return compiled().Match(args[1].Bytes[row]) }
}

func asksForZoneHour(_ *Site, args []*batch.Vector, row uint16) bool {
	return bytes.EqualFold(args[0].Bytes[row], []byte("timezone_hour"))
}

func separatorsDiffer(_ *Site, args []*batch.Vector, row uint16) bool {
	separators := func(text []byte) []byte {
		return bytes.Map(func(c rune) rune {
			if c == '"' || c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
				return -1
			}
			return c
		}, text)
	}
	return !bytes.Equal(separators(args[1].Bytes[row]), separators(args[0].Bytes[row]))
}

// anyPrintsWith reports whether some argument's text has one of some characters.
func anyPrintsWith(characters string) func(*Site, []*batch.Vector, uint16) bool {
	return func(site *Site, args []*batch.Vector, row uint16) bool {
		for i, arg := range args {
			printer, err := site.Args[i].Printer(site.Style)
			if err != nil {
				return true
			}
			if text, _ := printer(nil, arg.Datum(row)); bytes.ContainsAny(text, characters) { // The function itself reports damage.
				return true
			}
		}
		return false
	}
}

func (g gap) isIn(site *Site) bool { return site.Style != nil && !site.Style.Release.Has(g.until) }

func (g gap) refusal(site *Site) error {
	return sqlstate.Unsupported("%s, as PostgreSQL %d does it,", g.what, site.Style.Release.Major)
}

// guard makes a function refuse what the gap shows in.
func (g gap) guard(f Function) Function {
	prepare := f.Prepare
	f.Prepare = func(site *Site) (Kernel, error) {
		kernel, err := prepare(site)
		if err != nil || !g.isIn(site) {
			return kernel, err
		}
		return func(call *Call) error {
			for _, row := range call.Rows {
				hasNull := slices.ContainsFunc(call.Args, func(arg *batch.Vector) bool { return arg.IsNull(row) })
				if !hasNull && (g.shows == nil || g.shows(site, call.Args, row)) {
					return g.refusal(site)
				}
			}
			return kernel(call)
		}, nil
	}
	return f
}

// guardOlderReleases comes after every function has been added.
func (r *registry) guardOlderReleases() {
	for signature, all := range gaps {
		for _, g := range all {
			r.functions[signature] = g.guard(r.functions[signature])
		}
	}
}
