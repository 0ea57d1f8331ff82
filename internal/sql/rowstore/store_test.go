package rowstore

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

var columns = []*types.Type{{Kind: types.Int8}, {Kind: types.Text}}

func label(n int64) types.Element {
	length := int(n % 50)
	if n%3001 == 3000 {
		length = 2 * pageBytes
	}
	return types.Element{Datum: types.Datum{Bytes: []byte(strings.Repeat("x", length))}, Null: n%9 == 8}
}

// numbered returns a batch of n rows that are numbered from first.
func numbered(vectors []*batch.Vector, first int64, n int) *batch.Batch {
	vectors[1].Reset()
	for _, row := range batch.First(n) {
		vectors[0].Words[row] = first + int64(row)
		vectors[1].Store(row, label(first+int64(row)))
	}
	return &batch.Batch{Columns: vectors, Rows: batch.First(n)}
}

func expect(t *testing.T, n int64, number, text types.Element) {
	if want := label(n); number.Word != n || text.Null != want.Null || !want.Null && string(text.Bytes) != string(want.Bytes) {
		t.Fatalf("row %d is wrong: it has the number %d", n, number.Word)
	}
}

func must(t *testing.T, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

func TestReadersInterleaveWithAdd(t *testing.T) {
	for _, workMem := range []int64{0, 100 << 10, 1 << 30} {
		mem, random := memctx.NewPool().NewContext("test", memctx.Bump), rand.New(rand.NewPCG(1, 2))
		store := New(mem, Config{Columns: columns, WorkMem: workMem, Temp: spill.NewFolder(t.TempDir())})
		input, err := NewVectors(mem, columns)
		must(t, err)
		var readers [2]*Reader
		var read [2]int64
		for i := range readers {
			readers[i], err = store.NewReader(mem)
			must(t, err)
		}
		for range 2000 {
			switch i, action := random.IntN(2), random.IntN(100); {
			case action == 0:
				store.Reset()
				readers[0].Rewind()
				readers[1].Rewind()
				clear(read[:])
			case action < 3:
				readers[i].Rewind()
				read[i] = 0
			case action < 25:
				must(t, store.Add(numbered(input, store.Rows(), random.IntN(batch.Capacity+1)>>random.IntN(8))))
			default:
				rows, err := readers[i].Next()
				must(t, err)
				if rows == nil && read[i] != store.Rows() {
					t.Fatalf("the end came after %d rows of %d", read[i], store.Rows())
				}
				for _, row := range rows {
					expect(t, read[i], readers[i].Columns()[0].Element(row), readers[i].Columns()[1].Element(row))
					read[i]++
				}
			}
		}
		store.Close()
		mem.Delete()
	}
}

func TestArrayDropsItsFirstRows(t *testing.T) {
	mem, random := memctx.NewPool().NewContext("test", memctx.General), rand.New(rand.NewPCG(1, 2))
	defer mem.Delete()
	input, err := NewVectors(mem, columns)
	must(t, err)
	array, err := NewArray(mem, columns)
	must(t, err)
	var dropped int64
	for range 50 {
		b := numbered(input, dropped+int64(array.Len()), random.IntN(300))
		must(t, array.Append(b.Columns, b.Rows))
		n := random.IntN(array.Len() + 1)
		array.DropFirst(n)
		dropped += int64(n)
		for i := range uint32(array.Len()) {
			expect(t, dropped+int64(i), array.Element(0, i+1), array.Element(1, i+1))
		}
	}
}
