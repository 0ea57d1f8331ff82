package grouping

import (
	"context"
	"errors"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// spillingCase uses every kind of memory and file that a table has.
func spillingCase(t *testing.T) (Config, []row) {
	columns := []*types.Type{textType, int8Type, textType}
	config := Config{Columns: columns, Keys: make([]*collation.Collation, 1), WorkMem: smallWorkMem, Aggregates: []Aggregate{
		call(t, "count(any)", int8Type, columns, 1).distinct(),
		call(t, "string_agg(text,text)", textType, columns, 2, 2).distinct(),
	}}
	return config, randomRows(t, rand.New(rand.NewPCG(1, 1)), 6000, columns, []int{1500, 1000, 1000})
}

func TestOrderIsRepeatable(t *testing.T) {
	config, rows := spillingCase(t)
	for _, config.WorkMem = range []int64{smallWorkMem, largeWorkMem} {
		first, _, err := run(t.Context(), t, memctx.NewPool(), config, 1, rows, 1)
		check(t, err)
		second, _, err := run(t.Context(), t, memctx.NewPool(), config, 1, rows, 1)
		check(t, err)
		if !slices.Equal(first, second) {
			t.Errorf("two runs in %d bytes gave different orders", config.WorkMem)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	const size, limit = 200_000, 1 << 20
	for _, column := range []*types.Type{int8Type, textType} {
		columns, rows := []*types.Type{column}, make([]row, size)
		for i := range rows {
			rows[i] = row{{Datum: types.Datum{Word: int64(i), Bytes: []byte{byte(i), byte(i >> 8), byte(i >> 16), 40: 0}}}}
		}
		count := call(t, "count(any)", int8Type, columns, 0)
		config := Config{Columns: columns, WorkMem: smallWorkMem, Aggregates: []Aggregate{count.distinct()}}
		lines, stats, err := run(t.Context(), t, memctx.NewPool(), config, 1, rows, 1)
		check(t, err)
		requireLines(t, lines, []string{"200000|"})
		if stats.MemoryBytes > limit || stats.DiskBytes == 0 {
			t.Errorf("count(DISTINCT %s): %+v", column.Name, stats)
		}
		config.Keys, config.Aggregates = make([]*collation.Collation, 1), []Aggregate{count}
		lines, stats, err = run(t.Context(), t, memctx.NewPool(), config, 1, rows, 1)
		check(t, err)
		if len(lines) != size || stats.MemoryBytes > limit || stats.Batches <= 1+minPartitions {
			t.Errorf("GROUP BY %s: %d groups, %+v", column.Name, len(lines), stats)
		}
	}
}

func TestMemoryLimit(t *testing.T) {
	config, rows := spillingCase(t)
	want := modelLines(t, config, rows)
	for _, participants := range []int{1, 3} {
		for limit := int64(8 << 10); ; limit += limit / 6 {
			got, _, err := run(t.Context(), t, memctx.NewPool(memctx.WithLimit(limit)), config, participants, rows, 1)
			if err == nil {
				requireLines(t, got, want)
				break
			}
			if !errors.Is(err, memctx.ErrLimit) {
				t.Fatal(err)
			}
		}
	}
}

// countdown is canceled once it has been asked so many times.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancel(t *testing.T) {
	config, rows := spillingCase(t)
	want := modelLines(t, config, rows)
	for _, participants := range []int{1, 3} {
		for checks := int64(0); ; checks += 1 + checks/2 {
			ctx := &countdown{Context: t.Context()}
			ctx.left.Store(checks)
			got, _, err := run(ctx, t, memctx.NewPool(), config, participants, rows, 1)
			if ctx.left.Load() >= 0 {
				check(t, err)
				requireLines(t, got, want)
				break
			}
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("after %d checks: %v", checks, err)
			}
		}
	}
}

func TestMissingTempFolder(t *testing.T) {
	config, rows := spillingCase(t)
	config.Temp = spill.NewFolder(filepath.Join(t.TempDir(), "absent"))
	if _, _, err := run(t.Context(), t, memctx.NewPool(), config, 2, rows, 1); !sqlstate.Is(err, sqlstate.UndefinedFile) {
		t.Errorf("got %v", err)
	}
}

func TestOrderIsNeededOnlyWhereItShows(t *testing.T) {
	absent := collation.New(collation.Spec{Name: "absent", Provider: 'c', Collate: "xx_XX.UTF-8", Deterministic: true})
	columns, rows := []*types.Type{textType}, []row{{{Datum: types.Datum{Bytes: []byte("a")}}}}
	count := call(t, "count(any)", int8Type, columns, 0).distinct()
	join := call(t, "string_agg(text,text)", textType, columns, 0, 0).distinct()
	count.Site.Collation, join.Site.Collation = absent, absent
	config := Config{Columns: columns, Keys: []*collation.Collation{absent}, Aggregates: []Aggregate{count}, WorkMem: largeWorkMem}
	lines, _, err := run(t.Context(), t, memctx.NewPool(), config, 1, rows, 1)
	check(t, err)
	requireLines(t, lines, []string{"a|1|"})

	config.Aggregates = append(config.Aggregates, join)
	if _, _, err := run(t.Context(), t, memctx.NewPool(), config, 1, nil, 1); !sqlstate.Is(err, sqlstate.FeatureNotSupported) {
		t.Errorf("string_agg(DISTINCT): %v", err)
	}
}

func TestKeyWithoutEquality(t *testing.T) {
	config := Config{Columns: []*types.Type{varlena("json", types.JSON, nil)}, Keys: make([]*collation.Collation, 1)}
	if _, _, err := run(t.Context(), t, memctx.NewPool(), config, 1, nil, 1); err == nil || !strings.Contains(err.Error(), "equality operator") {
		t.Errorf("got %v", err)
	}
}

func TestParallel(t *testing.T) {
	columns := []*types.Type{int8Type, textType, numericType, float8Type}
	count := call(t, "count(any)", int8Type, columns, 2)
	sum := call(t, "sum(numeric)", numericType, columns, 2)
	join := call(t, "string_agg(text,text)", textType, columns, 1, 1)
	for name, c := range map[string]struct {
		keys      int
		aggregate Aggregate
		want      bool
	}{
		"integer and text keys":   {2, sum, true},
		"numeric key":             {3, count, false},
		"count(DISTINCT numeric)": {0, count.distinct(), true},
		"sum(DISTINCT numeric)":   {0, sum.distinct(), false},
		"sum(float8)":             {0, call(t, "sum(float8)", float8Type, columns, 3), false},
		"string_agg":              {0, join, false},
		"string_agg(DISTINCT)":    {0, join.distinct(), true},
	} {
		config := Config{Columns: columns, Keys: make([]*collation.Collation, c.keys), Aggregates: []Aggregate{c.aggregate}}
		if config.Parallel() != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}
