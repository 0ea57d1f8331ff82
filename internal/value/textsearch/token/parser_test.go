package token

import (
	"bytes"
	"testing"

	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/textsearch/letters"
)

// FuzzParser requires that the tokens which are not compound spell the text, or a start of it that ends before a tag.
func FuzzParser(f *testing.F) {
	for _, seed := range []string{"a-b1-é x@y.org/z", "<a b='\\''>&#x1;</style><!-- -->", "/./../~a -1.2.3e+4 ftp://a.bc:1/d", "<a '\\é", "\xff."} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		p := Parser{Locale: &letters.Locale{Ctype: collation.C}}
		if err := p.Start(text); err != nil {
			t.Fatal(err)
		}
		rest := text
		for next, more := p.Next(); more; next, more = p.Next() {
			if len(next.Text) == 0 || !bytes.HasPrefix(rest, next.Text) {
				t.Fatalf("got %q where %q is left", next.Text, rest)
			}
			if !next.Kind.IsCompound() {
				rest = rest[len(next.Text):]
			}
		}
		if len(rest) > 0 && rest[0] != '<' {
			t.Errorf("%q is lost", rest)
		}
	})
}
