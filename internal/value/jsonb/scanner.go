package jsonb

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/memctx"
)

// scanner reads JSON text. Its methods skip the white space before what they read.
type scanner struct {
	text  []byte
	at    int
	depth int
	// unescape is set when strings are decoded, and so must be valid as text:
	// json accepts \u0000 and lone surrogates until something looks inside.
	unescape bool
	encoding *encoding.Encoding
	// decoded holds the last string that had escapes.
	decoded []byte
	pool    *memctx.Pool
}

func invalidJSON(detail string, args ...any) error {
	return sqlstate.Errorf(sqlstate.InvalidTextRepresentation, "invalid input syntax for type json").WithDetail(detail, args...)
}

func (s *scanner) expected(what string) error {
	if s.at >= len(s.text) {
		return invalidJSON("The input string ended unexpectedly.")
	}
	return invalidJSON("Expected %s at byte %d.", what, s.at+1)
}

// peek returns the first byte of the next token, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

// takeToken consumes the next token if it is c.
func (s *scanner) takeToken(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

// takeByte consumes the very next byte if it is one of set.
func (s *scanner) takeByte(set string) bool {
	if s.at >= len(s.text) || strings.IndexByte(set, s.text[s.at]) < 0 {
		return false
	}
	s.at++
	return true
}

func (s *scanner) takeText(text string) bool {
	if !bytes.HasPrefix(s.text[s.at:], []byte(text)) {
		return false
	}
	s.at += len(text)
	return true
}

func (s *scanner) end() error {
	s.peek()
	if s.at < len(s.text) {
		return s.expected("end of input")
	}
	return nil
}

// kind tells the next value's kind from its first byte. What is not JSON passes for a Number.
func (s *scanner) kind() Kind {
	switch s.peek() {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case 't':
		return True
	case 'f':
		return False
	case 'n':
		return Null
	}
	return Number
}

// children reads a container, and calls read to consume each child's value.
// The key lasts until the next string is read.
func (s *scanner) children(read func(key []byte) error) error {
	if s.depth >= maxTextDepth {
		return errTextTooDeep
	}
	closer := byte(']')
	if s.kind() == Object {
		closer = '}'
	}
	s.at++
	s.depth++
	for first := true; !s.takeToken(closer); first = false {
		if !first && !s.takeToken(',') {
			return s.expected(`"," or "` + string(closer) + `"`)
		}
		var key []byte
		if closer == '}' {
			var err error
			if key, err = s.quoted(); err != nil {
				return err
			}
			if !s.takeToken(':') {
				return s.expected(`":"`)
			}
		}
		if err := read(key); err != nil {
			return err
		}
	}
	s.depth--
	return nil
}

// skip checks the next value and moves past it.
func (s *scanner) skip() error {
	if s.kind().IsContainer() {
		return s.children(func([]byte) error { return s.skip() })
	}
	_, err := s.scalar()
	return err
}

// scalar reads a value that is not a container, and returns a string's or a number's text.
func (s *scanner) scalar() ([]byte, error) {
	switch s.kind() {
	case String:
		return s.quoted()
	case Number:
		return s.number()
	default:
		if s.takeText("true") || s.takeText("false") || s.takeText("null") {
			return nil, nil
		}
		return nil, s.expected("JSON value")
	}
}

func (s *scanner) number() ([]byte, error) {
	start := s.at
	s.takeByte("-")
	valid := s.takeByte("0") || s.digits()
	if valid && s.takeByte(".") {
		valid = s.digits()
	}
	if valid && s.takeByte("eE") {
		s.takeByte("+-")
		valid = s.digits()
	}
	if !valid || s.at < len(s.text) && isWordByte(s.text[s.at]) {
		return nil, s.expected("JSON value")
	}
	return s.text[start:s.at], nil
}

func isWordByte(c byte) bool {
	return c-'0' <= 9 || (c|0x20)-'a' < 26 || c == '_' || c >= utf8.RuneSelf
}

func (s *scanner) digits() bool {
	start := s.at
	for s.at < len(s.text) && s.text[s.at]-'0' <= 9 {
		s.at++
	}
	return s.at > start
}

// quoted reads a string. Its text is meaningful only if unescape is set, and lasts until the next string.
func (s *scanner) quoted() ([]byte, error) {
	if !s.takeToken('"') {
		return nil, s.expected("string")
	}
	s.decoded = s.decoded[:0]
	for {
		start := s.at
		s.at += needsEscape.Span(s.text[start:])
		plain := s.text[start:s.at]
		switch {
		case s.takeByte(`"`):
			if len(s.decoded) == 0 {
				return plain, nil
			}
			err := s.keep(plain)
			return s.decoded, err
		case s.takeByte(`\`):
			r, err := s.escape()
			if err != nil {
				return nil, err
			}
			if s.unescape {
				if err := s.keep(plain); err != nil {
					return nil, err
				}
				if s.decoded, err = s.appendEscaped(s.decoded, r); err != nil {
					return nil, err
				}
			}
		default:
			return nil, s.expected("an escape for the control character")
		}
	}
}

// keep adds to the decoded string.
func (s *scanner) keep(plain []byte) (err error) {
	s.decoded, err = memctx.Append(s.pool, s.decoded, plain...)
	return err
}

// escape reads what follows a backslash.
func (s *scanner) escape() (rune, error) {
	if s.takeByte("/") {
		return '/', nil
	}
	if s.takeByte(escapeLetters) {
		return rune(escapedBytes[strings.IndexByte(escapeLetters, s.text[s.at-1])]), nil
	}
	r, err := s.codeUnit()
	if err != nil || !s.unescape {
		return r, err
	}
	if utf16.IsSurrogate(r) {
		var low rune
		if s.takeByte(`\`) {
			if low, err = s.codeUnit(); err != nil {
				return 0, err
			}
		}
		r = utf16.DecodeRune(r, low)
		if r == utf8.RuneError {
			return 0, invalidJSON("Unicode low surrogate must follow a high surrogate.")
		}
	}
	return r, nil
}

// appendEscaped appends a character in the database's encoding.
func (s *scanner) appendEscaped(dst []byte, r rune) ([]byte, error) {
	if r != 0 && (r < utf8.RuneSelf || s.encoding.IsUTF8()) {
		return utf8.AppendRune(dst, r), nil
	}
	if r != 0 && !s.encoding.IsIdentity() {
		if converted, err := s.encoding.FromUTF8(dst, utf8.AppendRune(nil, r)); !sqlstate.Is(err, sqlstate.UntranslatableCharacter) {
			return converted, err
		}
	}
	return nil, sqlstate.Errorf(sqlstate.UntranslatableCharacter, "unsupported Unicode escape sequence").
		WithDetail(`\u%04x cannot be converted to text.`, r)
}

func (s *scanner) codeUnit() (rune, error) {
	const digits = 4
	var unit [2]byte
	if !s.takeByte("u") || len(s.text)-s.at < digits {
		return 0, s.expected("a valid escape sequence")
	}
	if _, err := hex.Decode(unit[:], s.text[s.at:s.at+digits]); err != nil {
		return 0, s.expected("four hexadecimal digits")
	}
	s.at += digits
	return rune(unit[0])<<8 | rune(unit[1]), nil
}
