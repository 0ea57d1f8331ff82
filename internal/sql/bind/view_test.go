package bind_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// storeQueries returns a script that makes a view of each query of some files that a release can store. One whose
// columns no view can have, such as two of one name, shows its rows as text. The view's comment is the query.
func storeQueries(t *testing.T, files ...string) string {
	var script strings.Builder
	script.WriteString(`CREATE SCHEMA stored;
		CREATE PROCEDURE stored.store(name text, query text) LANGUAGE plpgsql AS $$ BEGIN
			BEGIN
				EXECUTE format(E'CREATE VIEW stored.%I AS %s\n', name, query);
			EXCEPTION WHEN duplicate_column OR invalid_table_definition THEN
				EXECUTE format(E'CREATE VIEW stored.%I AS SELECT q::text FROM (%s\n) q', name, query);
			END;
			EXECUTE format('COMMENT ON VIEW stored.%I IS %L', name, query);
		EXCEPTION WHEN OTHERS THEN NULL;
		END $$;
		BEGIN;` + "\n")
	count := 0
	for _, file := range files {
		for line := range strings.Lines(differential.ReadFile(t, file)) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "SELECT") || strings.HasPrefix(line, "WITH") || strings.HasPrefix(line, "(") {
				count++
				fmt.Fprintf(&script, "CALL stored.store('q%d', $stored$%s$stored$);\n", count, line)
			}
		}
	}
	return script.String() + "COMMIT;\n"
}

// checkViews compares the rows of each view that a condition on pg_class picks, in any order, and returns how many views those are.
func checkViews(t *testing.T, pair *differential.Pair, condition string) int {
	t.Helper()
	views, err := pair.Theirs.Query("SELECT oid::regclass, coalesce(obj_description(oid), '') FROM pg_class WHERE relkind = 'v' AND " + condition + " ORDER BY oid")
	if err != nil {
		t.Fatal(err)
	}
	for _, view := range views.Rows {
		if difference := rowsDifference(t, pair, "TABLE "+*view[0]); difference != "" {
			t.Errorf("%s %s\n  %s", *view[0], *view[1], difference)
		}
	}
	return len(views.Rows)
}

func rowsDifference(t *testing.T, pair *differential.Pair, sql string) string {
	want, failure := pair.Theirs.Query(sql)
	got, err := differential.Query(t.Context(), pair.Ours, sql)
	if failure != nil || err != nil {
		return pair.Expect(sql).Difference(pair.Ours)
	}
	if !slices.Equal(got.Names, want.Names) || !slices.Equal(got.TypeOIDs, want.TypeOIDs) {
		return fmt.Sprintf("columns %q %v, want %q %v", got.Names, got.TypeOIDs, want.Names, want.TypeOIDs)
	}
	have, wanted := slices.Sorted(slices.Values(differential.Lines(got))), slices.Sorted(slices.Values(differential.Lines(want)))
	for i := range min(len(have), len(wanted)) {
		if have[i] != wanted[i] {
			return fmt.Sprintf("has %.400q,\n  want %.400q", have[i], wanted[i])
		}
	}
	if len(have) != len(wanted) {
		return fmt.Sprintf("%d rows, want %d", len(have), len(wanted))
	}
	return ""
}

// Whatever works as SQL text must work as a stored tree.
func TestQueriesAsViews(t *testing.T) {
	own, err := filepath.Glob("testdata/*.queries")
	if err != nil {
		t.Fatal(err)
	}
	for schema, files := range map[string][]string{"testdata/edge.sql": own, "../query/testdata/schema.sql": {"../query/testdata/joins.queries"}} {
		script := differential.ReadFile(t, schema) + storeQueries(t, files...)
		pair := differential.Build(t, script).Connect(t, "postgres")
		if count := checkViews(t, pair, "relnamespace = 'stored'::regnamespace"); count < 100 {
			t.Errorf("only %d queries became views", count)
		}
	}
}
