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
	*objects
}

func newGenerator(seed uint64, known *objects) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, 7)), objects: known}
}

func (g *generator) one(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) statement() string {
	from, tables := g.from(2, nil)
	if g.IntN(8) == 0 {
		return g.summary(from, tables)
	}
	// Only the last step may overflow: which rows an earlier one sees is the plan's choice.
	last := g.one(g.number(1, tables), g.number(1, tables), "("+g.number(0, tables)+")::int2 * 2::int2", "("+g.number(0, tables)+")::numeric / 4", g.condition(1, tables))
	list := fmt.Sprintf("%s AS x, %s AS y, %s AS z FROM %s WHERE %s", g.number(1, tables), g.text(tables), last, from, g.condition(2, tables))
	if g.IntN(3) == 0 {
		return "SELECT x, count(*), count(DISTINCT y), min(z::text) FILTER (WHERE y > 'a'), count(z) FROM (SELECT " + list + ") q GROUP BY x ORDER BY x"
	}
	// Under grouping sets, PostgreSQL computes it below the joins.
	if g.IntN(8) == 0 && !strings.HasSuffix(last, "::int2") {
		return "SELECT x, y, grouping(y), count(z) FROM (SELECT " + list + ") q GROUP BY " + g.one("ROLLUP", "CUBE") + " (x, y) ORDER BY 1, 2, 3, 4"
	}
	return "SELECT " + g.one("", "", "DISTINCT ") + list + " ORDER BY 1, 2, 3"
}

// summary aggregates one table's columns over a join, or takes the join's first rows.
func (g *generator) summary(from string, tables []string) string {
	one, where := []string{g.one(tables...)}, g.one("true", g.condition(1, tables))
	if g.IntN(3) == 0 {
		return fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY 1 DESC LIMIT 7 OFFSET 2", g.column(tables[:1]), from, where)
	}
	calls := fmt.Sprintf("count(*), count(%s), sum(%s), avg(%s), min(%s)", g.column(one), g.number(0, one), g.column(one), g.column(one))
	key := g.column(tables)
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s %s ORDER BY 1, 2, 3, 4, 5", calls, from, where, g.one("", "GROUP BY "+key, "GROUP BY ROLLUP ("+key+")"))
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
		tables = append(tables, more...)
		if g.IntN(3) == 0 {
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
	text := g.one("a", "a", "b", "b", "c", "d", "d", "(SELECT * FROM big WHERE id < 20)", "(SELECT * FROM nothing UNION ALL SELECT * FROM a WHERE k > 4)")
	if strings.Contains(text, "big") {
		text = strings.Replace(text, "*", "id, k, 1::int2 AS s, t", 1)
	}
	switch choice := g.IntN(24); {
	case choice < 8 && depth > 0:
		text = "LATERAL (" + g.derived(depth-1, outer) + ")"
	case choice < 10 && len(g.views) > 0:
		text = g.one(g.views...)
	case choice == 10 && depth > 0 && len(g.setFunctions) > 0:
		text = g.call(g.setFunctions, outer)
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
	switch g.IntN(14) {
	case 8:
		totals := fmt.Sprintf("count(*) AS id, sum(%s)::int8 AS k, min(%s) AS s, max(%s) AS t", g.column(own), g.column(own), g.text(own))
		return fmt.Sprintf("SELECT %s FROM %s WHERE %s", totals, from, g.correlation(depth, own, outer))
	case 9:
		numbered := fmt.Sprintf("%s() OVER (ORDER BY %s) AS id", g.one("row_number", "rank"), g.column(own))
		return fmt.Sprintf("SELECT id, id AS k, 2 AS s, 'n' AS t FROM (SELECT %s FROM %s) q WHERE id %s 3", numbered, from, g.one("<", "<=", "=", ">"))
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

// correlation returns a condition on a subquery's own tables, which may read those around it.
func (g *generator) correlation(depth int, own, outer []string) string {
	if len(outer) == 0 {
		return g.condition(depth, own)
	}
	equality := g.column(own) + " = " + g.column(outer)
	return g.one(equality, equality+" AND "+g.condition(0, own), g.condition(depth, own), g.condition(depth, slices.Concat(own, outer)))
}

// subquery puts what target returns before FROM, and rest after WHERE.
func (g *generator) subquery(depth int, outer []string, target func(own []string) string, rest string) string {
	from, own := g.from(depth, outer)
	return fmt.Sprintf("(SELECT %s FROM %s WHERE %s%s)", target(own), from, g.correlation(depth, own, outer), rest)
}

func (g *generator) scalar(depth int, outer []string) string {
	switch g.IntN(5) {
	case 0:
		g.aliases++
		own := fmt.Sprint("t", g.aliases)
		return fmt.Sprintf("(SELECT %s FROM %s %s WHERE %[3]s.id = %s)", g.number(0, []string{own}), g.one("a", "d"), own, g.column(outer))
	case 1:
		return g.subquery(depth, outer, g.column, g.one(" ORDER BY 1 LIMIT 1", " ORDER BY 1 DESC LIMIT 1"))
	}
	return g.subquery(depth, outer, func(own []string) string {
		return g.one("count(*)", "max("+g.column(own)+")", "coalesce(sum("+g.column(own)+")::int8, -1) + count("+g.column(own)+")")
	}, "")
}

func (g *generator) number(depth int, tables []string) string {
	switch choice := g.IntN(10); {
	case choice == 0 && depth > 0:
		return g.scalar(depth-1, tables)
	case choice == 4 && depth > 0 && len(g.functions) > 0:
		return g.call(g.functions, tables)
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
		return g.one("", "NOT ") + "EXISTS " + g.subquery(depth-1, tables, g.column, g.one("", "", "", " LIMIT 2", " GROUP BY 1 HAVING count(*) > 1"))
	case choice < 6 && depth > 0:
		return "(" + g.column(tables) + g.one(" IN ", " IN ", " NOT IN ", " < ANY ", " >= ALL ") + g.subquery(depth-1, tables, g.column, g.one("", "", "", " GROUP BY 1")) + ")"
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
