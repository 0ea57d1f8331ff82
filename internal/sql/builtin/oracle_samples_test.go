package builtin

import (
	"regexp"
	"strings"
)

// oracleSamples holds the edge values of each type, by pg_type.typname.
var oracleSamples = map[string][]string{
	"bool": {"t", "f"},
	"int2": strings.Fields("0 1 -1 2 7 -7 181 182 32767 -32768"),
	"int4": strings.Fields("0 1 -1 2 3 -3 17 33 127 128 -129 32768 46341 -32769 2147483647 -2147483648"),
	"int8": strings.Fields("0 1 -1 -7 10000 16777217 4294967295 4294967296 -2147483649 3037000500 9007199791611905 9223372036854775807 -9223372036854775808"),
	"oid":  strings.Fields("0 1 2147483648 4294967295"),
	"xid":  strings.Fields("0 3 4294967295"),
	"cid":  strings.Fields("0 1 4294967295"),
	"tid":  strings.Fields("(0,1) (0,65535) (1,0) (4294967295,7)"),
	"char": {"", " ", "a", "B", `\`, `\177`, `\200`, `\377`},
	"float4": strings.Fields(`0 -0 1 -1 0.1 0.5 2.5 -3.5 32767.5 1234567.9 2147483648 -2147483648 1e-45 1e-30 3.4e38 -3e38
		NaN Infinity -Infinity`),
	"float8": strings.Fields(`0 -0 1 -1 0.1 0.5 -0.5 2 2.5 -3 10 -32768.5 2147483647.5 123456789.123456789 9223372036854775808
		-9223372036854775808 5e-324 1e-200 1e200 1.7e308 -1.7e308 NaN Infinity -Infinity`),
	"numeric": strings.Fields(`0 0.000 1 1.0 1.00 -1 2 3 -2 0.5 -2.5 0.1 0.0001 0.00005 9999 10000 99.995 -12345.6789 32767.5 2147483647.49
		9223372036854775807 -9223372036854775808 9223372036854775807.5 0.9223372036854775807 123456789012345678901234567890.123456789
		-1e-50 1e70 1e-400 1e400 NaN Infinity -Infinity`),
	"text": {
		"", " ", "a", "A", "b", "a ", " a b ", "aa", "aaa", "abc", "a,b,,c", ",", "é", "Éa€😀é", "ß", "ΟΔΟΣ", "İıIi", "ǅ", "Привет",
		`\101`, `it's \ "q"`, "select", "_a", "a\nb", strings.Repeat("é", 40), strings.Repeat("x", 60) + "    y",
	},
	"varchar": {"", "a", "a  ", "abc d", "é€😀 ", strings.Repeat("€", 22)},
	"bpchar":  {"", " ", "a", "a  ", "A", "a\t", "abc d", "é€ ", strings.Repeat("x", 60) + "    y"},
	"name":    {"", "a", "a ", "B", "abc", "é"},
	"bytea":   {"", "a", "ab", "aXa", `\x00`, `\xff`, `\xc3a9`, `\x5c7f80`, `\x80000001`, `\xffffffffffffffff`, strings.Repeat("z", 57), strings.Repeat("y", 113)},
	"uuid":    {"00000000-0000-0000-0000-000000000000", "80000000-0000-0000-0000-000000000001", "7fffffff-ffff-ffff-ffff-ffffffffffff"},
	"mood":    {"sad", "ok", "happy"},

	"date":        {"2000-01-01", "1999-12-31", "infinity", "-infinity"},
	"time":        {"00:00", "12:34:56.789", "24:00"},
	"timestamp":   {"2000-01-01", "1970-01-01 01:02:03.4", "infinity", "-infinity"},
	"timestamptz": {"2000-01-01 00:00+00", "2024-03-10 02:30-05", "infinity", "-infinity"},
	"interval":    {"0", "1 mon", "30 days", "720 hours", "-1 day", "-24 hours"},

	"json":  {`null`, `1.50`, `"a"`, `[1, "b", null, {"a": [2]}]`, `{"a": 1, "a": {"b": "é\n"}, "": 2}`},
	"jsonb": {`null`, `true`, `1`, `1.0`, `"a"`, `"B"`, `[]`, `{}`, `[1, "b", null, {"a": [2]}]`, `{"a": 1}`, `{"a": {"b": "é\n"}, "bb": 2.50}`},

	"oidvector": {"", "2", "1 2", "1 3"},
	"_int4":     {"{}", "{1}", "{1,2}", "{2,1,2}", "{1,NULL}", "{NULL}", "[0:1]={1,2}", "{{1},{2}}", "{{1,2},{3,4}}"},
	"_text":     {"{}", "{a}", "{B}", `{""}`, "{a,b}", `{a,NULL,"é c"}`, "{0}"},
	"_numeric":  {"{}", "{1.0}", "{1.00}", "{1,NaN}", "{2}"},
	"_float8":   {"{0}", "{-0}", "{NaN,1}"},
	"_bpchar":   {"{a}", `{"a "}`, "{b}"},
}

