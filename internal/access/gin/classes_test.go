package gin_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/access/gin"
	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/types"
)

// fixture is a column of the indexed table, with SQL for a random value of it and for a random operand.
type fixture struct {
	name, declaration, class string
	value, operand           string
	operators                string
}

const generators = `
create extension btree_gin; create extension pg_trgm; create extension hstore;
create type mood as enum ('c', 'a'); alter type mood add value 'b' before 'a';
create domain code as varchar(8);
create function r(n int) returns int language sql as 'select floor(random() * n)::int';
create function pick(variadic a text[]) returns text language sql as 'select a[1 + floor(random() * cardinality(a))]';
create function word(n int, letters text default 'abABiIk1 -éÉßЖж中😀İ' || chr(8490)) returns text language plpgsql as $$
	declare w text := ''; begin for i in 1..r(n + 1) loop w := w || substr(letters, 1 + r(length(letters)), 1); end loop; return w; end $$;
create function ints(n int) returns int[] language sql as 'select array(select nullif(r(1 + r(40)) - 3, 7) from generate_series(1, n))';
create function name() returns text language sql as $$ select pick('a', 'b', 'c', '', 'é', 'twelve bytes', repeat('x', 125 + r(14))) $$;
create function document(depth int) returns jsonb language plpgsql as $$ begin return case r(least(3 + 3 * depth, 7))
	when 0 then to_jsonb(name())
	when 1 then pick('0', '0.00', '1', '1.0', '-1', '10', '10000', '1e8', '0.5', '0.00005', '12345.678900', '1e130', '1e-130')::jsonb
	when 2 then pick('true', 'false', 'null')::jsonb
	when 3 then coalesce((select jsonb_agg(document(depth - 1)) from generate_series(1, r(4))), '[]')
	else coalesce((select jsonb_object_agg(name(), document(depth - 1)) from generate_series(1, r(3))), '{}') end; end $$;
create function pattern() returns text language sql as $$
	select pick('%', '%', '', '_') || (case r(2) when 0 then word(4) else word(4, 'abB1 ') end)
		|| pick('', '', '', '%', '_', '\a', '\%') || word(1) || pick('%', '%', '%', '') $$;
`

const (
	comparisons    = "= < <= > >= in null"
	arrayOperators = "@> <@ && ="
	patterns       = "~~ ~~*"
)

var textFixtures = []fixture{
	{"t", "text", "", "word(3)", "", comparisons},
	{"unknown", "hstore", "", "hstore(word(2), word(2))", "", ""},
	{"padded", "char(3)", "", "word(2)", "", comparisons},
	{"texts", "text[]", "", "array[word(1), nullif(word(2), 'a')]", "(array[word(1), word(1)])[:r(3)]", arrayOperators},
	{"words", "text", "gin_trgm_ops", "word(12)", "pattern()", patterns},
	{"cwords", `varchar collate "C"`, "gin_trgm_ops", "word(12)", "pattern()", patterns},
	{"uwords", "text collate pg_c_utf8", "gin_trgm_ops", "word(12)", "pattern()", patterns},
}

var otherFixtures = []fixture{
	{"i2", "int2", "", "r(5) - 2", "", comparisons},
	{"i8", "int8", "", "(r(4000) - 2000) * 10000000000", "", comparisons},
	{"f4", "float4", "", "pick('NaN', '-0', '0', 'Infinity', '-1.5', r(9)::text)", "", comparisons},
	{"n", "numeric", "", "pick('NaN', '1.0', '1.00', '-Infinity', (r(900) / 7.0)::text)", "", comparisons},
	{"span", "interval", "", "pick('1 day', '24 hours', '1 mon', r(60) || ' days')", "", comparisons},
	{"at", "timestamptz", "", "to_timestamp(r(1000) * 1e7)", "", comparisons},
	{"id", "uuid", "", "md5(r(500)::text)", "", comparisons},
	{"e", "mood", "", "pick('a', 'b', 'c')", "", comparisons},
	{"label", "name", "", "word(3)", "", comparisons},
	{"letter", `"char"`, "", "r(256) - 128", "", comparisons},
	{"flag", "bool", "", "r(2)", "", comparisons},
	{"compressed", "bytea", "", "repeat(r(30)::text, 1000)", "", comparisons},
	{"money", "money", "", "r(9) - 4", "", comparisons},
	{"host", "inet", "", "pick('::1', '10.0.0.0/8', '10.0.0.1/8', '10.' || r(9) || '.0.1')", "", comparisons},
	{"zoned", "timetz", "", "r(5) + 10 || ':00+0' || r(3)", "", comparisons},
	{"a", "int[]", "", "ints(r(6))", "case i when 1 then '{}' when 2 then '{NULL}' when 3 then '{0,NULL}' else ints(r(4)) end", arrayOperators},
	{"long", "int8[]", "", "array(select generate_series(r(3), 20 + r(2) + i * 0))", "array(select generate_series(r(3), 20 + r(2) + i * 0))", arrayOperators},
	{"numbers", "numeric[]", "", "array[[round(r(4), r(3))], [r(9)]]", "array[round(r(4), r(3))]", arrayOperators},
	{"codes", "code[]", "", "array[word(1)]", "", arrayOperators},
	{"j", "jsonb", "", "document(3)", documentOperand("j"), "@> ? ?| ?&"},
	{"p", "jsonb", "jsonb_path_ops", "document(3)", documentOperand("p"), "@>"},
}

