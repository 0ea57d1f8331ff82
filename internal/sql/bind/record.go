package bind

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

var (
	makeRecord      = syntaxCall("ROW", false, builtin.MakeRecord)
	recordField     = syntaxCall("field", true, builtin.RecordField)
	recordIsNull    = syntaxCall("all_fields_null", false, builtin.RecordNullTest(true))
	recordIsNotNull = syntaxCall("no_field_null", false, builtin.RecordNullTest(false))
)

// syntaxCall stands for an operation that has syntax of its own, and no row in pg_proc.
func syntaxCall(name string, strict bool, implementation builtin.Function) *expr.Call {
	function := &catalog.Function{Name: name, Signature: name, Strict: strict, Immutable: true, Own: true}
	return &expr.Call{Function: function, Implementation: implementation}
}

// applySyntax makes the node of a syntaxCall. Its collation is its type's, whatever the arguments have.
func (b *binder) applySyntax(call *expr.Call, t *types.Type, args ...*expr.Expr) (*expr.Expr, error) {
	e, err := b.node(expr.Function, t)
	if err != nil {
		return nil, err
	}
	e.Call = call
	if len(args) > 0 {
		e.Position = args[0].Position
	}
	return e.WithArgs(args), nil
}

// rowValue binds ROW(...).
func (b *binder) rowValue(n *pg.RowExpr) (*expr.Expr, error) {
	values, err := b.expandAll(n.GetArgs())
	if err != nil {
		return nil, err
	}
	names := make([]string, len(values))
	for i := range names {
		names[i] = "f" + strconv.Itoa(i+1)
	}
	return b.anonymousRecord(names, values)
}

// anonymousRecord makes a record of some values, whose type has no name.
func (b *binder) anonymousRecord(names []string, values []*expr.Expr) (*expr.Expr, error) {
	if len(values) > types.MaxFields {
		return nil, sqlstate.Errorf(sqlstate.TooManyColumns, "ROW expressions can have at most %d entries", types.MaxFields)
	}
	return b.applySyntax(makeRecord, recordType(names, values, b.defaultCollation), values...)
}

func recordType(names []string, values []*expr.Expr, usual *collation.Collation) *types.Type {
	fields := make([]types.Field, len(values))
	for i, value := range values {
		fields[i] = types.Field{Name: names[i], Type: value.Type, Modifier: value.Modifier, Order: value.Collation}
		if value.Strength == expr.NotCollatable {
			fields[i].Order = usual
		} else if value.Collation != nil {
			fields[i].Collation = types.OID(value.Collation.OID())
		}
	}
	return types.NewRecord(fields)
}

// record makes a value of a composite type. It takes one for each field that is not dropped, of that field's type.
// Of an anonymous type only the fields' names count.
func (b *binder) record(t *types.Type, values []*expr.Expr) (*expr.Expr, error) {
	if t.OID == types.RecordOID {
		return b.anonymousRecord(fieldNames(t), values)
	}
	return b.applySyntax(makeRecord, t, values...)
}

func fieldNames(t *types.Type) (names []string) {
	for _, f := range t.LiveFields() {
		names = append(names, f.Name)
	}
	return names
}

func fieldIndex(t *types.Type, name string) int {
	return slices.IndexFunc(t.Fields, func(f types.Field) bool { return f.Name == name && !f.Dropped })
}

// field binds (e).name.
func (b *binder) field(e *expr.Expr, name string) (*expr.Expr, error) {
	if index := fieldIndex(e.Type, name); index >= 0 {
		return b.fieldAt(e, index)
	}
	call, err := b.attributeCall(e, name)
	switch {
	case call != nil || err != nil:
		return call, err
	case e.Type.Kind != types.Composite:
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "column notation .%s applied to type %s, which is not a composite type", name, typeName(e.Type))
	}
	return nil, sqlstate.Errorf(sqlstate.UndefinedColumn, `column "%s" not found in data type %s`, name, typeName(e.Type))
}

func (b *binder) fieldAt(e *expr.Expr, index int) (*expr.Expr, error) {
	f := e.Type.Fields[index]
	value, err := b.applySyntax(recordField, f.Type, e, wordConstant(b.int4Type, int64(index)))
	if err != nil {
		return nil, err
	}
	value.Modifier = f.Modifier
	if f.Collation != 0 {
		value.Collation, err = b.DB.Collation(f.Collation)
	}
	// Only a constant can have the type of a literal.
	if f.Type == b.unknownType {
		return b.node(expr.Relabel, b.textType, value)
	}
	return value, err
}

