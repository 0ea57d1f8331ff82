package builtin

import (
	"bytes"
	"regexp"
	"strconv"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (r *registry) addEscapeReaders() {
	r.add("unistr(text)", withCharset(func(cs charset) Function { return build1(cs.appendUnescaped) }))
	r.add("parse_ident(text,bool)", withSite(func(site *Site) (Function, error) {
		return build2(func(dst, text []byte, strict bool) ([]byte, error) {
			if site.Style.Encoding.FoldsLetters() && encoding.ASCIIPrefix(text) < len(text) {
				return nil, sqlstate.Unsupported("parse_ident beyond ASCII in a %s database", site.Style.Encoding.Name())
			}
			names, err := identifiersOf(text, strict)
			if err != nil {
				return nil, err
			}
			return appendList(site.Result, dst, names, site.Style.Pool)
		}), nil
	}))
}

var unicodeEscape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\\(?:u?[[:xdigit:]]{4}|\+[[:xdigit:]]{6}|U[[:xdigit:]]{8})`)
})

var errSurrogatePair = sqlstate.Errorf(sqlstate.SyntaxError, "invalid Unicode surrogate pair")

// cutUnicodeEscape returns -1 if text does not start with one.
func cutUnicodeEscape(text []byte) (code int64, rest []byte) {
	escape := unicodeEscape().Find(text)
	code, err := strconv.ParseInt(string(bytes.TrimLeft(escape, `\uU+`)), 16, 64)
	if err != nil {
		return -1, text
	}
	return code, text[len(escape):]
}

func (cs charset) appendUnescaped(dst, text []byte) (_ []byte, err error) {
	for len(text) > 0 {
		if text[0] != '\\' || bytes.HasPrefix(text, []byte(`\\`)) {
			dst, text = append(dst, text[0]), text[1+boolWord(text[0] == '\\'):]
			continue
		}
		var code, second int64
		code, text = cutUnicodeEscape(text)
		switch {
		case code < 0:
			return nil, sqlstate.Errorf(sqlstate.SyntaxError, "invalid Unicode escape").
				WithHint(`Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.`)
		case code == 0 || code > utf8.MaxRune:
			return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid Unicode code point: %04X", code)
		case utf16.IsSurrogate(rune(code)):
			second, text = cutUnicodeEscape(text)
			code = int64(utf16.DecodeRune(rune(code), rune(second)))
			if code == utf8.RuneError {
				return nil, errSurrogatePair
			}
		}
		if code >= utf8.RuneSelf && cs.encoding == encoding.SQLASCII {
			return nil, sqlstate.Unsupported("conversion between UTF8 and SQL_ASCII")
		}
		if dst, err = cs.encoding.FromUTF8(dst, utf8.AppendRune(nil, rune(code))); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// leadingIdentifier finds a quoted or a bare name, and the dot after it. A byte that is not UTF-8 counts as a letter.
var leadingIdentifier = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:"((?:[^"]|"")+)"|([A-Za-z_[:^ascii:]][\w$[:^ascii:]]*))\s*(\.?)`)
})

func identifiersOf(text []byte, strict bool) (names []types.Element, _ error) {
	const whole, quoted, bare, dot = 0, 1, 2, 3
	for rest := text; ; {
		parts := leadingIdentifier().FindSubmatch(rest)
		if parts == nil {
			break
		}
		rest = rest[len(parts[whole]):]
		// A doubled quote is never the end of a name.
		if bytes.HasSuffix(parts[whole], []byte(`"`)) && bytes.HasPrefix(rest, []byte(`"`)) {
			break
		}
		name, err := collation.C.AppendLower(bytes.ReplaceAll(parts[quoted], []byte(`""`), []byte(`"`)), parts[bare])
		names = append(names, types.Element{Datum: types.Datum{Bytes: name}})
		if len(parts[dot]) == 0 {
			if strict && len(rest) > 0 {
				break
			}
			return names, err
		}
	}
	return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, `string is not a valid identifier: "%s"`, text)
}
