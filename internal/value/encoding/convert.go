package encoding

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// ASCIIPrefix returns how many bytes at the start of text are ASCII, and so the same in every encoding.
func ASCIIPrefix[T string | []byte](text T) int {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return i
		}
	}
	return len(text)
}

// MostUTF8 returns the most bytes that n bytes in this encoding can take as UTF-8.
func (e *Encoding) MostUTF8(n int) int {
	if e.IsIdentity() {
		return n
	}
	return 3 * n
}

// ToUTF8 appends src, which is in this encoding, as UTF-8. Text in UTF8 and
// SQL_ASCII is copied unchecked. dst and src must not overlap.
func (e *Encoding) ToUTF8(dst, src []byte) ([]byte, error) {
	if e.IsIdentity() {
		return append(dst, src...), nil
	}
	for t := e.table(); ; {
		plain := ASCIIPrefix(src)
		dst, src = append(dst, src[:plain]...), src[plain:]
		if len(src) == 0 {
			return dst, nil
		}
		char := src[:e.Next(src, 0)]
		converted := t.decode(char)
		if converted == "" {
			if err := e.Check(char); err != nil {
				return nil, err
			}
			return nil, untranslatable(char, e, UTF8)
		}
		dst, src = append(dst, converted...), src[len(char):]
	}
}

// FromUTF8 appends src, which is UTF-8, in this encoding. dst and src must not overlap.
func (e *Encoding) FromUTF8(dst, src []byte) ([]byte, error) {
	if e.IsIdentity() {
		return append(dst, src...), nil
	}
	for t := e.table(); ; {
		plain := ASCIIPrefix(src)
		dst, src = append(dst, src[:plain]...), src[plain:]
		if len(src) == 0 {
			return dst, nil
		}
		converted, size := t.encode(src)
		if converted == "" {
			if size == 1 {
				return nil, UTF8.Check(src)
			}
			return nil, untranslatable(src[:size], UTF8, e)
		}
		dst, src = append(dst, converted...), src[size:]
	}
}

// Check returns PostgreSQL's error if text has a zero byte, or is not made of whole characters.
func (e *Encoding) Check(text []byte) error {
	for len(text) > 0 {
		length, valid := e.checkFirst(text)
		if !valid {
			return sqlstate.Errorf(sqlstate.CharacterNotInRepertoire, `invalid byte sequence for encoding "%s": %s`,
				e.Name(), hexBytes(text[:min(length, len(text))]))
		}
		text = text[length:]
	}
	return nil
}

// checkFirst returns the length that the first character claims.
func (e *Encoding) checkFirst(text []byte) (length int, valid bool) {
	lead := text[0]
	if lead < utf8.RuneSelf || e.MaxLength() == 1 {
		return 1, lead != 0
	}
	length = 1
	if e.IsUTF8() {
		for _, least := range [...]byte{0xC0, 0xE0, 0xF0} {
			if lead >= least && lead < 0xF8 {
				length++
			}
		}
		_, size := utf8.DecodeRune(text)
		return length, size > 1
	}
	length = e.Next([]byte{lead, 0, 0, 0}, 0)
	if length > len(text) {
		return length, false
	}
	return length, e.inEUCRanges(text[:length])
}

// inEUCRanges reports whether the bytes of one character are in the ranges that PostgreSQL asks for.
func (e *Encoding) inEUCRanges(char []byte) bool {
	const lastPlane, lastKana = 0xA7, 0xDF
	inRange := func(bytes []byte) bool {
		return !slices.ContainsFunc(bytes, func(b byte) bool { return b < 0xA1 || b == 0xFF })
	}
	isJapanese := strings.HasPrefix(e.name, "EUC_J")
	switch {
	case e.shape == planeShape && char[0] == singleShift2:
		return inRange(char[1:]) && char[1] <= lastPlane
	case e.shape == planeShape:
		return char[0] != singleShift3 && inRange(char[1:])
	case isJapanese && char[0] == singleShift2:
		return inRange(char[1:]) && char[1] <= lastKana
	case isJapanese && char[0] == singleShift3:
		return inRange(char[1:])
	}
	return inRange(char)
}

func untranslatable(char []byte, from, to *Encoding) error {
	return sqlstate.Errorf(sqlstate.UntranslatableCharacter,
		`character with byte sequence %s in encoding "%s" has no equivalent in encoding "%s"`, hexBytes(char), from.name, to.name)
}

func hexBytes(char []byte) string { return fmt.Sprintf("% #x", char) }

// Display returns a name as UTF-8 for people to read, with U+FFFD for what has no equivalent.
func (e *Encoding) Display(name string) string {
	if e.IsIdentity() {
		return name
	}
	var shown []byte
	for text := []byte(name); len(text) > 0; {
		end := e.Next(text, 0)
		converted, err := e.ToUTF8(shown, text[:end])
		if err != nil {
			converted = utf8.AppendRune(shown, utf8.RuneError)
		}
		shown, text = converted, text[end:]
	}
	return string(shown)
}

// quotedByte is how the %q verb shows a byte that is not UTF-8.
var quotedByte = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\x[89a-f][0-9a-f]`) })

// Error returns err with its texts in UTF-8. A text that is UTF-8 already stays:
// it quotes a file's name or the user's own words, not the database.
func (e *Encoding) Error(err error) error {
	found, ok := errors.AsType[*sqlstate.Error](err)
	if !ok || e.IsIdentity() {
		return err
	}
	converted := *found
	for _, text := range [...]*string{&converted.Message, &converted.Detail, &converted.Hint} {
		raw := quotedByte().ReplaceAllStringFunc(*text, func(escape string) string {
			b, _ := strconv.Unquote(`"` + escape + `"`) // The pattern admits valid escapes only.
			return b
		})
		if !utf8.ValidString(raw) {
			*text = e.Display(raw)
		}
	}
	if converted == *found {
		return err
	}
	return &converted
}

// Rune returns the Unicode character that one character, in an encoding that needs converting, starts with.
func (e *Encoding) Rune(char []byte) (r rune, defined bool) {
	switch {
	case char[0] < utf8.RuneSelf:
		return rune(char[0]), true
	case e.IsIdentity():
		return 0, false
	}
	r, size := utf8.DecodeRuneInString(e.table().decode(char))
	return r, size > 0
}
