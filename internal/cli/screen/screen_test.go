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

func FuzzReportHasNoControlCharacters(f *testing.F) {
	f.Add("a\x1b]0;title\a\u009b\xff\x7f\r\n\t日", 5)
	f.Add(strings.Repeat("\x80", 300), 1000)
	f.Fuzz(func(t *testing.T, text string, position int) {
		got := Report("ERROR", &sqlstate.Error{Message: text, Detail: text, Hint: text, Position: position}, text)
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("%q is not safe to show", got)
		}
	})
}
