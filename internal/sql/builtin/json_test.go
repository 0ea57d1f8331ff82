package builtin

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

var documentSamples = []string{
	`null`, `true`, ` false `, ` 1 `, ` [ ] `, `1.0`, `2.5`, `-32768.5`, `1e10`, `1e39`, `1e-50`, `"a"`, `""`, ` "\u00e9\ud83d\ude00\/\t" `,
	`[]`, `{}`, `[[]]`, `[1]`, `[1, 1.0]`, `["a"]`, `[["a"]]`, `[{}]`, `[{"a": 1}, {"b": 2}]`, `[{"a": 1, "b": 2}]`,
	`[ "a" , null, [1 ,2], {"b":[]} ,"a"]`, `[[1], [1, 2, 3]]`, `{"a": null}`, `{"a": 1}`, `{"a": [1]}`, `{"0": 1, "": "e", "\u0061": "\""}`,
	`{"x": [1], "a": [1, 2, 3]}`, `{"a": {"b": 1}, "a": {"c": {}}}`,
}

var documentArguments = map[string][]string{
	"jsonb": documentSamples,
	"json":  append([]string{`"\u0000"`, `{"a": 1, "z": "\ud800"}`, `["\udc00", 1]`, `[1, "\ud800\n"]`}, documentSamples...),
	"text":  {"", "a", "b", "0", "1", "é"},
	"int4":  strings.Fields("0 1 2 4 5 -1 -2 -5 -6 2147483647 -2147483648"),
	"_text": {
		`{}`, `{a}`, `{0}`, `{""}`, `{a,b}`, `{a,c}`, `{a,-1}`, `{1,-1}`, `{1,-2}`, `{-1,b}`, `{" +2",01}`, `{"1 "}`, `{-0}`, `{4294967296}`,
		`{NULL}`, `{a,NULL}`, `{{a},{x}}`, `{0,0,0}`,
	},
}

var arrayArguments = map[string][]string{
	"int4": strings.Fields("0 1 2 3 -1 -2147483648 2147483647"),
	"text": {"", ",", "NULL"},
	"_int4": {
		"{}", "{1}", "{1,2}", "{3,4}", "{NULL,2,NULL,2}", "[-1:1]={2,1,2}", "[0:1]={1,2}", "[-2147483648:-2147483648]={1}",
		"{{1,2}}", "{{1,2},{NULL,4}}", "[3:3][0:1]={{1,2}}", "{{{1,2}}}", "{{{1},{2}},{{3},{4}}}",
	},
}

// TestDocumentsAndArrays goes beyond the general samples, where shapes and paths matter.
func TestDocumentsAndArrays(t *testing.T) {
	o := newOracle(t, pgtest.Start(t).Connect(t, "postgres"))
	// The samples are global, so this test must not be parallel.
	general := maps.Clone(oracleSamples)
	defer func() { oracleSamples = general }()
	check := func(signatures string, samples map[string][]string) {
		oracleSamples = maps.Clone(general)
		maps.Copy(oracleSamples, samples)
		pattern := regexp.MustCompile(signatures)
		for _, signature := range Signatures() {
			proc, exists := o.procs[signature]
			if !exists || proc.aggregate || oracleExemptions.MatchString(signature) || !pattern.MatchString(signature) || o.calls(proc) == nil {
				continue
			}
			switch call := o.calls(proc)[0]; {
			case !o.hasSamples(call):
			case builtins().sets[signature].Prepare != nil:
				o.checkSet(call, o.combinations(call), false)
			default:
				o.checkFunction(call, builtins().functions[signature], o.combinations(call), false)
			}
		}
	}
	check(`\(jsonb?[,)]|^jsonb?_object\(`, documentArguments)
	check(`^(array|cardinality|unnest)`, arrayArguments)
	// The server's subscripts wrap around below the lowest bound.
	unwrapped := slices.DeleteFunc(slices.Clone(arrayArguments["_int4"]), func(array string) bool { return strings.Contains(array, "-2147483648") })
	check(`^(trim_array|generate_subscripts)`, map[string][]string{"_int4": unwrapped})

	oracleSamples = maps.Clone(general)
	maps.Copy(oracleSamples, map[string][]string{
		"json":        documentArguments["json"],
		"_int4":       arrayArguments["_int4"],
		"_jsonb":      {`{1,NULL,"[2]","{}"}`},
		"date":        {"0044-03-15 BC", "12345-01-01", "infinity"},
		"timestamp":   {"0044-03-15 01:02:03.5 BC", "2020-01-01", "-infinity"},
		"timestamptz": {"0044-03-15 01:02+00 BC", "1900-01-01 00:00+00", "2020-07-01 00:00:00.12+00", "-infinity"},
	})
	o.query(`create type pair as ("a""b" int4, t timestamptz, list text[], doc json)`)
	o.types["pair"] = &types.Type{Name: "pair", Kind: types.Composite, Fields: types.NewRecord([]types.Field{
		{Name: `a"b`, Type: o.types["int4"]}, {Name: "t", Type: o.types["timestamptz"]}, {Name: "list", Type: o.types["_text"]}, {Name: "doc", Type: o.types["json"]},
	}).Fields}
	oracleSamples["pair"] = []string{`(,,,)`, `(1,2020-01-01 00:00+00,"{a,NULL}","[1,  2]")`}
	pretty := oracleCall{o.procs["row_to_json(record,bool)"], &Site{Args: []*types.Type{o.types["pair"], o.types["bool"]}, Result: o.types["json"], Style: &o.style}}
	o.checkFunction(pretty, builtins().functions[pretty.signature], o.combinations(pretty), false)
	listed := oracleCall{o.procs["json_agg(anyelement)"], &Site{Args: pretty.site.Args[:1], Result: o.types["json"], Style: &o.style}}
	o.checkAggregate(listed, builtins().aggregates[listed.signature])
	for _, zone := range []string{"UTC", "Asia/Kolkata", "America/New_York"} {
		o.query("set datestyle = 'SQL, DMY'; set timezone = '" + zone + "'")
		o.must(o.style.Datetime.SetDateStyle("SQL, DMY"))
		o.must(o.style.Datetime.SetTimeZone(zone))
		for _, name := range slices.Sorted(maps.Keys(oracleSamples)) {
			for _, result := range []string{"json", "jsonb"} {
				site := &Site{Args: []*types.Type{o.types[name]}, Result: o.types[result], Style: &o.style}
				call := oracleCall{o.procs["to_"+result+"(anyelement)"], site}
				o.checkFunction(call, builtins().functions[call.signature], o.combinations(call), false)
			}
		}
	}
}

