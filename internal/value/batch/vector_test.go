package batch

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func TestFirst(t *testing.T) {
	if got := First(3); !slices.Equal(got, Rows{0, 1, 2}) {
		t.Errorf("First(3) = %v", got)
	}
	_ = append(First(3), 9)
	if all := First(Capacity); all[3] != 3 || all[Capacity-1] != Capacity-1 {
		t.Error("appending changed the shared positions")
	}
}

func TestVectorAgainstModel(t *testing.T) {
	mem := memctx.NewPool().NewContext("test", memctx.Bump)
	defer mem.Delete()
	random := rand.New(rand.NewPCG(1, 1))
	for _, kind := range []types.Kind{types.Int8, types.Text} {
		source, copied := mustVector(t, mem, kind), mustVector(t, mem, kind)
		for round := range 60 {
			source.Reset()
			copied.Reset()
			// model has no entry for a NULL, and one round in three has no NULLs.
			model := map[uint16]types.Datum{}
			var rows, notNull Rows
			for _, row := range First(Capacity) {
				if random.IntN(2) == 0 {
					continue
				}
				rows = append(rows, row)
				if random.IntN(4) < round%3 {
					source.SetNull(row)
					continue
				}
				d := types.Datum{Word: random.Int64()}
				if !kind.InWord() {
					d = types.Datum{Bytes: []byte{byte(d.Word)}}
				}
				source.Set(row, d)
				model[row], notNull = d, append(notNull, row)
			}
			copied.CopyRows(source, rows)
			checkVector(t, source, rows, notNull, model)
			checkVector(t, copied, rows, notNull, model)
		}
	}
}

func mustVector(t *testing.T, mem *memctx.Context, kind types.Kind) *Vector {
	t.Helper()
	v, err := NewVector(mem, kind)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func checkVector(t *testing.T, v *Vector, rows, notNull Rows, model map[uint16]types.Datum) {
	t.Helper()
	for _, row := range rows {
		if want, present := model[row]; v.IsNull(row) == present || present && !reflect.DeepEqual(v.Datum(row), want) {
			t.Fatalf("row %d: got %v (NULL: %v), want %v", row, v.Datum(row), v.IsNull(row), want)
		}
	}
	if v.HasNulls() != (len(notNull) < len(rows)) {
		t.Fatalf("HasNulls() = %v with %d NULLs", v.HasNulls(), len(rows)-len(notNull))
	}
	inPlace := slices.Clone(rows)
	if !slices.Equal(v.NotNull(rows, nil), notNull) || !slices.Equal(v.NotNull(inPlace, inPlace), notNull) {
		t.Fatal("NotNull keeps the wrong rows")
	}
}
