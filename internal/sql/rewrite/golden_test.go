package rewrite_test

import (
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest/planfile"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/sql/parse"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/sql/rewrite"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bound(t testing.TB, c *conn.Conn, sql string) *bind.Statement {
	searchPath, err := c.SearchPath()
	must(t, err)
	nodes, err := parse.Parse(sql)
	must(t, err)
	s, err := bind.Query(bind.Env{DB: c.Database(), Path: searchPath, Style: &types.Style{}}, nodes[0].GetSelectStmt(), nil)
	must(t, err)
	return s
}

func rewritten(t *testing.T, s *bind.Statement, off rewrite.Rules) string {
	mem := memctx.NewPool().NewContext("test", memctx.Bump)
	defer mem.Delete()
	settings := plan.Settings{
		EnableSeqScan: true, EnableBitmapScan: true, EnableIndexScan: true, EnableSort: true, EnableHashJoin: true, EnableNestLoop: true,
		WorkMem: 64 << 20, RulesOff: off,
	}
	result, err := plan.Rewritten(t.Context(), plan.Env{Settings: settings, Style: &types.Style{}, Mem: mem}, &s.Statement)
	must(t, err)
	var p printer
	p.query(0, result.Query)
	return strings.Join(p.lines, "\n")
}

// TestGolden has a file for each rule. A case for which turning that rule off changes nothing has no plan.
func TestGolden(t *testing.T) {
	for _, name := range rewrite.Names {
		if found, _ := filepath.Glob("testdata/" + name + ".plans"); found == nil {
			t.Errorf("the rule %s has no golden test", name)
		}
	}
	planfile.RunWith(t, "testdata", func(t *testing.T, c *conn.Conn, sql string) string {
		rule, known := rewrite.ParseRules(path.Base(t.Name()))
		if !known {
			t.Fatal("no rule has the file's name")
		}
		s := bound(t, c, sql)
		with, without := rewritten(t, s, 0), rewritten(t, s, rule)
		if again := rewritten(t, s, 0); again != with {
			t.Errorf("rewriting has changed the bound statement of %s", sql)
		}
		if with == without {
			return "(does not apply)"
		}
		return with
	})
}
