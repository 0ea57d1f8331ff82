package heap

import (
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// detoastBudget bounds a batch's detoasted bytes, give or take one row.
const detoastBudget = 2 << 20

// Target is a column to decode, by its number, and the vector that takes it.
type Target struct {
	Column int
	Vector *batch.Vector
	// Decimals is nil, or room for a numeric column's values as integers, which the vector then has too if they fit.
	Decimals *numeric.Decimals
}

// Decoder decodes some of a table's columns. It belongs to one goroutine.
type Decoder struct {
	table  *Table
	system []Target
	// stored is in column order.
	stored []field
	// skip is the count of leading columns that are not wanted and, with no NULLs, take skipBytes.
	skip, skipBytes int

	// steps is meaningful once planned is set.
	planned bool
	steps   []step
	// passes is that of the last step.
	passes int

	regular, irregular, present batch.Rows
	detoasted                   int
	rowToast                    rowToast
	printed                     []byte
}

// field is a stored column to decode.
type field struct {
	index    int
	column   *Column
	vector   *batch.Vector
	decimals *numeric.Decimals
	word     wordShape
	scaled   scaling
	// printer is made when salvage first needs it.
	printer types.Printer
}

// wordShape turns the eight bytes that end where a value ends into its word.
// A header precedes every value, so those bytes always lie within the tuple.
type wordShape struct {
	// isPlain is set if the value is an integer's bits and no more.
	isPlain bool
	// sign is the highest of those bits, or 0 if the integer has no sign.
	shift, sign uint64
}

func (s wordShape) load(tuple []byte, end int) int64 {
	return s.of(binary.LittleEndian.Uint64(tuple[end-8 : end]))
}

func (s wordShape) of(bytes uint64) int64 { return int64(bytes>>(s.shift&63) ^ s.sign - s.sign) }

func shapeOf(c *Column) wordShape {
	if c.Length != c.Type.Length {
		return wordShape{}
	}
	shift := uint64(64 - 8*c.Length)
	switch c.Type.Kind {
	case types.Int2, types.Int4, types.Int8, types.Float8, types.Date, types.Timestamp, types.TimestampTZ:
		return wordShape{true, shift, 1 << 63 >> shift}
	case types.ObjectID, types.RegName, types.XID, types.Char:
		return wordShape{true, shift, 0}
	default:
		return wordShape{}
	}
}

// Use points the Decoder at some distinct columns of a table, reusing its memory.
func (d *Decoder) Use(table *Table, targets []Target) {
	d.table, d.system, d.stored = table, d.system[:0], d.stored[:0]
	for _, t := range targets {
		if t.Column < 0 {
			d.system = append(d.system, t)
			continue
		}
		column := &table.Columns[t.Column-1]
		d.stored = append(d.stored, field{index: t.Column - 1, column: column, vector: t.Vector, decimals: t.Decimals, word: shapeOf(column)})
	}
	slices.SortFunc(d.stored, func(a, b field) int { return a.index - b.index })

	d.skip, d.skipBytes, d.planned = 0, 0, false
	for ; len(d.stored) > 0 && d.skip < d.stored[0].index && table.Columns[d.skip].Length > 0; d.skip++ {
		d.skipBytes = table.Columns[d.skip].Aligned(d.skipBytes) + table.Columns[d.skip].Length
	}
}

// Decode fills the targets for the first of rows, and returns how many that is:
// at least one, and all unless detoasted values grow large. Those live in mem.
func (d *Decoder) Decode(tuples *Tuples, rows batch.Rows, mem *memctx.Context) (int, error) {
	for _, t := range d.system {
		if t.Column != DeletedByColumn {
			d.decodeSystem(t, tuples, rows)
		} else if err := decodeDeletedBy(t.Vector, tuples, rows); err != nil {
			return 0, err
		}
	}
	for i := range d.stored {
		d.stored[i].vector.Reset()
	}
	if tuples.from != nil && tuples.from.careful() {
		return d.decodeCarefully(tuples, rows, mem)
	}
	if len(d.stored) == 0 {
		return len(rows), nil
	}
	walked := rows
	if len(rows) > 1 && d.canStep() {
		walked = d.decodeStepped(tuples, rows)
	}
	d.detoasted = 0
	for _, row := range walked {
		if err := d.walk(tuples.At(int(row)), row, mem); err != nil {
			at := tuples.TIDs[row]
			return 0, d.table.Pages.Damage(at.Block(), AtLine(int(at.Offset()), err))
		}
		if d.detoasted > detoastBudget {
			return slices.Index(rows, row) + 1, nil
		}
	}
	return len(rows), nil
}

var (
	errBadHeader    = sqlstate.Corrupt("its header is invalid")
	errNoToastTable = sqlstate.Corrupt("it has a TOAST pointer, but there is no TOAST table")
	errOverrun      = sqlstate.Corrupt("a value runs past its end")
)

// walk decodes one tuple by stepping over its values in turn.
func (d *Decoder) walk(t heappage.Tuple, row uint16, mem *memctx.Context) error {
	bitmap, ok := t.NullBitmap()
	if !ok {
		return errBadHeader
	}
	columns, count, index, offset := d.table.Columns, t.Attributes(), 0, t.DataOffset()
	if bitmap == nil {
		index, offset = d.skip, offset+d.skipBytes
	}
	for i := range d.stored {
		f := &d.stored[i]
		if f.index >= count {
			f.setMissing(row)
			continue
		}
		start := -1
		for index <= f.index {
			// The rare forms of value take the long way, one at a time.
			index, start, offset = stepOver(t, bitmap, columns[:f.index+1], index, offset)
			if index <= f.index {
				start, offset = columns[index].Span(t, offset)
				index++
			}
			if offset > len(t) {
				return errOverrun
			}
		}
		switch {
		case start < 0:
			f.vector.SetNull(row)
		case f.word.isPlain:
			f.vector.Words[row] = f.word.load(t, offset)
		default:
			if err := d.load(f, t[start:offset], row, d.table.Toast, mem); err != nil {
				return err
			}
		}
	}
	return nil
}

// stepOver passes the columns from index on, for as long as their values are
// NULL, of fixed length or have a one-byte header. It returns the next column, and
// the span of the last value, whose start is -1 for NULL. It calls nothing, so
// that its loop stays in registers.
func stepOver(t, bitmap []byte, columns []Column, index, offset int) (next, start, end int) {
	for ; uint(index) < uint(len(columns)); index++ {
		switch layout := columns[index].Layout; {
		case bitmap != nil && !attr.Present(bitmap, index):
			start = -1
		case layout.Length > 0:
			start = layout.Aligned(offset)
			offset = start + layout.Length
		case layout.Length == attr.Varlena && uint(offset) < uint(len(t)) && attr.ShortSize(t[offset]) > 0:
			start, offset = offset, offset+attr.ShortSize(t[offset])
		default:
			return index, start, offset
		}
	}
	return index, start, offset
}

func (f *field) setMissing(row uint16) {
	if f.column.Missing == nil {
		f.vector.SetNull(row)
	} else {
		f.vector.Set(row, *f.column.Missing)
	}
}

func (d *Decoder) load(f *field, stored []byte, row uint16, toast Toast, mem *memctx.Context) (err error) {
	if f.column.Length == attr.Varlena {
		form, body := attr.Open(stored)
		stored = body
		if form != attr.Plain {
			if stored, err = Detoast(form, body, toast, mem); err != nil {
				return err
			}
			d.detoasted += len(stored)
		}
	}
	value, err := f.column.Type.Load(stored)
	f.vector.Set(row, value)
	return err
}

// Detoast returns the value of an opened varlena. It lives in mem, or in the page.
func Detoast(form attr.Form, body []byte, toast Toast, mem *memctx.Context) ([]byte, error) {
	if form == attr.External {
		pointer, err := attr.DecodePointer(body)
		if err != nil {
			return nil, err
		}
		if toast == nil {
			return nil, errNoToastTable
		}
		if body, err = toast.Fetch(pointer, mem); err != nil || !pointer.Compressed {
			return body, err
		}
	}
	if form == attr.Plain {
		return body, nil
	}
	return attr.Decompress(body, mem.Alloc)
}

func (d *Decoder) decodeSystem(target Target, tuples *Tuples, rows batch.Rows) {
	target.Vector.Reset()
	words := target.Vector.Words
	for _, row := range rows {
		switch t := tuples.At(int(row)); target.Column {
		case CtidColumn:
			words[row] = int64(tuples.TIDs[row])
		case XminColumn:
			words[row] = int64(t.Xmin())
		case XmaxColumn:
			words[row] = int64(t.Xmax())
		case CminColumn, CmaxColumn:
			words[row] = int64(t.Command())
		case TableOIDColumn:
			words[row] = int64(d.table.OID)
		case OIDColumn:
			words[row] = 0
			if oid := t.OID(); oid != nil {
				words[row] = int64(binary.LittleEndian.Uint32(oid))
			}
		case TupleColumn:
			target.Vector.Bytes[row] = t
		case StateColumn:
			target.Vector.Bytes[row] = stateNames[tuples.from.shownState(tuples, row)]
		}
	}
}

func decodeDeletedBy(vector *batch.Vector, tuples *Tuples, rows batch.Rows) error {
	vector.Reset()
	for _, row := range rows {
		if tuples.from.stateOf(tuples, row) == xact.Current {
			vector.SetNull(row)
			continue
		}
		xid, err := tuples.from.judge.RemovedBy(tuples.At(int(row)))
		if err != nil {
			return err
		}
		vector.Words[row] = int64(xid)
	}
	return nil
}
