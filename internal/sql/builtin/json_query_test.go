package builtin

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/jsonpath"
	"github.com/pgsift/pgsift/internal/value/types"
)

// pathGrammar gives the choices for each capital letter. The first few of each do not recurse.
var pathGrammar = map[rune][]string{
	'E': strings.Split(`$S~$S~$SS~$SSS~$SS~C~$S~-E~+E~E + E~E * E~E / E~E%E~(E - E)S~(P)S`, "~"),
	'S': strings.Split(`.a~.a~[*]~.b~."a"~.*~.**~.**{1}~.**{1 to last}~.**{last}~[0]~[last]~[1 to 5, 0]~[last - 1.5]~[E]~.type()~.size()~.abs()~`+
		`.floor()~.ceiling()~.double()~.size~ ? (F)~ ? (F)~?(F)~?(F)`, "~"),
	'C': strings.Split(`1~2.50~0~-3~1e1~"a"~"b\n\"c"~true~false~null~$x~$"y"~$none`, "~"),
	'O': strings.Split(`==~==~!=~<>~<~<=~>~>=`, "~"),
	'P': strings.Split(`$S O C~exists($S)~E O E~P && P~P || P~!(P)~(P) is unknown~(P)~!exists(E)`, "~"),
	'F': strings.Split(`@ O C~@S O C~@S O @S~exists(@S)~@ starts with "b"~@S starts with $y~@ like_regex "^b.c?"~@ like_regex "^\"c|^.$" flag "mi"~`+
		`@ like_regex "b." flag "s"~@ like_regex "." flag "q"~F && F~F || F~!(F)~(F) is unknown~P~-@ O 1 + 1`, "~"),
}

func expandPath(random *rand.Rand, template string, depth int) (text string) {
	for _, r := range template {
		if choices := pathGrammar[r]; choices == nil {
			text += string(r)
		} else if depth > 3 {
			text += expandPath(random, choices[random.IntN(2)], depth+1)
		} else {
			text += expandPath(random, choices[random.IntN(len(choices))], depth+1)
		}
	}
	return text
}

func randomPath(random *rand.Rand) string {
	return spelled(1, "strict ", "strict ", "LAX ")(random) + expandPath(random, []string{"E", "$SS", "P"}[random.IntN(3)], 0)
}

func TestJSONPaths(t *testing.T) {
	o, random := newOracle(t, pgtest.Start(t).Connect(t, "postgres")), rand.New(rand.NewPCG(4, 4))
	documents := []string{
		`{"a": [1, 2.5, -3, {"a": 2, "b": "b\n\"c"}, [1, "B"]], "b": null}`, `[{"a": 1, "b": true}, {"a": [0, "1e2"]}, "a", 10]`,
		`{"a": {"a": 1, "b": [false]}, "b": -2.50}`, `1`, `[]`, `[[1, 2], [3]]`, `{"a": "b."}`,
	}
	for signature, count := range map[string]int{
		"jsonb_path_query_array(jsonb,jsonpath,jsonb,bool)": 1000, "jsonb_path_exists(jsonb,jsonpath,jsonb,bool)": 1000,
		"jsonb_path_match(jsonb,jsonpath,jsonb,bool)": 500, "jsonb_path_query_first(jsonb,jsonpath,jsonb,bool)": 200,
		"jsonb_path_exists_opr(jsonb,jsonpath)": 200, "jsonb_path_match_opr(jsonb,jsonpath)": 200, "jsonb_path_query(jsonb,jsonpath,jsonb,bool)": 200,
	} {
		random, call, rows := rand.New(rand.NewPCG(5, uint64(len(signature)))), o.calls(o.procs[signature])[0], make([][]*string, count)
		for i := range rows {
			rows[i] = []*string{
				&documents[random.IntN(len(documents))], new(randomPath(random)), new(`{"x": [1, 2], "y": "b"}`), new([]string{"t", "f"}[random.IntN(2)]),
			}[:len(call.args)]
		}
		if f, ok := LookupFunction(signature); ok {
			o.checkFunction(call, f, rows, false)
		} else {
			o.checkSet(call, rows, false)
		}
	}

	// A path with a character left out may be anything.
	texts := make([][]*string, 2000)
	for i := range texts {
		text := randomPath(random)
		at := random.IntN(len(text))
		texts[i] = []*string{new(text[:at] + text[at+i%2:])}
	}
	for i, want := range o.outcomes(o.types["jsonpath"], "r.a0::jsonpath", "select * from "+oracleTable(texts)) {
		stored, err := jsonpath.Parse(*texts[i][0], nil, nil)
		out := o.vector(o.types["jsonpath"])
		out.Bytes[0] = stored
		if got := o.outcome(o.types["jsonpath"], out, 0, err); got != want && got != refusedOutcome && want != "!2201B" {
			t.Errorf("%s: got %q, want %q", *texts[i][0], got, want)
		}
	}
	checkRecordsFromJSON(o)
}

func checkRecordsFromJSON(o *oracle) {
	o.query(`create type inside as (n int4, t text); create type outside as (v varchar(2), list int4[], j json, b jsonb, i inside)`)
	composite := func(name string, fields ...types.Field) *types.Type {
		for i := range fields {
			fields[i].Modifier = map[bool]int32{true: 6, false: types.NoModifier}[fields[i].Name == "v"]
		}
		return &types.Type{Name: name, Kind: types.Composite, Length: types.VarlenaLength, Align: 8, Fields: types.NewRecord(fields).Fields}
	}
	field := func(name, typeName string) types.Field { return types.Field{Name: name, Type: o.types[typeName]} }
	o.types["inside"] = composite("inside", field("n", "int4"), field("t", "text"))
	outside := composite("outside", field("v", "varchar"), field("list", "_int4"), field("j", "json"), field("b", "jsonb"), field("i", "inside"))
	for _, typeName := range []string{"json", "jsonb"} {
		var rows, lists [][]*string
		for _, base := range []*string{nil, new(`(a,{1},1,2,"(3,x)")`)} {
			rows, lists = append(rows, []*string{base, nil}), append(lists, []*string{base, nil})
			for _, document := range strings.Split(`{}|1|[]|{"v":1,"v":12,"x":1}|{"v":"abc"}|{"v":null}|{"list":[]}|{"list":[1,null,"2"]}|{"list":"{4}"}|{"list":1}|`+
				`{"list":[[1],[2]]}|{"list":[[1],[2,3]]}|{"list":[[1],2]}|{"list":[1,[2]]}|{"j":"\u0061","b":"a"}|{"j":{"a":  1},"b":[1.0]}|`+
				`{"i":{"t":[1,  2]}}|{"i":{"n":1.5}}|{"i":"(1,y)"}|{"i":1}|{"i":{}}|{"i":{"t":true,"n":"7"}}`, "|") {
				rows, lists = append(rows, []*string{base, &document}), append(lists, []*string{base, new("[{}, " + document + "]")})
			}
		}
		site := &Site{Args: []*types.Type{outside, o.types[typeName]}, Result: outside, Outputs: []*types.Type{outside}, Style: &o.style}
		args := map[string]string{"json": "(anyelement,json,bool)", "jsonb": "(anyelement,jsonb)"}[typeName]
		one := oracleCall{o.procs[typeName+"_populate_record"+args], site}
		o.checkFunction(one, builtins().functions[one.signature], rows, false)
		o.checkSet(oracleCall{o.procs[typeName+"_populate_recordset"+args], site}, lists, false)
	}
}
