package heap

import (
	"reflect"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func testColumn(kind types.Kind, length, align int) Column {
	return Column{Layout: attr.Layout{Length: length, Align: align}, Type: &types.Type{Kind: kind, Length: length, Align: align}}
}

// anyRelation returns pages for errors to name.
func anyRelation(f *testing.F) *source.Relation {
	src, err := datadir.Open(pgtest.Start(f).Stop(f), datadir.Options{})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = src.Close() })
	const pgDatabase = 1262
	pages, err := src.Relation(source.Locator{Tablespace: source.GlobalTablespace, File: pgDatabase})
	if err != nil {
		f.Fatal(err)
	}
	return pages
}

// FuzzDecoder requires that a column's value does not depend on which others
// are wanted, though that chooses the way in which it is found.
func FuzzDecoder(f *testing.F) {
	table := &Table{Pages: anyRelation(f), Columns: []Column{
		testColumn(types.Int2, 2, 2), testColumn(types.Int8, 8, 8), testColumn(types.Char, 1, 1), testColumn(types.ObjectID, 4, 4),
		testColumn(types.Text, attr.Varlena, 4), testColumn(types.Float4, 4, 4), testColumn(types.Numeric, attr.Varlena, 4),
	}}
	table.Columns[3].Missing = &types.Datum{Word: 7}
	for _, wanted := range []uint8{0x02, 0x0A, 0x08, 0x31} {
		f.Add([]byte("\x07\x00\x00\x09\x18\x00\xff\xff......8 bytes.\xff...oid\xff\x09abcreal\x07\x00\x80"), wanted)
		f.Add([]byte("\x07\x00\x01\x09\x18\x128 bytes.\x36\x00\x00\x00\x14\x00\x00\x00\x02a\x0f\x01\x01"), wanted)
		f.Add([]byte("\x01\x00\x00\x09\x18\x00\xff\xff"), wanted)
	}
	mem, tuples := memctx.NewPool().NewContext("test", memctx.Bump), new(Tuples)
	defer mem.Delete()
	f.Fuzz(func(t *testing.T, fromInfomask []byte, wanted uint8) {
		defer mem.Reset()
		tuples.Set(0, append(append([]byte("xminxmaxcid.ctid.."), fromInfomask...), make([]byte, 6)...), 0)
		tuples.Set(1, tuples.At(0), 0)
		// One row is walked, and two are stepped.
		decode := func(wanted uint8, rows int) (map[int]types.Element, error) {
			var targets []Target
			for i, column := range table.Columns {
				if vector, err := batch.NewVector(mem, column.Type.Kind); err != nil {
					t.Fatal(err)
				} else if wanted>>i&1 == 1 {
					targets = append(targets, Target{Column: i + 1, Vector: vector})
				}
			}
			var d Decoder
			d.Use(table, targets)
			if _, err := d.Decode(tuples, batch.First(rows), mem); err != nil {
				return nil, err
			}
			values := map[int]types.Element{}
			for _, target := range targets {
				values[target.Column] = target.Vector.Element(0)
			}
			return values, nil
		}
		all, allErr := decode(0xFF, 1)
		some, err := decode(wanted, 2)
		if err != nil && (allErr == nil || !sqlstate.Is(err, sqlstate.DataCorrupted)) {
			t.Fatalf("got %v, and with every column %v", err, allErr)
		}
		for column, value := range some {
			if allErr == nil && !reflect.DeepEqual(value, all[column]) {
				t.Fatalf("column %d is %v, and with every column %v", column, value, all[column])
			}
		}
	})
}
