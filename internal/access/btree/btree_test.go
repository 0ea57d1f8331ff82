package btree_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/btreepage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tid"
)

const table = `
CREATE TABLE t (id int, few int2, wide int8, n numeric, word text, nm name, long text);
%s
INSERT INTO t SELECT g, nullif(abs(hashint4(g)) %% 6, 0), nullif(hashint4(-g) %% 40, 7), nullif(hashint8(g * 3) %% 90, 1) / 4.0,
  nullif(left(md5((g %% 97)::text), 90 %% (g %% 7 + 1) * 6), ''), 'n' || g %% 300, CASE WHEN g %% 9 = 0 THEN repeat(md5((g %% 200)::text), 30) END
  FROM generate_series(1, 6000) g;
DELETE FROM t WHERE id BETWEEN 1000 AND 2500 OR few = 3 OR id > 5800;
VACUUM (INDEX_CLEANUP on) t;
`

// shapes has each index's keys, and what follows them in its definition.
var shapes = [][2]string{
	{"id", ""},
	{"few", ""},
	{"wide DESC", ""},
	{"few NULLS FIRST, wide DESC NULLS LAST, n", ""},
	{"word DESC, few, id DESC", ""},
	{"n, word NULLS FIRST", "INCLUDE (long)"},
	{"nm, wide", "WITH (deduplicate_items = off)"},
	{"long, few DESC", ""},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// entry is a row of the model, which is the table as the server sorts it.
type entry struct {
	at  tid.TID
	key []types.Element
}

func openIndex(t *testing.T, dir, name string) *btree.Index {
	t.Helper()
	src, err := datadir.Open(dir, datadir.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, src.Close()) })
	cluster, err := catalog.Open(src, memctx.NewPool())
	must(t, err)
	db, err := cluster.Database("postgres")
	must(t, err)
	relation, err := db.FindRelation("public", "t", nil)
	must(t, err)
	indexes, err := relation.Indexes()
	must(t, err)
	tree, err := indexes[slices.IndexFunc(indexes, func(i *catalog.Index) bool { return i.Name == name })].BTree()
	must(t, err)
	return tree
}

func parseModel(t *testing.T, index *btree.Index, sorted pgtest.Result) []entry {
	t.Helper()
	model := make([]entry, len(sorted.Rows))
	for i, row := range sorted.Rows {
		var block uint32
		var offset uint16
		_, err := fmt.Sscanf(*row[0], "(%d,%d)", &block, &offset)
		must(t, err)
		model[i].at = tid.New(block, offset)
		for n, text := range row[1:] {
			value := types.Element{Null: text == nil}
			if text != nil {
				value.Datum, err = index.Columns[n].Type.Parse(*text, types.NoModifier, &types.Style{})
				must(t, err)
			}
			model[i].key = append(model[i].key, value)
		}
	}
	return model
}

// randomSet draws values from the model, and for integers their neighbours too.
func randomSet(random *rand.Rand, model []entry, n int, column *btree.Column) keyset.Set {
	if random.IntN(4) == 0 {
		return keyset.All()
	}
	edge := func() keyset.Edge {
		value := types.Element{Null: true}
		for value.Null {
			value = model[random.IntN(len(model))].key[n]
		}
		if column.Type.Kind.InWord() {
			value.Word += int64(random.IntN(3) - 1)
		}
		return keyset.Edge{Side: []keyset.Side{keyset.Below, keyset.Above}[random.IntN(2)], Value: value.Datum}
	}
	parts := []keyset.Set{{Null: random.IntN(4) == 0}}
	switch random.IntN(6) {
	case 0:
		parts = append(parts, keyset.From(edge()))
	case 1:
		parts = append(parts, keyset.UpTo(edge()))
	case 2:
		for range 4 {
			parts = append(parts, keyset.Intersect(keyset.From(edge()), keyset.UpTo(edge()), column.Compare))
		}
	default:
		for range 1 << random.IntN(7) {
			parts = append(parts, keyset.Point(edge().Value))
		}
	}
	return keyset.Union(parts, column.Compare)
}

func collect(scan *btree.Scan, index *btree.Index, search btree.Search) (found []tid.TID, err error) {
	for err = scan.Start(index, search); err == nil && !scan.Done(); {
		var tids []tid.TID
		tids, err = scan.Next()
		found = append(found, tids...)
	}
	return found, err
}

