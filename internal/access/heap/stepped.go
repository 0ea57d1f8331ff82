package heap

import (
	"math/bits"
	"slices"

	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A value is found by stepping over the ones before it. The usual tuples do that
// together, in lanes, and each wanted column is loaded as they pass it.

// step is a column's layout, packed for the loop that steps over it.
type step struct {
	// length is 0 for a varlena, and padding one less than the alignment.
	length, padding uint32
	// bit is its own in the null bitmap. Beyond bitmapColumns, where no tuple with a NULL is stepped, any will do.
	bit    uint64
	wanted *field
	// passes counts the headers, varlenas and wanted columns up to this one.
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
	columns := d.table.Columns[:d.stored[len(d.stored)-1].index+1]
	d.steps = slices.Grow(d.steps[:0], len(columns))
	for i := range columns {
		c := &columns[i]
		if c.Length == attr.CString {
			d.steps = d.steps[:0]
			return
		}
		d.steps = append(d.steps, step{length: uint32(max(c.Length, 0)), padding: uint32(c.Align - 1), bit: 1 << (i % bitmapColumns)})
	}
	for i := range d.stored {
		f := &d.stored[i]
		if f.column.Length == attr.Varlena && f.vector.Words != nil {
			d.steps = d.steps[:0]
			return
		}
		d.steps[f.index].wanted = f
	}
	d.passes = 1
	for i := range d.steps {
		column := &d.steps[i]
		d.passes += batch.Bit(column.length == 0) + batch.Bit(column.wanted != nil)
		column.passes = d.passes
	}
}

// decodeStepped returns the rows that it could not serve: those older than a wanted column, or where one is toasted or damaged.
func (d *Decoder) decodeStepped(tuples *Tuples, rows batch.Rows) batch.Rows {
	l := &tuples.lanes
	d.irregular = d.irregular[:0]
	for i := range d.stored {
		d.stored[i].scaled = unbegun
	}
	for rest := rows; len(rest) > 0; rest = rest[l.count:] {
		together := rest[:min(len(rest), laneCount)]
		l.begin(tuples, together, len(d.steps))
		// The prefetching that these tuples pay for is spread over the passes, so that none waits for it.
		due, paid := len(together)/tuplesPerStride, 0
		for i := range d.steps {
			column := &d.steps[i]
			for ; paid*d.passes < due*column.passes; paid++ {
				tuples.lookAhead()
			}
			l.over(column)
			if column.wanted != nil {
				column.wanted.take(tuples, together)
			}
		}
		for overrun := l.overrun(); overrun != 0; overrun &= overrun - 1 {
			d.irregular = append(d.irregular, together[bits.TrailingZeros64(overrun)])
		}
	}
	regular := rows
	if len(d.irregular) > 0 {
		d.regular = rows.AppendExcept(d.regular[:0], d.irregular)
		regular = d.regular
	}
	for i := range d.stored {
		if !d.stored[i].finish(regular, len(d.irregular) == 0, &d.present) {
			return rows // The walk will say what is wrong, and where.
		}
	}
	return d.irregular
}

// take notes the values that the lanes have just passed: their words, or else their bytes. A lost row gets nonsense.
func (f *field) take(tuples *Tuples, rows batch.Rows) {
	l := &tuples.lanes
	switch {
	case f.word.isPlain:
		words := tuples.wordsFor(f.vector.Words, rows)
		fastest.lastWords(l, words, f.word.shift, f.word.sign)
		tuples.place(words, f.vector.Words, rows)
	case f.column.Length > 0:
		f.takeFixed(l, rows)
	default:
		l.takeVarlenas((*[batch.Capacity][]byte)(f.vector.Bytes), rows)
		if f.decimals != nil && f.scaled != unfit {
			f.takeDecimals(tuples, rows)
		}
	}
	if absent := l.absent & l.all(); absent != 0 {
		nulls := f.vector.NullFlags()
		for ; absent != 0; absent &= absent - 1 {
			nulls[rows[bits.TrailingZeros64(absent)]] = true
		}
	}
}

// wordsFor returns where the lanes' words should go on their way to some rows of a vector: straight there, if they can.
func (t *Tuples) wordsFor(vector []int64, rows batch.Rows) *[laneCount]int64 {
	if len(rows) == laneCount && rows.IsRun() {
		return (*[laneCount]int64)(vector[rows[0]:])
	}
	return &t.words
}

// place takes words the rest of that way.
func (t *Tuples) place(words *[laneCount]int64, vector []int64, rows batch.Rows) {
	if words != &t.words {
		return
	}
	to := (*[batch.Capacity]int64)(vector)
	for i, row := range rows {
		to[row%batch.Capacity] = words[i%laneCount]
	}
}

// takeFixed loads values of fixed length that are more than an integer's bits. It gives up on a row whose value is invalid.
func (f *field) takeFixed(l *lanes, rows batch.Rows) {
	for i, row := range rows {
		t, end := l.tuple(i), int(l.at(i))
		if end > len(t) || l.absent>>i&1 != 0 {
			continue
		}
		value, err := f.column.Type.Load(t[end-f.column.Length : end])
		f.vector.Set(row, value)
		if err != nil {
			l.offsets[i] = lost
		}
	}
}

// scaling says how far a batch's numerics have turned out to fit the form of Decimals.
type scaling uint8

const (
	unbegun scaling = iota
	fitting
	unfit
)

func (f *field) takeDecimals(tuples *Tuples, rows batch.Rows) {
	l, d := &tuples.lanes, f.decimals
	wanted := l.all() &^ l.absent &^ l.overrun()
	if wanted == 0 {
		return
	}
	if f.scaled == unbegun {
		f.scaled = fitting
		d.Begin(f.vector.Bytes[rows[bits.TrailingZeros64(wanted)]])
	}
	words := tuples.wordsFor(d.Coefficients, rows)
	fastest.lastWords(l, words, 0, 0)
	left := d.DecodeShort(words, &l.sizes, wanted)
	tuples.place(words, d.Coefficients, rows)
	if !d.ReadLeft(f.vector.Bytes, rows, left) {
		f.scaled = unfit
	}
}

// finish reports whether the varlenas that take has noted for some rows are valid. whole says that the batch has no other rows.
func (f *field) finish(rows batch.Rows, whole bool, scratch *batch.Rows) bool {
	v, t := f.vector, f.column.Type
	if f.scaled == fitting && whole {
		v.SetDecimals(f.decimals)
	}
	if f.column.Length > 0 || f.scaled == fitting || t.Kind == types.Text || t.Kind == types.Bpchar || t.Kind == types.Bytea {
		return true
	}
	if v.HasNulls() {
		*scratch = v.NotNull(rows, *scratch)
		rows = *scratch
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
