package rewrite_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// printer writes a logical plan as indented clauses.
type printer struct{ lines []string }

var (
	joinNames = []string{"JOIN", "LEFT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN"}
	setNames  = []string{"UNION", "INTERSECT", "EXCEPT"}
)

func format(list ...*expr.Expr) string {
	texts := make([]string, len(list))
	for i, e := range list {
		texts[i] = e.Format(&types.Style{})
	}
	return strings.Join(texts, ", ")
}

func (p *printer) line(depth int, text string) {
	p.lines = append(p.lines, strings.TrimRight(strings.Repeat("  ", depth)+text, " "))
}

// clause writes some expressions, and then the subqueries in them.
func (p *printer) clause(depth int, name string, list ...*expr.Expr) {
	list = slices.DeleteFunc(slices.Clone(list), func(e *expr.Expr) bool { return e == nil })
	if len(list) == 0 && name != "SELECT" {
		return
	}
	p.line(depth, name+" "+format(list...))
	for _, e := range list {
		e.Walk(func(n *expr.Expr) {
			if n.Nested != nil {
				p.item(depth+1, logical.Body(n.Nested))
			}
		})
	}
}

func (p *printer) query(depth int, q *logical.Select) {
	name := "SELECT"
	if q.Distinct {
		name += " DISTINCT"
	} else if q.DistinctOn > 0 {
		name += fmt.Sprintf(" DISTINCT ON (first %d)", q.DistinctOn)
	}
	p.clause(depth, name, q.Targets[:len(q.Names)]...)
	for _, f := range q.From {
		p.item(depth+1, f)
	}
	p.clause(depth, "WHERE", q.Where)
	p.clause(depth, "GROUP BY", q.GroupBy...)
	p.clause(depth, "HAVING", q.Having)
	var keys []string
	for _, o := range q.OrderBy {
		keys = append(keys, expr.SortKey{Expr: q.Targets[o.Target], Descending: o.Descending, NullsFirst: o.NullsFirst}.Format(&types.Style{}))
	}
	if keys != nil {
		p.line(depth, "ORDER BY "+strings.Join(keys, ", "))
	}
	p.clause(depth, "LIMIT", q.Limit)
	p.clause(depth, "OFFSET", q.Offset)
}

func (p *printer) item(depth int, f *logical.From) {
	switch {
	case f.Relation != nil:
		p.line(depth, f.Relation.Name+" "+f.Alias)
	case f.Join != nil:
		if f.Join.On == nil {
			p.line(depth, joinNames[f.Join.Kind])
		}
		p.clause(depth, joinNames[f.Join.Kind]+" ON", f.Join.On)
	case f.Set != nil && f.Set.All:
		p.line(depth, setNames[f.Set.Kind]+" ALL")
	case f.Set != nil:
		p.line(depth, setNames[f.Set.Kind])
	case f.Query != nil:
		p.query(depth, f.Query)
		return
	case f.With != nil:
		p.line(depth, "shared "+f.With.Name)
	case f.Work != nil:
		p.line(depth, "last rows of "+f.Work.Name)
	default:
		p.line(depth, "rows "+format(f.Calls...))
	}
	for _, child := range f.Children() {
		p.item(depth+1, child)
	}
}
