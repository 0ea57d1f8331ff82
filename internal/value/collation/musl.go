package collation

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// muslLocale is every locale of musl 1.2, which has Unicode 12.1's classes and simple case mappings, with few exceptions.
type muslLocale struct{}

// version is never a cluster's, so the characters on which versions of Unicode differ stay refused.
func (muslLocale) version() string { return "musl" }

func (muslLocale) compare(a, b []byte) int { return bytes.Compare(a, b) }

func (muslLocale) appendKey(dst, text []byte) []byte { return append(dst, text...) }

func (muslLocale) changeCase(r rune, to letterCase) rune {
	switch {
	case 'Ⓐ' <= r && r <= 'ⓩ':
		return r
	case to == lowerCase:
		return unicode.ToLower(r)
	case r == 'ß':
		return 'ẞ'
	}
	return unicode.ToUpper(r)
}

func (l muslLocale) has(class Class, r rune) bool {
	switch class {
	case Alpha:
		return unicodeHas(Alpha, r, true) || r >= utf8.RuneSelf && unicode.IsDigit(r)
	case Digit:
		return unicodeHas(Digit, r, true)
	case Alnum:
		return l.has(Alpha, r) || l.has(Digit, r)
	case Upper:
		return l.changeCase(r, lowerCase) != r
	case Lower:
		return l.changeCase(r, upperCase) != r
	case Space:
		// Those that do not break a line are left out, and so is Ogham's, which is visible.
		return unicode.Is(unicode.White_Space, r) && r != '\u00A0' && r != '\u2007' && r != '\u202F' && r != '\u1680'
	case Punct:
		return l.has(Graph, r) && !l.has(Alnum, r)
	case Graph:
		return l.has(Print, r) && !l.has(Space, r)
	default:
		return !unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp)
	}
}

// unlikeMusl covers the characters whose classes in Go's tables are not musl's: mostly those added since Unicode 12.1.
var unlikeMusl = spans(
	0x061D, 0x061D, 0x0870, 0x08D2, 0x0B55, 0x0B55, 0x0C04, 0x0C04, 0x0C3C, 0x0C3C, 0x0C5D, 0x0C5D, 0x0CDD, 0x0CDD, 0x0CF3, 0x0CF3,
	0x0D04, 0x0D04, 0x0D81, 0x0D81, 0x0E2F, 0x0E2F, 0x0E46, 0x0E46, 0x0ECE, 0x0ECE, 0x0F82, 0x0F83, 0x170D, 0x171F, 0x180F, 0x180F,
	0x1ABF, 0x1ACE, 0x1B4C, 0x1B4C, 0x1B7D, 0x1B7E, 0x1DFA, 0x1DFA, 0x20C0, 0x20C0, 0x2B97, 0x2B97, 0x2E50, 0x2E5D, 0x31BB, 0x31BF,
	0x4DB6, 0x4DBF, 0x9FF0, 0x9FFF, 0xA82C, 0xA82C, 0xE000, 0xF8FF, 0xFBC2, 0xFBC2, 0xFD40, 0xFD4F, 0xFDCF, 0xFDCF, 0xFDFE, 0xFDFF,
	0xFFF9, 0xFFFB, 0x10000, unicode.MaxRune,
)

// muslMayDiffer reports whether musl may not put a character in a class as muslLocale does.
func muslMayDiffer(class Class, r rune) bool {
	// An emoji is in the same classes whether musl knows it or not, but for that one.
	if class != Punct && unicode.Is(settled, r) && r > 0xFFFF {
		return false
	}
	return unicode.Is(unlikeMusl, r)
}
