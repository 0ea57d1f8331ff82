package builtin

import (
	"math/rand/v2"
	"regexp"
	"testing"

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
