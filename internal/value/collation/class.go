package collation

import (
	"errors"
	"unicode"
	"unicode/utf8"
)

// Class is a class of characters whose members depend on the locale.
type Class uint8

// The classes, as POSIX names them.
const (
	Alpha Class = iota
	Digit
	Alnum
	Upper
	Lower
	Space
	Punct
	Graph
	Print
)

var classNames = [...]string{"alpha", "digit", "alnum", "upper", "lower", "space", "punct", "graph", "print"}

var errTooNew = errors.New("the text has a character on which versions of Unicode differ")

func asciiHas(class Class, r rune) bool { return r < utf8.RuneSelf && unicodeHas(class, r, true) }

// Has reports whether a regular expression finds a character in a class. The character
// is a code point in UTF-8, and otherwise its bytes read as a number.
func (c *Collation) Has(class Class, char rune) (bool, error) {
	r, known, err := c.runeOf(char)
	if !known {
		return asciiHas(class, char), err
	}
	return c.hasRune(class, r)
}

// Cases returns a character, given as for Has, as a regular expression has it in lower and upper case.
func (c *Collation) Cases(char rune) (lower, upper rune, err error) {
	r, known, err := c.runeOf(char)
	switch {
	case known && !c.isSettled(r) && r < utf8.RuneSelf:
		return 0, 0, c.refuse(`matching "I" in either case`, "its other case depends on more than the locale")
	case char < utf8.RuneSelf:
		return unicode.ToLower(char), unicode.ToUpper(char), nil
	case !known:
		return char, char, err
	}
	var both [2]rune
	for to := range both {
		if both[to], err = c.changeCase(r, letterCase(to)); err != nil {
			return 0, 0, err
		}
		if e := c.spec.Encoding; !e.IsUTF8() {
			// Only libc comes here, and changeCase has seen to it that the encoding has the result.
			encoded, _ := e.FromUTF8(nil, utf8.AppendRune(nil, both[to]))
			both[to] = rune(encoded[0])
		}
	}
	return both[lowerCase], both[upperCase], nil
}

// runeOf returns a character in Unicode. One that is not known is treated as in the C locale.
func (c *Collation) runeOf(char rune) (r rune, known bool, err error) {
	switch e := c.spec.Encoding; {
	case c.cases == asciiCase:
		return 0, false, nil
	case e.IsUTF8() || char < utf8.RuneSelf:
		return char, true, nil
	case c.spec.Provider == Libc && e.MaxLength() == 1:
		r, known = e.Rune([]byte{byte(char)})
		if known {
			return r, true, nil
		}
	}
	return 0, false, c.refuse("classifying characters beyond ASCII", "the database's encoding is "+c.spec.Encoding.Name())
}

func (c *Collation) hasRune(class Class, r rune) (bool, error) {
	// ICU has fewer punctuation marks than POSIX, and more spaces.
	isPlain := r < utf8.RuneSelf && (c.spec.Provider == Libc || class != Punct && (r >= ' ' || class < Space))
	isLetter := c.cases == commonCase && class <= Alnum && unicode.Is(settled, r) && unicode.In(r, unicode.Lu, unicode.Ll)
	if isPlain || isLetter {
		return unicodeHas(class, r, true), nil
	}
	locale, err := c.localeFor(r)
	if err == nil && !IsAssigned(r) && (locale == nil || !c.isClusters(locale)) {
		err = errTooNew
	}
	if c.spec.isMusl() && muslMayDiffer(class, r) {
		err = errTooNew
	}
	switch {
	case err != nil:
		return false, c.refuse(`classifying "`+string(r)+`"`, err.Error())
	case locale == nil:
		return unicodeHas(class, r, !c.isFullUnicode()), nil
	}
	return locale.has(class, r), nil
}

// localeFor returns the locale that knows a character as the server did, or nil if Go's tables do.
func (c *Collation) localeFor(r rune) (hostLocale, error) {
	if c.spec.Provider == providerBuiltin {
		return nil, c.checkAge(nil, r)
	}
	locale, err := c.ctype()
	if err != nil {
		return nil, err
	}
	return locale, c.checkAge(locale, r)
}

func (c *Collation) isClusters(locale hostLocale) bool { return locale.version() == c.spec.Version }

// checkAge fails if a locale, or Go's tables for nil, may not give a character the case that the server did.
func (c *Collation) checkAge(locale hostLocale, r rune) error {
	isDisputed := unicode.Is(newest, r) || locale != nil && unicode.Is(recent, r)
	if isDisputed && !c.trustsHost && (locale == nil || !c.isClusters(locale)) {
		return errTooNew
	}
	return nil
}
