package collation

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// caseRules says how much of a collation's case mapping is known without its locale.
type caseRules uint8

const (
	// asciiCase is the C locale: only ASCII letters have case.
	asciiCase caseRules = iota
	// commonCase maps the settled characters as Unicode does.
	commonCase
	// accentCase has its own rules for accented letters.
	accentCase
	// turkicCase does not pair I with i.
	turkicCase
)

func caseRulesOf(spec Spec) caseRules {
	name := spec.Locale
	if spec.Provider == Libc {
		name = spec.Ctype
	}
	if IsCLocale(name) && (spec.Provider == Libc || spec.Provider == providerBuiltin) {
		return asciiCase
	}
	language := strings.ToLower(name)
	if end := strings.IndexAny(language, "_-.@ "); end >= 0 {
		language = language[:end]
	}
	switch language {
	case "tr", "tur", "turkish", "az", "aze", "azeri", "azerbaijani", "crh", "ku", "tt":
		return turkicCase
	case "el", "ell", "lt", "lit":
		return accentCase
	}
	return commonCase
}

// settled holds the characters beyond ASCII that every provider and Unicode
// version maps alike, one to one and regardless of context. Most have no case.
var settled = &unicode.RangeTable{
	R16: []unicode.Range16{
		{Lo: 0x0080, Hi: 0x00B4, Stride: 1}, // Latin-1, without µ and ß
		{Lo: 0x00B6, Hi: 0x00DE, Stride: 1},
		{Lo: 0x00E0, Hi: 0x012F, Stride: 1}, // Latin Extended-A, without İ, ı, ŉ and ſ
		{Lo: 0x0132, Hi: 0x0148, Stride: 1},
		{Lo: 0x014A, Hi: 0x017E, Stride: 1},
		{Lo: 0x0391, Hi: 0x03A1, Stride: 1}, // Greek, without Σ, ΰ and ς
		{Lo: 0x03A4, Hi: 0x03AF, Stride: 1},
		{Lo: 0x03B1, Hi: 0x03C1, Stride: 1},
		{Lo: 0x03C3, Hi: 0x03CE, Stride: 1},
		{Lo: 0x0400, Hi: 0x045F, Stride: 1}, // Cyrillic
		{Lo: 0x0590, Hi: 0x0FFF, Stride: 1}, // Hebrew to Tibetan
		{Lo: 0x2000, Hi: 0x20CF, Stride: 1}, // punctuation and currencies
		{Lo: 0x2500, Hi: 0x27BF, Stride: 1}, // symbols
		{Lo: 0x3000, Hi: 0x9FFF, Stride: 1}, // kana and ideographs
		{Lo: 0xAC00, Hi: 0xD7A3, Stride: 1}, // Hangul
	},
	R32: []unicode.Range32{{Lo: 0x1F300, Hi: 0x1FAFF, Stride: 1}}, // emoji
}

// ASCIICtype reports whether only ASCII characters are letters, digits or spaces.
func (c *Collation) ASCIICtype() bool { return c.cases == asciiCase }

// AppendLower appends text in lower case, or refuses if the result is not certain.
func (c *Collation) AppendLower(dst, text []byte) ([]byte, error) {
	return c.appendCase(dst, text, unicode.LowerCase)
}

// AppendUpper appends text in upper case, or refuses if the result is not certain.
func (c *Collation) AppendUpper(dst, text []byte) ([]byte, error) {
	return c.appendCase(dst, text, unicode.UpperCase)
}

// AppendCapitalized appends text with each run of letters and digits begun in
// upper case and continued in lower, or refuses if the result is not certain.
func (c *Collation) AppendCapitalized(dst, text []byte) (_ []byte, err error) {
	if c.spec.Provider != Libc && c.spec.Provider != providerBuiltin {
		return nil, c.refuse("capitalizing words", "ICU has its own idea of a word")
	}
	for to := unicode.UpperCase; len(text) > 0; {
		r, size := utf8.DecodeRune(text)
		inWord := r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
		if r >= utf8.RuneSelf && c.cases != asciiCase {
			if inWord = (r <= 'ſ' || unicode.Is(settled, r)) && unicode.In(r, unicode.Lu, unicode.Ll); !inWord {
				return nil, c.refuse(`capitalizing words beside "`+string(r)+`"`, "locales differ on whether it is a letter")
			}
		}
		if dst, err = c.appendCase(dst, text[:size], to); err != nil {
			return nil, err
		}
		if text, to = text[size:], unicode.UpperCase; inWord {
			to = unicode.LowerCase
		}
	}
	return dst, nil
}

func (c *Collation) appendCase(dst, text []byte, to int) ([]byte, error) {
	const caseBit = 'a' - 'A'
	first := byte('A')
	if to == unicode.UpperCase {
		first = 'a'
	}
	dst = slices.Grow(dst, len(text))
	for i := 0; i < len(text); {
		b := text[i]
		if c.cases == asciiCase || b < utf8.RuneSelf && (c.cases != turkicCase || b|caseBit != 'i') {
			if b-first <= 'Z'-'A' {
				b ^= caseBit
			}
			dst = append(dst, b)
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if !c.spec.Encoding.IsUTF8() || r == utf8.RuneError && size == 1 {
			return nil, c.refuse("changing the case of text", "the text is not UTF-8")
		}
		r, err := c.mapRune(r, to)
		if err != nil {
			return nil, err
		}
		dst = utf8.AppendRune(dst, r)
		i += size
	}
	return dst, nil
}

func (c *Collation) mapRune(r rune, to int) (rune, error) {
	if c.cases == commonCase && unicode.Is(settled, r) {
		return unicode.To(to, r), nil
	}
	reason := "its provider's Unicode tables are not available"
	if c.spec.Provider == Libc {
		locale, err := c.ctype()
		if err == nil {
			return locale.changeCase(r, to == unicode.UpperCase), nil
		}
		reason = err.Error()
	}
	return 0, c.refuse(`changing the case of "`+string(r)+`"`, reason)
}
