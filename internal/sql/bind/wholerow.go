package bind

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// wholeRow binds a table's name as a value. It is one more column of the
// table, so that an outer join makes it NULL rather than a row of NULLs.
func (b *binder) wholeRow(in *entry) (*expr.Expr, error) {
	f := in.from
	if len(f.Calls) == 1 && len(f.Calls[0].Set.Outputs) == 1 && !f.Ordinality {
		return b.Column(f.Outputs), nil
	}
	if f.Join != nil {
		return nil, sqlstate.Unsupported("a whole row of a join as a value").WithHint("Name its columns.")
	}
	slot := f.End - 1
	if f.Computed[slot] == nil {
		columns, err := in.all()
		if err != nil {
			return nil, err
		}
		row, err := b.rowOf(in, columns)
		if err != nil {
			return nil, err
		}
		b.Compute(f, slot, row)
		b.Slots[slot].Origin, b.Slots[slot].Name = nil, in.name
	}
	return b.Column(slot), nil
}

func (b *binder) rowOf(in *entry, columns []*expr.Expr) (*expr.Expr, error) {
	relation := in.from.Relation
	if relation == nil {
		return b.anonymousRecord(in.names, columns)
	}
	t, err := b.DB.TypeNamed(catalog.Path{relation.SchemaOID}, relation.Name)
	if err == nil && t == nil {
		err = sqlstate.Errorf(sqlstate.WrongObjectType, "relation %q does not have a composite type", relation.Name)
	}
	if err != nil {
		return nil, err
	}
	return b.record(t, columns)
}

// fieldsOf returns each field of a composite value, and their names.
func (b *binder) fieldsOf(value *expr.Expr) (fields []*expr.Expr, names []string, err error) {
	if value.Type.Kind != types.Composite {
		return nil, nil, sqlstate.Errorf(sqlstate.WrongObjectType, "type %s is not composite", typeName(value.Type))
	}
	fields, err = b.fields(value)
	return fields, fieldNames(value.Type), err
}
