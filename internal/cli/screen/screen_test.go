package screen

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func TestReport(t *testing.T) {
	long := strings.Repeat("é", 100)
	for _, c := range []struct{ before, after, want string }{
		{"SELECT 1,\r\n\t'日本', ", "x\r\nFROM t", "LINE 2:  '日本', x\n                 ^\n"},
		{"SELECT", "", "LINE 1: SELECT\n              ^\n"},
		{long + " ", "x" + long, "LINE 1: ..." + long[:60] + " x" + long[:58] + "...\n" + strings.Repeat(" ", 42) + "^\n"},
	} {
		e := &sqlstate.Error{Code: "42601", Message: "bad \x1b[2J", Hint: "Mend it.", Position: len(c.before) + 1}
		want := "ERROR:  42601: bad \\x1B[2J\n" + c.want + "HINT:  Mend it.\n"
		if got := Report("ERROR", e, c.before+c.after); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestInvisibleFormatting(t *testing.T) {
	const scotland = "🏴\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F"
	for text, want := range map[string]string{
		"a\u202Eb\u202C\u2066c\u2069":      `a\u202Eb\u202C\u2066c\u2069`,
		"שלום\u200F\u200E\u061C":           `שלום\u200F\u200E\u061C`,
		"\uFEFFor\u200Bd\u00ADers\u2060":   `\uFEFFor\u200Bd\u00ADers\u2060`,
		"a\u2028b\u2029\u3164\u034F":       `a\u2028b\u2029\u3164\u034F`,
		"or\u200Dd\u200Cé\u200Dé a\uFE0Fb": `or\u200Dd\u200Cé\u200Dé a\uFE0Fb`,
		"a\U000E0041\U000E0100":            `a\U000E0041\U000E0100`,
		"😀\U000E0067\U000E007F":            `😀\U000E0067\U000E007F`,
		"❤\uFE0F\uFE0F":                    "❤\uFE0F" + `\uFE0F`,
	} {
		if got, _ := Line(text); got != want {
			t.Errorf("%+q is shown as %+q, want %+q", text, got, want)
		}
	}
	for _, text := range []string{"می\u200Cخواهم", "क्\u200Dष", "👨\u200D👩\u200D👧", "❤\uFE0F\u200D🔥", "1\uFE0F\u20E3", "葛\U000E0100", scotland, "\u0600١"} {
		if got, _ := Line(text); got != text {
			t.Errorf("%+q is shown as %+q", text, got)
		}
	}
	if _, width := Line("a\u202E"); width != len(`a\u202E`) {
		t.Errorf("the escape takes %d columns", width)
	}
}

func FuzzReportHasNoControlCharacters(f *testing.F) {
	f.Add("a\x1b]0;title\a\u009b\u202e\xff\x7f\r\n\t日", 5)
	f.Add(strings.Repeat("\x80", 300), 1000)
	f.Fuzz(func(t *testing.T, text string, position int) {
		got := Report("ERROR", &sqlstate.Error{Message: text, Detail: text, Hint: text, Position: position}, text)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Errorf("%q is not safe to show", got)
		}
	})
}
