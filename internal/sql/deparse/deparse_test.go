package deparse_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The Printer's text is compared with every release's in the tests of sysfunc.

type fixture struct {
	*differential.Pair
	db *catalog.Database
}

func build(t testing.TB) fixture {
	t.Helper()
	pair := differential.Build(t, differential.ReadFile(t, "testdata/schema.sql")).Connect(t, "postgres")
	return fixture{pair, pair.Ours.Database()}
}

func must[V any](value V, err error) func(testing.TB) V {
	return func(t testing.TB) V {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (f fixture) relation(t testing.TB, schema, name string) *catalog.Relation {
	t.Helper()
	return must(f.db.FindRelation(schema, name, nil))(t)
}

func TestStoredTrees(t *testing.T) {
	f := build(t)
	t.Run("partitions", f.checkPartitions)
	t.Run("damaged trees", f.checkDamage)
}

func (f fixture) checkPartitions(t *testing.T) {
	hashed := f.relation(t, "public", "hashed")
	partitioning := must(hashed.Partitioning())(t)
	var keys []string
	for _, key := range partitioning.Keys {
		keys = append(keys, fmt.Sprint(key.Column, " ", must(deparse.Printer{DB: f.db, Path: catalog.Path{catalog.SystemSchema}, Style: &types.Style{}}.Expression(key.Expression, hashed.OID))(t), " ", key.Class.Name))
	}
	if want := []string{"1  int4_ops", "0 lower(s) text_ops", "0 (a + 1) int4_ops"}; partitioning.Strategy != catalog.ByHash || !slices.Equal(keys, want) {
		t.Errorf("got %c %q, want %q", partitioning.Strategy, keys, want)
	}
	bound := func(name string) *catalog.PartitionBound { return must(f.relation(t, "public", name).Bound())(t) }
	if b := bound("hashed_1"); b.Modulus != 4 || b.Remainder != 1 {
		t.Errorf("hash: got %+v", b)
	}
	if b := bound("ranged_low"); b.Lower[0].Infinite != -1 || b.Upper[0].Word != -5 || b.Upper[1].Infinite != 1 {
		t.Errorf("range: got %+v", b)
	}
	if b := bound("listed_null"); !b.Values[0].Null || string(b.Values[1].Bytes) != "b" || b.IsDefault || !bound("listed_rest").IsDefault || bound("t") != nil {
		t.Errorf("list: got %+v", b)
	}
}

// storedTrees returns the schema's trees. A query is wrapped as a subquery, so that all are expressions.
func (f fixture) storedTrees(t testing.TB) []string {
	t.Helper()
	var trees []string
	for _, row := range must(f.Theirs.Query(`SELECT conbin::text FROM pg_constraint WHERE conbin IS NOT NULL
		UNION ALL SELECT relpartbound::text FROM pg_class WHERE relpartbound IS NOT NULL
		UNION ALL SELECT '{SUBLINK :subLinkType 4 :subselect ' || btrim(ev_action, '()') || '}' FROM pg_rewrite WHERE ev_class >= 16384`))(t).Rows {
		trees = append(trees, *row[0])
	}
	return trees
}

// printAny prints a tree that may be damaged, which must neither panic nor hang.
func (f fixture) printAny(t *testing.T, text string, pretty bool) (printed bool) {
	t.Helper()
	path := catalog.Path{catalog.SystemSchema}
	tree, err := nodetree.Parse(text, nil)
	if err == nil {
		printer := deparse.Printer{DB: f.db, Path: path, Style: &types.Style{Names: bind.ObjectNames{DB: f.db, Path: path}}, Pretty: pretty}
		_, err = printer.Expression(tree, f.relation(t, "public", "checked").OID)
	}
	if _, isReady := errors.AsType[*sqlstate.Error](err); err != nil && !isReady {
		t.Errorf("%v is not an error for a user", err)
	}
	return err == nil
}

func (f fixture) checkDamage(t *testing.T) {
	random, printed := rand.New(rand.NewPCG(1, 2)), 0
	replacements := strings.Fields("0 1 2 3 9 -1 -7 23 2249 99999999999 <> () true false")
	for _, tree := range f.storedTrees(t) {
		words := strings.Split(tree, " ")
		for range 25 {
			damaged := slices.Clone(words)
			for range 1 + len(words)/200 {
				// A field's value is changed, so that most trees still parse.
				if at := 1 + random.IntN(len(words)-1); words[at-1][0] == ':' && !strings.ContainsAny(words[at], "(){}") {
					damaged[at] = replacements[random.IntN(len(replacements))]
				}
			}
			if f.printAny(t, strings.Join(damaged, " "), random.IntN(2) == 0) {
				printed++
			}
		}
	}
	if printed == 0 {
		t.Error("no damaged tree reached the printer")
	}
}

func FuzzPrint(f *testing.F) {
	schema := build(f)
	for _, tree := range schema.storedTrees(f) {
		f.Add(tree, len(tree)%2 == 0)
	}
	f.Fuzz(func(t *testing.T, text string, pretty bool) { schema.printAny(t, text, pretty) })
}
