package bind_test

import (
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/value/types"
)

const (
	storedSchema  = "testdata/stored/schema.sql"
	storedQueries = "testdata/stored/stored.queries"
)

func TestStoredObjects(t *testing.T) {
	script := differential.ReadFile(t, storedSchema) + storeQueries(t, storedQueries)
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		pair := differential.Build(t, script, pgtest.Major(major)).Connect(t, "postgres")
		t.Run("queries", func(t *testing.T) { pair.CheckFile(t, storedQueries) })
		t.Run("views", func(t *testing.T) { checkViews(t, pair, "oid >= 16384 AND relname NOT IN ('partly', 'locked')") })
		t.Run("information_schema", func(t *testing.T) { checkInformationSchema(t, pair) })
		t.Run("plans", func(t *testing.T) { checkSamePlans(t, pair) })
		t.Run("damaged trees", func(t *testing.T) { checkDamagedTrees(t, pair) })
		if _, err := differential.Query(t.Context(), pair.Ours, "TABLE locked"); !sqlstate.Is(err, sqlstate.ReadOnlySQLTransaction) {
			t.Errorf("a view that locks rows gives %v", err)
		}
	})
}

func checkInformationSchema(t *testing.T, pair *differential.Pair) {
	if count := checkViews(t, pair, "relnamespace = 'information_schema'::regnamespace"); count < 60 {
		t.Errorf("information_schema has only %d views", count)
	}
}

