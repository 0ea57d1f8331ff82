package query_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/rewrite"
)

// withoutRule returns settings under which one rule is off, and all others apply wherever they can.
func withoutRule(name string) string {
	return "RESET ALL; SET pgsift.rules_off = 'costing, " + name + "'"
}

func withoutEachRule() (settings []string) {
	for _, name := range append(slices.Clone(rewrite.Names), "all") {
		settings = append(settings, withoutRule(name))
	}
	return settings
}

// agrees reports whether pgsift gives the expected answer under each of some settings.
func agrees(t *testing.T, pair *differential.Pair, sql string, expected *differential.Expectation, all []string) bool {
	t.Helper()
	for _, settings := range all {
		pair.Run(t, settings)
		if difference := expected.Difference(pair.Ours); difference != "" {
			t.Errorf("%s;\n%s\n  %s", settings, sql, difference)
			return false
		}
	}
	return true
}

// checkRules runs queries on which a careless rule would go wrong.
func checkRules(t *testing.T, pair *differential.Pair) {
	settings := append(withoutEachRule(), "RESET ALL")
	for line := range strings.Lines(differential.ReadFile(t, "testdata/rules.queries")) {
		sql, fails := strings.CutPrefix(strings.TrimSpace(line), "fails: ")
		if sql == "" || strings.HasPrefix(sql, "--") {
			continue
		}
		expected := pair.Expect(sql)
		if (expected.Err() != nil) != fails {
			t.Errorf("%s: PostgreSQL gave %v", sql, expected.Err())
		}
		agrees(t, pair, sql, expected, settings)
	}
}

// checkGenerated runs each query with all rules, and without one in turn. A soak runs far more, and each without every rule.
func checkGenerated(t *testing.T, pair *differential.Pair, known *objects) {
	const mostFailures = 5
	queries, isSoak := 250, os.Getenv("PGSIFT_SOAK") != ""
	if isSoak {
		queries = 8000
	}
	answered, overflowed, failures, ruleSettings := 0, 0, 0, withoutEachRule()
	for seed := 0; seed < queries && failures < mostFailures; seed++ {
		sql := newGenerator(uint64(seed), known).statement()
		expected := pair.Expect(sql)
		if err := expected.Err(); err == nil {
			answered++
		} else if strings.Contains(err.Error(), "22003") {
			overflowed++
		} else {
			continue // PostgreSQL cannot plan every FULL JOIN.
		}
		settings := append(slices.Clone(plans), withoutRule("costing"), ruleSettings[seed%len(ruleSettings)])
		if isSoak {
			settings = slices.Concat(plans, ruleSettings)
		}
		if !agrees(t, pair, sql, expected, settings) {
			failures++
		}
	}
	if failures == 0 && (answered < queries*3/4 || overflowed == 0) {
		t.Errorf("of %d queries, %d had an answer and %d overflowed", queries, answered, overflowed)
	}
}
