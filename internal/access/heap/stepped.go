package heap

import (
	"slices"

	"github.com/pgsift/pgsift/internal/format/attr"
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
	length, padding uint32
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
		d.steps = append(d.steps, step{length: uint32(max(c.Length, 0)), padding: uint32(c.Align - 1)})
	}
}

// decodeStepped returns the rows that it could not serve: those older than a wanted column, or where one is toasted or damaged.
func (d *Decoder) decodeStepped(tuples *Tuples, rows batch.Rows) batch.Rows {
	scratch := tuples.spansFor(len(d.stored))
	for i, f := range d.stored {
		d.steps[f.index].spans = &scratch[i]
	}
	d.regular, d.irregular = d.regular[:0], d.irregular[:0]
	s := &tuples.stepper
	for together := range slices.Chunk(rows, stepperRows) {
		s.locate(tuples, together, d.steps)
		d.regular, d.irregular = s.divide(d.regular, d.irregular)
	}
	for i := range d.stored {
		if !d.stored[i].loadSpans(tuples, d.regular, &scratch[i]) {
			return rows // The walk will say what is wrong, and where.
		}
	}
	return d.irregular
}

// loadSpans fills the field's vector, and reports whether all the values are valid.
func (f *field) loadSpans(tuples *Tuples, rows batch.Rows, spans *[batch.Capacity]span) bool {
	v, kind := f.vector, f.column.Type.Kind
	if shape := f.word; shape.mask != 0 {
		words := (*[batch.Capacity]int64)(v.Words)
		for _, row := range rows {
			if at := spans[row%batch.Capacity]; at.start == 0 {
				v.SetNull(row)
			} else {
				words[row%batch.Capacity] = shape.load(tuples.Tuples[row%batch.Capacity], int(at.end))
			}
		}
		return true
	}
	isBytes := f.column.Length == attr.Varlena && (kind == types.Text || kind == types.Bpchar || kind == types.Bytea)
	for _, row := range rows {
		switch t, at := tuples.Tuples[row%batch.Capacity], spans[row%batch.Capacity]; {
		case at.start == 0:
			v.SetNull(row)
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
