package token

import "bytes"

// entity matches what follows an ampersand.
func (p *Parser) entity(at int) int {
	var end int
	switch first := p.byteAt(at); {
	case p.has(at, "#x") || p.has(at, "#X"):
		at += len("#x")
		end = p.skip(at, hexDigit)
	case first == '#':
		at++
		end = p.skip(at, digit)
	case p.is(at, asciiLetter|underscore) || first == ':':
		end = p.skip(at, alphanumeric|namePunctuation)
	}
	if end <= at || p.byteAt(end) != ';' {
		return none
	}
	return end + 1
}

// tag matches what follows a <. lost says that the text ends where PostgreSQL's parser drops the rest of it.
func (p *Parser) tag(at int) (end int, lost bool) {
	switch first := p.byteAt(at); {
	case p.has(at, "!--"):
		return p.comment(at + len("!--")), false
	case p.has(at, "!D") || p.has(at, "!d") || p.has(at, "?x"):
		return p.attributes(at + 2)
	case first == '/' && p.is(at+1, asciiLetter):
		end = p.skip(at+1, alphanumeric|namePunctuation)
	case p.is(at, asciiLetter|underscore) || first == ':':
		end = p.skip(at, alphanumeric|namePunctuation)
	default:
		return none, false
	}
	if p.has(end, "/>") {
		return end + len("/>"), false
	}
	if p.byteAt(end) != '>' && !p.is(end, space) {
		return none, false
	}
	// The name alone starts or ends a script, even if the rest is no tag.
	name, closes := bytes.CutPrefix(p.text[at:end], []byte("/"))
	if len(name) <= len("script") && (bytes.EqualFold(name, []byte("script")) || bytes.EqualFold(name, []byte("style"))) {
		p.hidden = !closes
	}
	return p.attributes(end)
}

func (p *Parser) comment(at int) int {
	if p.commentNeverEnds {
		return none
	}
	length := bytes.Index(p.text[at:], []byte("-->"))
	if length < 0 {
		p.commentNeverEnds = true
		return none
	}
	return at + length + len("-->")
}

func (p *Parser) attributes(at int) (end int, lost bool) {
	for {
		at = p.skip(at, label|attributePunctuation|space)
		switch p.byteAt(at) {
		case '>':
			return at + 1, false
		case '\'', '"':
			at, lost = p.quoted(at)
			if at == none {
				return none, lost
			}
		default:
			return none, false
		}
	}
}

// quoted matches an attribute's value. A backslash protects the next character, unless the one before it was protected.
func (p *Parser) quoted(open int) (end int, lost bool) {
	protected := false
	for at := open + 1; at < len(p.text); {
		switch {
		case p.text[at] == p.text[open]:
			return at + 1, false
		case p.text[at] == '\\' && !protected && at+1 < len(p.text):
			at, protected = p.Locale.Encoding.Next(p.text, at+1), true
		default:
			at, protected = at+1, false
		}
	}
	return none, protected
}
