package collation

import (
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

func libc(locale, version string) *Collation {
	return New(Spec{Name: locale, Provider: 'c', Collate: locale, Ctype: locale, Version: version, Deterministic: true})
}

func isRefusal(err error) bool {
	return sqlstate.Is(err, sqlstate.FeatureNotSupported) && strings.Contains(sqlstate.From(err).Hint, `COLLATE "C"`)
}

func TestBytewise(t *testing.T) {
	for _, c := range []*Collation{C, libc("POSIX", ""), New(Spec{Provider: 'b', Locale: "C.UTF-8", Deterministic: true})} {
		if order, err := c.Order(); err != nil || !c.Bytewise() || order([]byte("Z"), []byte("a")) >= 0 {
			t.Errorf("%+v is not bytewise: %v", c.spec, err)
		}
	}
	if libc("C.UTF-8", "").Bytewise() {
		t.Error("libc's C.UTF-8 is taken for bytewise")
	}
}

func TestWithoutTheLocale(t *testing.T) {
	for _, name := range []string{"xx_XX.UTF-8", "../x", ""} {
		c := libc(name, "2.36")
		if _, err := c.Order(); !isRefusal(err) || c.Descendable() || c.Mismatch() != nil {
			t.Errorf("%q: got %v", name, err)
		}
		if _, err := c.Keyer(); err != nil {
			t.Errorf("equality under %q: %v", name, err)
		}
	}
}

func TestCaseWithoutTheLocale(t *testing.T) {
	for _, c := range []struct{ locale, text, want string }{
		{"de_XX.UTF-8", "ÄI", "äi"},
		{"de_XX.UTF-8", "Σ", ""},
		{"de_XX.UTF-8", "\xc3", ""},
		{"tr_XX.UTF-8", "AB", "ab"},
		{"tr_XX.UTF-8", "I", ""},
		{"lt_XX.UTF-8", "Ì", ""},
	} {
		got, err := libc(c.locale, "1.0").AppendLower(nil, []byte(c.text))
		if string(got) != c.want || isRefusal(err) != (c.want == "") {
			t.Errorf("lower(%q) in %s: got %q, %v; want %q", c.text, c.locale, got, err, c.want)
		}
	}
}
