package geometry_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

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
		pair.Check(t, fmt.Sprintf("SELECT a, b, %s FROM %s WHERE NOT fails", call, cases))
		for _, failing := range pair.Run(t, fmt.Sprintf("SELECT i, a, b FROM %s WHERE fails LIMIT %d", cases, failures)) {
			i, args, _ := strings.Cut(failing, "\t")
			pair.CheckFails(t, fmt.Sprintf("SELECT %s FROM %s WHERE i = %s -- %s", call, cases, i, args))
		}
	}
}
