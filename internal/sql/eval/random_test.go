package eval_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// family is a group of types that convert to each other. In a form, <name> is
// an expression of that family, and <> one of the family being made.
type family struct{ leaves, forms, aggregates string }

const (
	everyForm = `CASE WHEN <bool> THEN <> ELSE <> END; CASE WHEN <bool> THEN <> WHEN <bool> THEN <> END; CASE <int> WHEN 1 THEN <> WHEN <int> THEN <> END;
		coalesce(<>, <>); nullif(<>, <>); greatest(<>, <>, <>); least(<>, <>)`
	comparisons = `<> = <>; <> <! <>; <> !> <>; <> <!= <>; <> != <>; <> IS NULL; <> IS DISTINCT FROM <>; <> BETWEEN <> AND <>;
		<> NOT BETWEEN SYMMETRIC <> AND <>; <> IN (<>, <>, <>); <> NOT IN (<>, <>); (<>, <int>) !>= (<>, <int>)`
)

var families = map[string]family{
	"bool": {
		"b; true; false; NULL::bool",
		`<> AND <>; <> OR <> OR <>; NOT <>; <> IS NOT TRUE; <> IS FALSE; <text> LIKE 'a%'; <text> ILIKE '_B%'; <int> = ANY (<array>);
			<number> <! ALL (<array>); <array> @> <array>; <json> ? <text>; <json> @> <json>`,
		"bool_and; bool_or",
	},
	"int": {
		"id; small; small; i2; i4; i8; dp; 0; 1; 2; 7; -3; NULL::int",
		`<> + <>; <> - <>; <> * small; <> / nullif(<>, 0); <> % 3; abs(<>); <>::int8; length(<text>); <bool>::int; <array>[small]; cardinality(<array>); strpos(<text>, 'a')`,
		"sum; min; max; count; avg; bit_or",
	},
	"number": {
		"n; amount; dn; ratio; f4; f8; i4; small; 0.1; 1.0; 2.50; NULL::numeric",
		`<> + <>; <> - <int>; <> * amount; <> / 3; -<>; abs(<>); floor(<>); round(<>::numeric, 1); <int>::real; extract(year FROM <time>); sign(<>)`,
		"sum; min; max; avg; var_pop",
	},
	"text": {
		"t; v; c; nm; dc; 'a'::text; 'a '::varchar; 'abc'::char(5); ''::text; NULL::text",
		`<> || <>; <> || <int>; upper(<>); left(<>, small); <>::char(2); <>::varchar(2); btrim(<>); <number>::text; <time>::text; <array>::text;
			<enum>::text; <json> ->> 'a'; concat(<>, <bool>); at[small]`,
		"min; max; count; array_agg",
	},
	"time": {
		"ts; tz; least(d, '2030-01-01'); date '2000-01-01'; timestamp '2024-02-29 12:34:56.5'; NULL::date",
		`<> + interval '1 mon'; <> - small * interval '1 hour'; <>::date; <>::timestamptz; date_trunc('day', <>); <> AT TIME ZONE 'Europe/Paris'`,
		"min; max; array_agg",
	},
	"enum":  {"m; dm::mood; am[1]; 'ok'::mood; NULL::mood", "<>::text::mood", "min; max; array_agg"},
	"array": {"ai; da; '{1,7}'::int[]; '{}'::int[]; NULL::int[]", "ARRAY[small, i4]; <>[1:small]; <>::text[]::int[]; ARRAY[id] || small", "min; max; count"},
	"json":  {`jb; j::jsonb; '{"b": 2}'::jsonb; NULL::jsonb`, "<> -> 'a'; <> -> small; to_jsonb(<int>); to_jsonb(<text>); <> || <>", "count; array_agg"},
}

var (
	familyNames = strings.Fields("bool bool int int number number text text time enum array json")
	placeholder = regexp.MustCompile(`<[a-z]*>`)
	unescaper   = strings.NewReplacer("<!", "<", "!>", ">")
)

type generator struct{ *rand.Rand }

func (g generator) choose(list string) string {
	items := strings.Split(list, ";")
	return strings.TrimSpace(items[g.IntN(len(items))])
}

func (g generator) family() string { return familyNames[g.IntN(len(familyNames))] }

func (g generator) expression(name string, depth int) string {
	var form string
	switch roll := g.IntN(10); {
	case depth == 0 || roll == 0:
		return "(" + g.choose(families[name].leaves) + ")"
	case roll < 4:
		form = g.choose(everyForm)
	case roll < 8 && name == "bool":
		form, name = g.choose(comparisons), g.family()
	default:
		form = g.choose(families[name].forms)
	}
	return "(" + unescaper.Replace(placeholder.ReplaceAllStringFunc(form, func(slot string) string {
		if slot == "<>" {
			return g.expression(name, g.IntN(depth))
		}
		return g.expression(strings.Trim(slot, "<>"), g.IntN(depth))
	})) + ")"
}

func (g generator) aggregate() string {
	name := g.family()
	if g.IntN(5) == 0 {
		return "count(DISTINCT " + g.expression(name, 2) + ")"
	}
	call := g.choose(families[name].aggregates) + "(" + g.expression(name, 2) + " ORDER BY id)"
	if g.IntN(3) == 0 {
		call += " FILTER (WHERE " + g.expression("bool", 2) + ")"
	}
	return call
}

func (g generator) query() string {
	value, condition := g.expression(g.family(), 4), g.expression("bool", 3)
	switch g.IntN(6) {
	case 0:
		return fmt.Sprintf("SELECT id FROM edge WHERE %s AND %s", condition, g.expression("bool", 3))
	case 1:
		return fmt.Sprintf("SELECT id, %s FROM edge ORDER BY 2 %s, 1 LIMIT 20", value, g.choose("; DESC; NULLS FIRST; DESC NULLS LAST"))
	case 2:
		return fmt.Sprintf("SELECT %s, %s FROM edge WHERE %s", strings.Replace(g.aggregate(), " ORDER BY id", "", 1), g.aggregate(), condition)
	case 3:
		// The key is not shown, since any of several equal values may stand for a group.
		return fmt.Sprintf("SELECT min(id), %s FROM edge GROUP BY %s::text, small HAVING count(*) > %d ORDER BY 1", g.aggregate(), value, g.IntN(2))
	}
	return fmt.Sprintf("SELECT %s, %s FROM edge", value, condition)
}

func randomQueries(seed uint64, count int) []string {
	g, queries := generator{rand.New(rand.NewPCG(seed, 0))}, make([]string, count)
	for i := range queries {
		queries[i] = g.query()
	}
	return queries
}
