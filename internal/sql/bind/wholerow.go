package bind

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// wholeRow binds a table's name as a value. It is one more column of the
// table, so that an outer join makes it NULL rather than a row of NULLs.
func (b *binder) wholeRow(in *entry) (*expr.Expr, error) {
	f := in.from
	if in.value != nil {
		return new(*in.value), nil
	}
	if f.Join != nil {
		columns, err := in.all()
		if err != nil {
			return nil, err
		}
		return b.joinRow(b.scope.owner(expr.Slots(columns...)), f, in.names, columns)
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

// joinRow makes the whole row of a join. That has no columns of its own, so nothing would make the row NULL as a whole.
func (b *binder) joinRow(level *scope, f *logical.From, names []string, columns []*expr.Expr) (*expr.Expr, error) {
	slot := logical.Leaves(f)[0].Outputs
	if slices.ContainsFunc(level.nullable, func(side *logical.From) bool { return side.Has(slot) && side.Has(lastSlot(f)) }) {
		return nil, sqlstate.Unsupported("the whole row of a join that is within an outer join").WithHint("Name its columns.")
	}
	return b.anonymousRecord(names, columns)
}

func lastSlot(join *logical.From) int {
	leaves := logical.Leaves(join)
	return leaves[len(leaves)-1].Outputs
}

func (b *binder) rowOf(in *entry, columns []*expr.Expr) (*expr.Expr, error) {
	relation := in.relation
	if in.rowType != nil {
		return b.record(in.rowType, columns)
	}
	if relation == nil || relation.IsLone() {
		return b.anonymousRecord(in.names, columns)
	}
	t, err := relation.RowType()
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

// rowFunction binds table.name as name(table), or returns nil if no such function takes the row.
func (b *binder) rowFunction(in *entry, name string) (*expr.Expr, error) {
	functions, err := b.DB.FunctionsNamed(name)
	if len(functions) == 0 || in.from.Join != nil {
		return nil, err
	}
	row, err := b.wholeRow(in)
	if err != nil {
		return nil, err
	}
	return b.attributeCall(row, name)
}
