package builtin

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/pgtest"
)

// releaseDependent matches the signatures whose answers are known to differ between versions.
var releaseDependent = regexp.MustCompile(`^(power\(numeric|width_bucket\((float8|numeric)|(bool|int4|numeric)\(jsonb|jsonb?_strip_nulls|uuid_extract_timestamp)`)

func TestOlderServers(t *testing.T) {
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		if major == pgtest.DefaultMajor {
			return
		}
		server := pgtest.Start(t, pgtest.Major(major))
		o := newOracle(t, server.Connect(t, "postgres"))
		for _, signature := range Signatures() {
			if proc, exists := o.procs[signature]; exists && releaseDependent.MatchString(signature) {
				call := o.calls(proc)[0]
				o.checkFunction(call, builtins().functions[signature], o.combinations(call), proc.name == "width_bucket")
			}
		}
		b, random := newDatetimeBench(t, server), rand.New(rand.NewPCG(1, 1))
		for _, signature := range []string{"extract(text,interval)", "interval_mul(interval,float8)", "timezone(text,timestamptz)"} {
			b.checkFunction(random, signature, builtins().functions[signature])
		}
	})
}

// unlikeByBuild matches the signatures in which the servers at hand show a fault that a later minor release
// mended, or what PGlite's own C library and locale make of things, or that stop PGlite.
var unlikeByBuild = map[bool]*regexp.Regexp{
	false: regexp.MustCompile(`^(factorial|numeric\(numeric,|pg_size_pretty\(int8|width_bucket\((float8|numeric)|age\(|date_(trunc|part)\(text,timestamp|make_(interval|time)|` +
		`timestamp(tz)?_mi\(|corr|covar_|regr_|(round|trunc)\(numeric,|stddev|var(_pop|_samp|iance)\(float|substr(ing)?\((bytea|text|bit),(int4|text),|to_number|make_timestamp|to_char\(interval|int[48]\(float|similar_escape)`),
	true: regexp.MustCompile(`^(convert|width_bucket|length\(bytea,|a?(sin|cos|tan)|cot|d?cbrt|erf|l?gamma|initcap|upper|name(ic)?regex|pg_encoding_to_char|right\()`),
}

// The releases that most tests leave out get every function that they have, on the same edge values.
func TestOtherServers(t *testing.T) {
	pgtest.AllMajors(t, func(t *testing.T, major int) {
		if major >= pgtest.FullMajor && major <= pgtest.DefaultMajor {
			return
		}
		server := pgtest.Start(t, pgtest.Major(major))
		o := newOracle(t, server.Connect(t, "postgres"))
		isLeftOut := func(signature string) bool {
			_, exists := o.procs[signature]
			return !exists || unlikeByBuild[major == pgtest.EmbeddedMajor].MatchString(signature)
		}
		o.checkAll("c", isLeftOut)
		newDatetimeBench(t, server).checkAll(rand.New(rand.NewPCG(1, 1)), isLeftOut)
	})
}

// differs compares two outcomes. Where a release before FullMajor or after DefaultMajor fails, pgsift may behave as those do.
func differs(release *version.Release, got, want string) bool {
	isFull := release.Major >= pgtest.FullMajor && release.Major <= pgtest.DefaultMajor
	serverFails := strings.HasPrefix(want, "!") || strings.HasPrefix(want, "error ")
	return got != want && (isFull || !serverFails && got != refusedOutcome && got != "error 0A000")
}
