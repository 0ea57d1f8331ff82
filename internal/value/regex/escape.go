package regex

import (
	"strings"
	"unicode"
)

// escapedAtom reads what follows a backslash outside brackets.
func (p *parser) escapedAtom() *node {
	if set := new(charSet); p.classEscape(set) {
		return &node{kind: setNode, set: set}
	}
	group := p.reference()
	if group == 0 {
		return p.character(p.escapedCharacter())
	}
	if p.lookDepth > 0 || group > len(p.closed) || !p.closed[group-1] {
		p.invalid(badReference)
	}
	return &node{kind: referenceNode, traits: traits{refers: true}, group: group, least: 1, most: 1}
}

// reference takes the number of a back reference, or returns 0. Several digits
// are one only if there are that many groups already.
func (p *parser) reference() int {
	if p.sees("0") {
		return 0
	}
	whole := p.rest
	group, count := p.digits(10, maxBound)
	if count > 1 && group > len(p.closed) {
		p.rest = whole
		return 0
	}
	return group
}

// digits takes up to most digits. A value that no character has comes back as maxChar.
func (p *parser) digits(base, most int) (value, count int) {
	for ; count < most && p.peek() <= unicode.MaxASCII; count++ {
		digit := strings.IndexRune("0123456789abcdef"[:base], unicode.ToLower(p.peek()))
		if digit < 0 {
			break
		}
		p.next()
		value = min(value*base+digit, maxChar)
	}
	return value, count
}

func (p *parser) classEscape(set *charSet) bool {
	for letter, name := range map[rune]string{'d': "digit", 's': "space", 'w': "word"} {
		if p.peek() == letter || p.peek() == unicode.ToUpper(letter) {
			class := p.namedClass(name)
			class.negated = p.next() != letter
			set.parts = append(set.parts, class)
			return true
		}
	}
	return false
}

func (p *parser) escapedCharacter() rune {
	const maxOctal, controlBits = 0o377, 0o37
	if whole := p.rest; isDigit(p.peek()) {
		value, count := p.digits(8, 3)
		if value > maxOctal {
			value, p.rest = value/8, whole[2:]
		} else if count == 0 {
			p.invalid(badEscape)
		}
		return rune(value)
	}
	switch letter := p.next(); {
	case letter == 'c' && len(p.rest) > 0:
		return p.next() & controlBits
	case letter == 'x':
		return p.hexCharacter(1, maxBound)
	case letter == 'u':
		return p.hexCharacter(4, 4)
	case letter == 'U':
		return p.hexCharacter(8, 8)
	case letter > unicode.MaxASCII || letter != endOfText && !unicode.IsLetter(letter):
		return letter
	default:
		if i := strings.IndexRune("abBefnrtv", letter); i >= 0 {
			return rune("\a\b\\\x1b\f\n\r\t\v"[i])
		}
	}
	p.invalid(badEscape)
	return 0
}

func (p *parser) hexCharacter(least, most int) rune {
	value, count := p.digits(16, most)
	if count < least || value == maxChar {
		p.invalid(badEscape)
	}
	return rune(value)
}
