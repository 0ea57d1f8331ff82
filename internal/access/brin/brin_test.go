package brin_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/access/brin"
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// The table has empty, widened, unsummarised and all-NULL ranges, and its index
// has more than a page of range map. The table short has grown past its index's map.
const tables = `
select setseed(0.5);
create view made as select
	case when i % 900 > 40 and i % 77 > 0 then (i + random() * 30)::int end as i,
	case when i % 500 > 40 then i end as bloom,
	case when i % 700 > 40 then lpad(i::text, 5, '0') || repeat('z', (i % 50 = 0)::int * 4000) end as t,
	case when i % 300 > 40 then int8range(i, i + 5) end as spans,
	case when i % 401 = 0 then 'NaN' else i / 7.0 end::numeric as n,
	i::int8 as multi, box(point(i, i)) as area, (i / 100)::text::name collate "C" as label,
	to_timestamp(i * 1e5) as at, (i % 1000)::int2 as small, i as serial
	from generate_series(1, 12000) i;
create table b with (fillfactor = 10) as select * from made where serial <= 11000;
delete from b where serial between 2000 and 2200;
vacuum b;
create index on b using brin (i, bloom int4_bloom_ops, t, spans, n, multi int8_minmax_multi_ops, area, label, at, small) with (pages_per_range = 1);
update b set i = -i, small = null where serial % 997 = 0;
insert into b select * from made where serial > 11000;
select brin_desummarize_range('b_i_bloom_t_spans_n_multi_area_label_at_small_idx', 17);
create table short (i int, filler text) with (fillfactor = 10);
create index on short using brin (i) with (pages_per_range = 3);
insert into short select i, repeat('x', 700) from generate_series(1, 4201) i;`

var searchable = map[int]string{0: "i", 2: "t", 4: "n", 7: "label", 8: "at", 9: "small"}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func column(t *testing.T, conn *pgtest.Conn, sql string) (values []string) {
	t.Helper()
	result, err := conn.Query(sql)
	check(t, err)
	for _, row := range result.Rows {
		values = append(values, *row[0])
	}
	return values
}

func withIndex(t *testing.T, dir, table string, use func(index *brin.Index, heapBlocks uint32) error) error {
	t.Helper()
	src, err := datadir.Open(dir, datadir.Options{})
	check(t, err)
	defer func() { check(t, src.Close()) }()
	cluster, err := catalog.Open(src, memctx.NewPool())
	check(t, err)
	db, err := cluster.Database("postgres")
	check(t, err)
	relation, err := db.FindRelation("public", table, nil)
	check(t, err)
	size, err := relation.Size()
	check(t, err)
	indexes, err := relation.Indexes()
	check(t, err)
	index, err := indexes[0].BRIN()
	if err != nil {
		return err
	}
	return use(index, uint32(size/page.Size))
}

// search returns, in order, the blocks that all the shares of a search yield.
func search(index *brin.Index, keys []keyset.Set, heapBlocks uint32, parts int) (blocks []uint32, err error) {
	var scan brin.Scan
	for part := 0; part < parts && err == nil; part++ {
		for err = scan.Start(index, keys, heapBlocks, keyset.Share{Part: part, Parts: parts}); err == nil && !scan.Done(); {
			var first, end uint32
			for first, end, err = scan.Next(); first < end; first++ {
				blocks = append(blocks, first)
			}
		}
	}
	slices.Sort(blocks)
	return blocks, err
}

type condition struct {
	column            int
	operator, operand string
}

func (c condition) String() string {
	if strings.HasPrefix(c.operator, "is") {
		return searchable[c.column] + " " + c.operator
	}
	return fmt.Sprintf("%s %s '%s'", searchable[c.column], c.operator, c.operand)
}

func (c condition) set(t *testing.T, index *brin.Index) keyset.Set {
	value, err := index.Columns[c.column].Type.Parse(c.operand, types.NoModifier, &types.Style{})
	check(t, err)
	below, above := keyset.Edge{Side: keyset.Below, Value: value}, keyset.Edge{Side: keyset.Above, Value: value}
	return map[string]keyset.Set{
		"=": keyset.Point(value), "<": keyset.UpTo(below), "<=": keyset.UpTo(above), ">": keyset.From(above), ">=": keyset.From(below),
		"is null": {Null: true}, "is not null": keyset.NotNull(),
	}[c.operator]
}

// question is conditions on different columns, with the blocks of their rows and the count that the server's own index scan reads.
type question struct {
	conditions []condition
	blocks     []string
	read       int
}