var (
	filterText  = &types.Type{OID: types.TextOID, Kind: types.Text, Align: 4}
	filterTags  = &types.Type{Kind: types.Array, Element: filterText}
	filterJSONB = &types.Type{OID: types.JSONBOID, Kind: types.JSONB}
)

const filterDocument = `{"id": 12, "kind": "click", "tags": ["a", "b"], "user": {"country": "SE", "age": 31}}`

// documentFilters have a column on the left and a constant on the right.
var documentFilters = []struct {
	signature   string
	left, right *types.Type
	values      []string
	constant    string
}{
	{"jsonb_contains(jsonb,jsonb)", filterJSONB, filterJSONB, []string{filterDocument}, `{"kind": "click", "user": {"age": 31.0}}`},
	{"jsonb_exists_any(jsonb,_text)", filterJSONB, filterTags, []string{filterDocument}, `{x,user}`},
	{"arraycontains(anyarray,anyarray)", filterTags, filterTags, []string{`{red,green,blue}`, `{pink,blue,black}`}, `{blue}`},
}

// eachDocumentFilter passes a function that runs the filter on a full batch, and reports whether the last row matched.
func eachDocumentFilter(t testing.TB, use func(signature string, run func() bool)) {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	mem := memctx.NewPool().NewContext("filters", memctx.Bump)
	defer mem.Delete()
	vector := func(of *types.Type, texts ...string) *batch.Vector {
		v, err := batch.NewVector(mem, of.Kind)
		must(err)
		for _, row := range batch.First(batch.Capacity) {
			d, err := of.Parse(texts[int(row)%len(texts)], types.NoModifier, &types.Style{})
			must(err)
			v.Set(row, d)
		}
		return v
	}
	for _, filter := range documentFilters {
		f, _ := LookupFunction(filter.signature)
		kernel, err := f.Prepare(&Site{Style: &types.Style{}, Args: []*types.Type{filter.left, filter.right}})
		must(err)
		call := &Call{
			Args: []*batch.Vector{vector(filter.left, filter.values...), vector(filter.right, filter.constant)},
			Rows: batch.First(batch.Capacity), Out: vector(&types.Type{Kind: types.Bool}, "f"), Mem: mem,
		}
		use(filter.signature, func() bool {
			must(kernel(call))
			return call.Out.Words[batch.Capacity-1] == 1
		})
	}
}

func TestDocumentFiltersDoNotAllocate(t *testing.T) {
	eachDocumentFilter(t, func(signature string, run func() bool) {
		if !run() {
			t.Errorf("%s does not match", signature)
		}
		if n := testing.AllocsPerRun(5, func() { run() }); n != 0 {
			t.Errorf("%s allocates %v times for a batch", signature, n)
		}
	})
}

func BenchmarkDocumentFilters(b *testing.B) {
	eachDocumentFilter(b, func(signature string, run func() bool) {
		b.Run(signature, func(b *testing.B) {
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.Capacity), "ns/row")
		})
	})
}
