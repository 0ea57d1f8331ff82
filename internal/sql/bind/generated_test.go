package bind_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

var statementCount = flag.Int("statements", 1500, "how many statements each grammar gives")

// grammar has the choices of each rule. In a file, a middle dot is a space at the edge of one.
type grammar map[string][]string

var ruleName = regexp.MustCompile(`<[a-z-]+>`)

func readGrammar(t *testing.T, file string) grammar {
	g := grammar{}
	for line := range strings.Lines(differential.ReadFile(t, file)) {
		name, choices, _ := strings.Cut(line, " ~")
		for choice := range strings.SplitSeq(choices, "~") {
			g["<"+name+">"] = append(g["<"+name+">"], strings.ReplaceAll(strings.TrimSpace(choice), "·", " "))
		}
	}
	return g
}

func (g grammar) expand(random *rand.Rand, rule string, depth int) string {
	choices := g[rule]
	if depth > 5 {
		choices = choices[:2]
	}
	return ruleName.ReplaceAllStringFunc(choices[random.IntN(len(choices))], func(inner string) string { return g.expand(random, inner, depth+1) })
}

const generatedSchema = `
	ALTER DATABASE postgres SET timezone = 'America/New_York';
	CREATE TYPE pair AS (a int, b text);
	CREATE DOMAIN plain AS int;
	CREATE TABLE documents (id int, j jsonb);
	INSERT INTO documents VALUES (6, NULL), (1, '{"a": 1, "b": "text", "d": "2020-01-02", "t": "2020-01-02 03:04:05+06", "n": null, "r": "[1,3)"}'),
		(2, '{"a": [1, 2, {"a": [3]}], "b": true, "t": "03:04:05+06", "r": "(1,x)"}'), (3, '[{"a": "12", "b": 1.25}, {"a": [[4], [5]]}, 7]'),
		(4, '{"a": {"a": 5, "b": "c"}, "b": "{1,2}", "t": "2020-01-02"}'), (5, '"a"');
	CREATE TABLE pairs (id int, k text, v int);
	INSERT INTO pairs VALUES (1, 'a', 1), (2, 'b', NULL), (3, 'b', 3), (4, 'c', 4), (6, NULL, NULL);
`

// Each statement gives PostgreSQL's answer or its error, as text and as a view. Only a few may be refused.
func TestGeneratedSyntax(t *testing.T) {
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		random := rand.New(rand.NewPCG(17, uint64(major)))
		var statements []string
		for _, g := range []grammar{readGrammar(t, "testdata/json.grammar"), readGrammar(t, "testdata/template.grammar")} {
			for range *statementCount {
				statements = append(statements, g.expand(random, "<statement>", 0))
			}
		}
		stored := filepath.Join(t.TempDir(), "stored.queries")
		if err := os.WriteFile(stored, []byte(strings.Join(statements[:*statementCount/2], "\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		pair := differential.Build(t, generatedSchema+storeQueries(t, stored), pgtest.Major(major)).Connect(t, "postgres")
		views, err := pair.Theirs.Query("SELECT 'TABLE ' || oid::regclass || ' -- ' || obj_description(oid) FROM pg_class WHERE relnamespace = 'stored'::regnamespace")
		if err != nil {
			t.Fatal(err)
		}
		for _, view := range views.Rows {
			statements = append(statements, *view[0])
		}
		refused := 0
		for _, sql := range statements {
			expected := pair.Expect(sql)
			switch difference := expected.Difference(pair.Ours); {
			case difference == "":
			case strings.Contains(difference, "is not supported"):
				refused++
			case expected.Err() != nil && strings.HasPrefix(difference, "pgsift: "):
				// Where a statement has two faults, either may be the first to be met.
				t.Logf("%s\n  %s", sql, difference)
				refused++
			default:
				t.Errorf("%s\n  %s", sql, difference)
			}
		}
		if refused > len(statements)/20 {
			t.Errorf("%d of %d statements were refused, or failed in another way", refused, len(statements))
		}
	})
}