func ask(t *testing.T, conn *pgtest.Conn) (questions []question) {
	random := rand.New(rand.NewPCG(1, 2))
	operators := []string{"=", "=", "<", "<=", ">", ">=", "is null", "is not null"}
	columns, operands := slices.Sorted(maps.Keys(searchable)), map[int][]string{}
	for n, name := range searchable {
		operands[n] = column(t, conn, fmt.Sprintf("select %s from b where %[1]s is not null", name))
	}
	for range 70 {
		var q question
		var parts []string
		for _, pick := range random.Perm(len(columns))[:1+random.IntN(2)] {
			n := columns[pick]
			c := condition{n, operators[random.IntN(len(operators))], operands[n][random.IntN(len(operands[n]))]}
			q.conditions, parts = append(q.conditions, c), append(parts, c.String())
		}
		from := " from b where " + strings.Join(parts, " and ")
		q.blocks = column(t, conn, "set enable_seqscan = on; set enable_bitmapscan = off; select distinct (ctid::text::point)[0]"+from)
		plan := column(t, conn, "set enable_seqscan = off; set enable_bitmapscan = on; explain analyze select"+from)
		if _, count, found := strings.Cut(strings.Join(plan, "\n"), "lossy="); found {
			_, err := fmt.Sscan(count, &q.read)
			check(t, err)
		}
		questions = append(questions, q)
	}
	return questions
}

func (q question) verify(t *testing.T, index *brin.Index, heapBlocks uint32) {
	keys := slices.Repeat([]keyset.Set{keyset.All()}, len(index.Columns))
	for _, c := range q.conditions {
		keys[c.column] = c.set(t, index)
	}
	for _, parts := range []int{1, 2, 3, 8} {
		got, err := search(index, keys, heapBlocks, parts)
		check(t, err)
		if len(got) != q.read {
			t.Errorf("%.40v in %d shares: %d blocks, but the server reads %d", q.conditions, parts, len(got), q.read)
		}
		for _, text := range q.blocks {
			block, err := strconv.Atoi(text)
			check(t, err)
			if _, found := slices.BinarySearch(got, uint32(block)); !found {
				t.Fatalf("%.40v in %d shares: block %d is missing", q.conditions, parts, block)
			}
		}
	}
}

func TestAgainstServer(t *testing.T) {
	server := pgtest.Start(t, pgtest.InitDB("--no-data-checksums"), pgtest.Config("max_parallel_workers_per_gather=0"))
	server.Script(t, "postgres", tables)
	conn := server.Connect(t, "postgres")
	questions := ask(t, conn)
	file := column(t, conn, "select pg_relation_filepath(indexrelid) from pg_index where indrelid = 'b'::regclass")[0]
	dir := server.Stop(t)

	t.Run("conditions", func(t *testing.T) {
		check(t, withIndex(t, dir, "b", func(index *brin.Index, heapBlocks uint32) error {
			for n, c := range index.Columns {
				if (c.Compare != nil) != (searchable[n] != "") {
					t.Errorf("column %d is taken for the wrong kind of class", n)
				}
			}
			for _, q := range questions {
				q.verify(t, index, heapBlocks)
			}
			return nil
		}))
	})

	t.Run("past the range map", func(t *testing.T) {
		check(t, withIndex(t, dir, "short", func(index *brin.Index, heapBlocks uint32) error {
			// Only the first range was summarised, when the index was made.
			got, err := search(index, []keyset.Set{keyset.Point(types.Datum{Word: -1})}, heapBlocks, 2)
			if len(got) != int(heapBlocks)-3 || got[len(got)-1] != heapBlocks-1 {
				t.Errorf("%d of %d blocks", len(got), heapBlocks)
			}
			return err
		}))
	})

	t.Run("damage", func(t *testing.T) {
		original, err := os.ReadFile(filepath.Join(dir, file))
		check(t, err)
		random, noticed := rand.New(rand.NewPCG(3, 4)), 0
		for range 40 {
			damaged := slices.Clone(original)
			for range 10 {
				damaged[random.IntN(len(damaged))] = byte(random.Uint32())
			}
			check(t, os.WriteFile(filepath.Join(dir, file), damaged, 0o600))
			err := withIndex(t, dir, "b", func(index *brin.Index, heapBlocks uint32) error {
				_, err := search(index, slices.Repeat([]keyset.Set{keyset.NotNull()}, len(index.Columns)), heapBlocks, 1)
				return err
			})
			if err == nil {
				continue
			}
			noticed++
			if !sqlstate.Is(err, sqlstate.DataCorrupted) || !strings.Contains(err.Error(), file) {
				t.Errorf("the error does not name the damage's place: %v", err)
			}
		}
		if noticed == 0 {
			t.Error("no damage was noticed")
		}
	})
}
