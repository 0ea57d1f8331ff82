package types

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

func split(texts string) []string { return strings.Split(texts, "|") }

var (
	integerSamples = split("0|-0|+7| -12 |010|0x7F|0X_f|-0o17|0b1_01|1_000|32767|-32768|32768|2147483647|-2147483648|2147483648|-2147483649|" +
		"4294967295|4294967296|9223372036854775807|-9223372036854775808|9223372036854775808|-0x8000000000000000|18446744073709551615|99999999999999999999x")
	floatSamples = split("0|-0|1|-1.5|.5|5.|0.1|1e-4|9.9e-5|999999|1e6|1e15|1e23|1E+38|1e39|1e-45|1e-46|5e-324|2e-324|1e309|0e999999999999|" +
		"0x1.8p1|0x.8|0x1p-2000| 12 |NaN|-nan|nan(1a)|inf|+Infinity|-INF")
	textSamples = []string{"", " ", "a", "a  ", "a\t", "B", "null", `a"b\c`, "{x,y}", "é€😀", "abc ", "abcd", strings.Repeat("x", 200)}
	jsonSamples = split(`null|true|false|0|-0.0|1|1.00|1e3|-1.5E-3|1e200000|""|"a"|"B"|"\u00e9\/\b\u001f\u007f"|"\ud83d\ude00"|"\u0000"|"\ud800"|"\udc00"|` +
		`[]|{}|[[]]|[null]|[1]|[1.0]|[[], 1]|[1, 2]| [ "a" , {"b":[true]} ] |{"a":1}|{"a":1.0}|{"B":1}|{"aa":1,"b":2}|{"b":1,"c":1}|{"a":1,"":2,"a":3}`)
)

// samples holds input texts by type name. Some are invalid for some of their types.
var samples = map[string][]string{
	"bool": split("t|TRUE| f |yes|n|on|of|OFF|1|0"),
	"int2": integerSamples, "int4": integerSamples, "int8": integerSamples, "oid": integerSamples, "xid": integerSamples, "cid": integerSamples,
	"float4": floatSamples, "float8": floatSamples,
	"text": textSamples, "varchar": textSamples, "bpchar": textSamples, "Short": textSamples,
	"name": append([]string{strings.Repeat("xé", 21) + "€"}, textSamples...),
	"char": split(`|a|ab| |\|\101|\200|\377|\777|\1011`),
	"tid":  split("(0,1)|(65536,2)|(4294967295,65535)|(-1,0)|( 1, +2)|(1,65536)|(4294967296,1)"),
	"uuid": split("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|{A0EEBC999C0B4EF8BB6D6BB9BD380A12}|00ee-bc99-9c0b-4ef8-bb6d-6bb9-bd38-0a11"),
	"mood": split("sad|a b|NULL|first"), "feeling": split("sad|first"),
	"json": jsonSamples, "jsonb": jsonSamples,

	"bytea":       split(`|abc|\x|\x00ff|\x 7F 80 |\\\001\377|é~`),
	"numeric":     split("0|1|1.00|-12345.678|1e-70|NaN|Infinity"),
	"date":        split("2000-01-01|1969-07-20|0044-03-15 BC|infinity|-infinity"),
	"time":        split("00:00|23:59:59.999999|24:00"),
	"timestamp":   split("1999-12-31 23:59:59.5|2024-02-29|-infinity"),
	"timestamptz": split("1999-12-31 23:59:59.5+02|infinity"),
	"interval":    split("0|1 mon|30 days|-1 year 2 days 03:04:05.6"),
	"int2vector":  split("|1|2 1| 1  -32768 |1 2 3|32768"),
	"oidvector":   split("|1|2 1|010 0x10 -1|1 2 3"),
	"ints":        split("{}|{1,NULL}|{{1},{2}}|[0:0]={9}"),
	"_int4": split("{}|{{},{}}|{1}|{ 1 , 2 }|{1,NULL}|{nUll}|{{1,2}}|{{1},{2}}|[0:1]={1,2}|[2]={1,2}| [-2:-1] [+1:1] = {{1},{2}}|{{{{{{1}}}}}}|" +
		"{{{{{{{1}}}}}}}|[2:1]={}|[2147483646:2147483646]={1}|[2147483647:2147483647]={1}|[-2147483648:2147483646]={1}|[2147483648]={1}|" +
		"[1][1][1][1][1][1][1]={1}|{{1,2,3},{4,5,6},{7,NULL,9}}|{1,{2}}|{{1},2}|{{},{1}}|{{{}},{}}"),
	"_text": split(`{a b , c}|{"a" ,"",\ x\ }|{"NULL",N\ULL,NULL}|{"\"\\"}|{{a,"}"},{é,","}}`),
}

