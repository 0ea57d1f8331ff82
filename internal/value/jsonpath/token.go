package jsonpath

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

const (
	blanks      = " \t\n\r\f"
	punctuation = "?%$.[]{}()|&!=<>@#,*:-+/"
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
	release    *version.Release
	encoding   *encoding.Encoding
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
	for l.rest = strings.TrimLeft(l.rest, blanks); strings.HasPrefix(l.rest, "/*"); {
		_, after, isClosed := strings.Cut(l.rest[2:], "*/")
		if !isClosed {
			l.fail(sqlstate.Errorf(sqlstate.SyntaxError, "unexpected end of comment at end of jsonpath input"))
			return
		}
		l.rest = strings.TrimLeft(after, blanks)
	}
	switch pair := l.rest[:min(2, len(l.rest))]; {
	case pair == "":
		l.cut(endToken, 0)
	case pair[0] == '\\':
		l.fail(sqlstate.Unsupported("an escape outside quotes in a jsonpath").WithHint("Put the key in double quotes."))
	case len(pair) == 2 && pair[0] == '.' && pair[1]-'0' <= 9:
		l.readNumber()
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
		if strings.HasPrefix(l.rest, "/*") {
			l.fail(sqlstate.Unsupported("a comment right after a word in a jsonpath").WithHint("Put a space before it."))
		}
	case slices.Contains([]string{"&&", "||", "**", "<=", "==", "<>", "!=", ">="}, pair):
		l.cut(symbolToken, 2)
	default:
		l.cut(symbolToken, 1)
	}
}

// The numbers of the SQL standard, and of them those that all releases read alike.
var (
	standardNumber = sync.OnceValue(func() *regexp.Regexp {
		const digits = `[0-9](_?[0-9])*`
		return regexp.MustCompile(`^(0[xX][0-9a-fA-F](_?[0-9a-fA-F])*|0[oO][0-7](_?[0-7])*|0[bB][01](_?[01])*|` +
			`((0|[1-9](_?[0-9])*)(\.(` + digits + `)?)?|\.` + digits + `)([eE][-+]?` + digits + `)?)`)
	})
	plainNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$`) })
)

func (l *lexer) readNumber() {
	text := standardNumber().FindString(l.rest)
	hasJunk := wordLength(l.rest[len(text):]) > 0
	switch {
	case !l.release.Has(version.StandardPathNumbers) && (hasJunk || !plainNumber().MatchString(text)):
		l.fail(sqlstate.Unsupported("this way of writing a number in a jsonpath").WithHint("Write it as JSON does, in parentheses if a method follows."))
	case hasJunk || !l.release.Has(version.NonDecimalInput) && strings.ContainsAny(text, "_xXoObB"):
		l.fail(sqlstate.Errorf(sqlstate.SyntaxError, `trailing junk after numeric literal at or near "%s" of jsonpath input`, text))
	default:
		l.cut(numberToken, len(text))
	}
}

func (l *lexer) isInteger() bool { return l.kind == numberToken && isInteger(l.text) }

// isInteger takes the text of a valid number.
func isInteger(text string) bool {
	return strings.ContainsAny(text, "xX") || !strings.ContainsAny(text, ".eE")
}

// readCharacter takes the text after a backslash, which starts with x or u. It returns how much of it the escape is.
func (l *lexer) readCharacter(text string) (character rune, length int, err error) {
	hex, length := text[1:min(len(text), 5)], 5
	switch end := strings.IndexByte(text, '}'); {
	case text[0] == 'x':
		hex, length = hex[:min(len(hex), 2)], 3
	case strings.HasPrefix(hex, "{") && end > 0 && end <= len("u{10FFFF"):
		hex, length = text[2:end], end+1
	}
	code, err := strconv.ParseUint(hex, 16, 31)
	switch {
	case err != nil || length > len(text):
		return 0, 0, sqlstate.Errorf(sqlstate.SyntaxError, "invalid escape sequence in jsonpath input")
	case code == 0:
		return 0, 0, sqlstate.Errorf(sqlstate.UntranslatableCharacter, "unsupported Unicode escape sequence").WithDetail(`\u0000 cannot be converted to text.`)
	case code > unicode.MaxRune || code >= utf8.RuneSelf && !l.encoding.IsUTF8():
		return 0, 0, sqlstate.Unsupported("this escape in a jsonpath").WithHint("Write the character itself.")
	}
	return rune(code), length, nil
}

// readEscape is readCharacter, but joins the halves of a surrogate pair.
func (l *lexer) readEscape(text string) (character rune, length int, err error) {
	character, length, err = l.readCharacter(text)
	if err != nil || !utf16.IsSurrogate(character) {
		return character, length, err
	}
	var low rune
	var more int
	if strings.HasPrefix(text[length:], `\u`) {
		low, more, err = l.readCharacter(text[length+1:])
	}
	character = utf16.DecodeRune(character, low)
	if err == nil && character == unicode.ReplacementChar {
		err = sqlstate.Errorf(sqlstate.InvalidTextRepresentation, "invalid input syntax for type jsonpath").WithDetail("A Unicode surrogate lacks its other half.")
	}
	return character, length + 1 + more, err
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
			c = l.rest[i]
			switch c {
			case '\n':
				l.fail(sqlstate.Errorf(sqlstate.SyntaxError, "unexpected end after backslash in jsonpath input"))
				return
			case 'u', 'x':
				character, length, err := l.readEscape(l.rest[i:])
				if err != nil {
					l.fail(err)
					return
				}
				text, i = utf8.AppendRune(text, character), i+length-1
				continue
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
