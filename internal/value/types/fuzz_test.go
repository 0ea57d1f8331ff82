package types

import (
	"bytes"
	"math"
	"testing"

	"github.com/pgsift/pgsift/internal/value/collation"
)

// offlineTypes returns most sample types, and arrays of them, without asking a server.
func offlineTypes() (all []*Type) {
	for _, t := range []*Type{
		{Name: "bool", OID: BoolOID, Align: 1}, {Name: "int2", OID: Int2OID, Align: 2}, {Name: "int8", OID: Int8OID, Align: 8},
		{Name: "oid", OID: OidOID, Align: 4}, {Name: "tid", OID: TidOID, Align: 2}, {Name: "char", OID: CharOID, Align: 1},
		{Name: "float4", OID: Float4OID, Align: 4}, {Name: "float8", OID: Float8OID, Align: 8}, {Name: "numeric", OID: NumericOID, Align: 4},
		{Name: "text", OID: TextOID, Align: 4}, {Name: "name", OID: NameOID, Align: 1}, {Name: "bytea", OID: ByteaOID, Align: 4},
		{Name: "uuid", OID: UUIDOID, Align: 1}, {Name: "jsonb", OID: JSONBOID, Align: 4},
	} {
		t.Kind = BuiltinKind(t.OID)
		all = append(all, t, &Type{Name: "_" + t.Name, Kind: Array, Length: VarlenaLength, Align: 4, Element: t})
	}
	return all
}

func offlineSamples(t *Type) (texts []string) {
	if t.Kind != Array {
		return samples[t.Name]
	}
	for _, text := range samples[t.Element.Name][:3] {
		texts = append(texts, `[0:1][1:1]={{"`+text+`"},{NULL}}`, `{"`+text+`"}`)
	}
	return append(texts, samples[t.Name]...)
}

func mustPrinter(t testing.TB, typ *Type) Printer {
	printer, err := typ.Printer(&Style{ExtraFloatDigits: 1})
	if err != nil {
		t.Fatal(err)
	}
	return printer
}

// FuzzParse checks that what is accepted prints as text that reads back as an equal value.
func FuzzParse(f *testing.F) {
	all := offlineTypes()
	for i, typ := range all {
		for _, text := range offlineSamples(typ) {
			f.Add(uint8(i), text)
		}
	}
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		typ, style := all[int(choice)%len(all)], &Style{}
		first, err := typ.Parse(text, NoModifier, style)
		if err != nil || bytes.IndexByte([]byte(text), 0) >= 0 {
			return
		}
		printed, printErr := mustPrinter(t, typ)(nil, first)
		second, parseErr := typ.Parse(string(printed), NoModifier, style)
		compare, _ := typ.Comparer(collation.C)
		if printErr != nil || parseErr != nil || compare(first, second) != 0 {
			t.Errorf("%s %q prints as %q (%v, %v)", typ.Name, text, printed, printErr, parseErr)
		}
	})
}

// FuzzLoad checks that any bytes either fail to load, or are safe for everything else.
func FuzzLoad(f *testing.F) {
	all := offlineTypes()
	for i, typ := range all {
		for _, text := range offlineSamples(typ) {
			if d, err := typ.Parse(text, NoModifier, &Style{}); err == nil && d.Bytes != nil {
				f.Add(uint8(i), d.Bytes)
			}
		}
	}
	f.Fuzz(func(t *testing.T, choice uint8, stored []byte) {
		typ := all[int(choice)%len(all)]
		d, err := typ.Load(stored)
		if err != nil {
			return
		}
		compare, _ := typ.Comparer(collation.C)
		key, _ := typ.Keyer(collation.C)
		if compare(d, d) != 0 || !bytes.Equal(key(nil, d), key(nil, d)) {
			t.Error("a value differs from itself")
		}
		if _, err := mustPrinter(t, typ)(nil, d); err != nil || typ.Kind != Array {
			return
		}
		_, subscriptErr := typ.Subscript(stored, []int64{1})
		_, sliceErr := typ.AppendSlice(nil, stored, []int64{1}, []int64{math.MaxInt64}, nil)
		if subscriptErr != nil || sliceErr != nil {
			t.Errorf("an array that prints cannot be subscripted: %v, %v", subscriptErr, sliceErr)
		}
	})
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	buffer := make([]byte, 0, 1<<12)
	for _, typ := range offlineTypes() {
		printer := mustPrinter(t, typ)
		compare, _ := typ.Comparer(collation.C)
		key, _ := typ.Keyer(collation.C)
		for _, text := range offlineSamples(typ) {
			d, err := typ.Parse(text, NoModifier, &Style{})
			if err == nil && testing.AllocsPerRun(3, func() {
				buffer, err = printer(key(buffer[:0], d), d)
				compare(d, d)
			}) != 0 {
				t.Errorf("%s %q allocates", typ.Name, text)
			}
		}
	}
}
