package routine

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A loop over a query seldom reads more of its record than a few fields. So the record stays apart, as the
// query gives it, until something needs it whole, and an expression takes each field as a parameter.

// maxApartBytes is the size of a row that can be packed later with no charge, and no failure.
const maxApartBytes = 8 << 10

// fieldRead is a field of a record variable that an expression reads.
type fieldRead struct {
	variable *variable
	index    int
	value    types.Element
}

// Param implements eval.Outside.
func (f *frame) Param(slot int) *types.Element { return &f.fieldReads[slot].value }

// Subquery implements eval.Outside. An expression that has one gets a plan instead.
func (*frame) Subquery(*expr.Expr) (builtin.Kernel, error) {
	return nil, sqlstate.Errorf(sqlstate.InternalError, "a subquery cannot be computed without a plan")
}

// readFields makes a parameter of each field of a variable that an expression reads, and notes the records that it reads whole.
func (f *frame) readFields(v *version, e *expr.Expr) *expr.Expr {
	return e.Replace(func(n *expr.Expr) *expr.Expr {
		if n.Op == expr.Column && n.Type.Kind == types.Composite {
			v.wholes = append(v.wholes, &f.vars[n.Slot])
		}
		if n.Op != expr.Function || !n.Call.Implementation.TakesField || n.Args[0].Op != expr.Column || !n.Args[1].IsConst() {
			return nil
		}
		read := &fieldRead{variable: &f.vars[n.Args[0].Slot], index: int(n.Args[1].Value.Word)}
		param := n.AsColumn(len(f.fieldReads))
		param.Op = expr.Param
		f.fieldReads, v.fields = append(f.fieldReads, read), append(v.fields, read)
		return param
	})
}

// loadFields readies the records and fields that a version's expression reads.
func (v *version) loadFields() (err error) {
	for _, whole := range v.wholes {
		whole.join()
	}
	for _, read := range v.fields {
		if record := read.variable; record.apart != nil {
			read.value = record.apart[read.index]
		} else if read.value = record.get(); !read.value.Null {
			if read.value, err = record.t.RecordField(read.value.Bytes, read.index); err != nil {
				return err
			}
		}
	}
	return nil
}

// showApart gives a record variable a row whose values last until it is joined, and reports whether it could.
func (f *frame) showApart(to *target, from row) bool {
	size := 0
	for i := range from.values {
		size += len(from.values[i].Bytes)
	}
	v := to.variable
	if to.path != nil || !v.isRecord || !v.loose || size > maxApartBytes || len(from.values) == 0 || len(from.values) > types.MaxFields {
		return false
	}
	f.retype(v, bare(from.t))
	v.apart, v.doubt = from.values, false
	return true
}

// join packs a record that is apart.
func (v *variable) join() {
	if v.apart != nil {
		v.joined, _ = v.t.AppendRecord(v.joined[:0], v.apart) // It is too small to fail.
		v.show(types.Element{Datum: types.Datum{Bytes: v.joined}})
	}
}
