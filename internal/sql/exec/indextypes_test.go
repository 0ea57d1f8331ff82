package exec_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// indexedType is a column type with its edge values, and constants of other types to compare it with.
type indexedType struct {
	name string
	// values, foreign and indexes are lists with | between the items.
	values, foreign, indexes string
	operators                string
	hasExtremes              bool
}

const (
	everyMethod = "btree (v)|btree (v DESC NULLS LAST, v)|btree ((id % 3), v)|gin (v)|brin (v) WITH (pages_per_range = 1)"
	treesOnly   = "btree (v)|btree (k, v DESC)"
	ginAndTrees = treesOnly + "|gin (v)"
	words       = "|a|A|a |ab|aB|a_b|a%|b|B|é|e|z|Z|ß|ss|-a|日本"
	otherWords  = `'a'::name|'a '::char(3)|'b'::text|'B' COLLATE "C"|'b' COLLATE "en-x-icu"|'a%'::text|'a\_%'::text|'é%'::text|'a_'::text|'a %'::text|'a   '::text`
	likes       = "~~ !~~ ~<~ ~>=~"
	moments     = "-infinity|4713-01-01 BC|1999-12-31 23:59:59|2024-03-10|2024-03-10 01:59|2024-03-10 02:30|2024-03-10 03:00|2024-03-10 03:15|" +
		"2024-11-03 00:59|2024-11-03 01:30-04|2024-11-03 01:15-05|2024-11-04|294276-12-30|infinity"
	otherMoments = "date '2024-03-10'|date '5874897-01-01'|date 'infinity'|date '-infinity'|timestamp '2024-03-10 02:30'|timestamp '2024-11-03 01:30'|" +
		"timestamp '-infinity'|timestamp '294276-12-31 23:00'|timestamptz '2024-03-10 03:10'|timestamptz '2024-11-03 01:30-04'|timestamptz 'infinity'"
	floats      = "-Infinity|-1.5|-0|0|1e-40|0.1|16777216|Infinity|NaN"
	otherFloats = "0.1::float8|0.1::float4|16777217|1e300::float8|'NaN'::float8|0.1"
	containment = "@> <@ &&"
)

var indexedTypes = []indexedType{
	{"int2", "-32768|-1|0|7|32767", "32768|-5000000000|7::int8|6.5|7::float8", everyMethod, "", true},
	{"int8", "-9223372036854775808|-1|0|9223372036854775807", "0::int2|-1|1e30", everyMethod, "", true},
	{"oid", "0|1|2147483648|4294967295", "-1|1|2147483648", everyMethod, "", true},
	{"bool", "f|t", "true", ginAndTrees, "", false},
	{`"char"`, `|A|a|\200|\377`, "'a'::text", everyMethod, "", false},
	{"float4", floats, otherFloats, everyMethod, "", true},
	{"float8", floats, otherFloats, everyMethod, "", true},
	{"numeric", "-Infinity|-1e30|-1|0|0.00|1.0|1.00|1e30|Infinity|NaN", "1|1.0::float8", everyMethod, "", true},
	{"numeric(6,2)", "-1|0|1.005|NaN", "1.005|1.01|'Infinity'::numeric", everyMethod, "", true},
	{"text", words, otherWords, everyMethod + `|btree (v text_pattern_ops)|btree (v COLLATE "C")|btree (v bpchar_ops)|gin (v gin_trgm_ops)`, likes, true},
	{`text COLLATE "en-x-icu"`, words, otherWords, everyMethod, likes, true},
	{`varchar(5) COLLATE "C"`, words, otherWords, everyMethod + "|btree (v varchar_pattern_ops)|btree (v bpchar_pattern_ops)", likes, true},
	{"char(4)", words, otherWords, everyMethod + "|btree (v bpchar_pattern_ops)", likes, true},
	{"name", words, otherWords, everyMethod, "~~", true},
	{"bytea", `|\x00|\x0000|\x61|\x80|\xff`, `'\x61'::bytea`, everyMethod, "", true},
	{"uuid", "00000000000000000000000000000000|7fffffffffffffff0000000000000000|80000000000000000000000000000001", "NULL::uuid", everyMethod, "", false},
	{"time", "00:00|12:00:00.5|24:00", "time(0) '12:00:00.5'", everyMethod, "", true},
	{"interval", "-infinity|-1 day|0|24 hours|1 day|30 days|1 mon|infinity", "interval '720 hours'", everyMethod, "", true},
	{"date", moments + "|5874897-01-01", otherMoments, everyMethod, "", true},
	{"timestamp", moments, otherMoments, everyMethod, "", true},
	{"timestamptz", moments, otherMoments, everyMethod, "", true},
	{"mood", "sad|meh|ok|glad", "'meh'::mood", ginAndTrees, "", true},
	{"amount", "-1|0|5", "5::int8|4.5", everyMethod, "", true},
	{"label", words, otherWords, everyMethod, likes, true},
	{"int[]", "{}|{1}|{1,1}|{1,2}|{2,NULL}|{NULL}|{{1},{2}}|[0:1]={1,2}", "ARRAY[3]", ginAndTrees, containment, true},
	{"varchar[]", `{}|{a}|{A,a}|{"a ",b}|{é,NULL}`, `'{B}'::varchar[] COLLATE "C"`, ginAndTrees, containment, false},
	{"numeric[]", "{}|{1.0}|{1.00,NaN}|{NULL,2}", "ARRAY[1.000]", ginAndTrees, containment, false},
	{"mood[]", "{}|{sad}|{meh,ok}|{glad,NULL}", "'{ok}'::mood[]", ginAndTrees, containment, false},
}

