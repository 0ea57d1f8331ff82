package routine

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// givesRows reports whether the function's result, or each of its set, is a row.
func (r *routine) givesRows() bool { return r.result.Kind == types.Composite }

// resultFields returns the columns that a query must have to give the function's result.
func (r *routine) resultFields() []types.Field {
	if r.givesRows() {
		return r.result.LiveFields()
	}
	return []types.Field{{Type: r.result, Modifier: types.NoModifier}}
}

// emit adds a value of the result's type to the set.
func (f *frame) emit(e types.Element) error {
	if len(f.outputs) == 1 {
		return f.emitColumns(e)
	}
	r, err := unpack(value{e, bare(f.result)})
	if err != nil {
		return err
	}
	return f.emitColumns(r.values...)
}

func (f *frame) emitColumns(values ...types.Element) error {
	for i, column := range f.staged.Columns {
		column.Reset()
		column.Store(0, values[i])
	}
	return f.out.Add(&f.staged)
}

// resultOf converts a query's row to the result's type. whole is set if its one column is the result, and not a field of it.
func (f *frame) resultOf(r row, whole bool) (types.Element, error) {
	if !whole {
		return f.convertRow(r, f.result)
	}
	v, _ := r.take(0)
	return f.convert(v, bare(f.result))
}

// emitQuery adds a query's rows to the set, and returns their count.
func (f *frame) emitQuery(q *prepared, args []types.Element, whole bool) (count int64, err error) {
	direct := len(q.row.Fields) == len(f.outputs) && (whole || len(f.outputs) > 1)
	for i := 0; direct && i < len(f.outputs); i++ {
		direct = q.row.Fields[i].Type == f.outputs[i]
	}
	err = f.read(q, args, func(columns []*batch.Vector, rows batch.Rows) (bool, error) {
		count += int64(len(rows))
		if direct {
			return true, f.out.Add(&batch.Batch{Columns: columns, Rows: rows})
		}
		for _, at := range rows {
			f.nextStatement()
			e, err := f.resultOf(row{q.row, q.load(columns, at)}, whole)
			if err == nil {
				err = f.emit(e)
			}
			if err != nil {
				return false, err
			}
		}
		return true, nil
	})
	return count, err
}

// checkShape makes sure that a row has exactly the result's columns, as PL/pgSQL asks.
func (r *routine) checkShape(given *types.Type, message string) error {
	have, want := given.LiveFields(), r.resultFields()
	for i := range min(len(have), len(want)) {
		if have[i].Type.OID != want[i].Type.OID || want[i].Modifier >= 0 && have[i].Modifier != want[i].Modifier {
			return sqlstate.Errorf(sqlstate.DatatypeMismatch, "%s", message).WithDetail("Returned type %s does not match expected type %s in column %d.",
				have[i].Type.SQLName(have[i].Modifier), want[i].Type.SQLName(want[i].Modifier), i+1)
		}
	}
	if len(have) != len(want) {
		return sqlstate.Errorf(sqlstate.DatatypeMismatch, "%s", message).
			WithDetail("Number of returned columns (%d) does not match expected column count (%d).", len(have), len(want))
	}
	return nil
}

// returned converts what RETURN or RETURN NEXT gives to the result's type.
func (f *frame) returned(v value) (types.Element, error) {
	switch {
	case !f.givesRows() || v.Null || v.t.Base() == f.result.Base():
		return f.convert(v, bare(f.result))
	case v.t.Kind != types.Composite:
		return null, failure(sqlstate.DatatypeMismatch, "cannot return non-composite value from function returning composite type")
	}
	if v.t != f.shapeChecked {
		if err := f.checkShape(v.t, "returned record type does not match expected record type"); err != nil {
			return null, err
		}
		f.shapeChecked = v.t
	}
	r, err := unpack(v)
	if err != nil {
		return null, err
	}
	return f.convertRow(r, f.result)
}

// outputValues returns the values of the OUT parameters.
func (f *frame) outputValues() ([]types.Element, error) {
	f.given = f.given[:0]
	for _, v := range f.outParameters {
		f.given = append(f.given, v.get())
	}
	return f.given, f.checkDoubts(f.outParameters)
}

// outputResult returns the result that the OUT parameters make.
func (f *frame) outputResult() (types.Element, error) {
	values, err := f.outputValues()
	if err != nil || len(values) == 1 {
		return values[0], err
	}
	packed, err := f.pack(row{f.result, values})
	return packed.Element, err
}
