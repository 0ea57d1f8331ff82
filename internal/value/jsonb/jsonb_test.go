package jsonb

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
)

func store(text string) ([]byte, error) {
	return new(Builder).AppendParsed(nil, []byte(text), nil)
}

func mustRoot(t testing.TB, text string) Value {
	t.Helper()
	stored, err := store(text)
	if err != nil {
		t.Fatal(err)
	}
	root, err := Root(stored)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// randomDocument draws from few keys and scalars, so that documents often contain each other.
func randomDocument(random *rand.Rand, depth int) string {
	if depth == 0 || random.IntN(4) == 0 {
		return []string{`null`, `1`, `1.0`, `"a"`}[random.IntN(4)]
	}
	children, object := make([]string, random.IntN(4)), random.IntN(2) == 0
	for i := range children {
		children[i] = randomDocument(random, depth-1)
		if object {
			children[i] = fmt.Sprintf(`"%c":%s`, 'a'+random.IntN(2), children[i])
		}
	}
	if object {
		return "{" + strings.Join(children, ",") + "}"
	}
	return "[" + strings.Join(children, ",") + "]"
}

func TestContainsAgainstServer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	documents := make([]string, 200)
	for i := range documents {
		documents[i] = "('" + randomDocument(random, 3) + "'::jsonb)"
	}
	result, err := pgtest.Start(t).Connect(t, "postgres").Query(
		"with d(v) as (values " + strings.Join(documents, ",") + ") select a.v, b.v, a.v @> b.v from d a, d b")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range result.Rows {
		if got, err := Contains(mustRoot(t, *row[0]), mustRoot(t, *row[1])); err != nil || got != (*row[2] == "t") {
			t.Fatalf("%s @> %s: got %v, %v", *row[0], *row[1], got, err)
		}
	}
}

func TestFieldAgainstMap(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for size := range 4 * offsetStride {
		model := map[string]string{}
		var members []string
		for len(model) < size {
			key, value := fmt.Sprint(random.IntN(300)), strings.Repeat("v", random.IntN(5))
			model[key], members = value, append(members, fmt.Sprintf("%q:%q", key, value))
		}
		object := mustRoot(t, "{"+strings.Join(members, ",")+"}")
		for n := range 300 {
			want, present := model[fmt.Sprint(n)]
			if got, found, err := object.Field(fmt.Append(nil, n)); err != nil || found != present || string(got.Bytes()) != want {
				t.Fatalf("key %d of %v: got %q, %v, %v", n, members, got.Bytes(), found, err)
			}
		}
	}
}

func TestDepthIsBounded(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	if text, err := mustRoot(t, nested(maxTextDepth)).AppendText(nil, nil); err != nil || string(text) != nested(maxTextDepth) {
		t.Errorf("the deepest text does not survive: %v", err)
	}
	_, parseErr := store(nested(maxTextDepth + 1))

	var stored []byte
	for below := 2 * MaxDepth; below > 0; below-- {
		stored = binary.LittleEndian.AppendUint32(stored, headerArray|1)
		stored = binary.LittleEndian.AppendUint32(stored, entryContainer|uint32((2*below-1)*wordSize))
	}
	root, _ := Root(binary.LittleEndian.AppendUint32(stored, headerArray))
	_, printErr := root.AppendText(nil, nil)
	_, containsErr := Contains(root, root)
	for _, err := range []error{parseErr, CheckText([]byte(nested(maxTextDepth + 1))), printErr, containsErr} {
		if !sqlstate.Is(err, sqlstate.StatementTooComplex) {
			t.Errorf("got %v", err)
		}
	}
}

var fuzzSeeds = []string{`1.5`, `"\u00e9\ud83d\ude00\n"`, `[]`, `[null, true, "a", [1e3]]`, `{"a": [false, {"b": 2}], "": {}}`, `[` + strings.Repeat(`"a",`, 40) + `0]`}

// FuzzStored checks that damaged documents are safe, and that one which prints is valid JSON.
func FuzzStored(f *testing.F) {
	for _, text := range fuzzSeeds {
		stored, _ := store(text)
		f.Add(stored)
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		if Compare(stored, stored, bytes.Compare) != 0 || len(AppendKey(nil, stored)) == 0 {
			t.Error("a document differs from itself")
		}
		root, err := Root(stored)
		if err != nil {
			return
		}
		_, _, _ = Follow(stored, []Step{PathStep([]byte("a")), PathStep([]byte("-1"))})
		_, _ = Contains(root, root)
		_, _ = new(Builder).AppendConcat(nil, root, root)
		_, _ = new(Builder).AppendEdited(nil, root, [][]byte{[]byte("a"), []byte("-1")}, Edit{Set, root})
		// Damage can turn a number into NaN or Infinity, which PostgreSQL would print too.
		if text, err := root.AppendPretty(nil, nil); err == nil && !bytes.ContainsAny(text, "NI") && CheckText(text) != nil {
			t.Errorf("printed %q", text)
		}
	})
}

// FuzzText checks that json and jsonb agree on what they accept, and on what a key leads to.
func FuzzText(f *testing.F) {
	for _, text := range fuzzSeeds {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var reader TextReader
		path := []Step{KeyStep([]byte("a"))}
		part, textErr := reader.Follow([]byte(text), path)
		stored, err := store(text)
		if err != nil {
			return
		}
		value, found, err := Follow(stored, path)
		if textErr != nil || err != nil || CheckText([]byte(text)) != nil || found != (part != nil) {
			t.Fatalf("json finds %q (%v), jsonb %v (%v)", part, textErr, found, err)
		}
		if found {
			got, _ := value.AppendStored(nil, nil)
			if want, _ := store(string(part)); !bytes.Equal(got, want) {
				t.Errorf("json finds %q, jsonb %x", part, got)
			}
		}
	})
}