// oracleInstances lists the types that stand in for each kind of polymorphic argument.
var oracleInstances = struct{ elements, scalars []string }{
	elements: []string{"int4", "text", "numeric", "float8", "bpchar"},
	scalars:  []string{"bool", "int8", "char", "float4", "numeric", "bpchar", "name", "bytea", "mood", "timestamptz", "jsonb"},
}

var likePatternSamples = strings.Split(`|%|_|a|A|a%|%a|%b%|%%a%%|a_|_a|%_|_%_|a%a|%a%a%|%_a_%|%a_|%é|_é%|É%_é|%€_é|%SS|%ς|i%|%,_%,%|`+
	`\%|\_a|%\\%|\a|\|a\|%\|a%\|a%_\|%__\|%_%\|_\|%b\|a_b|__`, "|")

var regexpSamples = strings.Split(`~a~^a~a$~^$~^.$~^..$~a.b~^a*$~^(a|b)+$~^(?:aa)?$~a{2}~^a{1,2}$~a{2,}?~()~a|~[a-c]{3}~[^a]~^[^b]*$~[é€]~[A-Z]~`+
	`[a-]~[-,]~[\\]~[[]~\d~\D~\s~^\S+$~^\w+$~\W~[\d,]~[^\w]~[[:upper:]]~[[:alpha:] ]~\\1~\.~\n~é~É~ß~σ~ǅ~I~(?i)ABC~(^a)*b~a]~a}~$a~^^a~(a$)|b~`+
	`\b~\y~(a)\1~a**~*a~(~)~[b-a]~[a~a{3,2}~a{,2}~a{256}~(?=a)~***=a~[]a]~[a-c-e]~[[.a.]]~\`, "~")

// oracleArguments replaces the samples of one argument, for the signatures that match.
var oracleArguments = []struct {
	signatures *regexp.Regexp
	position   int
	samples    []string
}{
	{regexp.MustCompile(`like\(|^like_escape`), 1, likePatternSamples},
	{regexp.MustCompile(`^bytean?like`), 1, []string{"%", "_", "__", "a%", "%a", "a_a", `%\000`, `\\`, `%\\\\%`, `%\251`}},
	{regexp.MustCompile(`^like_escape\(text`), 0, []string{"", `a\b`, "#%##", `#\\`, `é\é`, `\\`, "a#"}},
	{regexp.MustCompile(`^like_escape`), 1, []string{"", "#", "a", "é", `\\`, "ab"}},
	{regexp.MustCompile(`^like_escape\(text`), 1, []string{"", "#", "é", `\`, "ab"}},
	{regexp.MustCompile(`regex`), 1, regexpSamples},
	{regexp.MustCompile(`^(repeat|[lr]pad)\(`), 1, strings.Fields("-2147483648 -1 0 1 2 5 8")},
	{regexp.MustCompile(`^(bpchar|varchar)\(.*,`), 1, strings.Fields("-1 4 5 6 7 12")},
	{regexp.MustCompile(`^(round|trunc)\(numeric,`), 1, strings.Fields("-2147483648 -71 -19 -4 -1 0 1 2 4 18 64 2147483647")},
	// numeric(1,0), (4,2), (3,5), (2,-3), (20,0) and (40,20).
	{regexp.MustCompile(`^numeric\(numeric,`), 1, strings.Fields("-1 65540 262150 196617 133121 1310724 2621464")},
	{regexp.MustCompile(`^array_fill`), 1, strings.Fields("{} {0} {2} {2,1} {-1} {NULL} {{1}} {1,1,1,1,1,1,1} {100000,100000}")},
	{regexp.MustCompile(`^jsonb_set_lax`), 4, strings.Fields("raise_exception use_json_null delete_key return_target other")},
	{regexp.MustCompile(`^generate_series.*text`), 3, strings.Fields("America/New_York MSK nowhere")},
	{regexp.MustCompile(`^generate_series\(num`), 1, strings.Fields("0 2.50 -3 1e70 NaN Infinity")},
	{regexp.MustCompile(`^generate_series\(num`), 2, strings.Fields("0 1.0 -0.7 NaN")},
	{regexp.MustCompile(`^chr\(`), 0, strings.Fields("-1 0 65 127 233 256 8364 55296 128512 1114111 1114112")},
	{regexp.MustCompile(`^decode\(`), 0, []string{"", "6", "6aFF", "6 1", "YQ==", "YR==", "YQ", "YWJj\nYQ==", "YQ==YQ==", "Y\nQ=\n=", "===="}},
	{regexp.MustCompile(`^substring\(text,text\)`), 1, regexpSamples},
	{regexp.MustCompile(`^regexp_replace`), 2, []string{"", `<\&>`}},
	{regexp.MustCompile(`^regexp_replace`), 3, []string{"g", "i", "n"}},
	{regexp.MustCompile(`^overlay`), 3, strings.Fields("-2147483648 -1 2 2147483647")},
	{regexp.MustCompile(`^overlay`), 1, []string{"", "é"}},
	{regexp.MustCompile(`^(en|de)code\(`), 1, strings.Fields("hex HEX base64 escape rot13")},
	{regexp.MustCompile(`^(numeric_power|pow|power)\(numeric`), 1, strings.Fields("0 1 2 2.00 3 7 -1 -2 -3 0.5 -2.5 1000 3000000001 NaN Infinity -Infinity")},
	{regexp.MustCompile(`^(sin|cos|tan|cot)d\(`), 0, strings.Fields("0 -0 30 45 60 90 -90 135 180 -180 270 360 -360 1e200 0.1 NaN Infinity")},
	{regexp.MustCompile(`^uuid_extract`), 0, []string{"c232ab00-9414-11ec-b3c8-9f6bdeced846", "017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "017f22e2-79b0-7cc3-c8c4-dc0c0c07398f", "919108f7-52d1-4320-9bac-f847db4148a8"}},
	{regexp.MustCompile(`^factorial`), 0, strings.Fields("-1 0 1 20 21 300 32178")},
	{regexp.MustCompile(`^percentile_.*\(float8`), 0, strings.Fields("0 0.1 0.5 0.5 0.75 1 1.5 NaN")},
	{regexp.MustCompile(`^percentile_.*\(_float8`), 0, strings.Fields("{} {0.5} {1,NULL,0.3} {{0},{0.9}} {2}")},
	{regexp.MustCompile(`^(corr|covar_|regr_)`), 0, strings.Fields("0 1 1 0.1 -7.3 123456.789 3 1e200 NaN Infinity")},
	{regexp.MustCompile(`^(corr|covar_|regr_)`), 1, strings.Fields("0 1 1 0.7 -2.9 987654.321 5 -1e200 NaN -Infinity")},
}

// oracleRefusals matches the signatures that may answer 0A000, for some arguments, where the server does not.
var oracleRefusals = regexp.MustCompile(`^similar_to_escape\(|^decode\(|^bpchar\(char\)|` +
	`^(to_char|to_number|convert|convert_from|convert_to|unistr)\(|^length\(bytea,`)

// oracleRetired matches the signatures that only older servers have.
var oracleRetired = regexp.MustCompile(`^jsonb?_strip_nulls\(jsonb?\)`)

// oracleLocaleFree matches signatures that take text, and for which one database is enough.
var oracleLocaleFree = regexp.MustCompile(`^jsonb?_(set|insert|build|object\(|.*agg)|^array_(fill|replace|reverse)|^generate_`)

// oracleExemptions matches the signatures that need a catalog or a record type, or are volatile, and are only checked to exist.
var oracleExemptions = regexp.MustCompile(`^(regclass|random|random_normal|gen_random_uuid|uuidv4|clock_timestamp|pg_sleep)\(|^jsonb?_(to|populate)_record`)
