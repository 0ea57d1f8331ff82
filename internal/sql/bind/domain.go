package bind

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// enforce(value, test, code, message) gives its value unless the test is false, and then fails.
var enforce = syntaxCall("enforce", false, builtin.Function{Prepare: func(*builtin.Site) (builtin.Kernel, error) {
	return func(call *builtin.Call) error {
		for _, row := range call.Rows {
			if test := call.Args[1]; !test.IsNull(row) && test.Words[row] == 0 {
				return sqlstate.Errorf(sqlstate.Code(call.Args[2].Bytes[row]), "%s", call.Args[3].Bytes[row])
			}
		}
		call.Out.CopyRows(call.Args[0], call.Rows)
		return nil
	}, nil
}})

// constrained returns a value of a domain's base type, made to fail if the domain does not allow it.
func (b *binder) constrained(value *expr.Expr, domain *types.Type) (*expr.Expr, error) {
	notNull, checks, err := b.DB.DomainConstraints(domain)
	if err != nil || !notNull && len(checks) == 0 {
		return value, err
	}
	return b.once(value, func(value *expr.Expr) (*expr.Expr, error) { return b.enforced(value, domain, notNull, checks) })
}

func (b *binder) enforced(value *expr.Expr, domain *types.Type, notNull bool, checks []catalog.DomainCheck) (*expr.Expr, error) {
	checked := value
	require := func(test *expr.Expr, code sqlstate.Code, message string) {
		text := func(s string) *expr.Expr {
			e := expr.New(expr.Const, b.textType)
			e.Value.Bytes = []byte(s)
			return e
		}
		checked = value.AsConst(types.Element{}).WithArgs([]*expr.Expr{checked, test, text(string(code)), text(message)})
		checked.Op, checked.Call = expr.Function, enforce
	}
	if notNull {
		require(b.condition(expr.IsNotNull, value), sqlstate.NotNullViolation, "domain "+typeName(domain)+" does not allow null values")
	}
	for _, check := range checks {
		test, err := (&treeReader{b: b, domainValue: value}).expr(check.Test)
		if err != nil {
			return nil, err
		}
		require(test, sqlstate.CheckViolation, "value for domain "+typeName(domain)+` violates check constraint "`+check.Name+`"`)
	}
	return checked, nil
}