// checkSamePlans holds the steps of a query through views and functions to those of the same query written out.
func checkSamePlans(t *testing.T, pair *differential.Pair) {
	steps := func(sql string) []string {
		return slices.DeleteFunc(pair.Run(t, "EXPLAIN (COSTS OFF) "+sql), func(line string) bool { return strings.Contains(line, ": ") })
	}
	for _, same := range [][3]string{
		{"SELECT amount FROM all_sales WHERE id = 5", "SELECT amount FROM sale WHERE id = 5", "sale_id_idx"},
		{"SELECT 1 FROM plain JOIN all_sales ON person = plain.id WHERE plain.id = 7", "SELECT 1 FROM person JOIN sale ON person = person.id WHERE person.id > 3 AND person.id = 7", "sale_person_idx"},
		{"SELECT id FROM all_sales ORDER BY id LIMIT 2", "SELECT id FROM sale ORDER BY id LIMIT 2", "sale_id_idx"},
		{"SELECT amount FROM sale WHERE is_low(id)", "SELECT amount FROM sale WHERE id < 4", "sale_id_idx"},
		{"SELECT amount FROM sale WHERE id = plus(1)", "SELECT amount FROM sale WHERE id = 11", "sale_id_idx"},
		{"SELECT amount FROM sales_of(3) WHERE id = 38", "SELECT amount FROM sale WHERE person = 3 AND id = 38", "sale_id_idx"},
		{"SELECT id FROM all_sales WHERE lower(note) = 'x' AND amount IN (1, 2, 3)", "SELECT id FROM sale WHERE lower(note) = 'x' AND amount IN (1, 2, 3)", "sale_note"},
	} {
		got, want := steps(same[0]), steps(same[1])
		if !slices.Equal(got, want) || !strings.Contains(strings.Join(got, "\n"), same[2]) {
			t.Errorf("%s should use %s:\n%s\nWritten out:\n%s", same[0], same[2], strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}

// viewTrees returns the queries of the users' views.
func viewTrees(t testing.TB, pair *differential.Pair) []string {
	result, err := pair.Theirs.Query("SELECT ev_action FROM pg_rewrite WHERE ev_class >= 16384 ORDER BY oid")
	if err != nil {
		t.Fatal(err)
	}
	var trees []string
	for _, row := range result.Rows {
		trees = append(trees, *row[0])
	}
	return trees
}

// bindAny binds a tree that may be damaged, which must neither panic nor hang.
func bindAny(t *testing.T, db *catalog.Database, text string) (bound bool) {
	tree, err := nodetree.Parse(text, nil)
	if err == nil {
		_, err = bind.StoredQuery(bind.Env{DB: db, Path: catalog.Path{catalog.SystemSchema}, Style: &types.Style{}}, tree.Item(0))
	}
	if _, isReady := errors.AsType[*sqlstate.Error](err); err != nil && !isReady {
		t.Errorf("%v is not an error for a user", err)
	}
	return err == nil
}

func checkDamagedTrees(t *testing.T, pair *differential.Pair) {
	random, bound, failed := rand.New(rand.NewPCG(1, 2)), 0, 0
	replacements := strings.Fields("0 1 2 3 9 -1 -7 23 96 2249 99999999999 <> () true false")
	rounds := 3
	if os.Getenv("PGSIFT_SOAK") != "" {
		rounds = 300
	}
	for _, tree := range viewTrees(t, pair) {
		words := strings.Split(tree, " ")
		for range rounds {
			damaged := slices.Clone(words)
			for range 1 + len(words)/200 {
				// A field's value is changed, so that most trees still parse.
				if at := 1 + random.IntN(len(words)-1); strings.HasPrefix(words[at-1], ":") && !strings.ContainsAny(words[at], "(){}") {
					damaged[at] = replacements[random.IntN(len(replacements))]
				}
			}
			if bindAny(t, pair.Ours.Database(), strings.Join(damaged, " ")) {
				bound++
			} else {
				failed++
			}
		}
	}
	if bound == 0 || failed == 0 {
		t.Errorf("%d damaged trees were bound, and %d were not", bound, failed)
	}
}

func FuzzStoredQuery(f *testing.F) {
	pair := differential.Build(f, differential.ReadFile(f, storedSchema)).Connect(f, "postgres")
	for _, tree := range viewTrees(f, pair) {
		f.Add(tree)
	}
	f.Fuzz(func(t *testing.T, text string) { bindAny(t, pair.Ours.Database(), text) })
}

// sampleCalls lists calls of each function in the schema public whose arguments are all of everyday types.
const sampleCalls = `SELECT format('SELECT * FROM %s(%s)', p.oid::regproc, string_agg(format('%L::%s', v[n], t), ', ' ORDER BY position))
	FROM pg_proc p, generate_series(1, 4) n, unnest(proargtypes::oid[]::regtype[]) WITH ORDINALITY a (t, position)
	LEFT JOIN (VALUES ('int'::regtype, '{1,2,9,NULL}'::text[]), ('numeric', '{0.01,25,-1,NULL}'), ('text', '{a,"",b,NULL}'),
		('timestamptz', '{2022-02-14,2022-12-31 23:00,2024-02-01,NULL}')) s (t, v) USING (t)
	WHERE pronamespace = 'public'::regnamespace AND prokind = 'f'
	GROUP BY p.oid, n HAVING count(v) = count(*) ORDER BY p.oid, n`

// TestWholeDatabase compares each view and function of a database, and its information_schema.
// PGSIFT_TEST_DUMP names a gzipped script to take in place of the tests' own, such as that of Pagila.
func TestWholeDatabase(t *testing.T) {
	dump := os.Getenv("PGSIFT_TEST_DUMP")
	if dump == "" {
		checkFunctions(t, differential.Build(t, differential.ReadFile(t, storedSchema)).Connect(t, "postgres"))
		return
	}
	unpacked, err := gzip.NewReader(strings.NewReader(differential.ReadFile(t, dump)))
	if err != nil {
		t.Fatal(err)
	}
	script, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		pair := differential.Build(t, string(script)+"\nANALYZE;\n", pgtest.Major(major)).Connect(t, "postgres")
		if checkViews(t, pair, "oid >= 16384") == 0 {
			t.Error("the database has no view")
		}
		checkFunctions(t, pair)
		checkInformationSchema(t, pair)
	})
}

// checkFunctions has the server read only, so that a function which writes fails on both sides.
func checkFunctions(t *testing.T, pair *differential.Pair) {
	if _, err := pair.Theirs.Query("SET default_transaction_read_only = on"); err != nil {
		t.Fatal(err)
	}
	calls, err := pair.Theirs.Query(sampleCalls)
	if err != nil || len(calls.Rows) == 0 {
		t.Fatalf("found no function to call: %v", err)
	}
	for _, call := range calls.Rows {
		if difference := rowsDifference(t, pair, *call[0]); difference != "" {
			t.Errorf("%s\n  %s", *call[0], difference)
		}
	}
}
