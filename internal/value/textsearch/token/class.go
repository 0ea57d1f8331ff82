package token

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// class is a set of the roles that a character can have.
type class uint16

const (
	asciiLetter class = 1 << iota
	wideLetter
	digit
	// joiner continues a word, but cannot start one.
	joiner
	space
	hexDigit
	underscore
	dash
	// namePunctuation may be in the name of a tag or an entity, and attributePunctuation in the rest of a tag.
	namePunctuation
	attributePunctuation
	urlCharacter
	// filler continues a blank.
	filler

	letter       = asciiLetter | wideLetter
	alphanumeric = letter | digit
	label        = asciiLetter | digit
	wordly       = alphanumeric | joiner
)

var asciiClasses = func() (classes [utf8.RuneSelf]class) {
	give := func(c class, members string) {
		for _, member := range members {
			classes[member] |= c
		}
	}
	const letters, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
	give(asciiLetter, letters+strings.ToUpper(letters))
	give(digit, digits)
	give(hexDigit, digits+"abcdefABCDEF")
	give(space, " \t\n\v\f\r")
	give(underscore, "_")
	give(dash, "-")
	give(namePunctuation, ":_.-")
	give(attributePunctuation, "=-_#/:.&?%~")
	for c := range rune(len(classes)) {
		if c > ' ' && c < 0x7F && !strings.ContainsRune("\"<>\\^`{|}", c) {
			classes[c] |= urlCharacter
		}
		if classes[c]&alphanumeric == 0 && !strings.ContainsRune("<-+&/", c) {
			classes[c] |= filler
		}
	}
	return classes
}()

// mostRemembered bounds the characters beyond ASCII whose classes a parser keeps.
const mostRemembered = 1 << 13

// classify gives each byte the class of its character. One more, with no class, ends every run.
func (p *Parser) classify() error {
	p.classes = slices.Grow(p.classes[:0], len(p.text)+1)[:len(p.text)+1]
	classes := p.classes
	classes[len(p.text)] = 0
	for at := 0; at < len(p.text); {
		if b := p.text[at]; b < utf8.RuneSelf {
			classes[at] = asciiClasses[b]
			at++
			continue
		}
		char, size := p.Locale.Char(p.text[at:])
		c, known := p.wide[char]
		if !known {
			var err error
			if c, err = p.classOf(char); err != nil {
				return err
			}
			if p.wide == nil || len(p.wide) >= mostRemembered {
				p.wide = map[rune]class{}
			}
			p.wide[char] = c
		}
		for end := at + size; at < end; at++ {
			classes[at] = c
		}
	}
	return nil
}

// classOf is for a character beyond ASCII. In the C locale, any that has several bytes is a letter.
func (p *Parser) classOf(char rune) (class, error) {
	if p.Locale.Ctype.ASCIICtype() && p.Locale.Encoding.MaxLength() > 1 {
		return wideLetter, nil
	}
	if isLetter, err := p.Locale.IsAlphanumeric(char); isLetter || err != nil {
		return wideLetter, err
	}
	if joins, err := p.Locale.Joins(char); joins || err != nil {
		return joiner | filler, err
	}
	if isSpace, err := p.Locale.IsSpace(char); isSpace || err != nil {
		return space | filler, err
	}
	return filler, nil
}

// is reports whether the character at an offset, which may be the text's end, has one of some classes.
func (p *Parser) is(at int, c class) bool { return p.classes[at]&c != 0 }

// skip returns the end of a run of characters that each have one of some classes.
func (p *Parser) skip(at int, c class) int {
	for p.classes[at]&c != 0 {
		at++
	}
	return at
}

// byteAt returns 0 from the text's end on.
func (p *Parser) byteAt(at int) byte {
	if at >= len(p.text) {
		return 0
	}
	return p.text[at]
}

func (p *Parser) has(at int, wanted string) bool {
	return len(p.text)-at >= len(wanted) && string(p.text[at:at+len(wanted)]) == wanted
}
