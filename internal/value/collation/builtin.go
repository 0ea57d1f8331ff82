package collation

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// isFullUnicode reports whether the collation is the builtin one in which a letter may change to several.
func (c *Collation) isFullUnicode() bool {
	return c.spec.Provider == providerBuiltin && c.spec.Locale == "PG_UNICODE_FAST"
}

// appendFullCase appends the character at an offset of text in another case.
func (c *Collation) appendFullCase(dst, text []byte, at int, to letterCase) ([]byte, error) {
	r, size := utf8.DecodeRune(text[at:])
	char := text[at : at+size]
	switch {
	case to == upperCase:
		return append(dst, cases.Upper(language.Und).Bytes(char)...), nil
	case to == titleCase:
		return append(dst, cases.Title(language.Und).Bytes(char)...), nil
	case r != 'Σ':
		return append(dst, cases.Lower(language.Und).Bytes(char)...), nil
	}
	// Sigma has another form at the end of a word.
	before, _ := utf8.DecodeLastRune(text[:at])
	if isCaseIgnorable(before) {
		return nil, c.refuse(`changing the case of "Σ"`, "it follows an accent or an apostrophe")
	}
	after, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(string(text[at+size:]), isCaseIgnorable))
	if isCased(before) && !isCased(after) {
		return append(dst, "ς"...), nil
	}
	return append(dst, "σ"...), nil
}

func isCased(r rune) bool {
	return unicode.IsTitle(r) || unicodeHas(Upper, r, false) || unicodeHas(Lower, r, false)
}

func isCaseIgnorable(r rune) bool {
	const withinWords = "'.:\u00B7\u0387\u055F\u05F4\u2018\u2019\u2024\u2027\uFE13\uFE52\uFE55\uFF07\uFF0E\uFF1A"
	return unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Lm, unicode.Sk) || strings.ContainsRune(withinWords, r)
}

// unicodeHas gives the classes of Unicode's report on regular expressions, or their POSIX variants.
func unicodeHas(class Class, r rune, posix bool) bool {
	switch class {
	case Alpha:
		return unicode.In(r, unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase)
	case Digit:
		return unicode.IsDigit(r) && (!posix || r < utf8.RuneSelf)
	case Alnum:
		return unicodeHas(Alpha, r, posix) || unicodeHas(Digit, r, posix)
	case Upper:
		return unicode.In(r, unicode.Lu, unicode.Other_Uppercase)
	case Lower:
		return unicode.In(r, unicode.Ll, unicode.Other_Lowercase)
	case Space:
		return unicode.Is(unicode.White_Space, r)
	case Punct:
		return unicode.IsPunct(r) || posix && unicode.IsSymbol(r) && !unicodeHas(Alpha, r, posix)
	case Graph:
		return !unicode.IsControl(r) && !unicodeHas(Space, r, posix)
	default:
		return unicodeHas(Graph, r, posix) || unicode.Is(unicode.Zs, r)
	}
}
