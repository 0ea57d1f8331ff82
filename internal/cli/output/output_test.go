package output

import (
	"io"
	"testing"

	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// What the formats print is compared with PostgreSQL in the parent package.

// begin returns a Writer that is past any rows it holds back, and a full batch for it.
func begin(t testing.TB, format Format) (*Writer, *batch.Batch) {
	int4 := &types.Type{OID: types.Int4OID, Kind: types.Int4, Length: 4, Align: 4}
	columns := []conn.Column{
		{Name: "id", Type: int4},
		{Name: "at", Type: &types.Type{Kind: types.TimestampTZ}},
		{Name: "note", Type: &types.Type{Kind: types.Text}},
		{Name: "pair", Type: &types.Type{Kind: types.Array, Element: int4}},
	}
	pair, err := columns[3].Type.Parse("{123,1123}", types.NoModifier, &types.Style{})
	if err != nil {
		t.Fatal(err)
	}
	words, notes, pairs := &batch.Vector{}, &batch.Vector{}, &batch.Vector{}
	for i := range int64(batch.Capacity) {
		words.Words = append(words.Words, i*7919)
		notes.Bytes = append(notes.Bytes, []byte("a \"café\",\nthen"))
		pairs.Bytes = append(pairs.Bytes, pair.Bytes)
	}
	rows := &batch.Batch{Columns: []*batch.Vector{words, words, notes, pairs}, Rows: batch.First(batch.Capacity)}

	w := New(format, io.Discard, nil)
	if err := w.Begin(columns, &types.Style{}); err != nil {
		t.Fatal(err)
	}
	for range 1 + maxHeldRows/batch.Capacity {
		write(t, w, rows)
	}
	return w, rows
}

func write(t testing.TB, w *Writer, rows *batch.Batch) {
	if err := w.Rows(rows); err != nil {
		t.Fatal(err)
	}
}

func TestStreamingAllocatesNothing(t *testing.T) {
	for _, format := range []Format{Table, CSV, JSONL, Copy} {
		w, rows := begin(t, format)
		if allocations := testing.AllocsPerRun(1, func() {
			for range 50 {
				write(t, w, rows)
			}
		}); allocations != 0 {
			t.Errorf("%s: %v allocations in 50 batches", format, allocations)
		}
	}
}

func BenchmarkBatch(b *testing.B) {
	for _, format := range Formats {
		b.Run(string(format), func(b *testing.B) {
			w, rows := begin(b, format)
			for b.Loop() {
				write(b, w, rows)
			}
		})
	}
}