func sampleTypes() []string { return slices.Sorted(maps.Keys(samples)) }

// mutate makes one or two small edits, with characters that matter to some type's syntax.
func mutate(random *rand.Rand, text string) string {
	alphabet := []rune(" \t\v019_-+.exXobpaf\\\"{}[](),:=u" + text)
	runes := []rune(text)
	for range 1 + random.IntN(2) {
		at := random.IntN(len(runes) + 1)
		runes = slices.Delete(runes, at, min(at+random.IntN(2), len(runes)))
		if random.IntN(3) > 0 {
			runes = slices.Insert(runes, at, alphabet[random.IntN(len(alphabet))])
		}
	}
	return string(runes)
}

// randomJSON makes containers that are sometimes longer than jsonb's stride of offsets.
func randomJSON(random *rand.Rand, depth int) string {
	if depth == 0 || random.IntN(4) == 0 {
		scalars := split(`null|true|false|1|1.0|-25e-3|1e70|""|"a"|"é\n"|"abc"`)
		return scalars[random.IntN(len(scalars))]
	}
	children, object := make([]string, random.IntN(4)), random.IntN(2) == 0
	if depth == 1 && random.IntN(4) == 0 {
		children = make([]string, random.IntN(100))
	}
	for i := range children {
		children[i] = randomJSON(random, depth-1)
		if object {
			children[i] = fmt.Sprintf(`"%x":%s`, random.IntN(2*len(children)), children[i])
		}
	}
	if object {
		return "{" + strings.Join(children, ",") + "}"
	}
	return "[" + strings.Join(children, ",") + "]"
}

// randomArray makes an array of one or two dimensions from texts and NULLs.
func randomArray(random *rand.Rand, texts []string) string {
	rows, width := make([]string, 1+random.IntN(2)), 1+random.IntN(6)
	for i := range rows {
		elements := slices.Repeat([]string{"NULL"}, width)
		for j := range elements {
			if random.IntN(6) > 0 {
				elements[j] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(texts[random.IntN(len(texts))]) + `"`
			}
		}
		rows[i] = "{" + strings.Join(elements, ",") + "}"
	}
	if len(rows) == 1 {
		return rows[0]
	}
	return "{" + strings.Join(rows, ",") + "}"
}

// validSamples returns valid texts for each sample type, and for arrays of it.
func (o *oracle) validSamples() map[*Type][]string {
	valid := map[*Type][]string{}
	random := rand.New(rand.NewPCG(3, 3))
	for _, name := range sampleTypes() {
		t := o.types[name]
		texts := slices.DeleteFunc(slices.Clone(samples[name]), func(text string) bool {
			_, err := t.Parse(text, NoModifier, &o.style)
			return err != nil
		})
		for i := 0; t.Kind == JSONB && i < 60; i++ {
			texts = append(texts, randomJSON(random, 1+i%3))
		}
		valid[t] = append(valid[t], texts...)
		for i, array := 0, o.types["_"+name]; array != nil && i < 12; i++ {
			valid[array] = append(valid[array], randomArray(random, texts[:min(len(texts), 1+i*i)]))
		}
	}
	return valid
}
