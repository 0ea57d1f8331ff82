package conffile

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	got := Parse("\ufeff# a = 1\n\n  TimeZone='a # b'# c\r\nmy.size 4MB#\nempty = ''\n= 3\nquoted = 'it''s \\'so\\''\ndatestyle = iso, dmy\nzone Etc/GMT-3")
	want := []Setting{
		Assign("TimeZone", "a # b"), Assign("my.size", "4MB"), Assign("empty", ""), {Unknown: "line 6 is not a setting"},
		Assign("quoted", "it's 'so'"), {Name: "datestyle", Unknown: "line 8 is not a setting"}, Assign("zone", "Etc/GMT-3"),
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestParseCommandLine(t *testing.T) {
	got := ParseCommandLine(`/opt/my pg/postgres "-D" "old" "-k" "-e" "-D/my data" "-Fec" "TimeZone=UTC+3" "--config-file=/a=b" "-cx.y=" "-p5432"` + "\n")
	want := []Setting{Assign("datestyle", "euro"), Assign("TimeZone", "UTC+3"), Assign("config_file", "/a=b"), Assign("x.y", "")}
	if got.Executable != "/opt/my pg/postgres" || got.Directory != "/my data" || !slices.Equal(got.Settings, want) {
		t.Errorf("got %q", got)
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "250": 250 * time.Millisecond, "1.5 h": 90 * time.Minute, "2000us": 2 * time.Millisecond} {
		if got, valid := ParseDuration(text); !valid || got != want {
			t.Errorf("%q is %v (%v)", text, got, valid)
		}
	}
	for _, text := range []string{"", "-1", "25d", "1 week", "NaN"} {
		if got, valid := ParseDuration(text); valid {
			t.Errorf("%q is %v", text, got)
		}
	}
}

func FuzzCommandLine(f *testing.F) {
	for _, seed := range []string{"", `postgres "-c`, `postgres "-" "--" "-D"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if line := ParseCommandLine(text); !strings.Contains(text, line.Directory) {
			t.Fatalf("the directory is %q", line.Directory)
		}
	})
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
