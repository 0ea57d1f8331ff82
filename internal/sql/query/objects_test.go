package query_test

import (
	"fmt"
	"strings"
)

// objects has the names of the views and functions that queries may use. A view has the
// generator's four columns, and a function has four parameters of their names.
type objects struct{ views, functions, setFunctions []string }

// generateObjects also returns the script that creates them. Later ones may use earlier ones.
func generateObjects() (*objects, string) {
	const rounds, seed = 12, 1 << 40
	g := newGenerator(seed, &objects{})
	script := []string{"CREATE TYPE quad AS (id int8, k int8, s int8, t text)"}
	for i := range rounds {
		view, function, setFunction := fmt.Sprint("v", i), fmt.Sprint("f", i), fmt.Sprint("g", i)
		options := g.one("", "", "", "WITH (security_barrier)")
		script = append(script, fmt.Sprintf("CREATE VIEW %s %s AS %s", view, options, g.derived(0, nil)), g.function(function), g.setFunction(setFunction))
		g.views = append(g.views, view)
	}
	return g.objects, strings.Join(script, ";\n") + ";\n"
}

func (g *generator) head(name, result string) string {
	return fmt.Sprintf("CREATE FUNCTION %s(id int8, k int8, s int8, t text) RETURNS %s STABLE %s ", name, result, g.one("", "", "STRICT"))
}

const plpgsql = "LANGUAGE plpgsql AS $$\n#variable_conflict use_column\n"

func (g *generator) function(name string) string {
	head, own := g.head(name, "int8"), []string{name}
	value := g.one(g.number(0, own), g.number(1, own), g.scalar(0, own))
	switch g.IntN(5) {
	case 0:
		return head + "RETURN " + value
	case 1:
		return head + plpgsql + fmt.Sprintf("BEGIN IF %s THEN RETURN %s; END IF; RETURN %s; END $$", g.condition(1, own), value, g.number(0, own))
	case 2:
		loop := fmt.Sprintf("FOR r IN %s LOOP CONTINUE WHEN %s; n := n + coalesce(r.k, 1); END LOOP", g.derived(0, own), g.condition(0, []string{"r"}))
		return head + plpgsql + "DECLARE r record; n int8 := 0; BEGIN " + loop + "; RETURN n % 10; END $$"
	}
	return head + "LANGUAGE sql AS $$ SELECT " + value + " $$"
}

func (g *generator) setFunction(name string) string {
	head := g.head(name, "SETOF quad")
	body := "SELECT q.id::int8, q.k::int8, q.s::int8, q.t::text FROM (" + g.derived(0, []string{name}) + ") q"
	if g.IntN(3) == 0 {
		return head + plpgsql + "BEGIN RETURN QUERY " + body + "; END $$"
	}
	return head + "LANGUAGE sql AS $$ " + body + " $$"
}

// call returns a call of one of some functions, on the columns of some tables if there are any.
func (g *generator) call(names, tables []string) string {
	if len(tables) == 0 {
		return g.one(names...) + "(2, " + g.one("1", "NULL") + ", 0, 'b')"
	}
	return fmt.Sprintf("%s(%s, %s, %s, %s)", g.one(names...), g.column(tables), g.column(tables), g.one("1", g.column(tables)), g.text(tables))
}
