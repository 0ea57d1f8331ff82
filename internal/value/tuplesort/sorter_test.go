package tuplesort

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// numbered returns a sort of n rows by their first column, and the rows.
func numbered(t *testing.T, key *types.Type, n int, value func(random *rand.Rand, i int) types.Datum) (Config, []modelRow) {
	random := rand.New(rand.NewPCG(uint64(n), 2))
	rows := make([]modelRow, n)
	for i := range rows {
		rows[i] = modelRow{{Datum: value(random, i)}, {Datum: types.Datum{Word: int64(i)}}}
	}
	return Config{
		Columns: []*types.Type{key, int8Type}, Keys: []Key{{Collation: collation.C}},
		Limit: -1, WorkMem: 1 << 30, Temp: spill.NewFolder(t.TempDir()),
	}, rows
}

func mustSort(t *testing.T, config Config, rows []modelRow, cuts ...int) Stats {
	t.Helper()
	stats, err := checkSort(t.Context(), t, memctx.NewPool(), config, rows, cuts)
	if err != nil {
		t.Fatal(err)
	}
	return stats
}

func shortText(random *rand.Rand, _ int) types.Datum { return randomValue(random, textType) }

func TestSeveralWindows(t *testing.T) {
	const n = 7 * shareRows
	for name, value := range map[string]func(*rand.Rand, int) types.Datum{
		"random": randomWord,
		"skewed": func(random *rand.Rand, _ int) types.Datum { return randomValue(random, int8Type) },
		"equal":  func(*rand.Rand, int) types.Datum { return types.Datum{} },
		"falling": func(_ *rand.Rand, i int) types.Datum {
			return types.Datum{Word: int64(-i / 3)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			config, rows := numbered(t, int8Type, n, value)
			config.Offset = 1000
			mustSort(t, config, rows, 0, n/5, n/2, n)
		})
	}
}

func TestSeveralMergePasses(t *testing.T) {
	const n = 150_000
	config, rows := numbered(t, textType, n, shortText)
	config.WorkMem = minWorkMem
	stats := mustSort(t, config, rows, 0, n)
	config.WorkMem = 4 << 20
	if once := mustSort(t, config, rows, 0, n).DiskBytes; stats.DiskBytes < 2*once || stats.MemoryBytes > 2<<20 {
		t.Errorf("got %+v, where one pass writes %d bytes", stats, once)
	}
}

func TestRowsWiderThanWorkMem(t *testing.T) {
	const n, maxWidth = 100, 4 * minWorkMem
	config, rows := numbered(t, textType, n, func(random *rand.Rand, _ int) types.Datum {
		return types.Datum{Bytes: bytes.Repeat([]byte{'a'}, random.IntN(maxWidth))}
	})
	mustSort(t, config, rows, 0, n/2, n)
	config.WorkMem = minWorkMem
	for _, config.Limit = range []int64{-1, 1} {
		if stats := mustSort(t, config, rows, 0, n); stats.MemoryBytes > 16*maxWidth {
			t.Errorf("limit %d: got %+v", config.Limit, stats)
		}
	}
}

// Each string leaves the others one prefix later than the last did.
func TestStringsThatKeepOnTying(t *testing.T) {
	const n = 20 * maxStringRounds
	config, rows := numbered(t, textType, n, func(_ *rand.Rand, i int) types.Datum {
		return types.Datum{Bytes: append(bytes.Repeat([]byte{'m'}, 8*(i*7%n)), "az"[i%2])}
	})
	mustSort(t, config, rows, 0, n)
}

func TestTopNStaysSmallWhenEveryRowWins(t *testing.T) {
	const n = 200_000
	config, rows := numbered(t, int8Type, n, func(_ *rand.Rand, i int) types.Datum { return types.Datum{Word: int64(-i)} })
	config.Limit = 100
	if stats := mustSort(t, config, rows, 0, n); stats.Method != "top-N" || stats.MemoryBytes > 1<<20 {
		t.Errorf("got %+v", stats)
	}
}

func TestKeysWithoutAnOrder(t *testing.T) {
	absent := collation.New(collation.Spec{Name: "absent", Provider: 'c', Collate: "xx_XX.UTF-8", Deterministic: true})
	for code, config := range map[sqlstate.Code]Config{
		sqlstate.UndefinedFunction:      {Columns: []*types.Type{{Kind: types.JSON}}, Keys: []Key{{}}},
		sqlstate.IndeterminateCollation: {Columns: []*types.Type{textType}, Keys: []Key{{}}},
		sqlstate.FeatureNotSupported:    {Columns: []*types.Type{textType}, Keys: []Key{{Collation: absent}}},
		sqlstate.InternalError:          {Columns: []*types.Type{textType}},
	} {
		if _, err := checkSort(t.Context(), t, memctx.NewPool(), config, nil, []int{0, 0}); !sqlstate.Is(err, code) {
			t.Errorf("got %v, want %s", err, code)
		}
	}
}