// script makes a partition for each index, all with the same rows, and an empty one that has every index.
func (it indexedType) script(table string) string {
	typ, _, _ := strings.Cut(it.name, " COLLATE")
	script := fmt.Sprintf("CREATE TABLE %s (id int, k int, v %s);", table, it.name)
	for i, index := range strings.Split(it.indexes, "|") {
		script += fmt.Sprintf(`CREATE TABLE %[1]s_%[2]d () INHERITS (%[1]s) WITH (fillfactor = 10);
			INSERT INTO %[1]s_%[2]d SELECT n * 8 + g, g %% 2, v::%[3]s
			FROM unnest(regexp_split_to_array('%[4]s', '\|') || NULL::text) WITH ORDINALITY AS u (v, n), generate_series(0, 7) g ORDER BY 1;
			CREATE INDEX ON %[1]s_%[2]d USING %[5]s; CREATE INDEX ON %[1]s USING %[5]s;`, table, i, typ, it.values, index)
	}
	return script + "\n"
}

func (it indexedType) queries(table string, random predicates) (queries []string) {
	constants := append(strings.Split(it.foreign, "|"), "NULL")
	for value := range strings.SplitSeq(it.values, "|") {
		constants = append(constants, "'"+value+"'")
	}
	operators := strings.Fields("= < <= > >= <> " + it.operators)
	condition := func() string {
		a, b, operator := random.one(constants...), random.one(constants...), random.one(operators...)
		return random.one("v "+operator+" "+a, "v "+operator+" "+a, a+" "+operator+" v", "v IN ("+a+", "+b+")", "v NOT IN ("+a+", "+b+")",
			"v BETWEEN ("+a+") AND ("+b+")", "NOT v "+operator+" "+a, "NOT (v BETWEEN ("+a+") AND ("+b+") OR v IS NULL)",
			"NOT (v "+operator+" "+a+" AND k = 1)", "(v "+operator+" "+a+") IS "+random.one("TRUE", "FALSE", "NOT TRUE", "NOT FALSE"),
			"v "+operator+" "+random.one("ANY", "ALL")+" (ARRAY["+a+", "+b+"])")
	}
	for range predicateRounds {
		where := random.one(condition(), condition(), condition()+" AND "+condition(), condition()+" OR "+condition()+" OR v IS NULL")
		queries = append(queries, "SELECT count(*), sum(id) FROM "+table+" WHERE "+where)
	}
	for _, order := range []string{"v", "v DESC", "v DESC NULLS LAST", "v NULLS FIRST"} {
		// Equal values can print differently, so only their side of a constant is shown.
		queries = append(queries, fmt.Sprintf("SELECT v > %s FROM %s WHERE k = 1 ORDER BY %s LIMIT 40", constants[3], table, order))
	}
	if it.hasExtremes {
		queries = append(queries, "SELECT min(v), max(v) FROM "+table, "SELECT max(v) FROM "+table+"_0 WHERE v < "+constants[4])
	}
	return queries
}

// noOrder matches the refusal of an ICU order, and a conflict of collations that
// PostgreSQL never meets if it can tell that the conditions contradict each other.
var noOrder = regexp.MustCompile(`^pgsift failed: (0A000 ordering text by collation|42P22)`)

func TestIndexesOnEveryType(t *testing.T) {
	if path := pgtest.LocalePath(t); path != "" {
		t.Setenv("LOCPATH", path)
	}
	script := `CREATE EXTENSION btree_gin; CREATE EXTENSION pg_trgm; SET TimeZone = 'America/New_York';
		CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad'); ALTER TYPE mood ADD VALUE 'meh' BEFORE 'ok';
		CREATE DOMAIN amount AS int; CREATE DOMAIN label AS varchar(9);`
	for i, it := range indexedTypes {
		script += it.script(fmt.Sprint("t", i))
	}
	pair := differential.Build(t, script, pgtest.Locale("en_US.UTF-8")).Connect(t, "postgres")
	pair.Check(t, "SET TimeZone = 'America/New_York'")
	pair.Run(t, "SET enable_seqscan = off; SET enable_sort = off")
	random := predicates{rand.New(rand.NewPCG(3, 2))}
	for i, it := range indexedTypes {
		queries, answered := it.queries(fmt.Sprint("t", i), random), 0
		for _, sql := range queries {
			expected := pair.Expect(sql)
			if expected.Err() != nil {
				continue // Not every operator takes every constant.
			}
			settings := participants(1+random.IntN(2)) + "SET enable_bitmapscan = " + random.one("on", "on", "on", "off")
			pair.Run(t, settings)
			if difference := expected.Difference(pair.Ours); difference != "" && !noOrder.MatchString(difference) {
				t.Errorf("%s: %s;\n%s\n  %s", it.name, settings, sql, difference)
				break
			}
			answered++
		}
		if answered < len(queries)/4 && !t.Failed() {
			t.Errorf("%s: only %d of %d queries are valid", it.name, answered, len(queries))
		}
	}
}
