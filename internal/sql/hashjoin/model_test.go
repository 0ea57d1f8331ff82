package hashjoin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

var (
	int8Type   = &types.Type{Kind: types.Int8}
	float8Type = &types.Type{Kind: types.Float8}
	textType   = &types.Type{Kind: types.Text}
)

const (
	null = -1
	// A side's columns are its keys, then its row's number, then a label made from that.
	labelColumn = 1
)

// modelRow has a small number, or null, for each key.
type modelRow []int

// scenario is a join of two lists of rows.
type scenario struct {
	config       Config
	probe, build []modelRow
	// spread scatters integer keys, and a residual of n > 0 passes about one pair in n.
	spread   int64
	residual int
}

func (s *scenario) passes(probe, build int) bool {
	return s.residual == 0 || (probe*31+build*17)%s.residual == 0
}

func label(number int) types.Element {
	return types.Element{Datum: types.Datum{Bytes: []byte(strings.Repeat("x", number%40))}, Null: number%7 == 0}
}

func (s *scenario) keyValue(t *types.Type, n, variant int) (value types.Element) {
	switch {
	case n == null:
		value.Null = true
	case t.Kind == types.Text:
		value.Bytes = []byte(strings.TrimPrefix(strconv.Itoa(n), "0"))
	case t.Kind == types.Float8 && n == 0:
		value.Datum = types.FloatDatum(math.Copysign(0, float64(variant%2-1)))
	case t.Kind == types.Float8:
		value.Datum = types.FloatDatum(float64(n))
	default:
		value.Word = int64(n-3) * s.spread
	}
	return value
}

// feed returns a function that puts the next rows, perhaps none, at random positions of columns.
func (s *scenario) feed(random *rand.Rand, columns []*batch.Vector, rows []modelRow, first, end int) func() (batch.Rows, error) {
	keys := len(s.config.Keys)
	return func() (batch.Rows, error) {
		if first == end {
			return nil, nil
		}
		for _, v := range columns {
			v.Reset()
		}
		filled, size := batch.Rows{}, []int{0, 1, 30, batch.Capacity}[random.IntN(4)]
		for at := uint16(random.IntN(2)); at < batch.Capacity && len(filled) < size && first < end; at += uint16(1 + random.IntN(8)/7) {
			for k, n := range rows[first] {
				columns[k].Store(at, s.keyValue(s.config.Probe[k], n, first))
			}
			columns[keys].Words[at] = int64(first)
			columns[keys+labelColumn].Store(at, label(first))
			filled, first = append(filled, at), first+1
		}
		return filled, nil
	}
}

// pairOf has the numbers of two rows, or null.
type pairOf struct{ probe, build int }

func (s *scenario) expected() (pairs []pairOf) {
	byKey, kind := map[string][]int{}, s.config.Kind
	for b, row := range s.build {
		canMatch := true
		for k, n := range row {
			canMatch = canMatch && (n != null || s.config.Keys[k].NullsMatch)
		}
		if canMatch {
			byKey[fmt.Sprint(row)] = append(byKey[fmt.Sprint(row)], b)
		}
	}
	marked := make([]bool, len(s.build))
	for p, row := range s.probe {
		matched := false
		for _, b := range byKey[fmt.Sprint(row)] {
			if s.passes(p, b) {
				matched, marked[b] = true, true
				if kind <= Full {
					pairs = append(pairs, pairOf{p, b})
				}
			}
		}
		if matched && kind == Semi || !matched && (kind == Left || kind == Full || kind == Anti) {
			pairs = append(pairs, pairOf{p, null})
		}
	}
	for b, matched := range marked {
		if matched && kind == RightSemi || !matched && (kind == Right || kind == Full || kind == RightAnti) {
			pairs = append(pairs, pairOf{null, b})
		}
	}
	return pairs
}

