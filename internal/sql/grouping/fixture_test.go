package grouping

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

const (
	smallWorkMem = 64 << 10
	largeWorkMem = 256 << 20
)

var (
	style        = &types.Style{ExtraFloatDigits: 1}
	boolType     = &types.Type{OID: types.BoolOID, Name: "bool", Kind: types.Bool, Length: 1, Align: 1}
	int8Type     = &types.Type{OID: types.Int8OID, Name: "int8", Kind: types.Int8, Length: 8, Align: 8}
	float8Type   = &types.Type{Name: "float8", Kind: types.Float8, Length: 8, Align: 8}
	intervalType = &types.Type{Name: "interval", Kind: types.Interval, Length: 16, Align: 8}
	textType     = varlena("text", types.Text, nil)
	bpcharType   = varlena("bpchar", types.Bpchar, nil)
	numericType  = varlena("numeric", types.Numeric, nil)
	numericsType = varlena("_numeric", types.Array, numericType)
)

func varlena(name string, kind types.Kind, element *types.Type) *types.Type {
	return &types.Type{Name: name, Kind: kind, Length: types.VarlenaLength, Align: 4, Element: element}
}

// spell returns one of the ways to write a type's nth value.
func spell(random *rand.Rand, t *types.Type, n int) string {
	variant := random.IntN(3)
	switch t.Kind {
	case types.Bool:
		return strconv.FormatBool(n%3 > 0)
	case types.Int8:
		return strconv.Itoa((n - 1) << (n % 2 * 40))
	case types.Float8:
		if n < 2 {
			return []string{"0", "-0", "0", "NaN", "-NaN", "NaN"}[3*n+variant]
		}
		return fmt.Sprint(float64(n*n) / 7)
	case types.Numeric:
		return strconv.Itoa(n) + []string{"", ".0", ".00"}[variant]
	case types.Interval:
		return fmt.Sprintf("%d days %d hours", n-variant, 24*variant)
	case types.Bpchar:
		return spell(random, textType, n) + strings.Repeat(" ", variant)
	case types.Array:
		return "{NULL," + spell(random, t.Element, n) + "}"
	}
	if n%4000 == 2 {
		return strings.Repeat("wide", 3000) + strconv.Itoa(n)
	}
	return strings.TrimPrefix(strconv.Itoa(n), "0") + strings.Repeat("x", n%37)
}

type row []types.Element

// randomRows draws each column from as many values as its count says, and NULL.
func randomRows(t testing.TB, random *rand.Rand, n int, columns []*types.Type, counts []int) []row {
	rows := make([]row, n)
	for r := range rows {
		rows[r] = make(row, len(columns))
		for c, column := range columns {
			var err error
			value := &rows[r][c]
			value.Null = random.IntN(20) == 0
			if !value.Null {
				value.Datum, err = column.Parse(spell(random, column, random.IntN(counts[c])), types.NoModifier, style)
			}
			check(t, err)
		}
	}
	return rows
}

