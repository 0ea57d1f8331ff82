package jsonpath

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	blanks      = " \t\n\r\f"
	punctuation = "?%$.[]{}()|&!=<>@#,*:-+/"
	digits      = "0123456789"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	symbolToken
	wordToken
	stringToken
	numberToken
	variableToken
)

// lexer has the current token, and the text after it. After an error it stays at the end.
type lexer struct {
	kind       tokenKind
	text, rest string
	err        error
}

func (l *lexer) fail(err error) {
	l.kind, l.text, l.rest, l.err = endToken, "", "", cmp.Or(l.err, err)
}

func (l *lexer) syntaxError() {
	where := `at or near "` + l.text + `"`
	if l.kind == endToken {
		where = "at end"
	}
	l.fail(sqlstate.Errorf(sqlstate.SyntaxError, "syntax error %s of jsonpath input", where))
}

func wordLength(text string) int {
	if n := strings.IndexAny(text, blanks+punctuation+`\"`); n >= 0 {
		return n
	}
	return len(text)
}

func (l *lexer) cut(kind tokenKind, n int) { l.kind, l.text, l.rest = kind, l.rest[:n], l.rest[n:] }

func (l *lexer) advance() {
	l.rest = strings.TrimLeft(l.rest, blanks)
	switch pair := l.rest[:min(2, len(l.rest))]; {
	case pair == "":
		l.cut(endToken, 0)
	case pair == "/*" || pair[0] == '\\' || len(pair) == 2 && pair[0] == '.' && pair[1]-'0' <= 9:
		l.fail(sqlstate.Unsupported(`"%s" in a jsonpath`, pair))
	case pair[0] == '"':
		l.readString(stringToken)
	case pair == `$"`:
		l.rest = l.rest[1:]
		l.readString(variableToken)
	case pair[0] == '$' && wordLength(pair[1:]) > 0:
		l.rest = l.rest[1:]
		l.cut(variableToken, wordLength(l.rest))
	case pair[0]-'0' <= 9:
		l.readNumber()
	case wordLength(pair) > 0:
		l.cut(wordToken, wordLength(l.rest))
	case slices.Contains([]string{"&&", "||", "**", "<=", "==", "<>", "!=", ">="}, pair):
		l.cut(symbolToken, 2)
	default:
		l.cut(symbolToken, 1)
	}
}

// readNumber takes the forms that all releases read alike.
func (l *lexer) readNumber() {
	n := 0
	digitsAfter := func(prefixes ...string) {
		for _, prefix := range prefixes {
			if rest, found := strings.CutPrefix(l.rest[n:], prefix); found && rest != "" && rest[0]-'0' <= 9 {
				n = len(l.rest) - len(strings.TrimLeft(rest, digits))
				return
			}
		}
	}
	digitsAfter("")
	whole := n
	digitsAfter(".")
	digitsAfter("e", "E", "e+", "E+", "e-", "E-")
	if rest := l.rest[n:]; l.rest[0] == '0' && whole > 1 || wordLength(rest) > 0 || n == whole && strings.HasPrefix(rest, ".") {
		l.fail(sqlstate.Unsupported("this way of writing a number in a jsonpath").WithHint("Write it as JSON does, in parentheses if a method follows."))
		return
	}
	l.cut(numberToken, n)
}

func (l *lexer) readString(kind tokenKind) {
	var text []byte
	for i := 1; i < len(l.rest); i++ {
		c := l.rest[i]
		if c == '"' {
			l.kind, l.text, l.rest = kind, string(text), l.rest[i+1:]
			return
		}
		if c == '\\' && i+1 < len(l.rest) {
			i++
			if c = l.rest[i]; c == 'u' || c == 'x' || c == '\n' {
				l.fail(sqlstate.Unsupported(`the escape \%c in a jsonpath`, c).WithHint("Write the character itself."))
				return
			}
			if short := strings.IndexByte("bfnrtv", c); short >= 0 {
				c = "\b\f\n\r\t\v"[short]
			}
		}
		text = append(text, c)
	}
	l.fail(sqlstate.Errorf(sqlstate.SyntaxError, "unterminated quoted string at end of jsonpath input"))
}

// is reports whether the token is a symbol, or a keyword in any case.
func (l *lexer) is(text string) bool {
	return (l.kind == symbolToken || l.kind == wordToken) && len(l.text) == len(text) && strings.EqualFold(l.text, text)
}

func (l *lexer) take(text string) bool {
	found := l.is(text)
	if found {
		l.advance()
	}
	return found
}

func (l *lexer) expect(text string) {
	if !l.take(text) {
		l.syntaxError()
	}
}

// takeText returns the text of a token that must be of a kind.
func (l *lexer) takeText(kind tokenKind) []byte {
	if l.kind != kind {
		l.syntaxError()
	}
	text := []byte(l.text)
	l.advance()
	return text
}
