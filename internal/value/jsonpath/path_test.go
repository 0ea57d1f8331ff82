package jsonpath

import (
	"testing"

	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/jsonb"
)

// FuzzPath takes its input both as text and as a stored value. The answers are checked in package builtin.
func FuzzPath(f *testing.F) {
	for _, text := range []string{`$.a[0 to last, 1].**{1} ? (@ like_regex "b" flag "i" && !(-@.size() > 1.5))`, `strict ($."a" == $x) is unknown`,
		`$.keyvalue().value.string().decimal(3, -1)`, `"12:00".datetime("HH24:MI") < "1:2:3".time_tz(2)`} {
		stored, err := Parse(text, nil, nil)
		if err != nil {
			f.Fatal(err)
		}
		f.Add([]byte(text))
		f.Add(stored)
	}
	stored, _ := new(jsonb.Builder).AppendParsed(nil, []byte(`{"a": [1, "b", {"c": null}], "x": true}`), nil)
	document, _ := jsonb.Root(stored)
	f.Fuzz(func(t *testing.T, input []byte) {
		parsed, parseErr := Parse(string(input), nil, nil)
		if parseErr == nil {
			input = parsed
		}
		path, err := Compile(input, Env{Collation: collation.C, Datetime: new(datetime.Style), UsesZone: true})
		if err != nil {
			if parseErr == nil {
				t.Errorf("a parsed path does not compile: %v", err)
			}
			return
		}
		items, queryErr := path.Query(document, Variables{Object: document}, false)
		if found, err := path.Exists(document, Variables{Object: document}, false); queryErr == nil && (err != nil || found != (len(items) > 0)) {
			t.Errorf("%d items, but Exists gives %v (%v)", len(items), found, err)
		}
	})
}
