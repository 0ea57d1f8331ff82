package plpgsql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/parse"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

type tokenKind uint8

const (
	endOfBody tokenKind = iota
	word
	quotedName
	stringLiteral
	symbol
)

type token struct {
	kind tokenKind
	// text is a word in lower case, a name without its quotes, or anything else as it is written.
	text        string
	start, line int
}

// is reports whether the token is one of some keywords or symbols.
func (t token) is(texts ...string) bool {
	return (t.kind == word || t.kind == symbol) && slices.Contains(texts, t.text)
}

func (t token) isName() bool { return t.kind == word || t.kind == quotedName }

// scan returns a body's tokens, without the comments. The last is endOfBody.
func scan(body string) ([]token, error) {
	scanned, err := parse.Scan(body)
	if err != nil {
		return nil, err
	}
	var tokens []token
	line, counted := 1, 0
	for _, s := range scanned {
		start := int(s.GetStart())
		line, counted = line+strings.Count(body[counted:start], "\n"), start
		t := token{kind: symbol, text: body[start:max(start, int(s.GetEnd()))], start: start, line: line}
		switch kind := s.GetToken(); {
		case kind == pg.Token_SQL_COMMENT || kind == pg.Token_C_COMMENT:
			continue
		case kind == pg.Token_SCONST || kind == pg.Token_USCONST:
			t.kind = stringLiteral
		case kind == pg.Token_IDENT && len(t.text) > 1 && t.text[0] == '"':
			t.kind, t.text = quotedName, clipped(strings.ReplaceAll(t.text[1:len(t.text)-1], `""`, `"`))
		case kind == pg.Token_IDENT || kind == pg.Token_PARAM || s.GetKeywordKind() != pg.KeywordKind_NO_KEYWORD:
			t.kind, t.text = word, clipped(strings.Map(lowerASCII, t.text))
		}
		tokens = append(tokens, t)
	}
	return append(tokens, token{start: len(body), line: line}), nil
}

func clipped(name string) string {
	const maxNameBytes = 63
	return string(encoding.UTF8.Clip([]byte(name), maxNameBytes))
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

// reader walks the tokens. It keeps the first error, and from then on is at the end of the body, which ends every loop.
type reader struct {
	body   string
	tokens []token
	at     int
	err    error
}

func (r *reader) peek() token { return r.ahead(0) }

func (r *reader) ahead(n int) token { return r.tokens[min(r.at+n, len(r.tokens)-1)] }

func (r *reader) next() token {
	t := r.peek()
	r.at = min(r.at+1, len(r.tokens)-1)
	return t
}

func (r *reader) atEnd() bool { return r.peek().kind == endOfBody }

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = sqlstate.From(err).WithDetail("It is near line %d of the body.", r.peek().line)
	}
	r.at = len(r.tokens) - 1
}

func (r *reader) failf(format string, args ...any) {
	r.fail(sqlstate.Errorf(sqlstate.SyntaxError, format, args...))
}

func (r *reader) unexpected() {
	if r.atEnd() {
		r.failf("syntax error at end of input")
		return
	}
	r.failf(`syntax error at or near "%s"`, r.peek().text)
}

// accept passes the next token if it is one of some keywords or symbols.
func (r *reader) accept(texts ...string) bool {
	found := r.peek().is(texts...)
	if found {
		r.next()
	}
	return found
}

// expect passes a sequence of keywords or symbols.
func (r *reader) expect(sequence ...string) {
	for _, text := range sequence {
		if !r.accept(text) {
			r.unexpected()
		}
	}
}

func (r *reader) name() string {
	if !r.peek().isName() {
		r.unexpected()
	}
	return r.next().text
}

func (r *reader) dottedName() []string {
	parts := []string{r.name()}
	for r.accept(".") {
		parts = append(parts, r.name())
	}
	return parts
}

// textUntil returns the text before the first of some keywords or symbols that is outside all brackets. That one comes next.
func (r *reader) textUntil(ends ...string) string {
	first, depth := r.at, 0
	for depth > 0 || !r.peek().is(ends...) {
		switch t := r.peek(); {
		case t.is("(", "["):
			depth++
		case t.is(")", "]") && depth > 0:
			depth--
		case t.is(")", "]", ";") || r.atEnd():
			r.unexpected()
			return ""
		}
		r.next()
	}
	if r.at == first {
		r.failf(`missing expression at or near "%s"`, r.peek().text)
	}
	return r.textFrom(first)
}

// textFrom returns the text from a token up to the next one.
func (r *reader) textFrom(first int) string { return r.body[r.tokens[first].start:r.peek().start] }
