package routine

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/eval"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plpgsql"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// target is a variable, or a part of one.
type target struct {
	variable *variable
	path     []part
	// err is why nothing can be assigned to it, or nil.
	err error
}

// part is a field, or else the element at some subscripts.
type part struct {
	field      string
	subscripts []*piece
	// indexes has their values.
	indexes []int64
}

func (f *frame) targets(list []plpgsql.Target) (all []*target) {
	for _, written := range list {
		all = append(all, f.target(written))
	}
	return all
}

func (f *frame) target(written plpgsql.Target) *target {
	v, used := f.find(written.Scope, written.Names)
	if v == nil {
		return &target{variable: f.found, err: misread(sqlstate.Errorf(sqlstate.SyntaxError, `"%s" has no fields`, written.Names[0]))}
	}
	t := &target{variable: v}
	for _, name := range written.Names[used:] {
		t.path = append(t.path, part{field: f.encoded(name)})
	}
	for _, step := range written.Steps {
		last := len(t.path) - 1
		switch {
		case step.Field != "":
			t.path = append(t.path, part{field: f.encoded(step.Field)})
		case step.Index == nil:
			t.err = sqlstate.Unsupported("an assignment to a slice of an array")
		case last >= 0 && t.path[last].field == "":
			t.path[last].subscripts = append(t.path[last].subscripts, f.piece(step.Index))
		default:
			t.path = append(t.path, part{subscripts: []*piece{f.piece(step.Index)}})
		}
	}
	return t
}

func (f *frame) assignment(s *plpgsql.Assign) step {
	to, from := f.target(s.Target), f.piece(s.Value)
	grow := appender{frame: f, to: to}
	assign := func() error {
		if to.path == nil && to.err == nil {
			return f.assignPiece(to.variable, from)
		}
		v, err := from.value()
		if err != nil {
			return err
		}
		return f.assign(to, v)
	}
	mayGrow := to.path == nil && to.variable.t.Kind == types.Array && to.variable.t.Underlying == nil && to.variable.modifier < 0
	isPlain := to.path == nil && to.err == nil && !to.variable.loose
	return func() (flow, error) {
		if isPlain {
			if n, known := from.quickly(to.variable.typed); known {
				to.variable.showWord(n)
				return goOn, nil
			}
		}
		switch {
		case f.inDoubt && to.path == nil:
			doubted, err := f.tolerating(assign)
			to.variable.doubt = doubted
			return goOn, err
		case mayGrow:
			if done, err := grow.try(from); done || err != nil {
				return goOn, err
			}
		}
		return goOn, assign()
	}
}

func (f *frame) assign(to *target, v value) error {
	switch {
	case to.err != nil:
		return to.err
	case to.path == nil:
		return f.assignVariable(to.variable, v)
	case to.variable.loose && to.variable.typed == unassigned:
		return errUnassigned(to.variable)
	}
	for i := range to.path {
		if err := f.locate(&to.path[i]); err != nil {
			return err
		}
	}
	whole := to.variable
	if first := to.path[0]; len(to.path) == 1 && len(first.indexes) == 1 && whole.t.Kind == types.Array && whole.t.Underlying == nil {
		e, err := f.convert(v, typed{whole.t.Element, whole.modifier})
		if err != nil || whole.setInPlace(first.indexes[0], e) {
			return err
		}
		v = value{e, typed{whole.t.Element, whole.modifier}}
	}
	changed, err := f.replace(whole.value(), to.path, v)
	if err != nil {
		return err
	}
	return f.set(whole, changed)
}

func (f *frame) assignPiece(to *variable, from *piece) (err error) {
	var v value
	err = from.load(&v)
	switch {
	case err != nil:
		return err
	case to.loose || v.Null || !v.fits(to.typed):
		return f.assignVariable(to, v)
	case to.vector.Words != nil:
		to.showWord(v.Word)
		return nil
	}
	return f.setBytes(to, v.Bytes)
}

func (f *frame) assignVariable(to *variable, v value) (err error) {
	switch {
	case !to.loose:
		v.Element, err = f.convert(v, to.typed)
		if err != nil {
			return err
		}
	case !to.isRecord:
		f.retype(to, v.typed)
	case v.Null:
		f.retype(to, unassigned)
	case v.t.Kind != types.Composite:
		return failure(sqlstate.DatatypeMismatch, "cannot assign non-composite value to a record variable")
	default:
		f.retype(to, bare(v.t.Base()))
	}
	return f.set(to, v.Element)
}

// assignRow gives a row to one composite variable, or else its fields to as many targets.
func (f *frame) assignRow(into []*target, from row) error {
	if only := into[0]; len(into) == 1 && only.path == nil && only.variable.t.Kind == types.Composite {
		if only.variable.loose {
			f.retype(only.variable, bare(from.t))
		}
		packed, err := f.convertRow(from, only.variable.t)
		if err != nil {
			return err
		}
		return f.set(only.variable, packed)
	}
	position := 0
	for _, to := range into {
		var v value
		v, position = from.take(position)
		if err := f.assign(to, v); err != nil {
			return err
		}
	}
	return nil
}