// number returns which of rows is at a position of one side's output, and checks its other columns.
func (s *scenario) number(t *testing.T, columns []*batch.Vector, at uint16, rows []modelRow) int {
	keys := len(s.config.Keys)
	if columns[keys].IsNull(at) {
		return null
	}
	n := int(columns[keys].Words[at])
	check := func(v *batch.Vector, want types.Element) {
		if v == nil {
			return
		}
		if got := v.Element(at); got.Null != want.Null || !got.Null && (got.Word != want.Word || string(got.Bytes) != string(want.Bytes)) {
			t.Errorf("row %d has %v, want %v", n, got, want)
		}
	}
	check(columns[keys+labelColumn], label(n))
	for k, key := range rows[n] {
		check(columns[k], s.keyValue(s.config.Probe[k], key, n))
	}
	return n
}

// drain returns a prober's output.
func (s *scenario) drain(t *testing.T, p *Prober) (pairs []pairOf, err error) {
	width, keys := len(s.config.Probe), len(s.config.Keys)
	probe, build := p.Columns()[:width], p.Columns()[width:]
	if s.residual > 0 {
		p.SetResidual(func(rows batch.Rows) (passed batch.Rows, _ error) {
			for _, at := range rows {
				if s.passes(int(probe[keys].Words[at]), int(build[keys].Words[at])) {
					passed = append(passed, at)
				}
			}
			return passed, nil
		})
	}
	for {
		rows, err := p.Next(t.Context())
		if rows == nil {
			return pairs, err
		}
		for _, at := range rows {
			pair := pairOf{null, null}
			if !s.config.Kind.FiltersBuild() {
				pair.probe = s.number(t, probe, at, s.probe)
			}
			if !s.config.Kind.FiltersProbe() {
				pair.build = s.number(t, build, at, s.build)
			}
			pairs = append(pairs, pair)
		}
	}
}

func (s *scenario) fill(ctx context.Context, mem *memctx.Context, random *rand.Rand, table *Table, rows int) error {
	columns, err := rowstore.NewVectors(mem, s.config.Build)
	if err != nil {
		return err
	}
	feeder, err := table.NewFeeder()
	if err != nil {
		return err
	}
	table.Reset()
	next := s.feed(random, columns, s.build, 0, rows)
	for filled, _ := next(); filled != nil; filled, _ = next() {
		if err := feeder.Add(ctx, &batch.Batch{Columns: columns, Rows: filled}); err != nil {
			return err
		}
	}
	return cmp.Or(feeder.Flush(ctx), table.Seal(ctx))
}

// run joins after a false start, which leaves the table and the probers used.
func (s *scenario) run(t *testing.T, pool *memctx.Pool, seed uint64) (pairs []pairOf, stats Stats, err error) {
	mem, random := pool.NewContext("query", memctx.Bump), rand.New(rand.NewPCG(seed, 1))
	defer mem.Delete()
	table, err := NewTable(mem, s.config)
	if err != nil {
		return nil, stats, err
	}
	defer table.Close()
	if err := s.fill(t.Context(), mem, random, table, random.IntN(len(s.build)+1)); err != nil {
		return nil, stats, err
	}
	probers := make([]*Prober, 1+random.IntN(3))
	for i := range probers {
		columns, err := rowstore.NewVectors(mem, s.config.Probe)
		if err != nil {
			return nil, stats, err
		}
		start := func() func() (batch.Rows, error) {
			return s.feed(rand.New(rand.NewPCG(seed, 2)), columns, s.probe, i*len(s.probe)/len(probers), (i+1)*len(s.probe)/len(probers))
		}
		next := start()
		if probers[i], err = table.NewProber(mem, columns, func() (batch.Rows, error) { return next() }); err != nil {
			return nil, stats, err
		}
		if _, err := probers[i].Next(t.Context()); err != nil {
			return nil, stats, err
		}
		next = start()
	}
	if err := s.fill(t.Context(), mem, random, table, len(s.build)); err != nil {
		return nil, stats, err
	}
	table.Share(len(probers))
	outputs, errs := make([][]pairOf, len(probers)), make([]error, len(probers))
	var running sync.WaitGroup
	for i, p := range probers {
		p.Rewind()
		running.Go(func() { outputs[i], errs[i] = s.drain(t, p) })
	}
	running.Wait()
	return slices.Concat(outputs...), table.Stats(), errors.Join(errs...)
}

