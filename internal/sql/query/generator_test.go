package query_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator writes queries whose answer does not depend on the plan. Every
// table, real or derived, has the integers id, k and s, and the text t.
type generator struct {
	*rand.Rand
	aliases int
}

func (g *generator) one(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) statement() string {
	from, tables := g.from(2, nil)
	// Only the last step may overflow: which rows an earlier one sees is the plan's choice.
	last := g.one(g.number(1, tables), g.number(1, tables), "("+g.number(0, tables)+")::int2 * 2::int2", "("+g.number(0, tables)+")::numeric / 4", g.condition(1, tables))
	list := fmt.Sprintf("%s AS x, %s AS y, %s AS z FROM %s WHERE %s", g.number(1, tables), g.text(tables), last, from, g.condition(2, tables))
	if g.IntN(3) == 0 {
		return "SELECT x, count(*), count(DISTINCT y), min(z::text) FILTER (WHERE y > 'a'), count(z) FROM (SELECT " + list + ") q GROUP BY x ORDER BY x"
	}
	if g.IntN(8) == 0 {
		return "SELECT x, y, grouping(y), count(z) FROM (SELECT " + list + ") q GROUP BY " + g.one("ROLLUP", "CUBE") + " (x, y) ORDER BY 1, 2, 3, 4"
	}
	return "SELECT " + g.one("", "", "DISTINCT ") + list + " ORDER BY 1, 2, 3"
}

// from returns a FROM clause and its aliases. outer has the aliases of the queries around it.
func (g *generator) from(depth int, outer []string) (string, []string) {
	text, tables := g.table(depth, outer)
	for range g.IntN(depth + 1) {
		kind, visible := g.one("JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"), outer
		if kind == "JOIN" || kind == "LEFT JOIN" {
			visible = slices.Concat(outer, tables)
		}
		right, more := g.table(depth, visible)
		on := g.column(tables) + " = " + g.column(more)
		if tables = append(tables, more...); g.IntN(3) == 0 {
			on += g.one(" AND ", " AND ", " AND ", " OR ") + g.condition(depth-1, slices.Concat(outer, tables))
		}
		text = fmt.Sprintf("%s %s %s ON %s", text, kind, right, on)
	}
	return text, tables
}

func (g *generator) table(depth int, outer []string) (string, []string) {
	if depth > 0 && g.IntN(8) == 0 {
		if inner, tables := g.from(depth-1, outer); len(tables) > 1 {
			return "(" + inner + ")", tables
		}
	}
	text := g.one("a", "a", "b", "b", "c", "c", "(SELECT * FROM big WHERE id < 20)", "(SELECT * FROM nothing UNION ALL SELECT * FROM a WHERE k > 4)")
	if strings.Contains(text, "big") {
		text = strings.Replace(text, "*", "id, k, 1::int2 AS s, t", 1)
	}
	if depth > 0 && g.IntN(3) == 0 {
		text = "LATERAL (" + g.derived(depth-1, outer) + ")"
	}
	g.aliases++
	alias := fmt.Sprint("t", g.aliases)
	return text + " " + alias, []string{alias}
}

