package types

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

const damagedCopies = 300

// numberedNames stands in for the catalogs.
type numberedNames struct{}

func (numberedNames) NameOf(_, _ OID) (string, error) { return "role", nil }

func (numberedNames) Resolve(OID, string) (OID, error) { return 1, nil }

// decodedTypes has a type for each decoder, by the name that its samples have.
func decodedTypes() (all []*Type) {
	add := func(t Type) *Type {
		all = append(all, &t)
		return &t
	}
	for _, t := range []Type{
		{Name: "timetz", Kind: TimeTZ}, {Name: "money", Kind: Money}, {Name: "varbit", Kind: Bits}, {Name: "inet", Kind: Inet},
		{Name: "cidr", Kind: Inet, OID: CIDROID}, {Name: "macaddr", Kind: MAC}, {Name: "macaddr8", Kind: MAC8}, {Name: "point", Kind: Point},
		{Name: "lseg", Kind: Segment}, {Name: "line", Kind: Line}, {Name: "box", Kind: Box}, {Name: "path", Kind: Path},
		{Name: "polygon", Kind: Polygon}, {Name: "circle", Kind: Circle}, {Name: "pg_lsn", Kind: LSN}, {Name: "xid8", Kind: FullXID},
		{Name: "pg_snapshot", Kind: Snapshot}, {Name: "aclitem", Kind: ACLItem, Length: 16}, {Name: "tsvector", Kind: TSVector},
		{Name: "tsquery", Kind: TSQuery}, {Name: "xml", Kind: XML}, {Name: "jsonpath", Kind: JSONPath}, {Name: "hstore", Kind: HStore},
		{Name: "ltree", Kind: LTree}, {Name: "lquery", Kind: LQuery}, {Name: "vector", Kind: Vector}, {Name: "halfvec", Kind: HalfVector},
		{Name: "sparsevec", Kind: SparseVector}, {Name: "pg_dependencies", Kind: Statistics, OID: dependenciesOID}, {Name: "geometry", Kind: Spatial}, {Name: "citext", Kind: CIText, Folding: collation.C},
	} {
		add(t)
	}
	number, text := add(Type{Name: "numeric", Kind: Numeric, Align: 4}), add(Type{Name: "name", Kind: Text, Align: 4})
	short := add(Type{Name: "int8", Kind: Int2, Align: 2})
	for name, subtype := range map[string]*Type{"num": number, "text": text, "small": short} {
		bounds := &Bounds{Subtype: subtype, Order: collation.C}
		add(Type{Name: name + "range", Kind: Range, Bounds: bounds})
		add(Type{Name: name + "multirange", Kind: Multirange, Bounds: bounds})
	}
	pair := *NewRecord([]Field{{Type: short, Modifier: NoModifier}, {Type: text, Modifier: NoModifier, Order: collation.C}})
	pair.Name, pair.OID = "pair", 0
	add(Type{Name: "spans", Kind: Array, Element: add(pair)})
	add(Type{Name: "anyarray", Kind: AnyArray, Lookup: func(OID) (*Type, error) { return text, nil }})
	slices.SortFunc(all, func(a, b *Type) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// storedSeeds has values of the types that cannot be read from text.
var storedSeeds = map[string]string{
	"xml":             `<?xml version="1.1" standalone='no'?><a/>`,
	"halfvec":         "\x02\x00\x00\x00\x00\x3c\x01\x80",
	"sparsevec":       "\x05\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x00\x00\x80\x3f",
	"geometry":        "\x00\x10\xe6\x40\x07\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x000123456789abcdef",
	"pg_dependencies": "magictype\x00\x00\x00\x00\x00\x00\x00\x00\x00\xf0\x3f\x02\x00\x01\x00\x02\x00",
	"anyarray":        "\x01\x00\x00\x00\x00\x00\x00\x00\x19\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x14\x00\x00\x00a",
}

// fuzzDecoders seeds a target with what seed makes of each sample's text and value.
func fuzzDecoders(f *testing.F, seed func(t *Type, text string, d Datum, s *Style) []byte, read func(t *Type, input []byte, s *Style) (Datum, error)) {
	all, style := decodedTypes(), &Style{ExtraFloatDigits: 1, Names: numberedNames{}}
	style.Encoding, _ = encoding.ByNumber(encoding.NumberOf("SQL_ASCII"))
	var listed []byte
	for _, path := range []string{"testdata/samples.txt", "testdata/extensions.txt"} {
		text, err := os.ReadFile(path)
		listed = append(listed, text...)
		if err != nil {
			f.Fatal(err)
		}
	}
	// Without -fuzz only the seeds run, so each also brings some damaged copies of itself.
	random := rand.New(rand.NewPCG(6, 7))
	add := func(choice int, input []byte) {
		f.Add(uint8(choice), input)
		for range min(damagedCopies, 8*len(input)) {
			damaged := bytes.Clone(input)
			damaged[random.IntN(len(input))] ^= 1 << random.IntN(8)
			damaged[random.IntN(len(input))] = input[random.IntN(len(input))]
			damaged = slices.Clip(damaged[:len(input)-random.IntN(len(input))*(random.IntN(4)/3)])
			if d, err := read(all[choice], damaged, style); err == nil {
				checkUsable(f, all[choice], d, style)
			}
		}
	}
	for i, typ := range all {
		add(i, []byte(storedSeeds[typ.Name]))
		_, section, _ := strings.Cut(string(listed), "== "+typ.Name+"\n")
		section, _, _ = strings.Cut(section, "\n== ")
		for text := range strings.SplitSeq(section, "\n") {
			if d, err := typ.Parse(text, NoModifier, style); err == nil {
				add(i, seed(typ, text, d, style))
			}
		}
	}
	f.Fuzz(func(t *testing.T, choice uint8, input []byte) {
		typ := all[int(choice)%len(all)]
		if d, err := read(typ, input, style); err == nil {
			checkUsable(t, typ, d, style)
		}
	})
}

// checkUsable requires that a value that was accepted is sound, and equal to itself. Printing it may still find damage.
func checkUsable(t testing.TB, typ *Type, d Datum, s *Style) {
	if _, err := typ.Load(d.Bytes); err != nil && !typ.Kind.InWord() {
		t.Fatalf("%s: %v", typ.Name, err)
	}
	for _, printerOf := range []printerOf{(*Type).Printer, (*Type).Sender} {
		if printer, err := printerOf(typ, s); err == nil {
			const mostGrowth = 20_000
			if text, _ := printer(nil, d); len(text) > mostGrowth*(len(d.Bytes)+1) {
				t.Errorf("%s: %d bytes print as %d", typ.Name, len(d.Bytes), len(text))
			}
		}
	}
	if compare, err := typ.Comparer(collation.C); err == nil {
		if key, _ := typ.Keyer(collation.C); compare(d, d) != 0 || !bytes.Equal(key(nil, d), key(nil, d)) {
			t.Errorf("a value of %s differs from itself", typ.Name)
		}
	}
}

func FuzzStoredForms(f *testing.F) {
	fuzzDecoders(f,
		func(_ *Type, _ string, d Datum, _ *Style) []byte { return d.Bytes },
		func(t *Type, stored []byte, _ *Style) (Datum, error) { return t.Load(stored) })
}

func FuzzTextForms(f *testing.F) {
	fuzzDecoders(f,
		func(_ *Type, text string, _ Datum, _ *Style) []byte { return []byte(text) },
		func(t *Type, text []byte, s *Style) (Datum, error) { return t.Parse(string(text), NoModifier, s) })
}

func FuzzBinaryForms(f *testing.F) {
	fuzzDecoders(f,
		func(t *Type, _ string, d Datum, s *Style) (sent []byte) {
			if send, err := t.Sender(s); err == nil {
				sent, _ = send(nil, d)
			}
			return sent
		},
		func(t *Type, sent []byte, s *Style) (Datum, error) { return t.Receive(sent, NoModifier, s) })
}