func randomScenario(random *rand.Rand, kind Kind) *scenario {
	keys := [][]*types.Type{{}, {int8Type}, {int8Type}, {int8Type}, {textType}, {float8Type}, {int8Type, textType}}[random.IntN(7)]
	s := &scenario{spread: []int64{1, 3, math.MaxInt64 / 5}[random.IntN(3)], residual: []int{0, 0, 2, 700}[random.IntN(4)]}
	columns := append(slices.Clone(keys), int8Type, textType)
	s.config = Config{Kind: kind, Probe: columns, Build: columns, WorkMem: []int64{1, 64 << 10, 1 << 30}[random.IntN(3)]}
	for range keys {
		s.config.Keys = append(s.config.Keys, Key{NullsMatch: random.IntN(4) == 0})
	}
	for i := range columns {
		s.config.ProbeUsed = append(s.config.ProbeUsed, i == len(keys) || random.IntN(3) > 0)
		s.config.BuildUsed = append(s.config.BuildUsed, i == len(keys) || random.IntN(3) > 0)
	}
	shapes := []struct{ probe, build, values int }{{0, 5, 3}, {5, 0, 3}, {20, 3000, 2}, {2500, 4, 30}, {60, 60, 5000}, {2000, 12000, 9000}}
	if len(keys) == 0 {
		shapes = shapes[:5]
	}
	shape := shapes[random.IntN(len(shapes))]
	draw := func(n int) (rows []modelRow) {
		for range n {
			row := make(modelRow, len(keys))
			for k := range row {
				row[k] = random.IntN(min(shape.values, 2+shape.values*(1-k)))
				if random.IntN(min(shape.values*5, 500)) == 0 {
					row[k] = null
				}
			}
			rows = append(rows, row)
		}
		return rows
	}
	s.probe, s.build = draw(shape.probe), draw(shape.build)
	return s
}

func TestAgreesWithModel(t *testing.T) {
	pool, temp, spilled := memctx.NewPool(), spill.NewFolder(t.TempDir()), 0
	for seed := range uint64(320) {
		s := randomScenario(rand.New(rand.NewPCG(seed, 0)), Kind(seed%8))
		s.config.Temp = temp
		got, stats, err := s.run(t, pool, seed)
		want := s.expected()
		if stats.DiskBytes > 0 {
			spilled++
		}
		// Any of the probers may be the one that gives the build rows.
		if stats.DiskBytes > 0 || s.config.Kind.MarksBuild() {
			for _, pairs := range [][]pairOf{got, want} {
				slices.SortFunc(pairs, func(a, b pairOf) int { return (a.probe-b.probe)<<20 + a.build - b.build })
			}
		}
		if err != nil || !slices.Equal(got, want) || t.Failed() {
			t.Fatalf("seed %d: %d rows, want %d (%v) for %+v", seed, len(got), len(want), err, s.config)
		}
	}
	if used := pool.Stats().Used(); used != 0 || spilled < 80 {
		t.Errorf("%d bytes are still in use, and %d joins spilled", used, spilled)
	}
}

func TestStaysWithinMemory(t *testing.T) {
	for _, keys := range []int{0, 1, 200_000} {
		columns, used := []*types.Type{int8Type, int8Type, textType}, []bool{true, true, true}
		s := &scenario{spread: 1, config: Config{Kind: Full, Keys: []Key{{}}, WorkMem: 64 << 10, Temp: spill.NewFolder(t.TempDir())}}
		width := min(keys, 1)
		s.config.Keys, s.config.Probe, s.config.ProbeUsed = s.config.Keys[:width], columns[1-width:], used[1-width:]
		s.config.Build, s.config.BuildUsed, s.probe = s.config.Probe, s.config.ProbeUsed, []modelRow{make(modelRow, width)}
		for i := range 200_000 {
			s.build = append(s.build, modelRow{i % max(keys, 1)}[:width])
		}
		got, _, err := s.run(t, memctx.NewPool(memctx.WithLimit(4<<20)), 1)
		if err != nil || len(got) != len(s.build) {
			t.Errorf("%d keys: %d rows (%v)", keys, len(got), err)
		}
	}
}
