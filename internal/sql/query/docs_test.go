package query_test

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/sysfunc"
)

const manual = "../../../docs/sql.md"

var (
	update       = flag.Bool("update", false, "rewrite the manual's list of functions")
	example      = regexp.MustCompile("(?m)\\| `((?:SELECT|WITH) [^`]+)` \\|$")
	functionList = regexp.MustCompile(`(?s)<!-- functions -->\n.*<!-- end -->`)
)

func TestManualIsTrue(t *testing.T) {
	pair := differential.Build(t, differential.ReadFile(t, "../../demo/shop.sql")).Connect(t, "shop")
	text := differential.ReadFile(t, manual)
	works, refused, _ := strings.Cut(text, "## What is refused")
	for section, check := range map[string]func(testing.TB, string){works: pair.Check, refused: pair.CheckRefused} {
		examples := example.FindAllStringSubmatch(section, -1)
		if len(examples) < 5 {
			t.Errorf("found only %d examples", len(examples))
		}
		for _, found := range examples {
			check(t, found[1])
		}
	}
	current := functionList.ReplaceAllLiteralString(text, "<!-- functions -->\n"+listFunctions(t, pair)+"<!-- end -->")
	if *update {
		if err := os.WriteFile(manual, []byte(current), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if current != text {
		t.Error("the list of functions in docs/sql.md is out of date: run this test with -update")
	}
}

// listFunctions asks the server what the implemented signatures are called in SQL.
func listFunctions(t *testing.T, pair *differential.Pair) string {
	signatures := strings.Join(slices.Concat(builtin.Signatures(), sysfunc.Signatures()), " ")
	result, err := pair.Theirs.Query(`
		WITH built AS (
			SELECT * FROM pg_proc p
			WHERE proname || '(' || array_to_string(ARRAY(
				SELECT typname FROM unnest(proargtypes::oid[]) WITH ORDINALITY a (oid, n) JOIN pg_type USING (oid) ORDER BY n), ',') || ')'
				IN (SELECT unnest(string_to_array('` + signatures + `', ' ')))),
		named AS (
			SELECT 'Operators' AS kind, oprname AS name FROM pg_operator JOIN built ON built.oid = oprcode
			UNION SELECT CASE WHEN prokind = 'a' THEN 'Aggregates' WHEN proretset THEN 'Functions that return sets' ELSE 'Functions' END, proname
			FROM built
			WHERE coalesce(obj_description(oid, 'pg_proc'), '') NOT LIKE 'implementation of % operator' AND proname !~ '^_|cmp$'
				AND proname NOT IN (SELECT typname FROM pg_type))
		SELECT '**' || kind || ':** ' || string_agg(chr(96) || name || chr(96), ' ' ORDER BY name) FROM named GROUP BY kind ORDER BY kind`)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(differential.Lines(result), "\n\n") + "\n"
}
