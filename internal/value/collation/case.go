package collation

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/value/encoding"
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
	language := languageOf(name)
	switch {
	case spec.isMusl() && spec.Encoding.MaxLength() == 1:
		return asciiCase
	case spec.isMusl():
		return commonCase
	case isTurkic(language):
		// In a single-byte database's own locale, PostgreSQL pairs the ASCII letters as English does.
		if spec.Provider == Libc && spec.Encoding.MaxLength() == 1 && spec.OID == defaultOID {
			return accentCase
		}
		return turkicCase
	case slices.Contains([]string{"el", "ell", "lt", "lit"}, language):
		return accentCase
	}
	return commonCase
}

func languageOf(locale string) string {
	if end := strings.IndexAny(locale, "_-.@ "); end >= 0 {
		locale = locale[:end]
	}
	return strings.ToLower(locale)
}

func isTurkic(language string) bool {
	return slices.Contains([]string{"tr", "tur", "turkish", "az", "aze", "azeri", "azerbaijani", "crh", "ku", "tt"}, language)
}

// HasTurkicCtype reports whether the C library's own tolower may make a dotless i of I, whatever the collation does.
func (c *Collation) HasTurkicCtype() bool {
	return isTurkic(languageOf(c.spec.Ctype)) && !c.spec.isMusl()
}

// letterCase is what text is changed to.
type letterCase uint8

const (
	lowerCase letterCase = iota
	upperCase
	// titleCase begins each word in upper case, and continues it in lower.
	titleCase
)

// ASCIICtype reports whether only ASCII characters are letters, digits or spaces.
func (c *Collation) ASCIICtype() bool { return c.cases == asciiCase }

// AppendLower appends text in lower case, or refuses if the result is not certain.
func (c *Collation) AppendLower(dst, text []byte) ([]byte, error) {
	return c.appendCase(dst, text, lowerCase)
}

// AppendUpper appends text in upper case, or refuses if the result is not certain.
func (c *Collation) AppendUpper(dst, text []byte) ([]byte, error) {
	return c.appendCase(dst, text, upperCase)
}

// AppendCapitalized appends text with each word begun in upper case and continued
// in lower, or refuses if the result is not certain.
func (c *Collation) AppendCapitalized(dst, text []byte) ([]byte, error) {
	return c.appendCase(dst, text, titleCase)
}

// Lowerer returns AppendLower for callers that cannot fail on one value. It refuses if the host lacks
// the locale, takes the host's word on Unicode's newest letters, and lowers only the ASCII of damaged text.
func (c *Collation) Lowerer() (func(dst, text []byte) []byte, error) {
	if c.cases != asciiCase && c.spec.Provider != providerBuiltin {
		if _, err := c.ctype(); err != nil {
			return nil, c.refuse("changing the case of text", err.Error())
		}
	}
	trusting := *c
	trusting.trustsHost = true
	return func(dst, text []byte) []byte {
		if lowered, err := trusting.AppendLower(dst, text); err == nil {
			return lowered
		}
		return appendASCIICase(dst, text, lowerCase)
	}, nil
}

func (c *Collation) appendCase(dst, text []byte, to letterCase) ([]byte, error) {
	byASCII := c.cases == asciiCase ||
		encoding.ASCIIPrefix(text) == len(text) && (c.cases != turkicCase || !bytes.ContainsAny(text, "iI"))
	if byASCII && (to != titleCase || c.spec.Provider != providerICU) {
		return appendASCIICase(dst, text, to), nil
	}
	e := c.spec.Encoding
	if e.IsUTF8() {
		return c.appendUnicodeCase(dst, text, to)
	}
	unicodeText, err := e.ToUTF8(nil, text)
	if err == nil && !e.IsIdentity() {
		if unicodeText, err = c.appendUnicodeCase(nil, unicodeText, to); err != nil {
			return nil, err
		}
		if dst, err = e.FromUTF8(dst, unicodeText); err == nil {
			return dst, nil
		}
	}
	return nil, c.refuse("changing the case of text", "the text or the result has no equivalent in Unicode and "+e.Name())
}

