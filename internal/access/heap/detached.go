package heap

import (
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// What follows serves tuples that come from the WAL, and lie in no page of their table.

// heapHasExternal is the bit of t_infomask that says that a tuple has TOAST pointers.
const heapHasExternal heappage.Infomask = 0x0004

// AppendPointers appends the TOAST pointers in a tuple's columns, but for the dropped ones.
func (t *Table) AppendPointers(pointers []attr.Pointer, tuple heappage.Tuple) ([]attr.Pointer, error) {
	if tuple.Infomask()&heapHasExternal == 0 {
		return pointers, nil
	}
	bitmap, ok := tuple.NullBitmap()
	if !ok {
		return nil, errBadHeader
	}
	start, end := 0, tuple.DataOffset()
	for i := range min(tuple.Attributes(), len(t.Columns)) {
		if bitmap != nil && !attr.Present(bitmap, i) {
			continue
		}
		column := &t.Columns[i]
		start, end = column.Span(tuple, end)
		if end > len(tuple) {
			return nil, errOverrun
		}
		if column.Length != attr.Varlena || column.Type == nil {
			continue
		}
		if form, body := attr.Open(tuple[start:end]); form == attr.External {
			pointer, err := attr.DecodePointer(body)
			if err != nil {
				return nil, err
			}
			pointers = append(pointers, pointer)
		}
	}
	return pointers, nil
}

// DecodeAll is Decode with no bound on the detoasted bytes, for a caller that has set its own.
func (d *Decoder) DecodeAll(tuples *Tuples, rows batch.Rows, mem *memctx.Context) error {
	done, err := d.Decode(tuples, rows, mem)
	if err != nil {
		return err
	}
	for _, row := range rows[done:] {
		if err := d.walk(tuples.At(int(row)), row, mem); err != nil {
			at := tuples.TIDs[row]
			return d.table.Pages.Damage(at.Block(), AtLine(int(at.Offset()), err))
		}
	}
	return nil
}

// Value decodes one column of a tuple, by its number. Any bytes live in mem, or in the tuple.
func (t *Table) Value(tuple heappage.Tuple, number int, mem *memctx.Context) (value types.Element, err error) {
	bitmap, ok := tuple.NullBitmap()
	if !ok {
		return value, errBadHeader
	}
	if number > tuple.Attributes() || bitmap != nil && !attr.Present(bitmap, number-1) {
		return types.Element{Null: true}, nil
	}
	start, end := 0, tuple.DataOffset()
	for i := 0; i < number && end <= len(tuple); i++ {
		if bitmap == nil || attr.Present(bitmap, i) {
			start, end = t.Columns[i].Span(tuple, end)
		}
	}
	if end > len(tuple) {
		return value, errOverrun
	}
	column, stored := &t.Columns[number-1], []byte(tuple[start:end])
	if column.Length == attr.Varlena {
		form, body := attr.Open(stored)
		if stored, err = Detoast(form, body, t.Toast, mem); err != nil {
			return value, err
		}
	}
	value.Datum, err = column.Type.Load(stored)
	return value, err
}