// documentOperand is often a stored document, since a deep random one matches nothing.
func documentOperand(column string) string {
	return fmt.Sprintf("case when i %% 2 = 0 then document(r(3)) else (select %s from f where %[1]s is not null offset 9 * i limit 1) end", column)
}

// fill makes the table f, with entries that are in the tree, pending, dead and vacuumed away.
func fill(fixtures []fixture, rows int) string {
	var columns, keys, values []string
	for _, f := range fixtures {
		columns, keys = append(columns, f.name+" "+f.declaration), append(keys, f.name+" "+f.class)
		values = append(values, fmt.Sprintf("case when r(15) > 0 then (%s)::%s end", f.value, f.declaration))
	}
	insert := fmt.Sprintf("insert into f select %s from generate_series(1, %d) i;", strings.Join(values, ", "), rows/4)
	return fmt.Sprintf(`%s select setseed(0.25); create table f (%s); %s %[3]s
		create index on f using gin (%s) with (gin_pending_list_limit = 65536);
		%[3]s delete from f where r(4) = 0; vacuum f; %[3]s delete from f where r(9) = 0;`,
		generators, strings.Join(columns, ", "), insert, strings.Join(keys, ", "))
}

// question is a condition on a column, with the server's answer.
type question struct {
	column            int
	operator, operand string
	other             string
	want              tidSet
}

func ask(t *testing.T, conn *pgtest.Conn, fixtures []fixture) (questions []question) {
	random := rand.New(rand.NewPCG(1, 2))
	column(t, conn, "select setseed(0.5)::text")
	for n, f := range fixtures {
		for operator := range strings.FieldsSeq(f.operators) {
			sql, count := f.operand, 10
			switch {
			case operator == "?":
				sql = "name()"
			case operator[0] == '?':
				sql = "(array[name(), nullif(name(), 'a')])[:r(3)]"
			case f.operand == "":
				sql, count = fmt.Sprintf("(%s)::%s", f.value, f.declaration), 3
			case f.operators == patterns || f.declaration == "jsonb":
				count = 40
			}
			operands := column(t, conn, fmt.Sprintf("select %s from generate_series(1, %d) i", sql, count))
			for _, operand := range operands {
				q := question{column: n, operator: operator, operand: operand, other: operands[random.IntN(count)]}
				condition := fmt.Sprintf("%s %s $$%s$$", f.name, operator, operand)
				switch operator {
				case "in":
					condition = fmt.Sprintf("%s in ($$%s$$, $$%s$$)", f.name, operand, q.other)
				case "null":
					condition = fmt.Sprintf("%s is null or %[1]s = $$%s$$", f.name, operand)
				}
				q.want = rowsWhere(t, conn, "f", condition)
				questions = append(questions, q)
			}
		}
	}
	return questions
}