func checkSearches(t *testing.T, whole *btree.Index, model []entry) {
	t.Helper()
	random, scan := rand.New(rand.NewPCG(1, 2)), new(btree.Scan)
	for round := range 200 {
		index := btree.Index{Pages: whole.Pages, Columns: whole.Columns, Ordered: whole.Ordered}
		if round%5 == 0 {
			index.Ordered = random.IntN(len(index.Columns))
		}
		search := btree.Search{Backward: random.IntN(2) == 0}
		for n := range 1 + random.IntN(len(index.Columns)) {
			search.Keys = append(search.Keys, randomSet(random, model, n, &index.Columns[n]))
		}
		var want []tid.TID
		for _, e := range model {
			matches := true
			for n, set := range search.Keys {
				matches = matches && (e.key[n].Null && set.Null || !e.key[n].Null && set.Contains(e.key[n].Datum, index.Columns[n].Compare))
			}
			if matches {
				want = append(want, e.at)
			}
		}
		if search.Backward {
			slices.Reverse(want)
		}
		if got, err := collect(scan, &index, search); err != nil || !slices.Equal(got, want) {
			t.Fatalf("round %d: %d TIDs, want %d in the server's order: %v", round, len(got), len(want), err)
		}
		var shared []tid.TID
		var workers [3]btree.Scan
		search.Claims = new(atomic.Int64)
		for i := range workers {
			must(t, workers[i].Start(&index, search))
		}
		// They take turns at different speeds, so that each overtakes and lags.
		for turn := 0; !workers[0].Done() || !workers[1].Done() || !workers[2].Done(); turn++ {
			for range 1 + turn%5 {
				got, err := workers[turn%3].Next()
				must(t, err)
				shared = append(shared, got...)
			}
		}
		slices.Sort(shared)
		slices.Sort(want)
		if !slices.Equal(shared, want) {
			t.Fatalf("round %d: the shares have %d TIDs, want %d", round, len(shared), len(want))
		}
	}
}

// rewrite applies edit to every live page of a B-tree's file.
func rewrite(t *testing.T, path string, edit func(block uint32, node btreepage.Node)) {
	t.Helper()
	file, err := os.ReadFile(path)
	must(t, err)
	for block := 1; block < len(file)/page.Size; block++ {
		var node btreepage.Node
		if node.Decode((*page.Page)(file[block*page.Size:])) == nil && !node.Gone {
			edit(uint32(block), node)
		}
	}
	must(t, os.WriteFile(path, file, 0o600))
}

// dropDownlinks leaves children that only a right link leads to, as splits that a crash interrupted do.
func dropDownlinks(_ uint32, node btreepage.Node) {
	if node.Level == 0 {
		return
	}
	kept := node.First
	for line := node.First + 3; line <= node.Last; line += 3 {
		kept++
		copy(node.Page[page.LineOffset(kept):][:4], node.Page[page.LineOffset(line):])
	}
	binary.LittleEndian.PutUint16(node.Page[12:], uint16(page.LineOffset(kept+1)))
}

// halfKill marks some leaves as a VACUUM that was interrupted leaves them, and returns their TIDs.
func halfKill(t *testing.T, path string) (lost []tid.TID) {
	rewrite(t, path, func(block uint32, node btreepage.Node) {
		if node.Level == 0 && node.Right != btreepage.MetaBlock && block%3 != 0 {
			var err error
			lost, err = node.AppendTIDs(lost, node.First, node.Last)
			must(t, err)
			node.Page.Special()[12] |= 0x10
		}
	})
	return lost
}

func TestScanAgainstModel(t *testing.T) {
	// Indexes that grow by inserts get split and deleted pages, and sparse ones are tall.
	checkShapes(t, table+"ALTER INDEX i4 SET (fillfactor = 10); REINDEX INDEX i4", shapes)
}

// These trees have three levels, and each value of a has several leaves.
// The integers are dense, sparse, NULL and at the ends of their range.
func TestHoppingAgainstModel(t *testing.T) {
	const sparse = "WITH (fillfactor = 10, deduplicate_items = off)"
	checkShapes(t, `
		CREATE FUNCTION spread(n int) RETURNS int8 LANGUAGE sql AS $$ SELECT CASE WHEN n < 2 THEN -9223372036854775808 + n
			WHEN n < 20 THEN n - 9 WHEN n < 36 THEN n * n WHEN n < 38 THEN 9223372036854775807 - n + 36 END $$;
		CREATE TABLE t AS SELECT g AS id, spread(g %% 40) AS a, spread(abs(hashint4(g)) %% 40) AS b,
			(g %% 23)::int2 AS small, nullif(hashint4(-g) %% 300, 5) AS c, nullif(g %% 3, 0) AS last, 'w' || g %% 17 AS word FROM generate_series(1, 24000) g;
		%s
		DELETE FROM t WHERE a = 3 OR small = 7 OR c BETWEEN 100 AND 160 OR id BETWEEN 500 AND 3000;
		VACUUM (INDEX_CLEANUP on) t;`, [][2]string{
		{"id", sparse},
		{"a, b", sparse},
		{"a DESC, b NULLS FIRST, last", sparse},
		{"small, c DESC NULLS LAST", sparse},
		{"a NULLS FIRST, c", "WITH (fillfactor = 10)"},
		{"word DESC, last, c", sparse},
	})
}

