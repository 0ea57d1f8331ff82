// Package token splits text as PostgreSQL's default text search parser does.
//
// Each shape of token has a method that takes an offset and returns the end of a match, or none.
// Where several fit, the first that is tried wins, not the longest. A URL or a hyphenated word
// comes first as a whole, and then again in parts.
package token

import "github.com/pgsift/pgsift/internal/value/textsearch/letters"

// none is the end of a match that failed. No token is empty.
const none = 0

// Token is a piece of the text.
type Token struct {
	Kind Kind
	Text []byte
}

// Parser keeps its memory from one text to the next, and belongs to one goroutine.
type Parser struct {
	Locale *letters.Locale

	text    []byte
	classes []class
	wide    map[rune]class
	progress
}

type progress struct {
	at int
	// hostEnd and pathEnd are where the parts end that are still to come of a URL.
	hostEnd, pathEnd int
	// inParts is set after a hyphenated word, and hidden within a script or a style sheet.
	inParts, hidden bool
	// A search that failed need not be repeated from a later start before these.
	noHostBefore, noFileFrom, noFileBefore int
	commentNeverEnds                       bool
}

// Start begins a text, which it keeps. It fails if the class of a character is not known.
func (p *Parser) Start(text []byte) error {
	p.text, p.progress = text, progress{}
	return p.classify()
}

// Next returns the next token, or false at the end.
func (p *Parser) Next() (Token, bool) {
	start := p.at
	if start >= len(p.text) {
		return Token{}, false
	}
	kind, end := p.pending(start)
	if end == none {
		kind, end = p.token(start)
	}
	switch {
	case end == none:
		p.at = len(p.text)
		return Token{}, false
	case kind.IsCompound():
		p.inParts = kind != URL
	default:
		p.at = end
	}
	return Token{kind, p.text[start:end:end]}, true
}

// pending matches the next part of a compound token.
func (p *Parser) pending(start int) (Kind, int) {
	switch {
	case start < p.hostEnd:
		return Host, p.hostEnd
	case start < p.pathEnd:
		return URLPath, p.pathEnd
	case !p.inParts:
		return Blank, none
	case p.text[start] == '-' && p.is(start+1, wordly):
		return Blank, start + 1
	}
	end := p.part(start)
	p.inParts = end != none
	return p.spelled(start, end, ASCIIPart, Part, NumPart), end
}

// token returns none only if the rest of the text is lost.
func (p *Parser) token(start int) (Kind, int) {
	if p.text[start] == '<' {
		if end, lost := p.tag(start + 1); end != none || lost {
			return Tag, end
		}
	}
	if p.hidden {
		return Blank, p.hiddenEnd(start + 1)
	}
	if p.is(start, alphanumeric) {
		kind, end := p.alphanumeric(start, true)
		if kind == Host && p.byteAt(end) == '/' && p.is(end+1, urlCharacter) {
			p.hostEnd, p.pathEnd = end, p.skip(end, urlCharacter)
			return URL, p.pathEnd
		}
		return kind, end
	}
	if kind, end := p.punctuated(start); end != none {
		return kind, end
	}
	return Blank, p.skip(start+1, filler)
}

func (p *Parser) hiddenEnd(at int) int {
	for at < len(p.text) && p.text[at] != '<' {
		at++
	}
	return at
}

func (p *Parser) punctuated(start int) (Kind, int) {
	switch p.text[start] {
	case '-', '+':
		return p.signed(start)
	case '&':
		return Entity, p.entity(start + 1)
	case '/', '~', '.':
		return File, p.path(start)
	}
	return Blank, none
}

// alphanumeric matches what starts with a letter or a digit. Within an email address there cannot be another.
func (p *Parser) alphanumeric(start int, emails bool) (Kind, int) {
	switch {
	case p.is(start, digit):
		return p.fromDigits(start, emails)
	case p.is(start, wideLetter):
		return p.word(start, emails)
	}
	end := p.skip(start, asciiLetter)
	if p.is(end, space) {
		return ASCIIWord, end
	}
	if kind, hostEnd := p.host(end, emails); hostEnd != none {
		return kind, hostEnd
	}
	if p.has(end, "://") {
		return Protocol, end + len("://")
	}
	if fileEnd := p.fileFrom(end); fileEnd != none {
		return File, fileEnd
	}
	return p.word(start, emails)
}

func (p *Parser) fromDigits(start int, emails bool) (Kind, int) {
	end := p.skip(start, digit)
	if exponentEnd := p.exponent(end); exponentEnd != none {
		return Scientific, exponentEnd
	}
	if kind, hostEnd := p.host(end, emails); hostEnd != none {
		return kind, hostEnd
	}
	if p.is(end, wordly) {
		return p.word(start, emails)
	}
	if p.byteAt(end) == '/' {
		if fileEnd := p.path(end); fileEnd != none {
			return File, fileEnd
		}
	}
	return p.number(end, Unsigned)
}

// number continues after the digits of an integer of some kind.
func (p *Parser) number(end int, kind Kind) (Kind, int) {
	for p.byteAt(end) == '.' && p.is(end+1, digit) {
		end = p.skip(end+1, digit)
		if kind == Decimal || kind == Version {
			kind = Version
		} else {
			kind = Decimal
		}
	}
	if exponentEnd := p.exponent(end); exponentEnd != none && kind != Version {
		return Scientific, exponentEnd
	}
	return kind, end
}

func (p *Parser) signed(start int) (Kind, int) {
	if !p.is(start+1, digit) {
		return Blank, none
	}
	kind, end := p.number(p.skip(start+1, digit), Signed)
	if kind == Version {
		return Blank, start + 1
	}
	return kind, end
}

func (p *Parser) exponent(at int) int {
	if p.byteAt(at)|0x20 != 'e' {
		return none
	}
	at++
	if sign := p.byteAt(at); sign == '+' || sign == '-' {
		at++
	}
	if !p.is(at, digit) {
		return none
	}
	return p.skip(at, digit)
}

// word matches a run of letters and digits, and the parts that hyphens join to it. One with a digit may also start an address.
func (p *Parser) word(start int, emails bool) (Kind, int) {
	end := p.skip(start, wordly)
	kind := p.spelled(start, end, ASCIIWord, Word, NumWord)
	if kind == NumWord {
		if emailEnd := p.email(end, emails); emailEnd != none {
			return Email, emailEnd
		}
		if fileEnd := p.fileFrom(end); fileEnd != none {
			return File, fileEnd
		}
	}
	whole := end
	for p.byteAt(whole) == '-' && p.part(whole+1) != none {
		whole = p.part(whole + 1)
	}
	if whole > end {
		kind = p.spelled(start, whole, ASCIIHyphenated, Hyphenated, NumHyphenated)
	}
	return kind, whole
}

// part matches a part of a hyphenated word, which cannot be all digits.
func (p *Parser) part(start int) int {
	if !p.is(start, alphanumeric) || !p.is(p.skip(start, digit), letter|joiner) {
		return none
	}
	return p.skip(start, wordly)
}

// spelled chooses a kind by the characters between two offsets.
func (p *Parser) spelled(start, end int, inASCII, inLetters, withDigits Kind) Kind {
	var seen class
	for at := start; at < end; at++ {
		seen |= p.classes[at]
	}
	switch {
	case seen&digit != 0:
		return withDigits
	case seen&(wideLetter|joiner) != 0:
		return inLetters
	}
	return inASCII
}