func (q *question) query(t *testing.T, db *catalog.Database, index *gin.Index, declared *types.Type) (_ gin.Query, exact, ok bool) {
	parse := func(text string) types.Datum {
		value, err := declared.Parse(text, types.NoModifier, &types.Style{})
		check(t, err)
		return value
	}
	compare := index.Comparer(q.column)
	if compare == nil {
		if name := map[string]string{"?": "text", "?|": "_text", "?&": "_text"}[q.operator]; name != "" {
			const systemSchema = 11
			var err error
			declared, err = db.TypeNamed(catalog.Path{systemSchema}, name)
			check(t, err)
		}
		return index.ForOperator(q.column, q.operator, parse(q.operand))
	}
	value := parse(q.operand)
	below, above := keyset.Edge{Side: keyset.Below, Value: value}, keyset.Edge{Side: keyset.Above, Value: value}
	query, ok := index.ForKeys(q.column, map[string]keyset.Set{
		"=": keyset.Point(value), "<": keyset.UpTo(below), "<=": keyset.UpTo(above), ">": keyset.From(above), ">=": keyset.From(below),
		"in":   keyset.Union([]keyset.Set{keyset.Point(value), keyset.Point(parse(q.other))}, compare),
		"null": {Ranges: keyset.Point(value).Ranges, Null: true},
	}[q.operator])
	return query, true, ok
}

// locale is a database to test in. Its text can be ordered here unless its version is falsified.
type locale struct {
	database, options string
	foreign           bool
	fixtures          []fixture
}

var locales = []locale{
	{"c", "locale 'C'", false, append(otherFixtures, textFixtures...)},
	{"english", "locale 'en_US.UTF-8'", false, textFixtures},
	{"elsewhere", "locale 'en_US.UTF-8'", true, textFixtures},
	{"builtin", "locale_provider builtin builtin_locale 'C.UTF-8'", false, textFixtures},
}

func TestClassesAgainstServer(t *testing.T) {
	server := pgtest.Start(t)
	questions, live := map[string][]question{}, map[string]tidSet{}
	for _, l := range locales {
		server.Script(t, "postgres", fmt.Sprintf("create database %s template template0 %s", l.database, l.options))
		server.Script(t, l.database, fill(l.fixtures, 800))
		conn := server.Connect(t, l.database)
		questions[l.database], live[l.database] = ask(t, conn, l.fixtures), rowsWhere(t, conn, "f", "true")
	}
	server.Script(t, "postgres", "update pg_database set datcollversion = '2.1' where datname = 'elsewhere'")
	if path := pgtest.LocalePath(t); path != "" {
		t.Setenv("LOCPATH", path)
	}
	cluster := openCluster(t, server.Stop(t))
	for _, l := range locales {
		t.Run(l.database, func(t *testing.T) { l.verify(t, cluster, questions[l.database], live[l.database]) })
	}
}

func (l locale) verify(t *testing.T, cluster *catalog.Cluster, questions []question, live tidSet) {
	db, err := cluster.Database(l.database)
	check(t, err)
	table, index := onlyIndex(t, cluster, l.database, "f")
	columns, err := table.Columns()
	check(t, err)
	useful := make([]int, len(l.fixtures))
	for _, q := range questions {
		what := fmt.Sprintf("%s %s %q", l.fixtures[q.column].name, q.operator, q.operand)
		query, exact, ok := q.query(t, db, index, columns[q.column].Type)
		if isRange := strings.Trim(q.operator, "<>=") == "" && q.operator != "="; isRange && ok != index.Columns[q.column].Ordered {
			t.Errorf("%s: ok is %v", what, ok)
		}
		if !ok {
			continue
		}
		got := run(t, index, query, 1)
		alive := countShared(got, live)
		if found := countShared(q.want, got); found != len(q.want) || exact && alive != found {
			t.Errorf("%s: found %d of %d rows among %d; exact is %v", what, found, len(q.want), alive, exact)
		}
		for _, parts := range []int{2, 3, 8} {
			if !maps.Equal(got, run(t, index, query, parts)) {
				t.Errorf("%s: %d shares differ from the whole", what, parts)
			}
		}
		if len(q.want) > 0 && alive < len(live) {
			useful[q.column]++
		}
	}
	for n, f := range l.fixtures {
		if c := index.Columns[n]; (c.Class == gin.UnknownClass) != (f.operators == "") || f.name == "t" && l.foreign && c.Ordered {
			t.Errorf("column %s has class %d, and Ordered is %v", f.name, c.Class, c.Ordered)
		}
		if f.operators != "" && useful[n] < 4 {
			t.Errorf("only %d queries on %s both found rows and ruled some out", useful[n], f.name)
		}
	}
}
