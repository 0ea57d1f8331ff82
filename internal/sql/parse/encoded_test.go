package parse

import (
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

func TestNamesInAnotherEncoding(t *testing.T) {
	plain, _ := encoding.ByNumber(encoding.NumberOf("WIN1251"))
	for _, c := range []struct {
		encoding    *encoding.Encoding
		token, want string
	}{
		{plain, "ЖукA", "Жукa"},
		{plain.WithFoldedLetters(), "ЖукA", "жукa"},
		{plain.WithFoldedLetters(), `"Ж""A"`, `Ж"A`},
		{plain, `U&"\0416"`, "Ж"},
		{plain.WithFoldedLetters(), strings.Repeat("Ж", 70), strings.Repeat("ж", 63)},
		{plain, `"` + strings.Repeat("Ж", 40) + `"""`, strings.Repeat("Ж", 40) + `"`},
	} {
		statements, err := ParseIn("select 1 as "+c.token+", 2", c.encoding)
		if err != nil {
			t.Fatal(err)
		}
		targets := statements[0].GetSelectStmt().GetTargetList()
		if got := plain.Display(targets[0].GetResTarget().GetName()); got != c.want {
			t.Errorf("%s: got %s, want %s", c.token, got, c.want)
		}
		if got, want := int(targets[1].GetResTarget().GetLocation()), len("select 1 as "+c.token+", "); got != want {
			t.Errorf("%s: what follows is at %d, not %d", c.token, got, want)
		}
	}
	for sql, code := range map[string]sqlstate.Code{
		"select 'é'": sqlstate.UntranslatableCharacter, `select E'\u00e9'`: sqlstate.UntranslatableCharacter,
		`select E'\xd0\xb6'`: sqlstate.FeatureNotSupported, `select E'\346'`: sqlstate.FeatureNotSupported, "select 'ж": sqlstate.SyntaxError,
	} {
		if _, err := ParseIn(sql, plain); !sqlstate.Is(err, code) {
			t.Errorf("%s: got %v, want %s", sql, err, code)
		}
	}
}
