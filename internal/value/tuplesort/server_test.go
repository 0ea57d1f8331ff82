//go:build cgo && linux

package tuplesort

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// The last column numbers the rows. Every other has NULLs and duplicates.
const createSamples = `select setseed(0.5);
create table samples as select
	nullif(random(0, 3), 0) as c0,
	(array['0', '-0', 'NaN', 'Infinity', '-Infinity', null, random() - 0.5]::float8[])[random(1, 7)] as c1,
	(array['0.00', 'NaN', 'Infinity', '-Infinity', null, random(-9.9, 9.9), 1 + random(0, 9) * 1e-20]::numeric[])[random(1, 7)] as c2,
	nullif(repeat('shared start ', random(0, 1)) || substr('aAéB b-Éa ', random(1, 10), random(0, 4)), 'a') as c3,
	nullif(substr(E'a \t A  b', random(1, 8), random(0, 8)), 'b')::char(9) as c4,
	nullif(random(-2, 2), 2) * interval '1 month' + random(-2, 2) * interval '720 hours' as c5,
	nullif(md5(random(0, 99)::text), md5('0'))::uuid as c6,
	id::int8
from generate_series(0, 2999) id`

func TestAgainstServer(t *testing.T) {
	conn := pgtest.Start(t, pgtest.Locale("en_US.UTF-8")).Connect(t, "postgres")
	if path := pgtest.LocalePath(t); path != "" {
		t.Setenv("LOCPATH", path)
	}
	must(conn.Query(createSamples))
	english := collation.New(collation.Spec{
		Name: "default", Provider: 'c', Collate: "en_US.UTF-8", Ctype: "en_US.UTF-8", Deterministic: true,
		Version: *must(conn.Query("select datcollversion from pg_database where datname = 'postgres'")).Rows[0][0],
	})
	columns, rows := parseRows(must(conn.Query("select * from samples order by id")))
	random, temp := rand.New(rand.NewPCG(3, 3)), spill.NewFolder(t.TempDir())
	for range 60 {
		config := Config{Columns: columns, Limit: pick[int64](random, 3000, 3000, 40), WorkMem: pick[int64](random, 0, 1<<30), Temp: temp}
		var orderBy strings.Builder
		for range 1 + random.IntN(3) {
			key := Key{random.IntN(len(columns) - 1), pick(random, true, false), pick(random, true, false), pick(random, english, collation.C)}
			config.Keys = append(config.Keys, key)
			orderBy.WriteString(keySQL(key, columns[key.Column].Kind) + ", ")
		}
		sql := fmt.Sprintf("select id from samples order by %s id limit %d", orderBy.String(), config.Limit)
		want := must(conn.Query(sql)).Rows
		got := sortedNumbers(t, config, rows, randomCuts(random, len(rows), 2))
		if len(got) != len(want) {
			t.Fatalf("%s: got %d rows, want %d", sql, len(got), len(want))
		}
		for i, id := range got {
			if strconv.FormatInt(id, 10) != *want[i][0] {
				t.Fatalf("%s: row %d is %d, want %s", sql, i, id, *want[i][0])
			}
		}
	}
}

func keySQL(key Key, kind types.Kind) string {
	var collate, direction, nulls string
	if kind == types.Text || kind == types.Bpchar {
		collate = fmt.Sprintf("collate %q", key.Collation.Name())
	}
	if key.Descending {
		direction = "desc"
	}
	if key.NullsFirst {
		nulls = "first"
	}
	return fmt.Sprintf("c%d %s %s nulls %s", key.Column, collate, direction, cmp.Or(nulls, "last"))
}

func parseRows(result pgtest.Result) (columns []*types.Type, rows []modelRow) {
	for _, oid := range result.TypeOIDs {
		columns = append(columns, &types.Type{OID: types.OID(oid), Kind: types.BuiltinKind(types.OID(oid))})
	}
	for _, texts := range result.Rows {
		row := make(modelRow, len(texts))
		for c, text := range texts {
			row[c].Null = text == nil
			if text != nil {
				row[c].Datum = must(columns[c].Parse(*text, types.NoModifier, &types.Style{}))
			}
		}
		rows = append(rows, row)
	}
	return columns, rows
}

// sortedNumbers returns the last column of the sort's output.
func sortedNumbers(t *testing.T, config Config, rows []modelRow, cuts []int) (numbers []int64) {
	mem := memctx.NewPool().NewContext("test", memctx.General)
	defer mem.Delete()
	s := must(New(mem, config, len(cuts)-1))
	defer s.Close()
	if err := feedAll(t.Context(), s, config.Columns, rows, cuts); err != nil {
		t.Fatal(err)
	}
	reader := must(s.NewReader())
	for given := must(reader.Next(t.Context())); given != nil; given = must(reader.Next(t.Context())) {
		numbers = append(numbers, reader.Columns()[len(config.Columns)-1].Words[:len(given)]...)
	}
	return numbers
}
