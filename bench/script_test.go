package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

var variableOrCast = regexp.MustCompile(`::?\w+`)

// expand returns the SQL of that many runs of a pgbench script in queries/. It
// knows the two kinds of \set that they use, and is seeded.
func expand(t testing.TB, name string, runs int) string {
	script, err := os.ReadFile(filepath.Join("queries", name+".sql"))
	must(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	values := map[string]int{}
	substitute := func(word string) string {
		if value, ok := values[word[1:]]; ok {
			return strconv.Itoa(value)
		}
		return word
	}
	var sql strings.Builder
	for line := range strings.Lines(strings.Repeat(string(script), runs)) {
		line = variableOrCast.ReplaceAllStringFunc(line, substitute)
		var variable string
		var a, b int
		if !strings.HasPrefix(line, `\`) {
			sql.WriteString(line)
		} else if _, err := fmt.Sscanf(line, `\set %s random(%d, %d)`, &variable, &a, &b); err == nil {
			values[variable] = a + random.IntN(b-a+1)
		} else {
			_, err = fmt.Sscanf(line, `\set %s %d + %d`, &variable, &a, &b)
			must(t, err)
			values[variable] = a + b
		}
	}
	return sql.String()
}

func TestEveryScriptIsAWorkloadAndExpands(t *testing.T) {
	if files, err := os.ReadDir("queries"); err != nil || len(files) != len(workloads) {
		t.Errorf("%d scripts for %d workloads (%v)", len(files), len(workloads), err)
	}
	for _, w := range workloads {
		sql := expand(t, w.name, 3)
		if strings.Count(sql, ";\n") != 3 || strings.ContainsAny(strings.ReplaceAll(sql, "::int", ""), `:\`) {
			t.Errorf("%s expands to:\n%s", w.name, sql)
		}
	}
}
