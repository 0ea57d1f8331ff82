package heap

import (
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Behind a column of varying length, values must be found by stepping over the ones before. The
// usual tuples take two passes: one that only notes where the values lie, and then one for each column.

// maxSteps is how many columns one word of the null bitmap covers.
const maxSteps = 64

// step is a column's layout, packed for the loop that steps over it.
type step struct {
	// length is 0 for a varlena, and padding one less than the alignment.
	length, padding uint16
	// spans is set for a wanted column.
	spans *[batch.Capacity]span
}

// span is where a value lies in its tuple, without its header. That of a NULL is zero.
type span struct{ start, end uint16 }

// planSteps sets steps for the wanted columns, or leaves it empty if they are beyond this path.
func (d *Decoder) planSteps() {
	d.steps = d.steps[:0]
	if d.direct || d.stored[len(d.stored)-1].index >= maxSteps {
		return
	}
	for _, c := range d.table.Columns[:d.stored[len(d.stored)-1].index+1] {
		if c.Length == attr.CString {
			d.steps = d.steps[:0]
			return
		}
		d.steps = append(d.steps, step{length: uint16(max(c.Length, 0)), padding: uint16(c.Align - 1)})
	}
}

// decodeStepped returns the rows that it could not serve: those older than a wanted column, or where one is toasted or damaged.
func (d *Decoder) decodeStepped(tuples *Tuples, rows batch.Rows) batch.Rows {
	scratch := tuples.spansFor(len(d.stored))
	for i, f := range d.stored {
		d.steps[f.index].spans = &scratch[i]
	}
	d.regular, d.irregular = d.regular[:0], d.irregular[:0]
	for i, row := range rows {
		if i%tuplesPerStride == 0 {
			tuples.lookAhead()
		}
		if locate(tuples.Tuples[row%batch.Capacity], d.steps, row) {
			d.regular = append(d.regular, row)
		} else {
			d.irregular = append(d.irregular, row)
		}
	}
	for i := range d.stored {
		if !d.stored[i].loadSpans(tuples, d.regular, &scratch[i]) {
			return rows // The walk will say what is wrong, and where.
		}
	}
	return d.irregular
}

// locate notes where a tuple's wanted values lie, and reports whether all are plain and within it.
func locate(t heappage.Tuple, steps []step, row uint16) bool {
	present, regular := t.Presence(len(steps))
	if !regular {
		return false
	}
	offset := uint(t.DataOffset())
	for i := range steps {
		s, start := &steps[i], uint(0)
		switch aligned := (offset + uint(s.padding)) &^ uint(s.padding); {
		case present&1 == 0:
		case s.length > 0:
			start, offset = aligned, aligned+uint(s.length)
		case offset >= uint(len(t)):
			return false
		case t[offset]&1 == 1 && t[offset] != 1:
			start, offset = offset+1, offset+uint(t[offset]>>1)
		default:
			var plain bool
			if start, offset, plain = longValue(t, offset, s.padding); !plain && s.spans != nil || start == 0 {
				return false
			}
		}
		if present >>= 1; s.spans != nil {
			s.spans[row%batch.Capacity] = span{uint16(start), uint16(offset)}
		}
	}
	return offset <= uint(len(t))
}

// longValue locates a varlena that has no one-byte header. Its start is 0 if it does not fit.
//
//go:noinline
func longValue(t heappage.Tuple, offset uint, padding uint16) (start, end uint, plain bool) {
	first, last := attr.Layout{Length: attr.Varlena, Align: int(padding) + 1}.Span(t, int(offset))
	if last > len(t) {
		return 0, 0, false
	}
	form, body := attr.Open(t[first:last])
	return uint(last - len(body)), uint(last), form == attr.Plain
}

// loadSpans fills the field's vector, and reports whether all the values are valid.
func (f *field) loadSpans(tuples *Tuples, rows batch.Rows, spans *[batch.Capacity]span) bool {
	v, kind := f.vector, f.column.Type.Kind
	isBytes := f.column.Length == attr.Varlena && (kind == types.Text || kind == types.Bpchar || kind == types.Bytea)
	for _, row := range rows {
		switch t, at := tuples.Tuples[row%batch.Capacity], spans[row%batch.Capacity]; {
		case at.start == 0:
			v.SetNull(row)
		case f.word.mask != 0:
			v.Words[row] = f.word.load(t, int(at.end))
		case isBytes:
			v.Bytes[row] = t[at.start:at.end]
		default:
			value, err := f.column.Type.Load(t[at.start:at.end])
			if err != nil {
				return false
			}
			v.Set(row, value)
		}
	}
	return true
}
