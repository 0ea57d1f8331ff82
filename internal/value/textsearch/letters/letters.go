// Package letters classifies characters and lowers words as text search and pg_trgm do.
// They ask the C library under the database's LC_CTYPE, whatever provides its collation.
package letters

import (
	"unicode"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

// Locale is immutable, and safe for many goroutines.
type Locale struct {
	// Ctype is the C library's LC_CTYPE, and Default the database's collation.
	Ctype, Default *collation.Collation
	Encoding       *encoding.Encoding
	Release        *version.Release
}

// AppendLower appends a word in lower case.
func (l *Locale) AppendLower(dst, word []byte) ([]byte, error) {
	if l.Release.Has(version.SearchLowersByCollation) {
		return l.Default.AppendLower(dst, word)
	}
	return l.Ctype.AppendLower(dst, word)
}

// Char returns the first character of a text, as a collation takes it, and its length.
func (l *Locale) Char(text []byte) (char rune, size int) {
	if l.Encoding.IsUTF8() {
		return utf8.DecodeRune(text)
	}
	size = l.Encoding.Next(text, 0)
	for _, b := range text[:size] {
		char = char<<8 | rune(b)
	}
	return char, size
}

// symbols are letters in no C library, so that they need no locale from the host.
var symbols = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x0080, Hi: 0x00A9, Stride: 1}, // Latin-1's signs, without ª, µ and º
		{Lo: 0x00AB, Hi: 0x00B4, Stride: 1},
		{Lo: 0x00B6, Hi: 0x00B9, Stride: 1},
		{Lo: 0x00BB, Hi: 0x00BF, Stride: 1},
		{Lo: 0x00D7, Hi: 0x00F7, Stride: 0x20}, // × and ÷
		{Lo: 0x2000, Hi: 0x2064, Stride: 1},    // punctuation
		{Lo: 0x20A0, Hi: 0x20CF, Stride: 1},    // currencies
		{Lo: 0x2122, Hi: 0x2122, Stride: 1},    // ™
		{Lo: 0x2190, Hi: 0x23FF, Stride: 1},    // arrows and mathematics
		{Lo: 0x2500, Hi: 0x2BFF, Stride: 1},    // boxes, shapes and dingbats
		{Lo: 0x3000, Hi: 0x3004, Stride: 1},    // ideographic punctuation
		{Lo: 0x3008, Hi: 0x3020, Stride: 1},
		{Lo: 0xFE00, Hi: 0xFE0F, Stride: 1}, // variation selectors
		{Lo: 0xFEFF, Hi: 0xFEFF, Stride: 1},
		{Lo: 0xFFFD, Hi: 0xFFFD, Stride: 1},
	},
	R32: []unicode.Range32{{Lo: 0x1F1E6, Hi: 0x1FAFF, Stride: 1}}, // emoji
}

// IsAlphanumeric reports whether a character is a letter or a digit. Beyond ASCII, the C libraries count digits as letters.
func (l *Locale) IsAlphanumeric(char rune) (bool, error) {
	if l.Encoding.IsUTF8() && unicode.Is(symbols, char) {
		return false, nil
	}
	is, err := l.Ctype.Has(collation.Alnum, char)
	return is, withoutHint(err)
}

// IsSpace reports whether a character is white space.
func (l *Locale) IsSpace(char rune) (bool, error) {
	if char >= utf8.RuneSelf && l.Encoding.IsUTF8() && !unicode.IsSpace(char) && !unicode.Is(unicode.Cf, char) {
		return false, nil
	}
	is, err := l.Ctype.Has(collation.Space, char)
	return is, withoutHint(err)
}

// withoutHint replaces the advice to add COLLATE, which text search does not look at.
func withoutHint(err error) error {
	if err == nil {
		return nil
	}
	refusal := *sqlstate.From(err)
	return refusal.WithHint("Run pgsift on a host that has the database's locale, such as the cluster's own system or container image.")
}

// lateMarks are the marks of the first plane that only some releases know.
var lateMarks = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x0898, Hi: 0x089F, Stride: 1}, {Lo: 0x08CA, Hi: 0x08D2, Stride: 1}, {Lo: 0x0C3C, Hi: 0x0C3C, Stride: 1},
	{Lo: 0x0ECE, Hi: 0x0ECE, Stride: 1}, {Lo: 0x1734, Hi: 0x1734, Stride: 1}, {Lo: 0x180F, Hi: 0x180F, Stride: 1},
}}

// Joins reports whether a character that is no letter still continues a word, as an accent of its own does.
func (l *Locale) Joins(char rune) (bool, error) {
	if !l.Encoding.IsUTF8() {
		return false, nil
	}
	isRecent, isMark := l.Release.Has(version.ZeroWidthFormatCharacters), unicode.In(char, unicode.Mn, unicode.Me)
	switch {
	case unicode.Is(unicode.Cf, char):
		return isRecent, nil
	case !isRecent && (unicode.Is(lateMarks, char) || isMark && char > 0xFFFF),
		!collation.IsAssigned(char) && !unicode.Is(symbols, char):
		return false, sqlstate.Unsupported("text search in a text with U+%04X, which PostgreSQL's releases treat differently,", char)
	}
	// These few take up room, and join all the same.
	return isMark || char == 0x0F3E || char == 0x0F3F || char == 0x1B44 || char == 0x1BAA || char == 0xA953, nil
}