func appendASCIICase(dst, text []byte, to letterCase) []byte {
	const caseBit = 'a' - 'A'
	first := byte('a')
	if to == lowerCase {
		first = 'A'
	}
	dst = slices.Grow(dst, len(text))
	for ; len(text) >= 8 && to != titleCase; text = text[8:] {
		// Adding to each byte's low seven bits carries into its highest where it has reached a bound.
		const ones = 0x0101010101010101
		word := binary.LittleEndian.Uint64(text)
		low := word &^ (0x80 * ones)
		letters := (low + (0x80-uint64(first))*ones) &^ (low + (0x80-uint64(first)-26)*ones) &^ word & (0x80 * ones)
		dst = binary.LittleEndian.AppendUint64(dst, word^letters>>2)
	}
	for _, b := range text {
		if b-first <= 'Z'-'A' {
			b ^= caseBit
		}
		dst = append(dst, b)
		if to == titleCase {
			first = 'a'
			if asciiHas(Alnum, rune(b)) {
				first = 'A'
			}
		}
	}
	return dst
}

// appendUnicodeCase takes and appends UTF-8.
func (c *Collation) appendUnicodeCase(dst, text []byte, to letterCase) ([]byte, error) {
	if !utf8.Valid(text) {
		return nil, c.refuse("changing the case of text", "the text is not UTF-8")
	}
	unsettled := func(r rune) bool { return !c.isSettled(r) }
	if c.spec.Provider == providerICU && (to == titleCase || bytes.ContainsFunc(text, unsettled)) {
		return c.appendICUCase(dst, text, to)
	}
	inWord := false
	done := 0
	for at, r := range string(text) {
		if r < utf8.RuneSelf && to != titleCase && c.cases != turkicCase {
			continue
		}
		dst, done = appendASCIICase(dst, text[done:at], to), at+utf8.RuneLen(r)
		wanted := to
		if inWord {
			wanted = lowerCase
		}
		changed, err := c.changeCase(r, wanted)
		if err == nil && c.isFullUnicode() && unsettled(r) {
			dst, err = c.appendFullCase(dst, text, at, wanted)
		} else {
			dst = utf8.AppendRune(dst, changed)
		}
		if err == nil && to == titleCase {
			inWord, err = c.hasRune(Alnum, r)
		}
		if err != nil {
			return nil, err
		}
	}
	return appendASCIICase(dst, text[done:], to), nil
}

func (c *Collation) appendICUCase(dst, text []byte, to letterCase) ([]byte, error) {
	locale, err := c.ctype()
	for _, r := range string(text) {
		if err == nil {
			err = c.checkAge(locale, r)
		}
	}
	if caser, ok := locale.(textCaser); ok && err == nil {
		dst, err = caser.appendCased(dst, text, to)
	}
	if err != nil {
		return nil, c.refuse("changing the case of text", err.Error())
	}
	return dst, nil
}

// isSettled reports whether Go's tables give a character's case in this collation, whatever its context.
func (c *Collation) isSettled(r rune) bool {
	if r < utf8.RuneSelf {
		return c.cases != turkicCase || r != 'i' && r != 'I'
	}
	return c.cases == commonCase && unicode.Is(settled, r)
}

// changeCase maps one Unicode character to another.
func (c *Collation) changeCase(r rune, to letterCase) (rune, error) {
	changed := unicode.ToUpper(r)
	if to == lowerCase {
		changed = unicode.ToLower(r)
	}
	if !c.isSettled(r) {
		locale, err := c.localeFor(r)
		if err != nil {
			return 0, c.refuse(`changing the case of "`+string(r)+`"`, err.Error())
		}
		if locale != nil {
			changed = locale.changeCase(r, to)
		}
	}
	// A single-byte locale leaves a letter alone if the encoding lacks its other case.
	if e := c.spec.Encoding; c.spec.Provider == Libc && e.MaxLength() == 1 && changed >= utf8.RuneSelf {
		if _, err := e.FromUTF8(nil, utf8.AppendRune(nil, changed)); err != nil {
			return r, nil
		}
	}
	return changed, nil
}