func check(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

// call returns an aggregate with no modifiers.
func call(t testing.TB, signature string, result *types.Type, columns []*types.Type, args ...int) Aggregate {
	implementation, ok := builtin.LookupAggregate(signature)
	if !ok {
		t.Fatalf("no aggregate %s", signature)
	}
	site := &builtin.Site{Result: result, Collation: collation.C, Style: style}
	for _, column := range args {
		site.Args = append(site.Args, columns[column])
	}
	return Aggregate{Implementation: implementation, Site: site, Args: args, Filter: -1}
}

func (a Aggregate) distinct() Aggregate { a.Distinct = true; return a }

func (a Aggregate) where(column int) Aggregate { a.Filter = column; return a }

func (a Aggregate) by(order ...tuplesort.Key) Aggregate { a.Order = order; return a }

// fill puts the first of rows, at least one, at random positions of b, and returns the others.
func fill(random *rand.Rand, b *batch.Batch, rows []row) []row {
	for _, v := range b.Columns {
		v.Reset()
	}
	b.Rows = b.Rows[:0]
	size, gap := []int{1, 7, 300, batch.Capacity, batch.Capacity}[random.IntN(5)], 1+2*random.IntN(2)
	for at := random.IntN(gap); at < batch.Capacity && len(b.Rows) < size && len(rows) > 0; at += 1 + random.IntN(gap) {
		for c, value := range rows[0] {
			if value.Null {
				b.Columns[c].SetNull(uint16(at))
			} else {
				b.Columns[c].Set(uint16(at), value.Datum)
			}
		}
		b.Rows, rows = append(b.Rows, uint16(at)), rows[1:]
	}
	return rows
}

// load deals stretches of rows to the table's participants, which run concurrently. In an exchange, a stretch's number is its place.
func load(ctx context.Context, table *Table, rows []row, seed uint64) error {
	mem := memctx.NewPool().NewContext("input", memctx.Bump)
	defer mem.Delete()
	random, errs := rand.New(rand.NewPCG(seed, 0)), make([]error, len(table.sets))
	stretches := slices.Collect(slices.Chunk(rows, 1+len(rows)/(1+random.IntN(12))))
	takers := slice.Map(stretches, func([]row) int { return random.IntN(len(errs)) })
	columns, places := table.config.Columns, make([]uint64, len(errs))
	if table.config.Place != nil {
		columns = columns[:len(columns)-1]
		table.config.Place = func(participant int) uint64 { return places[participant] }
	}
	var running sync.WaitGroup
	for participant := range errs {
		running.Go(func() {
			random := rand.New(rand.NewPCG(seed, uint64(participant)))
			vectors, err := rowstore.NewVectors(mem.NewChild("vectors", memctx.Bump), columns)
			for place, share := range stretches {
				places[participant] = uint64(place)
				for b := (&batch.Batch{Columns: vectors}); err == nil && len(share) > 0 && takers[place] == participant; {
					share = fill(random, b, share)
					err = table.Add(ctx, participant, b)
				}
			}
			if err == nil {
				err = table.Seal(ctx, participant)
			}
			errs[participant] = err
		})
	}
	running.Wait()
	return errors.Join(errs...)
}

func appendText(t testing.TB, line []byte, column *types.Type, value types.Element) []byte {
	if value.Null {
		return append(line, "NULL|"...)
	}
	printer, err := column.Printer(style)
	check(t, err)
	line, err = printer(line, value.Datum)
	check(t, err)
	return append(line, '|')
}

func element(v *batch.Vector, at uint16) types.Element {
	return types.Element{Datum: v.Datum(at), Null: v.IsNull(at)}
}

// run groups rows in a pool, checks that it leaks nothing, and returns a line for each group.
func run(ctx context.Context, t testing.TB, pool *memctx.Pool, config Config, participants int, rows []row, seed uint64) (lines []string, stats Stats, err error) {
	if config.Temp == nil {
		config.Temp = spill.NewFolder(t.TempDir())
	}
	mem := pool.NewContext("query", memctx.Bump)
	defer func() {
		if used := pool.Stats().Used(); used != 0 {
			t.Errorf("%d bytes are still in use; the error was %v", used, err)
		}
	}()
	table, err := New(mem, config, participants)
	if err != nil {
		return nil, stats, err
	}
	defer table.Close()
	// The readers take turns, so each has a morsel in hand while the others read.
	readers := make([]*Reader, participants)
	for i := range readers {
		if readers[i], err = table.NewReader(); err != nil {
			return nil, stats, err
		}
	}
	for err = load(ctx, table, rows, seed); err == nil && len(readers) > 0; {
		var output batch.Rows
		reader := readers[0]
		readers = readers[1:]
		output, err = reader.Next(ctx)
		if output != nil {
			readers = append(readers, reader)
		}
		for _, at := range output {
			var line []byte
			for c, v := range reader.Columns() {
				if a := c - len(config.Keys); a < 0 {
					line = appendText(t, line, config.Columns[c], element(v, at))
				} else {
					line = appendText(t, line, config.Aggregates[a].Site.Result, element(v, at))
				}
			}
			lines = append(lines, string(line))
		}
	}
	return lines, table.Stats(), err
}
