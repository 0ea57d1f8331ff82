package grouping

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// model groups by sorting, and gives each group an accumulator of its own.
type model struct {
	t       *testing.T
	config  Config
	mem     *memctx.Context
	compare []types.Comparer
	// vectors has one for each input column, then one for each aggregate.
	vectors []*batch.Vector
}

func modelLines(t *testing.T, config Config, rows []row) (lines []string) {
	mem := memctx.NewPool().NewContext("model", memctx.Bump)
	defer mem.Delete()
	m := &model{t: t, config: config, mem: mem.NewChild("group", memctx.General)}
	columns := slices.Clone(config.Columns)
	for _, column := range columns {
		compare, err := column.Comparer(collation.C)
		check(t, err)
		m.compare = append(m.compare, compare)
	}
	for _, a := range config.Aggregates {
		columns = append(columns, a.Site.Result)
	}
	var err error
	m.vectors, err = rowstore.NewVectors(mem, columns)
	check(t, err)

	keys := make([]tuplesort.Key, len(config.Keys))
	for i := range keys {
		keys[i].Column = i
	}
	order := m.order(keys)
	rows = slices.SortedStableFunc(slices.Values(rows), order)
	for len(rows) > 0 || len(keys)+len(lines) == 0 {
		n := 0
		for n < len(rows) && order(rows[0], rows[n]) == 0 {
			n++
		}
		var line []byte
		for c := range keys {
			line = appendText(t, line, columns[c], rows[0][c])
		}
		for i, a := range config.Aggregates {
			line = appendText(t, line, a.Site.Result, m.aggregate(a, rows[:n], m.vectors[len(config.Columns)+i]))
		}
		lines, rows = append(lines, string(line)), rows[n:]
	}
	return lines
}

func (m *model) order(keys []tuplesort.Key) func(a, b row) int {
	return func(a, b row) int {
		for _, key := range keys {
			switch x, y := a[key.Column], b[key.Column]; {
			case x.Null && y.Null:
			case x.Null || y.Null:
				if x.Null == key.NullsFirst {
					return -1
				}
				return 1
			default:
				if key.Descending {
					x, y = y, x
				}
				if order := m.compare[key.Column](x.Datum, y.Datum); order != 0 {
					return order
				}
			}
		}
		return 0
	}
}

func (m *model) aggregate(a Aggregate, rows []row, out *batch.Vector) types.Element {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return a.Filter >= 0 && (r[a.Filter].Null || r[a.Filter].Word == 0) })
	keys := slices.Clone(a.Order)
	var args []*batch.Vector
	for _, column := range a.Args {
		args = append(args, m.vectors[column])
		if a.Distinct {
			keys = append(keys, tuplesort.Key{Column: column})
		}
	}
	order := m.order(keys)
	slices.SortStableFunc(rows, order)
	if a.Distinct {
		rows = slices.CompactFunc(rows, func(x, y row) bool { return order(x, y) == 0 })
	}
	m.mem.Reset()
	accumulator, err := a.Implementation.Prepare(a.Site, m.mem)
	check(m.t, err)
	check(m.t, accumulator.Grow(1))
	for _, r := range rows {
		for i, column := range a.Args {
			args[i].Reset()
			args[i].Set(0, r[column].Datum)
			if r[column].Null {
				args[i].SetNull(0)
			}
		}
		check(m.t, accumulator.Add(args, batch.First(1), nil))
	}
	out.Reset()
	check(m.t, accumulator.Results(0, 1, out, m.mem))
	return element(out, 0)
}

// randomCase returns keys of the given types with about so many groups, and some aggregates.
func randomCase(t *testing.T, random *rand.Rand, keys []*types.Type, groups, rows int, parallel bool) (Config, []row) {
	columns := append(slices.Clone(keys), boolType, int8Type, float8Type, numericType, textType, textType)
	counts := append(slices.Repeat([]int{2}, len(keys)), 3, 5000, 3000, 50, 1500, 2)
	if len(keys) > 0 {
		counts[random.IntN(len(keys))] = groups
	}
	flag, integer, float, number, text, delimiter := len(keys), len(keys)+1, len(keys)+2, len(keys)+3, len(keys)+4, len(keys)+5
	join := call(t, "string_agg(text,text)", textType, columns, text, delimiter)
	aggregates := []Aggregate{
		call(t, "count()", int8Type, columns),
		call(t, "count()", int8Type, columns).where(flag),
		call(t, "sum(int8)", numericType, columns, integer),
		call(t, "sum(int8)", numericType, columns, integer).distinct().where(flag),
		call(t, "max(int8)", int8Type, columns, integer).by(tuplesort.Key{Column: float}),
		call(t, "min(text)", textType, columns, text),
		call(t, "count(any)", int8Type, columns, integer).distinct(),
		call(t, "count(any)", int8Type, columns, text).distinct(),
		call(t, "count(any)", int8Type, columns, number).distinct(),
		call(t, "sum(numeric)", numericType, columns, number).distinct(),
		call(t, "sum(float8)", float8Type, columns, float),
		call(t, "sum(float8)", float8Type, columns, float).distinct(),
		call(t, "array_agg(anynonarray)", numericsType, columns, number).distinct(),
		join,
		join.distinct(),
		join.distinct().by(tuplesort.Key{Column: delimiter, Descending: true, NullsFirst: true, Collation: collation.C}),
		join.where(flag).by(tuplesort.Key{Column: number, Descending: true}, tuplesort.Key{Column: flag}),
	}
	config := Config{Columns: columns, Keys: make([]*collation.Collation, len(keys))}
	for _, a := range aggregates {
		if random.IntN(3) == 0 && (!parallel || a.parallel(columns)) {
			config.Aggregates = append(config.Aggregates, a)
		}
	}
	return config, randomRows(t, random, rows, columns, counts)
}