// fields returns the values of a composite's fields, but for the dropped ones.
func (b *binder) fields(e *expr.Expr) (values []*expr.Expr, err error) {
	if e.Call == makeRecord {
		return e.Args, nil
	}
	for i, f := range e.Type.Fields {
		if f.Dropped {
			continue
		}
		value, err := b.fieldAt(e, i)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

// valueTest binds IS NULL or IS NOT NULL as SQL has them: a composite passes if all its fields do.
func (b *binder) valueTest(op expr.Op, e *expr.Expr) (*expr.Expr, error) {
	switch {
	case e.Type.Kind != types.Composite:
		return b.condition(op, e), nil
	case op == expr.IsNull:
		return b.applySyntax(recordIsNull, b.boolType, e)
	}
	return b.applySyntax(recordIsNotNull, b.boolType, e)
}

// takesRecords reports whether a declared type is record or record[], and a given one is of that kind.
func takesRecords(declared, given *types.Type) bool {
	if declared.OID == types.RecordArrayOID && given.Element != nil {
		declared, given = declared.Element, given.Element
	}
	return declared != nil && declared.OID == types.RecordOID && declared.Kind == types.Unsupported && given.Kind == types.Composite
}

// convertRecord converts between composite types, at least one of them anonymous.
func (b *binder) convertRecord(e *expr.Expr, to *types.Type, how insistence) (*expr.Expr, error) {
	fields := to.LiveFields()
	values, err := b.fields(e)
	switch {
	case err != nil:
		return nil, err
	// To PostgreSQL all anonymous records are of one type, and each value keeps its own fields.
	case to.OID == types.RecordOID && (!sameFieldTypes(e.Type, to) || !slices.Equal(fieldNames(e.Type), fieldNames(to))):
		return nil, sqlstate.Unsupported("mixing records whose fields differ").WithHint("Cast them to one composite type, or to text.")
	case len(values) != len(fields):
		return nil, sqlstate.Errorf(sqlstate.CannotCoerce, "cannot cast type record to %s", typeName(to)).
			WithDetail("The input has %d columns instead of %d.", len(values), len(fields))
	case to.OID != types.RecordOID:
		values = slices.Clone(values)
		for i, f := range fields {
			if values[i], err = b.coerce(values[i], f.Type, f.Modifier, how); err != nil {
				return nil, err
			}
		}
	}
	return b.rebuilt(e, to, values)
}

// asAncestor converts a table's row to the type of one that it inherits from, which has some of its fields, in any order.
func (b *binder) asAncestor(e *expr.Expr, to *types.Type) (*expr.Expr, error) {
	if err := checkRepeatable("a cast between row types", e); err != nil {
		return nil, err
	}
	values, err := mapped(to.LiveFields(), func(f types.Field) (*expr.Expr, error) {
		index := fieldIndex(e.Type, f.Name)
		if index < 0 || e.Type.Fields[index].Type != f.Type {
			return nil, sqlstate.Errorf(sqlstate.DatatypeMismatch, "could not convert row type %s to %s", typeName(e.Type), typeName(to))
		}
		return b.fieldAt(e, index)
	})
	if err != nil {
		return nil, err
	}
	return b.rebuilt(e, to, values)
}

// rebuilt makes a record of values that came from e, or NULL if e is.
func (b *binder) rebuilt(e *expr.Expr, t *types.Type, values []*expr.Expr) (*expr.Expr, error) {
	record, err := b.applySyntax(makeRecord, t, values...)
	if err != nil || e.Call == makeRecord {
		return record, err
	}
	return b.node(expr.Case, t, b.condition(expr.IsNull, e), record.AsConst(types.Element{Null: true}), record)
}

func sameFieldTypes(a, b *types.Type) bool {
	return slices.EqualFunc(a.LiveFields(), b.LiveFields(), func(x, y types.Field) bool { return x.Type == y.Type && x.Order == y.Order })
}

// matchRecords gives the operands of a comparison of records the same layout, so that either type can read both.
func (b *binder) matchRecords(pair []*expr.Expr) error {
	left, right := pair[0].Type.Base(), pair[1].Type.Base()
	if left == right {
		return nil
	}
	if !sameFieldTypes(left, right) {
		return sqlstate.Errorf(sqlstate.DatatypeMismatch, "cannot compare records whose columns differ in number, type or collation").
			WithHint("Cast one of them to the other's type.")
	}
	for i, e := range pair {
		if !slices.ContainsFunc(e.Type.Fields, func(f types.Field) bool { return f.Dropped || f.Missing != nil }) {
			continue
		}
		values, err := b.fields(e)
		if err != nil {
			return err
		}
		if pair[i], err = b.rebuilt(e, types.NewRecord(e.Type.LiveFields()), values); err != nil {
			return err
		}
	}
	return nil
}

// checkColumnType refuses a column whose values cannot be printed.
func (b *binder) checkColumnType(t *types.Type, column string) error {
	for t.Element != nil {
		t = t.Element
	}
	switch {
	case t.Kind == types.Unsupported:
		return sqlstate.Unsupported("type %s, of column %q,", typeName(t), column).WithHint("Name the other columns, and leave this one out.")
	case t.Kind == types.Opaque && !b.Style.OpaqueAsBytes:
		return sqlstate.Unsupported("type %s, of column %q,", typeName(t), column).WithHint(types.OpaqueHint)
	}
	return nil
}
