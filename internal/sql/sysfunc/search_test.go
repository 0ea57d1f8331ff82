package sysfunc_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

func TestTextSearch(t *testing.T) {
	scale := 1
	if os.Getenv("PGSIFT_SOAK") != "" {
		scale = 10
	}
	script := fmt.Sprintf("\\set scale %d\n%s", scale, differential.ReadFile(t, "testdata/search.sql"))
	if path := pgtest.LocalePath(t); path != "" {
		t.Setenv("LOCPATH", path)
	}
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		// The oldest and the newest are on the two sides of every change.
		if scale == 1 && major != 14 && major != pgtest.DefaultMajor {
			return
		}
		cluster := differential.Build(t, script, pgtest.Major(major), pgtest.Locale("en_US.UTF-8"))
		pair := cluster.Connect(t, "postgres")
		pair.CheckFile(t, "testdata/search.queries")
		checkLexemeIndexes(t, pair)
		for _, database := range []string{"in_c", "in_latin1"} {
			other := cluster.Connect(t, database)
			other.Check(t, "SET client_encoding = UTF8")
			other.Check(t, `SELECT to_tsvector('french', t), websearch_to_tsquery('german', t), unaccent(t), show_trgm(t)
				FROM (VALUES ('Les ÉLÈVES étaient à-côté, «naïves» Größen or¿x')) v (t)`)
		}
	})
}

func checkLexemeIndexes(t *testing.T, pair *differential.Pair) {
	pair.Run(t, "SET enable_seqscan = off")
	for _, question := range pair.Run(t, "SELECT asked FROM documents WHERE id <= 24") {
		pair.Check(t, fmt.Sprintf("SELECT sum(id), count(*) FROM documents WHERE v @@ to_tsquery('english', '%s')", question))
	}
	for _, condition := range []string{
		"v @@ 'cat:* & (rat | mat | fat:*)'", "'cat <-> !rat'::tsquery @@ v", "to_tsvector('simple', body) @@ websearch_to_tsquery('simple', 'cats -rat')",
	} {
		search := "SELECT id FROM documents WHERE " + condition + " ORDER BY id"
		pair.Check(t, search)
		if plan := strings.Join(pair.Run(t, "EXPLAIN "+search), "\n"); !strings.Contains(plan, "Index Cond") {
			t.Errorf("no index serves %s:\n%s", condition, plan)
		}
	}
}