func openFiles() int { return len(must(os.ReadDir("/dev/fd"))) }

// eachMethod also checks that no file is left open, as checkSort does for memory.
func eachMethod(t *testing.T, test func(t *testing.T, config Config, rows []modelRow, cuts []int)) {
	const n = 12_000
	config, rows := numbered(t, textType, n, shortText)
	for _, c := range []struct{ limit, workMem int64 }{{-1, 1 << 30}, {500, 1 << 30}, {-1, minWorkMem}} {
		config.Limit, config.WorkMem = c.limit, c.workMem
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			before := openFiles()
			test(t, config, rows, []int{0, n - 500, n})
			if after := openFiles(); after > before {
				t.Errorf("%d files are left open", after-before)
			}
		})
	}
}

func TestMemoryLimitAtEveryStep(t *testing.T) {
	eachMethod(t, func(t *testing.T, config Config, rows []modelRow, cuts []int) {
		for limit := int64(0); ; limit += 8<<10 + limit/16 {
			_, err := checkSort(t.Context(), t, memctx.NewPool(memctx.WithLimit(limit)), config, rows, cuts)
			if err == nil && limit > 0 {
				return
			}
			if !errors.Is(err, memctx.ErrLimit) {
				t.Fatalf("limit %d: got %v", limit, err)
			}
		}
	})
}

// countdown is cancelled from its n'th poll on.
type countdown struct {
	context.Context
	polls atomic.Int64
}

func (c *countdown) Err() error {
	if c.polls.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancelAtEveryStep(t *testing.T) {
	eachMethod(t, func(t *testing.T, config Config, rows []modelRow, cuts []int) {
		pool := memctx.NewPool()
		for polls := int64(0); ; polls++ {
			ctx := &countdown{Context: t.Context()}
			ctx.polls.Store(polls)
			_, err := checkSort(ctx, t, pool, config, rows, cuts)
			if err == nil && ctx.polls.Load() >= 0 {
				return
			}
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("after %d polls: got %v", polls, err)
			}
		}
	})
}

// A limit on the size of files stands in for a full disk.
func TestFullDisk(t *testing.T) {
	var original syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &original); err != nil {
		t.Fatal(err)
	}
	// The limit is the whole process's, so it leaves room for the test runner's own files.
	const n, fileLimit = 3000, 8 << 20
	wide := types.Datum{Bytes: make([]byte, 2*fileLimit/n)}
	config, rows := numbered(t, textType, n, func(*rand.Rand, int) types.Datum { return wide })
	config.WorkMem = minWorkMem
	before := openFiles()
	lowered := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: fileLimit, Max: original.Max})
	_, err := checkSort(t.Context(), t, memctx.NewPool(), config, rows, []int{0, n - 100, n})
	if err := errors.Join(lowered, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &original)); err != nil {
		t.Fatal(err)
	}
	if after := openFiles(); !sqlstate.Is(err, sqlstate.DiskFull) || after > before {
		t.Errorf("got %v, and %d files are left open", err, after-before)
	}
}

// Damaged values need not have a consistent order, but must not derail the sort.
func TestInconsistentOrderLosesNoRows(t *testing.T) {
	const n = 3 * shareRows
	config, rows := numbered(t, textType, n, shortText)
	mem := memctx.NewPool().NewContext("test", memctx.General)
	defer mem.Delete()
	s := must(New(mem, config, 3))
	defer s.Close()
	s.order.keys[0].scheme = opaqueScheme
	s.order.keys[0].comparer = func(a, b types.Datum) int { return (len(a.Bytes)+2*len(b.Bytes))%3 - 1 }
	if err := feedAll(t.Context(), s, config.Columns, rows, []int{0, n / 4, n / 2, n}); err != nil {
		t.Fatal(err)
	}
	seen := make([]bool, n)
	reader := must(s.NewReader())
	for given := must(reader.Next(t.Context())); given != nil; given = must(reader.Next(t.Context())) {
		for _, row := range given {
			seen[reader.Columns()[1].Words[row]] = true
		}
	}
	if lost := slices.Index(seen, false); lost >= 0 {
		t.Errorf("row %d was lost", lost)
	}
}