func (g *generator) derived(depth int, outer []string) string {
	from, own := g.from(depth, outer)
	all := slices.Concat(own, own, outer)
	rest := fmt.Sprintf("%s AS t FROM %s WHERE %s", g.text(own), from, g.condition(depth, all))
	plain := fmt.Sprintf("%s AS id, %s AS k, %s AS s, %s", g.column(own), g.number(depth, all), g.column(own), rest)
	switch g.IntN(11) {
	case 5:
		return "SELECT " + plain + " ORDER BY 1 FETCH FIRST 2 ROWS WITH TIES"
	case 6:
		return "SELECT DISTINCT ON (1) " + plain + " ORDER BY 1, 2, 3, 4"
	case 7:
		return "SELECT * FROM (SELECT " + plain + ") q WHERE " + g.condition(depth, []string{"q"}) + " ORDER BY 1, 2, 3, 4 LIMIT 9"
	case 0:
		return fmt.Sprintf("SELECT %s AS id, count(*) AS k, max(%s) AS s, %s GROUP BY 1, 4", g.column(own), g.column(own), rest)
	case 1:
		return "SELECT " + plain + " ORDER BY 1, 2 DESC, 3, 4 LIMIT " + g.one("1", "5")
	case 2:
		return "(SELECT " + plain + ") " + g.one("UNION", "INTERSECT", "EXCEPT") + g.one("", " ALL") + " (" + g.derived(0, outer) + ")"
	case 3:
		return fmt.Sprintf("SELECT %s AS id, rank() OVER (PARTITION BY %s ORDER BY %s) AS k, 1 AS s, %s", g.column(own), g.column(own), g.column(own), rest)
	case 4:
		return "WITH w AS (SELECT " + plain + ") SELECT * FROM w WHERE k >= (SELECT min(id) FROM w)"
	}
	return "SELECT " + g.one("", "DISTINCT ") + plain
}

func (g *generator) column(tables []string) string {
	return g.one(tables...) + "." + g.one("id", "id", "k", "k", "s")
}

func (g *generator) text(tables []string) string {
	t := g.one(tables...) + ".t"
	return "(" + g.one(t+"::text", "coalesce("+t+"::text, 'none')", g.column(tables)+"::text") + ` COLLATE "C")`
}

func (g *generator) subquery(depth int, outer []string, target func(own []string) string) string {
	from, own := g.from(depth, outer)
	where := g.one(g.column(own)+" = "+g.column(outer), g.condition(depth, own), g.condition(depth, slices.Concat(own, outer)))
	return fmt.Sprintf("(SELECT %s FROM %s WHERE %s)", target(own), from, where)
}

func (g *generator) number(depth int, tables []string) string {
	switch choice := g.IntN(10); {
	case choice == 0 && depth > 0:
		return g.subquery(depth-1, tables, func(own []string) string { return g.one("count(*)", "max("+g.column(own)+")") })
	case choice == 1:
		return "coalesce(" + g.column(tables) + ", 0)"
	case choice == 2:
		return "(" + g.column(tables) + "::int8 + " + g.one("1", "-2", g.column(tables)) + ")"
	case choice == 3 && depth > 0:
		return "CASE WHEN " + g.condition(0, tables) + " THEN " + g.column(tables) + " END"
	}
	return g.column(tables)
}

func (g *generator) condition(depth int, tables []string) string {
	switch choice := g.IntN(12); {
	case choice < 2 && depth > 0:
		return "(" + g.condition(depth-1, tables) + g.one(" AND ", " AND ", " OR ") + g.condition(depth-1, tables) + ")"
	case choice < 4 && depth > 0:
		return g.one("", "NOT ") + "EXISTS " + g.subquery(depth-1, tables, g.column)
	case choice < 6 && depth > 0:
		return "(" + g.column(tables) + g.one(" IN ", " IN ", " NOT IN ", " < ANY ", " >= ALL ") + g.subquery(depth-1, tables, g.column) + ")"
	case choice == 6:
		return "(" + g.column(tables) + g.one(" IS NULL", " IS NOT NULL", " IN (1, 2, NULL)") + ")"
	case choice == 8:
		column := g.column(tables) + " = " + g.one("2", g.column(tables))
		return "(" + column + " AND " + g.condition(0, tables) + " OR " + g.condition(0, tables) + " AND " + column + ")"
	case choice == 7:
		return "(" + g.text(tables) + g.one(" = ", " <> ") + g.text(tables) + ")"
	}
	operator := g.one(" = ", " < ", " <> ", " >= ", " >= ", " IS DISTINCT FROM ")
	return "(" + g.number(depth, tables) + operator + g.one("2", "4.0", "3::float8", g.column(tables)) + ")"
}
