package conffile

import (
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	got := Parse("# a = 1\n\n  TimeZone='a # b'# c\r\nmy.size 4MB#\nempty = ''\n= 3\nquoted = 'it''s \\'so\\''")
	want := []Setting{{"timezone", "a # b", "TimeZone"}, {"my.size", "4MB", "my.size"}, {"empty", "", "empty"}, {"quoted", "it's 'so'", "quoted"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzQuotedValue(f *testing.F) {
	for _, seed := range []string{"", `'\`, "a # b", "name = 'value"} {
		f.Add(seed)
	}
	quote := strings.NewReplacer(`'`, `''`, `\`, `\\`)
	f.Fuzz(func(t *testing.T, value string) {
		if settings := Parse(value); len(settings) > strings.Count(value, "\n")+1 {
			t.Fatalf("more settings than lines: %q", settings)
		}
		value = strings.ReplaceAll(value, "\n", " ")
		if got := Parse("name = '" + quote.Replace(value) + "' # comment"); len(got) != 1 || got[0].Value != value {
			t.Fatalf("%q came back as %q", value, got)
		}
	})
}
