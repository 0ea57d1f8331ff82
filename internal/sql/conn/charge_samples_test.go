package conn_test

import (
	"fmt"
	"regexp"
	"strings"
)

// sample holds expressions for values of a type. In them, N is a count that makes about half a megabyte of four-byte parts.
type sample struct {
	// large values are each as costly as can be for some function.
	large []string
	// The first of small is harmless. The others multiply a large argument, or are large in their effect.
	small []string
}

var samples = map[string]sample{
	"text": {
		[]string{`repeat('aaaa', N)`, `repeat('a.', 2 * N)`, `repeat(E'"''\\\x01', N)`, `repeat('ΐﷺ', N)`, `repeat(E'%_\n\t', N)`},
		[]string{`'a'`, `repeat('a', 30)`, `repeat('\&', 30)`},
	},
	"varchar": {[]string{`repeat('aaaa', N)`}, []string{`'a'`}},
	"bpchar":  {[]string{`repeat('aaaa', N)`}, []string{`'a'`}},
	"citext":  {[]string{`repeat('AȺ', N)`}, []string{`'a'`}},
	"bytea":   {[]string{`repeat('aaaa', N)::bytea`, `decode(repeat('ff00', 2 * N), 'hex')`}, []string{`'a'`}},
	"json": {
		[]string{`'[' || repeat('1,', 2 * N) || '1]'`, `to_json(repeat(E'abc\n', N))`, `(select json_object_agg(i, null) from generate_series(1, N / 4) i)`,
			`'{"a": [' || repeat('{},', N) || '{}]}'`, `'[' || repeat('1e999,', 1000) || '1]'`},
		[]string{`'{"a": 1}'`},
	},
	"jsonb": {
		[]string{`'[' || repeat('1,', N / 3) || '1]'`, `to_jsonb(repeat(E'\x01', 4 * N))`, `(select jsonb_object_agg(i, null) from generate_series(1, N / 3) i)`,
			`'{"a": [' || repeat('{},', N / 2) || '{}]}'`, `'[' || repeat('1e999,', 1000) || '1]'`, `repeat('[', 100) || repeat('null,', 5000) || '1' || repeat(']', 100)`},
		[]string{`'{"a": 1}'`},
	},
	"jsonpath": {[]string{`'$[' || repeat('0,', N / 8) || '0]'`, `'$[' || repeat('1e999,', 1000) || '0]'`}, []string{`'$.**'`, `'-$[*]'`, `'$.** ? (@ == $[0])'`}},
	"_float4":  {[]string{`array_fill(0.5::float4, array[N])`}, []string{`'{1,1,1,1}'`}},
	"_char":    {[]string{`array_fill('A'::"char", array[4 * N])`}, []string{`'{A}'`}},
	"_int4":    {[]string{`array(select generate_series(1, N))`, `array_fill(null::int, array[N])`}, []string{`'{1}'`, `'{200000}'`}},
	"_float8":  {[]string{`array_fill(0.12345678901234567::float8, array[N / 2])`}, []string{`'{0.5}'`}},
	"_numeric": {[]string{`array_fill(1e999, array[2000])`}, []string{`'{1}'`}},
	"_text":    {[]string{`array_fill('a'::text, array[N / 2])`, `array[repeat('"\', 2 * N), 'a']`}, []string{`'{a}'`, `'{a,a}'`}},
	"_aclitem": {[]string{`array_fill('postgres=arwdDxt/postgres'::aclitem, array[N / 4])`}, []string{`'{}'`}},
	"pair":     {[]string{`row(repeat('"', 4 * N), null)`, `row('a', array_fill('"'::text, array[N / 2]))`}, []string{`row('a', null)`}},
	"varbit":   {[]string{`repeat('1', 32 * N)`}, []string{`'1'`}},
	"bit":      {[]string{`repeat('1', 32 * N)`}, []string{`'1'`}},
	"xml":      {[]string{`repeat('aaaa', N)`}, []string{`'a'`}},
	"tsvector": {[]string{`(select string_agg(i || ':1A', ' ') from generate_series(1, N / 3) i)`}, []string{`'a'`}},
	"tsquery":  {[]string{`(select string_agg('(' || repeat('a|', 200) || 'a)', '&') from generate_series(1, 100))`}, []string{`'a'`}},
	"hstore":   {[]string{`(select string_agg(i || '=>null', ',') from generate_series(1, N / 3) i)`, `hstore('a', repeat(E'\x01"', 2 * N))`}, []string{`'a=>a'`}},
	"ltree":    {[]string{`repeat('a.', 65000) || 'a'`}, []string{`'a'`}},
	"lquery":   {[]string{`repeat(repeat('a', 500) || '.', N / 128) || 'a'`}, []string{`'a'`}},
	"_lquery":  {[]string{`array_fill('b'::lquery, array[N / 8])`}, []string{`'{a}'`}},
	"path":     {[]string{`repeat('(0.12345678901234567,1e-300),', N / 4) || '(0,0)'`}, []string{`'(0,0)'`}},
	"polygon":  {[]string{`repeat('(0.12345678901234567,1e-300),', N / 4) || '(0,0)'`}, []string{`'(0,0)'`}},

	"oidvector":      {[]string{`repeat('1 ', N)`}, []string{`'1'`}},
	"textrange":      {[]string{`textrange(repeat('"', 4 * N), null)`}, []string{`'[a,b)'`}},
	"textmultirange": {[]string{`(select range_agg(textrange(i::text, i::text, '[]')) from generate_series(1, N / 5) i)`}, []string{`'{[a,b)}'`}},
	"int4multirange": {[]string{`(select range_agg(int4range(2 * i, 2 * i + 1)) from generate_series(1, N / 3) i)`}, []string{`'{(,)}'`}},
	"_int4range":     {[]string{`array_fill('(,)'::int4range, array[N / 3])`}, []string{`'{}'`}},
	"_int8range":     {[]string{`array_fill('(,)'::int8range, array[N / 4])`}, []string{`'{}'`}},
	"_numrange":      {[]string{`array_fill('(,)'::numrange, array[N / 3])`}, []string{`'{}'`}},
	"_daterange":     {[]string{`array_fill('(,)'::daterange, array[N / 3])`}, []string{`'{}'`}},
	"_tsrange":       {[]string{`array_fill('(,)'::tsrange, array[N / 4])`}, []string{`'{}'`}},
	"_tstzrange":     {[]string{`array_fill('(,)'::tstzrange, array[N / 4])`}, []string{`'{}'`}},

	"int4": {nil, []string{`1`, `8000000`}},
	"bool": {nil, []string{`true`}},

	"int2": {nil, []string{`1`}}, "int8": {nil, []string{`1`}}, "oid": {nil, []string{`1259`}}, "regclass": {nil, []string{`'pg_class'`}},
	"float4": {nil, []string{`1`}}, "float8": {nil, []string{`0.5`}}, "numeric": {nil, []string{`1`}}, "name": {nil, []string{`'postgres'`}},
	"date": {nil, []string{`'2000-01-01'`}}, "time": {nil, []string{`'12:00'`}}, "timetz": {nil, []string{`'12:00+00'`}}, "interval": {nil, []string{`'1 day'`}},
	"timestamp": {nil, []string{`'2000-01-01'`}}, "timestamptz": {nil, []string{`'2000-01-01'`}},
	"point": {nil, []string{`'(1,1)'`}}, "circle": {nil, []string{`'<(1,1),1>'`}},
	"regconfig": {nil, []string{`'english'`}}, "regdictionary": {nil, []string{`'english_stem'`}},
	"int4range": {nil, []string{`'(,)'`}}, "aclitem": {nil, []string{`'postgres=r/postgres'`}}, "char": {nil, []string{`'r'`}},
}

