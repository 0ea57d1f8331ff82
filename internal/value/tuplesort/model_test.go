package tuplesort

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

type modelRow []types.Element

var (
	int8Type = &types.Type{Kind: types.Int8}
	textType = &types.Type{Kind: types.Text}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomText(random *rand.Rand, alphabet string, maxLength int) string {
	text := make([]byte, random.IntN(maxLength+1))
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func randomNumeric(random *rand.Rand) string {
	if random.IntN(10) == 0 {
		return pick(random, "NaN", "Infinity", "-Infinity", "0", "0.000")
	}
	return fmt.Sprintf("%s%s%s.%s0e%d", pick(random, "", "-"), pick(random, "0", "1", "9999999999999999"),
		randomText(random, "019", 3), randomText(random, "019", 18), pick(random, 0, 0, 0, 1, 240, 252, 400, -250, -256, -400))
}

func randomValue(random *rand.Rand, t *types.Type) types.Datum {
	switch t.Kind {
	case types.Bool:
		return types.Datum{Word: random.Int64N(2)}
	case types.Int4:
		return types.Datum{Word: random.Int64N(5000) - 2500}
	case types.Int8:
		word := int64(random.Uint64())
		return types.Datum{Word: pick(random, word, word, word>>random.IntN(64), math.MinInt64, math.MaxInt64)}
	case types.Float8:
		return types.FloatDatum(pick(random, 0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1),
			random.NormFloat64(), math.Float64frombits(random.Uint64())))
	case types.Interval:
		return types.Datum{Bytes: datetime.Interval{
			Micros: pick(random, 0, -1, 1, 86400e6, -86400e6, int64(random.Uint64()), math.MinInt64, math.MaxInt64),
			Days:   pick(random, 0, 1, -1, 30, 48e6, -48e6, int32(random.Uint32())),
			Months: pick[int32](random, 0, 0, 0, 1, -1, math.MinInt32, math.MaxInt32),
		}.AppendStored(nil)}
	case types.Numeric:
		return must(t.Parse(randomNumeric(random), types.NoModifier, &types.Style{}))
	case types.JSONB:
		return must(t.Parse(fmt.Sprintf(pick(random, "%d", "[%d]", `{"a": %d.0}`, `"%d"`), random.IntN(300)), types.NoModifier, &types.Style{}))
	case types.Bytea:
		return types.Datum{Bytes: []byte(strings.Repeat("\xff", random.IntN(400)) + randomText(random, "\x00\xff", 9))}
	default:
		return types.Datum{Bytes: []byte(pick(random, "", "", "https://example.com/") + randomText(random, "aB \t", 16))}
	}
}

// randomRows ends each row with its number, which shows whether ties kept their order.
func randomRows(random *rand.Rand, columns []*types.Type, n int) []modelRow {
	rows := make([]modelRow, n)
	for i := range rows {
		rows[i] = make(modelRow, len(columns))
		rows[i][len(columns)-1].Word = int64(i)
	}
	for c, t := range columns[:len(columns)-1] {
		values := make([]types.Datum, pick(random, 1, 3, 50, n+1, n+1))
		for i := range values {
			values[i] = randomValue(random, t)
		}
		nullShare := pick(random, 0, 0, 0.01, 0.5)
		for _, row := range rows {
			row[c] = types.Element{Datum: pick(random, values...), Null: random.Float64() < nullShare}
		}
	}
	return rows
}

func modelSort(config Config, rows []modelRow) []modelRow {
	comparers := make([]types.Comparer, len(config.Keys))
	for i, key := range config.Keys {
		comparers[i] = must(config.Columns[key.Column].Comparer(key.Collation))
	}
	return slices.SortedStableFunc(slices.Values(rows), func(a, b modelRow) int {
		for i, key := range config.Keys {
			x, y := a[key.Column], b[key.Column]
			result, reversed := cmp.Compare(types.BoolDatum(x.Null).Word, types.BoolDatum(y.Null).Word), key.NullsFirst
			if !x.Null && !y.Null {
				result, reversed = comparers[i](x.Datum, y.Datum), key.Descending
			}
			if reversed {
				result = -result
			}
			if result != 0 {
				return result
			}
		}
		return 0
	})
}

// feed adds rows through random selections, and spoils each batch's bytes afterwards.
func feed(ctx context.Context, s *Sorter, participant int, columns []*types.Type, rows []modelRow) error {
	mem := memctx.NewPool().NewContext("input", memctx.Bump)
	defer mem.Delete()
	random := rand.New(rand.NewPCG(uint64(len(rows)), 0))
	b := &batch.Batch{}
	for _, t := range columns {
		b.Columns = append(b.Columns, must(batch.NewVector(mem, t.Kind)))
	}
	for len(rows) > 0 {
		values := mem.NewChild("values", memctx.Bump)
		b.Rows = b.Rows[:0]
		for _, v := range b.Columns {
			v.Reset()
		}
		share := pick(random, 1, 1, 0.5, 0.002)
		for position := range uint16(batch.Capacity) {
			if len(rows) == 0 || random.Float64() >= share {
				continue
			}
			for c, element := range rows[0] {
				b.Columns[c].Set(position, types.Datum{Word: element.Word, Bytes: must(values.Clone(element.Bytes))})
				if element.Null {
					b.Columns[c].SetNull(position)
				}
			}
			b.Rows, rows = append(b.Rows, position), rows[1:]
		}
		if err := s.Add(ctx, participant, b); err != nil {
			return err
		}
		values.Delete()
	}
	return s.Seal(ctx, participant)
}

// feedAll gives participant i the rows from cuts[i] to cuts[i+1].
func feedAll(ctx context.Context, s *Sorter, columns []*types.Type, rows []modelRow, cuts []int) error {
	var group sync.WaitGroup
	failures := make([]error, len(cuts)-1)
	for i := range failures {
		group.Go(func() { failures[i] = feed(ctx, s, i, columns, rows[cuts[i]:cuts[i+1]]) })
	}
	group.Wait()
	return cmp.Or(failures...)
}

// checkSort compares a sort with the model, and returns the first error that it meets.
func checkSort(ctx context.Context, t *testing.T, pool *memctx.Pool, config Config, rows []modelRow, cuts []int) (Stats, error) {
	t.Helper()
	mem := pool.NewContext("test", memctx.General)
	defer func() {
		if used := pool.Stats().Used(); used != 0 {
			t.Errorf("%d bytes are still in use", used)
		}
		mem.Delete()
	}()
	s, err := New(mem, config, len(cuts)-1)
	if err != nil {
		return Stats{}, err
	}
	defer s.Close()
	if err := feedAll(ctx, s, config.Columns, rows, cuts); err != nil {
		return Stats{}, err
	}
	want := modelSort(config, rows)[min(config.Offset, int64(len(rows))):]
	if config.Limit >= 0 {
		want = want[:min(config.Limit, int64(len(want)))]
	}
	// The readers take turns at morsels, which so come in order.
	readers := make([]*Reader, 1+config.Together)
	for i := range readers {
		if readers[i], err = s.NewReader(); err != nil {
			return Stats{}, err
		}
	}
	for given, turn := 0, 0; ; {
		reader := readers[turn%len(readers)]
		positions, err := reader.Next(ctx)
		if err != nil {
			return Stats{}, err
		}
		if given+len(positions) > len(want) || positions == nil && given < len(want) {
			t.Fatalf("got %d rows, want %d", given+len(positions), len(want))
		}
		if positions == nil {
			return s.Stats(), nil
		}
		for _, position := range positions {
			for c, v := range reader.Columns() {
				got, element := v.Datum(position), want[given][c]
				if v.IsNull(position) != element.Null || !element.Null && (got.Word != element.Word || !bytes.Equal(got.Bytes, element.Bytes)) {
					t.Fatalf("row %d, column %d: got %v (null %v), want %v", given, c, got, v.IsNull(position), element)
				}
			}
			given++
		}
		if !reader.EndsMorsel() {
			continue
		}
		turn++
		if config.Together > 0 && given < len(want) {
			// A stable sort leaves equal rows the wrong way round.
			pair := modelSort(Config{Columns: config.Columns, Keys: config.Keys[:config.Together]}, []modelRow{want[given], want[given-1]})
			if &pair[0][0] == &want[given][0] {
				t.Fatalf("a morsel ends at row %d, which the next equals", given)
			}
		}
	}
}

func randomCuts(random *rand.Rand, rows, participants int) []int {
	cuts := []int{0, rows}
	for range participants - 1 {
		cuts = append(cuts, random.IntN(rows+1))
	}
	slices.Sort(cuts)
	return cuts
}

func randomConfig(random *rand.Rand, rows int, temp *spill.Folder) Config {
	config := Config{
		Offset:  pick(random, 0, 0, 0, 0, 3, random.Int64N(int64(rows)+2), random.Int64N(int64(rows)+2), math.MaxInt64),
		Limit:   pick(random, -1, -1, -1, -1, 0, 1, 10, 300, random.Int64N(int64(rows)+2), math.MaxInt64),
		WorkMem: pick[int64](random, 0, 300<<10, 1<<30),
		Temp:    temp,
	}
	for range 1 + random.IntN(4) {
		config.Columns = append(config.Columns, &types.Type{Kind: pick(random, types.Bool, types.Int4, types.Int8, types.Float8,
			types.Text, types.Bpchar, types.Bytea, types.Numeric, types.Interval, types.JSONB)})
	}
	for range 1 + random.IntN(3) {
		config.Keys = append(config.Keys, Key{random.IntN(len(config.Columns)), pick(random, true, false), pick(random, true, false), collation.C})
	}
	config.Columns = append(config.Columns, int8Type)
	return config
}

func TestMorsels(t *testing.T) {
	pool, temp := memctx.NewPool(), spill.NewFolder(t.TempDir())
	for seed := range uint64(24) {
		random, n := rand.New(rand.NewPCG(seed, 2)), 5*shareRows
		config := randomConfig(random, n, temp)
		config.Offset, config.Limit, config.WorkMem = 0, -1, pick[int64](random, 1<<30, 1<<30, 1<<30, 2<<20)
		config.Columns, config.Keys = append(config.Columns, int8Type), slices.Insert(config.Keys, 0, Key{Column: len(config.Columns)})
		config.Together = random.IntN(len(config.Keys) + 1)
		rows, values := randomRows(random, config.Columns, n), pick[int64](random, 3, 500, 9000)
		for _, row := range rows {
			row[len(row)-1].Word, row[len(row)-1].Null = random.Int64N(values), random.IntN(100) == 0
		}
		if _, err := checkSort(t.Context(), t, pool, config, rows, randomCuts(random, n, 1+random.IntN(3))); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAgainstModel(t *testing.T) {
	pool, temp := memctx.NewPool(), spill.NewFolder(t.TempDir())
	methods := map[string]int{}
	for seed := range uint64(400) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			n := random.IntN(pick(random, 3, 100, 2000, 2000, 12000))
			config := randomConfig(random, n, temp)
			rows := randomRows(random, config.Columns, n)
			if random.IntN(4) == 0 {
				rows = modelSort(config, rows)
				if random.IntN(2) == 0 {
					slices.Reverse(rows)
				}
			}
			stats, err := checkSort(t.Context(), t, pool, config, rows, randomCuts(random, n, pick(random, 1, 1, 2, 3, 7)))
			if err != nil {
				t.Fatal(err)
			}
			methods[stats.Method]++
		})
	}
	if len(methods) != 3 {
		t.Errorf("the seeds reached only %v", methods)
	}
}
