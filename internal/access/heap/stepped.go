package heap

import (
	"slices"

	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Behind a column of varying length, values must be found by stepping over the ones before.
// The usual tuples do that together, and each wanted column is loaded as they pass it.

// maxSteps is how many columns one word of the null bitmap covers.
const maxSteps = 64

// step is a column's layout, packed for the loop that steps over it.
type step struct {
	// length is 0 for a varlena, and padding one less than the alignment.
	length, padding uint32
	wanted          *field
	// passes counts the varlenas and wanted columns up to this one.
	passes int
}

func (d *Decoder) canStep() bool {
	if !d.planned {
		d.planned = true
		d.planSteps()
	}
	return len(d.steps) > 0
}

// planSteps sets steps for the wanted columns, or leaves it empty if they are beyond this path.
func (d *Decoder) planSteps() {
	d.steps = d.steps[:0]
	if len(d.stored) == 0 || d.stored[len(d.stored)-1].index >= maxSteps {
		return
	}
	columns := d.table.Columns[:d.stored[len(d.stored)-1].index+1]
	d.steps = slices.Grow(d.steps, len(columns))
	for i := range columns {
		c := &columns[i]
		if c.Length == attr.CString {
			d.steps = d.steps[:0]
			return
		}
		d.steps = append(d.steps, step{length: uint32(max(c.Length, 0)), padding: uint32(c.Align - 1)})
	}
	for i := range d.stored {
		f := &d.stored[i]
		if d.steps[f.index].wanted = f; f.column.Length == attr.Varlena && f.vector.Words != nil {
			d.steps = d.steps[:0]
			return
		}
	}
	d.passes = 0
	for i := range d.steps {
		column := &d.steps[i]
		d.passes += batch.Bit(column.length == 0) + batch.Bit(column.wanted != nil)
		column.passes = d.passes
	}
}

// decodeStepped returns the rows that it could not serve: those older than a wanted column, or where one is toasted or damaged.
// whole says that the batch has no other rows.
func (d *Decoder) decodeStepped(tuples *Tuples, rows batch.Rows, whole bool) batch.Rows {
	s := &tuples.stepper
	d.irregular = d.irregular[:0]
	for together := range slices.Chunk(rows, stepperRows) {
		s.begin(tuples, together, len(d.steps))
		// The prefetching that these tuples pay for is spread over the passes, so that none waits for it.
		due, paid := (len(together)+tuplesPerStride-1)/tuplesPerStride, 0
		for i := range d.steps {
			column, bit := &d.steps[i], uint64(1)<<i
			for ; paid*d.passes < due*column.passes; paid++ {
				tuples.lookAhead()
			}
			if s.over(column, bit); column.wanted != nil {
				column.wanted.take(s, bit)
			}
		}
		d.irregular = s.appendLost(d.irregular)
	}
	regular := rows
	if len(d.irregular) > 0 {
		d.regular = rows.AppendExcept(d.regular[:0], d.irregular)
		regular = d.regular
	}
	for i := range d.stored {
		if !d.stored[i].finish(regular, whole && len(d.irregular) == 0, &d.present) {
			return rows // The walk will say what is wrong, and where.
		}
	}
	return d.irregular
}

// take notes the values that a stepper has just passed: their words, or else their bytes. A lost row gets nonsense.
func (f *field) take(s *stepper, bit uint64) {
	lanes := s.lanes
	switch {
	case f.word.mask != 0:
		words, shape := (*[batch.Capacity]int64)(f.vector.Words), f.word
		for i := range lanes {
			l := &lanes[i]
			if end := s.at(l); end <= l.length {
				words[l.row%batch.Capacity] = shape.of(l.wordBefore(end))
			}
		}
	case f.column.Length > 0:
		f.takeFixed(s, bit)
	default:
		values := (*[batch.Capacity][]byte)(f.vector.Bytes)
		for i := range lanes {
			if l := &lanes[i]; l.offset <= l.length {
				values[l.row%batch.Capacity] = l.bytes()[l.start:l.offset]
			}
		}
	}
	if s.everywhere&bit == 0 {
		nulls := f.vector.NullFlags()
		for i := range lanes {
			nulls[lanes[i].row] = lanes[i].present&bit == 0
		}
	}
}

// takeFixed loads values of fixed length that are more than an integer's bits. It gives up on a row whose value is invalid.
func (f *field) takeFixed(s *stepper, bit uint64) {
	for i := range s.lanes {
		l := &s.lanes[i]
		end := s.at(l)
		if end > l.length || l.present&bit == 0 {
			continue
		}
		value, err := f.column.Type.Load(l.bytes()[int(end)-f.column.Length : end])
		if f.vector.Set(l.row, value); err != nil {
			l.offset = lost
		}
	}
}

// finish reports whether the varlenas that take has noted for some rows are valid. whole says that the batch has no other rows.
func (f *field) finish(rows batch.Rows, whole bool, scratch *batch.Rows) bool {
	v, t := f.vector, f.column.Type
	if f.column.Length > 0 || t.Kind == types.Text || t.Kind == types.Bpchar || t.Kind == types.Bytea {
		return true
	}
	if v.HasNulls() {
		*scratch = v.NotNull(rows, *scratch)
		rows = *scratch
	}
	if f.decimals != nil && whole {
		if decimals := v.Decimals(rows, f.decimals); decimals != nil {
			v.SetDecimals(decimals)
			return true
		}
	}
	for _, row := range rows {
		value, err := t.Load(v.Bytes[row])
		if err != nil {
			return false
		}
		v.Set(row, value)
	}
	return true
}
