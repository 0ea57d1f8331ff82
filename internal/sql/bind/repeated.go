package bind

import (
	"reflect"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// writtenSubquery is a subquery that GROUP BY or DISTINCT may have to recognise.
type writtenSubquery struct {
	syntax *pg.SubLink
	value  *expr.Expr
}

// repeatedSubquery is subquery, but gives equal values for one that is written twice outside WHERE.
func (b *binder) repeatedSubquery(n *pg.SubLink) (*expr.Expr, error) {
	level := b.scope
	if !level.matchesKeys || level.noAggregates != "" || n.GetTestexpr() != nil {
		return b.subquery(n)
	}
	for _, earlier := range level.subqueries {
		if sameSyntax(reflect.ValueOf(n), reflect.ValueOf(earlier.syntax)) {
			b.nameSubquery(n, logical.Body(earlier.value.Nested))
			return new(*earlier.value), nil
		}
	}
	e, err := b.subquery(n)
	if err == nil && !e.IsVolatile() && len(level.subqueries) < maxTargets {
		level.subqueries = append(level.subqueries, writtenSubquery{n, e})
	}
	return e, err
}

// sameSyntax reports whether two syntax trees differ in nothing but where they were written.
func sameSyntax(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return !a.IsValid() && !b.IsValid()
	}
	same := true
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		return sameSyntax(a.Elem(), b.Elem())
	case reflect.Slice:
		same = a.Len() == b.Len()
		for i := 0; same && i < a.Len(); i++ {
			same = sameSyntax(a.Index(i), b.Index(i))
		}
	case reflect.Struct:
		for i := 0; same && i < a.NumField(); i++ {
			field := a.Type().Field(i)
			same = !field.IsExported() || field.Name == "Location" || sameSyntax(a.Field(i), b.Field(i))
		}
	default:
		return a.Equal(b)
	}
	return same
}
