package gin

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/trigram"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Alphabet says how pg_trgm saw a column's text. It takes each run of letters
// and digits in lower case, with two spaces before it and one after.
type Alphabet struct {
	// Locale is the database's, which finds the words, and Default its collation, which lowers them.
	Locale  collation.Spec
	Default *collation.Collation
	// Column is the collation under which ILIKE ignores case.
	Column *collation.Collation
}

// What a character of a pattern stands for, if not for a letter or digit.
const (
	separator = ' '
	// uncertain is a wildcard, or a character that the server may have treated either way.
	uncertain = -1
)

// commonLetters are letters in every UTF-8 locale of every C library, and change case one to one.
var commonLetters = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x00C0, Hi: 0x00D6, Stride: 1}, // Latin-1, without the signs and ß
	{Lo: 0x00D8, Hi: 0x00DE, Stride: 1},
	{Lo: 0x00E0, Hi: 0x00F6, Stride: 1},
	{Lo: 0x00F8, Hi: 0x012F, Stride: 1}, // Latin Extended-A, without İ, ı, ŉ and ſ
	{Lo: 0x0132, Hi: 0x0148, Stride: 1},
	{Lo: 0x014A, Hi: 0x017E, Stride: 1},
	{Lo: 0x0391, Hi: 0x03A1, Stride: 1}, // Greek, without Σ, ΰ and ς
	{Lo: 0x03A4, Hi: 0x03AF, Stride: 1},
	{Lo: 0x03B1, Hi: 0x03C1, Stride: 1},
	{Lo: 0x03C3, Hi: 0x03CE, Stride: 1},
	{Lo: 0x0400, Hi: 0x045F, Stride: 1}, // Cyrillic
}}

// glibcLetters are letters to every glibc, but not to every other C library.
var glibcLetters = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x3041, Hi: 0x3093, Stride: 1}, // hiragana
	{Lo: 0x30A1, Hi: 0x30F6, Stride: 1}, // katakana
	{Lo: 0x4E00, Hi: 0x9FA5, Stride: 1}, // ideographs
	{Lo: 0xAC00, Hi: 0xD7A3, Stride: 1}, // Hangul
}}

// forPattern serves gin_trgm_ops, for LIKE and ILIKE.
func (c indexColumn) forPattern(operator string, pattern []byte) (q Query, ok bool) {
	if operator != "~~" && operator != "~~*" {
		return Query{}, false
	}
	return c.narrowBy(c.described().Alphabet.trigrams(string(pattern), operator == "~~*"))
}

// trigrams returns keys that every text which matches a pattern is certain to have.
func (a *Alphabet) trigrams(pattern string, ignoreCase bool) []types.Datum {
	var keys []types.Datum
	recent := [3]rune{separator, separator, separator}
	push := func(r rune) {
		if recent[2] == separator {
			recent[1] = separator // One separator is enough for both spaces before a word.
		}
		recent = [3]rune{recent[1], recent[2], r}
		inWord := recent[1] != separator || recent[2] != separator
		if inWord && min(recent[0], recent[1], recent[2]) != uncertain {
			keys = append(keys, trigramKey(string(recent[:])))
		}
	}
	escaped := false
	for _, r := range pattern {
		switch {
		case !escaped && r == '\\':
			escaped = true
		case !escaped && (r == '%' || r == '_'):
			push(uncertain)
		default:
			escaped = false
			push(a.classify(r, ignoreCase))
		}
	}
	if escaped {
		return nil // Whether this is an error depends on the rows that are tried.
	}
	push(separator)
	return keys
}

// classify returns a pattern's character as it is in a trigram, or separator, or uncertain.
func (a *Alphabet) classify(r rune, ignoreCase bool) rune {
	isLibc, isASCII, codec := a.Locale.Provider == collation.Libc, r < utf8.RuneSelf, a.Locale.Encoding
	foldsAlike := isLibc && (a.Column == a.Default || a.Column.ASCIICtype() && a.Default.ASCIICtype())
	switch {
	case isASCII && !unicode.IsLetter(r) && !unicode.IsDigit(r):
		return separator
	case ignoreCase && !foldsAlike && (!isASCII || strings.ContainsRune("iIkK", r)):
		// ILIKE may pair these with characters that pg_trgm does not, such as İ and the Kelvin sign.
		return uncertain
	case r == 'I' && !isLibc:
		// Older releases lower by LC_CTYPE, which may be Turkish when the collation is not, or the reverse.
		return uncertain
	case (r == 'I' || r == 'i' && ignoreCase) && a.Default.HasTurkicCtype() && !codec.IsUTF8():
		// In one byte, older releases make a dotless i of I, while ILIKE and newer ones make an i.
		// pg_upgrade keeps the index, so the release does not tell.
		return uncertain
	case isASCII:
	case isLibc && a.Default.ASCIICtype() && (codec.IsUTF8() || codec.MaxLength() == 1):
		return separator
	case !isLibc || !codec.IsUTF8():
		return uncertain
	case unicode.Is(glibcLetters, r) && strings.HasPrefix(a.Locale.Version, "2."):
	case !unicode.Is(commonLetters, r):
		return uncertain
	}
	lower, err := a.Default.AppendLower(nil, []byte(string(r)))
	if r, size := utf8.DecodeRune(lower); err == nil && size == len(lower) {
		return r
	}
	return uncertain
}

// trigramKey returns a trigram as a number. Its bytes count as unsigned on every platform: char's signedness affects only GiST.
func trigramKey(characters string) types.Datum {
	return types.Datum{Word: int64(trigram.Of([]byte(characters)))}
}