// instances gives the types that stand in for the polymorphic ones. A signature is tried with each that has all of its own.
var instances = []map[string]string{
	{"anyelement": "int4", "anynonarray": "int4", "anyarray": "_int4", "anyrange": "int4range", "anymultirange": "int4multirange"},
	{"anyelement": "text", "anynonarray": "text", "any": "text", "anyarray": "_text", "anyrange": "textrange", "anymultirange": "textmultirange"},
	{"anyelement": "numeric", "anyarray": "_numeric"},
	{"anyelement": "pair", "any": "pair", "record": "pair"},
	{"anyelement": "jsonb", "any": "jsonb"},
	{"anyelement": "hstore", "any": "_text"},
}

// keywords replaces the small values of an argument that takes only certain words.
var keywords = []struct {
	signatures *regexp.Regexp
	position   int
	words      []string
}{
	{regexp.MustCompile(`^(en|de)code\(`), 1, []string{"'hex'", "'base64'", "'escape'"}},
	{regexp.MustCompile(`normalized?\(`), 1, []string{"'NFKD'"}},
	{regexp.MustCompile(`^convert(_from)?\(`), 1, []string{"'WIN1251'"}},
	{regexp.MustCompile(`^convert(_to)?\(`), -1, []string{"'UTF8'"}},
	{regexp.MustCompile(`^regexp_(replace\(text,text,text|matches\(text,text),text\)`), -1, []string{"'g'"}},
	{regexp.MustCompile(`^regexp_(like|count|substr|instr|match|split)\w*\(`), 1, []string{"'a'", "'(?<=a)(.)'"}},
	{regexp.MustCompile(`^setweight`), 1, []string{"'A'"}},
	{regexp.MustCompile(`^ts_headline.*tsquery,text`), -1, []string{"'MaxFragments=2'", "'HighlightAll=on, StartSel=' || repeat('a', 300)"}},
	{regexp.MustCompile(`^jsonb?_to_tsvector`), -1, []string{`'"all"'`}},
	{regexp.MustCompile(`^ts_parse\(text`), 0, []string{"'default'::text"}},
	{regexp.MustCompile(`^ts_parse\(oid`), 0, []string{"3722::oid"}},
	{regexp.MustCompile(`^jsonb_set_lax`), 4, []string{"'return_target'"}},
}

