package script

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// split renders each item as LINE:TEXT.
func split(text string) []string {
	var got []string
	for item, err := range Read(strings.NewReader(text), true) {
		switch {
		case err != nil:
			got = append(got, fmt.Sprintf("%d:error %v", item.Line, err))
		case item.Command != "":
			got = append(got, fmt.Sprintf("%d:%s %q", item.Line, item.Command, item.Args))
		default:
			got = append(got, fmt.Sprintf("%d:%s", item.Line, item.SQL))
		}
	}
	return got
}

var cases = map[string][]string{
	"":                               nil,
	" ;; -- a;\n/* b; /* c */ ; */;": nil,
	"a;b ;\n\n  c":                   {"1:a;", "1:b ;", "3:c"},
	"-- it's\na -- b;\n\n;":          {"2:a -- b;\n\n;"},
	"-- a\rb;":                       {"1:b;"},
	`a ';'';' ";"";";b`:              {`1:a ';'';' ";"";";`, "1:b"},
	`a '\';b`:                        {`1:a '\';`, "1:b"},
	`e'\';''\';';b`:                  {`1:e'\';''\';';`, "1:b"},
	`date'\';b`:                      {`1:date'\';`, "1:b"},
	"E'a\\\n;';b":                    {"1:E'a\\\n;';", "2:b"},
	"$$;$a$;$$;$a1$;\n$$;$a1$;b":     {"1:$$;$a$;$$;", "1:$a1$;\n$$;$a1$;", "2:b"},
	"a$b$;$1$;c":                     {"1:a$b$;", "1:$1$;", "1:c"},
	"(a;(b);));c":                    {"1:(a;(b);));", "1:c"},
	"a/*/;*/;b":                      {"1:a/*/;*/;", "1:b"},
	"\n/* open;":                     {"2:/* open;"},
	"a 'open;\n":                     {"1:a 'open;"},
	"\uFEFFa '\r\n';\r\n\r\n\\x\r\n": {"1:a '\r\n';", `4:\x []`},
	"a\n\\timing on\nb;":             {`2:\timing ["on"]`, "1:a\n\nb;"},
	`\dt; \d "a \""b".c; \\ a\;b;`:   {`1:\dt []`, `1:\d ["\"a \\\"\"b\".c"]`, "1:a;b;"},
	`\c 'it''s; one' two`:            {`1:\c ["it's; one" "two"]`},
	"\xFF\xFEa\x00":                  {"1:error the script is in UTF-16, not UTF-8"},
	"a\x00;\x00":                     {"1:error the script has a NUL byte, so it is in UTF-16 or is not text"},
	"a;\nb '\xE9';":                  {"1:a;", "2:error the SQL is not valid UTF-8"},
}

func TestSplit(t *testing.T) {
	for text, want := range cases {
		if got := split(text); !slices.Equal(got, want) {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestPending(t *testing.T) {
	for text, want := range map[string]byte{"a;": '=', "/**/": '=', "a": '-', "(": '(', "('": '\'', `"`: '"', "$a$": '$', "/*": '*'} {
		var s Splitter
		s.Feed(text)
		if got := s.Pending(); got != want {
			t.Errorf("%q: got %c, want %c", text, got, want)
		}
	}
}

func TestNames(t *testing.T) {
	if got, want := Names(`Shop."A.""b"c`, true), []string{"shop", `A."bc`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A statement is a piece of the input, and splitting it again changes nothing.
func FuzzRead(f *testing.F) {
	for text := range cases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for item, err := range Read(strings.NewReader(text), true) {
			if err != nil || strings.ContainsAny(text, "\\\uFEFF") {
				continue
			}
			again := split(item.SQL + "\n")
			if !strings.Contains(text, item.SQL) || !slices.Equal(again, []string{"1:" + item.SQL}) {
				t.Errorf("%q gave %q, which splits into %q", text, item.SQL, again)
			}
		}
	})
}
