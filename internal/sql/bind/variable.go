package bind

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Conflict says what a name means that is both a column's and a variable's.
type Conflict uint8

// The choices, as plpgsql.variable_conflict has them.
const (
	ConflictIsError Conflict = iota
	UseVariable
	UseColumn
)

// Variables is what the statements of a user's function can name besides columns.
type Variables interface {
	// Find returns the variable that the start of a dotted name means, or nil, and how many parts name it.
	// A parameter is also called $1 and so on.
	Find(parts []string) (value *expr.Expr, used int, err error)
	OnConflict() Conflict
}

// nameOrVariable is resolve where there may be Variables.
func (b *binder) nameOrVariable(parts []string) (*expr.Expr, error) {
	if b.Variables == nil {
		return b.resolve(parts)
	}
	conflict := b.Variables.OnConflict()
	column, missing := b.resolve(parts)
	ambiguous := sqlstate.Is(missing, sqlstate.AmbiguousColumn)
	if (missing == nil || ambiguous) && conflict == UseColumn || ambiguous && conflict == ConflictIsError {
		return column, missing
	}
	variable, err := b.variable(parts)
	switch {
	case missing == nil && sqlstate.Is(err, sqlstate.UndefinedColumn):
		return column, nil
	case err != nil:
		return nil, err
	case variable == nil:
		return column, missing
	case missing == nil && conflict == ConflictIsError:
		return nil, sqlstate.From(ambiguousColumn(strings.Join(parts, "."))).WithDetail("It could refer to either a PL/pgSQL variable or a table column.")
	}
	return variable, nil
}

// variable returns the variable, or the field of one, that a dotted name means, or nil. Its last part is "" for *.
func (b *binder) variable(parts []string) (*expr.Expr, error) {
	value, used, err := b.Variables.Find(parts)
	switch {
	case value == nil || err != nil || len(parts) > used+1:
		return nil, err
	case used == len(parts) || parts[used] == "":
		return value, nil
	case !slices.Contains(fieldNames(value.Type), parts[used]):
		return nil, sqlstate.Errorf(sqlstate.UndefinedColumn, `record "%s" has no field "%s"`, parts[used-1], parts[used])
	}
	return b.field(value, parts[used])
}

// starredVariable returns the variable whose fields name.* stands for, or nil.
func (b *binder) starredVariable(parts []string) (*expr.Expr, error) {
	if b.Variables == nil || len(parts) < 2 {
		return nil, nil
	}
	if _, err := b.entryNamed(parts[:len(parts)-1]); err == nil && b.Variables.OnConflict() != UseVariable {
		return nil, nil
	}
	return b.variable(parts)
}

// parameterNumbered binds $1 and its kin, in a function's body or elsewhere.
func (b *binder) parameterNumbered(number int) (*expr.Expr, error) {
	if b.Variables == nil {
		return b.statementParameter(number)
	}
	value, _, err := b.Variables.Find([]string{numbered("$", number)})
	if value == nil && err == nil {
		err = noParameter(number)
	}
	return value, err
}

// IsPolymorphic reports whether a declared type stands for that of some arguments.
func IsPolymorphic(t *types.Type) bool { return isGeneric(t) }

// TypeSpelled returns the type and modifier that a type's name in SQL means.
func TypeSpelled(env Env, name string) (*types.Type, int32, error) {
	b, err := newBinder(env)
	if err != nil {
		return nil, 0, err
	}
	return b.typeSpelled(name)
}

// CollationSpelled returns the collation that a name in SQL means.
func CollationSpelled(env Env, name string) (*collation.Collation, error) {
	b, err := newBinder(env)
	if err != nil {
		return nil, err
	}
	path, last, err := b.splitName(strings.TrimSpace(name))
	if err != nil {
		return nil, err
	}
	found, err := b.DB.CollationNamed(path, last)
	if found == nil && err == nil {
		err = sqlstate.Errorf(sqlstate.UndefinedObject, "collation %s does not exist", name)
	}
	return found, err
}

// RowType returns the anonymous type of the statement's rows.
func (s *Statement) RowType() *types.Type {
	return recordType(s.Query.Names, s.Query.Targets[:len(s.Query.Names)], s.DefaultCollation)
}

// Assignment converts a value as PL/pgSQL does when it stores one: by an assignment cast, or else by way of text.
// A row converts field by field, in order. Those that it lacks are NULL, and those that are left over are dropped.
func Assignment(env Env, value *expr.Expr, to *types.Type, modifier int32) (*expr.Expr, error) {
	b, err := newBinder(env)
	if err != nil {
		return nil, err
	}
	b.scope = &scope{}
	return b.assignment(value, to, modifier)
}

// CanAssign reports whether there is an assignment cast between two types.
func CanAssign(env Env, from, to *types.Type) (bool, error) {
	b, err := newBinder(env)
	if err != nil {
		return false, err
	}
	return b.canCoerce(from, to, onAssignment)
}

func (b *binder) assignment(value *expr.Expr, to *types.Type, modifier int32) (*expr.Expr, error) {
	from := value.Type.Base()
	if from.Kind == types.Composite && to.Kind == types.Composite && from != to.Base() {
		row, err := b.assignedRow(value, to.Base())
		if err != nil {
			return nil, err
		}
		return b.convert(row, to, modifier, onAssignment)
	}
	converts, err := b.canCoerce(from, to, onAssignment)
	if err == nil && !converts {
		err = b.checkTarget(value, to)
	}
	if err == nil && !converts {
		value, err = b.node(expr.ViaText, to.Base(), value)
	}
	if err != nil {
		return nil, err
	}
	return b.convert(value, to, modifier, onAssignment)
}

func (b *binder) assignedRow(row *expr.Expr, to *types.Type) (*expr.Expr, error) {
	if slices.EqualFunc(row.Type.Fields, to.Fields, func(x, y types.Field) bool {
		return x.Type == y.Type && !x.Dropped && x.Missing == nil && (x.Modifier == y.Modifier || y.Modifier < 0)
	}) {
		return b.node(expr.Relabel, to, row)
	}
	given, err := b.fields(row)
	if err != nil {
		return nil, err
	}
	var values []*expr.Expr
	for i, f := range to.LiveFields() {
		value := expr.New(expr.Const, b.unknownType).AsConst(types.Element{Null: true})
		if i < len(given) {
			value = given[i]
		}
		value, err = b.assignment(value, f.Type, f.Modifier)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return b.rebuilt(row, to, values)
}
