package token

// host continues from within a first label. Labels are joined by single dots, dashes or underscores.
// The host is the longest start of them that ends in a dot and two or more letters, with or without
// a port. If all of them lead up to an @ and a host, they are an email address instead.
func (p *Parser) host(at int, emails bool) (Kind, int) {
	if at < p.noHostBefore {
		return Host, none
	}
	end := none
	for at = p.skip(at, label); ; {
		separator := p.byteAt(at)
		if separator != '.' && separator != '-' && separator != '_' || !p.is(at+1, label) {
			break
		}
		first := at + 1
		at = p.skip(first, label)
		if separator == '.' && at-first >= 2 && p.skip(first, asciiLetter) == at {
			end = at
		}
	}
	if emailEnd := p.email(at, emails); emailEnd != none {
		return Email, emailEnd
	}
	if end == at && p.byteAt(at) == ':' && p.is(at+1, digit) {
		return Host, p.skip(at+1, digit)
	}
	if end == none && emails {
		p.noHostBefore = at
	}
	return Host, end
}

// email matches an @ and a host.
func (p *Parser) email(at int, allowed bool) int {
	if !allowed || p.byteAt(at) != '@' || !p.is(at+1, label) {
		return none
	}
	kind, end := p.alphanumeric(at+1, false)
	if kind != Host {
		return none
	}
	return end
}

const (
	nameStart = label | underscore
	namePart  = nameStart | dash
)

// fileFrom matches the rest of a file's name after a word: an extension, or more of a path.
func (p *Parser) fileFrom(at int) int {
	end := none
	for {
		next := none
		switch {
		case p.byteAt(at) == '.' && p.is(at+1, nameStart):
			next = at + 1
		case p.byteAt(at) == '/':
			next = p.pathStep(at)
		}
		if next == none {
			return end
		}
		at = p.skip(next, namePart)
		end = at
	}
}

// path matches what starts with a slash, a tilde or a dot.
func (p *Parser) path(start int) int {
	next := p.pathStep(start)
	if next == none {
		return none
	}
	end := p.skip(next, namePart)
	return max(end, p.fileFrom(end))
}

// pathStep passes over the slashes, tildes and dots that lead to a name, and returns where that starts.
// It stops after a ".." that ends the text, or that a slash or a space follows.
func (p *Parser) pathStep(start int) int {
	if start >= p.noFileFrom && start < p.noFileBefore && p.text[start] == '/' {
		return none
	}
	at := start
	for {
		afterSlash := p.text[at] == '/'
		if afterSlash {
			at++
		}
		switch lead := p.byteAt(at); {
		case p.has(at, ".."):
			at += len("..")
			if at == len(p.text) || p.text[at] == '/' || p.is(at, space) {
				return at
			}
		case lead == '.' || lead == '~':
			at++
			if p.is(at, nameStart) && (afterSlash || lead == '~') {
				return at
			}
			if p.byteAt(at) == '/' {
				continue
			}
		case p.is(at, nameStart):
			return at
		}
		p.noFileFrom, p.noFileBefore = start, at-1
		return none
	}
}