// slowOnText matches the functions that read a template or a name, at such a cost for each byte that a shorter one shows it.
var slowOnText = regexp.MustCompile(`^(to_(char|number|date|timestamp|reg)|ts_(debug|parse|headline)|has_|pg_|regclass|parse_ident|row_security)`)

func largeColumn(typeName string, i int) string { return fmt.Sprintf("large_%s_%d", typeName, i) }

// isPlain is true of the types that PostgreSQL cannot store out of line. Their large samples are kept as text.
func isPlain(typeName string) bool { return typeName == "tsquery" || typeName == "oidvector" }

func largeValue(typeName string, i int) string {
	if isPlain(typeName) {
		return largeColumn(typeName, i) + "::" + typeName
	}
	return largeColumn(typeName, i)
}

func smallColumn(typeName string, i int) string { return fmt.Sprintf("small_%s_%d", typeName, i) }

// samplesScript makes the table s, whose one row has a column for each sample, and for the text of each large one.
func samplesScript() string {
	count := regexp.MustCompile(`\bN\b`)
	var columns, texts []string
	for name, s := range samples {
		for i, value := range s.large {
			stored := name
			if isPlain(name) {
				stored = "text"
			}
			columns = append(columns, fmt.Sprintf(`(%s)::"%s" AS %s`, count.ReplaceAllString(value, "131072"), stored, largeColumn(name, i)))
			texts = append(texts, fmt.Sprintf(`left(%[1]s::text, 8000000) AS text_of_%[1]s`, largeColumn(name, i)))
		}
		for i, value := range s.small {
			columns = append(columns, fmt.Sprintf(`(%s)::"%s" AS %s`, value, name, smallColumn(name, i)))
		}
	}
	return `CREATE EXTENSION citext; CREATE EXTENSION hstore; CREATE EXTENSION ltree; CREATE EXTENSION pg_trgm; CREATE EXTENSION unaccent;
		CREATE TYPE pair AS (a text, b text[]); CREATE TYPE textrange AS RANGE (subtype = text, collation = "C");
		CREATE TABLE indexed (id int PRIMARY KEY, tags text[]); CREATE INDEX ON indexed USING gin (tags);
		INSERT INTO indexed SELECT i, ARRAY[i::text] FROM generate_series(1, 1000) i;
		CREATE TABLE s AS SELECT ` + strings.Join(columns, ", ") + `;
		CREATE TABLE texts AS SELECT ` + strings.Join(texts, ", ") + ` FROM s;`
}
