package routine

import (
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// cast converts one value at a time, as an assignment does.
type cast struct {
	from, to typed
	operand  *batch.Vector
	program  eval.Program
}

// fits reports whether a value of one type is one of another as it is.
func (from typed) fits(to typed) bool {
	return from.t == to.t && (to.modifier < 0 || to.modifier == from.modifier)
}

// convert returns a value in another type. The result lasts until the next statement, or as long as v.
func (f *frame) convert(v value, to typed) (types.Element, error) {
	if v.fits(to) || v.Null && to.t.Underlying == nil {
		return v.Element, nil
	}
	if v.Null {
		v.typed = bare(to.t.Base())
	}
	c, err := f.castFor(v.typed, to)
	if err != nil {
		return null, err
	}
	c.operand.Reset()
	c.operand.Store(0, v.Element)
	if err := c.program.Run(batch.First(1)); err != nil {
		return null, err
	}
	return c.program.Out.Element(0), nil
}

func (f *frame) castFor(from, to typed) (*cast, error) {
	for i := range f.casts {
		if c := &f.casts[i]; c.from == from && c.to == to {
			return c, nil
		}
	}
	operand := expr.New(expr.Column, from.t)
	operand.Slot, operand.Modifier = len(f.vars), from.modifier
	if !from.t.Kind.InWord() {
		operand.Slot++
	}
	converted, err := bind.Assignment(f.env.Bind, operand, to.t, to.modifier)
	if err != nil {
		return nil, err
	}
	program, err := f.compiler.Compile(converted)
	if err != nil {
		return nil, err
	}
	f.casts = append(f.casts, cast{from, to, f.inputs[operand.Slot], program})
	return &f.casts[len(f.casts)-1], nil
}

// nullOf returns NULL, unless the type is a domain that forbids it.
func (f *frame) nullOf(to typed) (types.Element, error) {
	return f.convert(value{null, bare(to.t.Base())}, to)
}

// row is the values of a row's fields. Those of dropped fields mean nothing.
type row struct {
	t      *types.Type
	values []types.Element
}

// take returns the first field at or after a position that is not dropped, and the position after it. Past the end it gives NULL.
func (r row) take(position int) (value, int) {
	for ; position < len(r.values); position++ {
		if field := &r.t.Fields[position]; !field.Dropped {
			return value{r.values[position], typed{field.Type, field.Modifier}}, position + 1
		}
	}
	return value{null, unassigned}, position
}

// unpack takes a composite apart. NULL has a NULL in each field.
func unpack(v value) (_ row, err error) {
	r := row{t: v.t.Base()}
	if !v.Null {
		r.values, err = r.t.UnpackRecord(v.Bytes, make([]types.Element, 0, len(r.t.Fields)))
		return r, err
	}
	for range r.t.Fields {
		r.values = append(r.values, null)
	}
	return r, nil
}

// pack makes a composite of a row, which lasts until the next statement.
func (f *frame) pack(r row) (value, error) {
	const headerBytes, fieldBytes = 32, 16
	size := headerBytes
	for i := range r.values {
		size += fieldBytes + max(len(r.values[i].Bytes), r.t.Fields[i].Layout.Length)
	}
	room, err := f.scratch.Alloc(size)
	if err != nil {
		return value{}, err
	}
	packed, err := r.t.AppendRecord(room[:0], r.values)
	return value{types.Element{Datum: types.Datum{Bytes: packed}}, bare(r.t)}, err
}

// convertRow makes a composite of a row, field by field. Those that it lacks are NULL, and those that are left over are dropped.
func (f *frame) convertRow(from row, to *types.Type) (types.Element, error) {
	converted := from
	if from.t != to.Base() {
		var room [16]types.Element
		converted = row{to.Base(), room[:0]}
		position := 0
		for i := range to.Fields {
			field, e := &to.Fields[i], null
			if !field.Dropped {
				var v value
				var err error
				v, position = from.take(position)
				e, err = f.convert(v, typed{field.Type, field.Modifier})
				if err != nil {
					return null, err
				}
			}
			converted.values = append(converted.values, e)
		}
	}
	packed, err := f.pack(converted)
	if err != nil {
		return null, err
	}
	return f.convert(packed, bare(to))
}
