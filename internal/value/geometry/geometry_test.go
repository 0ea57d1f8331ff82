package geometry_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// TestAgainstServer calls every geometric function that the server has.
func TestAgainstServer(t *testing.T) {
	rows, failures := 80, 2
	if os.Getenv("PGSIFT_SOAK") != "" {
		rows, failures = 3000, 30
	}
	pair := differential.Build(t, fmt.Sprintf("\\set rows %d\n%s", rows, differential.ReadFile(t, "testdata/cases.sql"))).Connect(t, "postgres")
	functions := pair.Run(t, "SELECT cases, call FROM functions")
	if len(functions) < 200 {
		t.Fatalf("found only %d functions", len(functions))
	}
	for _, function := range functions {
		cases, call, _ := strings.Cut(function, "\t")
		if strings.HasPrefix(call, "poly_contain(") || strings.HasPrefix(call, "poly_contained(") {
			checkOrRefused(t, pair, cases, call)
			continue
		}
		pair.Check(t, fmt.Sprintf("SELECT a, b, %s FROM %s WHERE NOT fails", call, cases))
		for _, failing := range pair.Run(t, fmt.Sprintf("SELECT i, a, b FROM %s WHERE fails LIMIT %d", cases, failures)) {
			i, args, _ := strings.Cut(failing, "\t")
			pair.CheckFails(t, fmt.Sprintf("SELECT %s FROM %s WHERE i = %s -- %s", call, cases, i, args))
		}
	}
}

// checkOrRefused is for a function that refuses some of its arguments.
func checkOrRefused(t *testing.T, pair *differential.Pair, cases, call string) {
	rows, answered := pair.Run(t, "SELECT i FROM "+cases), 0
	for _, i := range rows {
		sql := fmt.Sprintf("SELECT a, b, %s FROM %s WHERE i = %s", call, cases, i)
		if _, err := differential.Query(t.Context(), pair.Ours, sql); !sqlstate.Is(err, sqlstate.FeatureNotSupported) {
			answered++
			if difference := pair.Expect(sql).Difference(pair.Ours); difference != "" {
				t.Errorf("%s\n  %s", sql, difference)
			}
		}
	}
	if answered < len(rows)*3/4 {
		t.Errorf("%s answered only %d of %d cases", call, answered, len(rows))
	}
}
