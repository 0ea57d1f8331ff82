package jsonpath

import (
	"testing"

	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/jsonb"
)

// FuzzPath takes its input both as text and as a stored value. The answers are checked in package builtin.
func FuzzPath(f *testing.F) {
	for _, text := range []string{`$.a[0 to last, 1].**{1} ? (@ like_regex "b" flag "i" && !(-@.size() > 1.5))`, `strict ($."a" == $x) is unknown`} {
		stored, err := Parse(text)
		if err != nil {
			f.Fatal(err)
		}
		f.Add([]byte(text))
		f.Add(stored)
	}
	stored, _ := new(jsonb.Builder).AppendParsed(nil, []byte(`{"a": [1, "b", {"c": null}], "x": true}`), nil)
	document, _ := jsonb.Root(stored)
	f.Fuzz(func(t *testing.T, input []byte) {
		parsed, parseErr := Parse(string(input))
		if parseErr == nil {
			input = parsed
		}
		path, err := Compile(input, collation.C, nil)
		if err != nil {
			if parseErr == nil {
				t.Errorf("a parsed path does not compile: %v", err)
			}
			return
		}
		items, queryErr := path.Query(document, document, false)
		if found, _, err := path.Exists(document, document, false); queryErr == nil && (err != nil || found != (len(items) > 0)) {
			t.Errorf("%d items, but Exists gives %v (%v)", len(items), found, err)
		}
	})
}
