package bind

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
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
	reader, checked := catalog.Reader{DB: b.DB}, value
	require := func(test *expr.Expr, code sqlstate.Code, message string) {
		text := func(s string) *expr.Expr {
			e := expr.New(expr.Const, b.textType)
			e.Value.Bytes = []byte(s)
			return e
		}
		reader.Fail(checkRepeatable("a cast to a domain", value))
		checked = value.AsConst(types.Element{}).WithArgs([]*expr.Expr{checked, test, text(string(code)), text(message)})
		checked.Op, checked.Call = expr.Function, enforce
	}
	var layers []types.OID
	for oid := domain.OID; oid != domain.Base().OID && !reader.Failed(); {
		row := reader.Get("pg_type", oid)
		if row.Bool("typnotnull") {
			require(b.condition(expr.IsNotNull, value), sqlstate.NotNullViolation, "domain "+typeName(domain)+" does not allow null values")
		}
		layers, oid = append(layers, oid), row.OID("typbasetype")
	}
	// The innermost domain's checks come first, and each one's by name.
	for _, oid := range slices.Backward(layers) {
		checks := slices.DeleteFunc(reader.With("pg_constraint", "contypid", oid), func(r *catalog.Row) bool { return r.Char("contype") != 'c' })
		slices.SortFunc(checks, func(x, y *catalog.Row) int { return strings.Compare(x.Name("conname"), y.Name("conname")) })
		for _, check := range checks {
			test, err := b.domainCheck(check, value)
			if err != nil {
				return nil, err
			}
			require(test, sqlstate.CheckViolation, "value for domain "+typeName(domain)+` violates check constraint "`+check.Name("conname")+`"`)
		}
	}
	return checked, reader.Err()
}

func (b *binder) domainCheck(check *catalog.Row, value *expr.Expr) (test *expr.Expr, err error) {
	standIn := b.NewSlot(value)
	in := &entry{from: &logical.From{}, names: []string{"value"}, column: func(int) (*expr.Expr, error) { return new(*standIn), nil }}
	path, err := b.DB.SearchPath(nil)
	if err != nil {
		return nil, err
	}
	style := *b.Style
	style.Names = ObjectNames{DB: b.DB, Path: path}
	sql, err := deparse.Printer{DB: b.DB, Path: path, Style: &style}.Expression(check.Tree("conbin"), 0)
	if err != nil {
		return nil, err
	}
	test, err = b.storedValue(sql, in)
	if err != nil {
		return nil, err
	}
	return test.Replace(func(e *expr.Expr) *expr.Expr {
		if e.Op == expr.Column {
			return value
		}
		return nil
	}), nil
}