// checkShapes makes an index of each shape at the script's %s, and searches it whole and then damaged.
func checkShapes(t *testing.T, script string, shapes [][2]string) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.InitDB("--no-data-checksums"))
	var indexes string
	for i, shape := range shapes {
		indexes += fmt.Sprintf("CREATE INDEX i%d ON t (%s) %s;", i, shape[0], shape[1])
	}
	server.Script(t, "postgres", fmt.Sprintf(script, indexes))
	c := server.Connect(t, "postgres")
	sorted, files := make([]pgtest.Result, len(shapes)), make([]string, len(shapes))
	for i, shape := range shapes {
		facts, err := c.Query(fmt.Sprintf(`SELECT pg_relation_filepath(indexrelid), (SELECT string_agg(pg_get_indexdef(indexrelid, n, true), ',')
			FROM generate_series(1, indnkeyatts) n) FROM pg_index WHERE indexrelid = 'i%d'::regclass`, i))
		must(t, err)
		files[i] = filepath.Join(server.Dir(), *facts.Rows[0][0])
		sorted[i], err = c.Query("SELECT ctid, " + *facts.Rows[0][1] + " FROM t ORDER BY " + shape[0] + ", ctid")
		must(t, err)
	}
	dir := server.Stop(t)

	for i, shape := range shapes {
		t.Run(shape[0], func(t *testing.T) {
			name := "i" + strconv.Itoa(i)
			index := openIndex(t, dir, name)
			model := parseModel(t, index, sorted[i])
			checkSearches(t, index, model)
			checkScribbled(t, files[i], model, func() *btree.Index { return openIndex(t, dir, name) })

			rewrite(t, files[i], dropDownlinks)
			checkSearches(t, openIndex(t, dir, name), model)

			lost := halfKill(t, files[i])
			model = slices.DeleteFunc(model, func(e entry) bool { return slices.Contains(lost, e.at) })
			checkSearches(t, openIndex(t, dir, name), model)

			rewrite(t, files[i], linkToItself)
			for _, backward := range []bool{false, true} {
				if _, err := collect(new(btree.Scan), openIndex(t, dir, name), btree.Search{Backward: backward}); !sqlstate.Is(err, sqlstate.DataCorrupted) {
					t.Errorf("links that form a loop gave %v", err)
				}
			}
		})
	}
}

// checkScribbled searches an index whose pages have random bytes in them. Any answer will do, but no other error than damage.
func checkScribbled(t *testing.T, path string, model []entry, open func() *btree.Index) {
	sound, err := os.ReadFile(path)
	must(t, err)
	random, scan := rand.New(rand.NewPCG(3, 4)), new(btree.Scan)
	for pass := range 6 {
		file := slices.Clone(sound)
		for range len(file) / page.Size * min(pass, 1) * 4 {
			file[page.Size+random.IntN(len(file)-page.Size)] = byte(random.Uint32())
		}
		must(t, os.WriteFile(path, file, 0o600))
		if pass == 0 {
			rewrite(t, path, claimMostLines)
		}
		for index, round := open(), 0; round < 100; round++ {
			var search btree.Search
			for n := range 1 + random.IntN(len(index.Columns)) {
				search.Keys = append(search.Keys, randomSet(random, model, n, &index.Columns[n]))
			}
			if _, err := collect(scan, index, search); err != nil && !sqlstate.Is(err, sqlstate.DataCorrupted) {
				t.Fatal(err)
			}
		}
	}
	must(t, os.WriteFile(path, sound, 0o600))
}

// claimMostLines makes some leaves say that they hold nothing but line pointers.
func claimMostLines(block uint32, node btreepage.Node) {
	if p := node.Page; node.Level == 0 && block%2 == 0 {
		copy(p[12:], p[16:18])
		copy(p[14:], p[16:18])
	}
}

func linkToItself(block uint32, node btreepage.Node) {
	if node.Level == 0 {
		binary.LittleEndian.PutUint32(node.Page.Special(), block)
		binary.LittleEndian.PutUint32(node.Page.Special()[4:], block)
	}
}