// locate computes a part's subscripts.
func (f *frame) locate(p *part) error {
	p.indexes = p.indexes[:0]
	for _, subscript := range p.subscripts {
		v, err := subscript.value()
		if err == nil && !v.t.Kind.IsNumber() {
			err = sqlstate.Unsupported("an assignment to a subscript of type %s", v.t)
		}
		if err != nil {
			return err
		}
		index, err := f.convert(v, bare(f.int4Type))
		if err != nil {
			return err
		}
		if index.Null {
			return failure(sqlstate.NullValueNotAllowed, "array subscript in assignment must not be null")
		}
		p.indexes = append(p.indexes, index.Word)
	}
	return nil
}

// replace returns a container with v in the place that a path leads to.
func (f *frame) replace(container value, path []part, v value) (types.Element, error) {
	if len(path) == 0 {
		return f.convert(v, container.typed)
	}
	replace := f.replaceElement
	if path[0].field != "" {
		replace = f.replaceField
	}
	changed, err := replace(container, path, v)
	if err != nil || container.t.Underlying == nil {
		return changed, err
	}
	return f.convert(value{changed, bare(container.t.Base())}, container.typed)
}

func (f *frame) replaceField(container value, path []part, v value) (types.Element, error) {
	name := path[0].field
	i := slices.IndexFunc(container.t.Fields, func(field types.Field) bool { return field.Name == name && !field.Dropped })
	if i < 0 {
		return null, sqlstate.Errorf(sqlstate.UndefinedColumn, `type %s has no field "%s"`, container.t, name)
	}
	fields, err := unpack(container)
	if err != nil {
		return null, err
	}
	fields.values[i], err = f.replace(value{fields.values[i], typeOf(container.t.Fields[i])}, path[1:], v)
	if err != nil {
		return null, err
	}
	packed, err := f.pack(fields)
	return packed.Element, err
}

func (f *frame) replaceElement(container value, path []part, v value) (changed types.Element, err error) {
	t, indexes := container.t.Base(), path[0].indexes
	if t.Kind != types.Array {
		return null, sqlstate.Unsupported("an assignment to a subscript of a value of type %s", t)
	}
	old := value{null, typed{t.Element, container.modifier}}
	if len(path) > 1 && !container.Null {
		old.Element, err = t.Subscript(container.Bytes, indexes)
		if err != nil {
			return null, err
		}
	}
	e, err := f.replace(old, path[1:], v)
	if err != nil {
		return null, err
	}
	changed.Bytes, err = t.WithElement(container.Element, indexes, e, f.env.Pool)
	return changed, err
}

// setInPlace changes one element of an array variable without a copy of the others, if it can.
func (v *variable) setInPlace(index int64, e types.Element) bool {
	array := v.get()
	if array.Null || len(array.Bytes) == 0 || len(v.room) == 0 || &array.Bytes[0] != &v.room[0] {
		return false
	}
	changed, done := v.t.SetInPlace(v.room, index, e)
	if done {
		v.room, v.vector.Bytes[0] = changed, changed
	}
	return done
}

// appender runs a := a || x in the variable's own room. A loop that copied the array each time would be quadratic.
type appender struct {
	frame *frame
	to    *target
	// element computes x, if seen is such an assignment.
	seen    *version
	element *eval.Program
}

func (a *appender) try(from *piece) (done bool, err error) {
	v, err := from.current()
	if err != nil {
		return false, err
	}
	if v != a.seen {
		a.seen = v
		a.element, err = a.compile(v.expression)
	}
	array := a.to.variable
	var elements types.ArrayReader
	if a.element == nil || err != nil || array.get().Null || elements.Open(array.t, array.get().Bytes) != nil || len(elements.Dimensions()) != 1 {
		return false, err
	}
	for _, read := range v.reads {
		read.join()
	}
	if err := a.element.Run(batch.First(1)); err != nil {
		return false, err
	}
	index, e := elements.Dimensions()[0].Upper()+1, a.element.Out.Element(0)
	if array.setInPlace(index, e) {
		return true, nil
	}
	grown, err := array.t.WithElement(array.get(), []int64{index}, e, a.frame.env.Pool)
	if err != nil {
		return false, err
	}
	return true, a.frame.set(array, types.Element{Datum: types.Datum{Bytes: grown}})
}

func (a *appender) compile(e *expr.Expr) (*eval.Program, error) {
	if e == nil || e.Op != expr.Function || !e.Call.Function.Own || e.Call.Function.Signature != "array_append(anycompatiblearray,anycompatible)" {
		return nil, nil
	}
	if array := e.Args[0]; array.Op != expr.Column || array.Slot != a.to.variable.Number {
		return nil, nil
	}
	program, err := a.frame.compiler.Compile(e.Args[1])
	if err != nil {
		return nil, err
	}
	return &program, nil
}