func requireLines(t *testing.T, got, want []string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("line %d is\n%.300s\nnot\n%.300s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%d lines, not %d", len(got), len(want))
	}
}

func TestAgainstModel(t *testing.T) {
	keyLists := [][]*types.Type{
		{}, {}, {}, {int8Type}, {int8Type}, {textType}, {float8Type}, {numericType}, {bpcharType}, {intervalType}, {numericsType},
		{int8Type, int8Type, int8Type}, {textType, int8Type, textType}, {numericType, textType, float8Type},
	}
	for k, keys := range keyLists {
		for s, size := range []struct{ groups, rows int }{{1, 0}, {5, 6000}, {400, 3000}, {9000, 9000}} {
			t.Run(fmt.Sprintf("keys %d size %d", k, s), func(t *testing.T) {
				random := rand.New(rand.NewPCG(uint64(k), uint64(s)))
				compareWithModel(t, random, keys, size.groups, size.rows, false)
				if (Config{Columns: keys, Keys: make([]*collation.Collation, len(keys))}).Parallel() {
					compareWithModel(t, random, keys, size.groups, size.rows, true)
				}
			})
		}
	}
}

func compareWithModel(t *testing.T, random *rand.Rand, keys []*types.Type, groups, size int, parallel bool) {
	config, rows := randomCase(t, random, keys, groups, size, parallel)
	want := modelLines(t, config, rows)
	for _, config.WorkMem = range []int64{smallWorkMem, largeWorkMem} {
		participants := 1
		if parallel {
			participants = 2 + random.IntN(4)
		}
		got, stats, err := run(t.Context(), t, memctx.NewPool(), config, participants, rows, random.Uint64())
		check(t, err)
		requireLines(t, got, want)
		if spilled := stats.Batches > 1 && stats.DiskBytes > 0; len(want) > 5000 && !parallel && spilled != (config.WorkMem == smallWorkMem) {
			t.Errorf("%+v for %d groups in %d bytes", stats, len(want), config.WorkMem)
		}
		if len(keys) > 0 {
			exchanging := config
			exchanging.Place = func(int) uint64 { return 0 } // load has the real one.
			got, _, err := run(t.Context(), t, memctx.NewPool(), exchanging, 1+random.IntN(4), rows, random.Uint64())
			check(t, err)
			requireLines(t, got, want)
		}
	}
}

func TestTablesLargerThanTheCache(t *testing.T) {
	const size = 120_000
	for _, keys := range [][]*types.Type{{int8Type}, {int8Type, int8Type}, {textType}} {
		columns := append(slices.Clone(keys), float8Type)
		rows := randomRows(t, rand.New(rand.NewPCG(1, 1)), size, columns, []int{40 * size, 40, 40})
		for i := range rows {
			rows[i][0].Word = int64(i*7919%(size*9/10)) << 20 // Too far apart for an array.
		}
		for participants, aggregate := range map[int]Aggregate{
			1: call(t, "max(float8)", float8Type, columns, len(keys)),
			2: call(t, "count(any)", int8Type, columns, len(keys)),
		} {
			config := Config{Columns: columns, Keys: make([]*collation.Collation, len(keys)), Aggregates: []Aggregate{aggregate}, WorkMem: 256 << 20, InputRows: 1e6}
			got, stats, err := run(t.Context(), t, memctx.NewPool(), config, participants, rows, 1)
			check(t, err)
			requireLines(t, got, modelLines(t, config, rows))
			if participants == 1 && stats.Batches != 1+maxPartitions || stats.DiskBytes > 0 {
				t.Errorf("%d groups of %d keys on %d participants: %+v", len(got), len(keys), participants, stats)
			}
			// Here the partitions soon fill their memory, and the set takes groups again.
			config.WorkMem = 16 << 20
			again, _, err := run(t.Context(), t, memctx.NewPool(), config, participants, slices.Concat(rows, rows, rows, rows, rows), 1)
			check(t, err)
			if len(again) != len(got) {
				t.Errorf("five times the rows gave %d groups, not %d", len(again), len(got))
			}
		}
	}
}

func TestManyWordKeys(t *testing.T) {
	for _, n := range []int{64, 65} {
		config := Config{Columns: slices.Repeat([]*types.Type{int8Type}, n), Keys: make([]*collation.Collation, n), WorkMem: largeWorkMem}
		// Each of these differs from the last only in a NULL, whose word is 0 too.
		rows := make([]row, n+1)
		for i := range rows {
			rows[i] = make(row, n)
			if i < n {
				rows[i][i].Null = true
			}
		}
		got, _, err := run(t.Context(), t, memctx.NewPool(), config, 2, slices.Repeat(rows, 3), 1)
		check(t, err)
		requireLines(t, got, modelLines(t, config, rows))
	}
}
