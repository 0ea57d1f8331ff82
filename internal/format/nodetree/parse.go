package nodetree

import (
	"strconv"

	"github.com/pgsift/pgsift/internal/format/version"
)

// Layout: nodeToString in nodes/nodes.h.

// maxDepth is above what a server with its default stack can store.
const maxDepth = 10000

// Parse parses a whole tree that a release wrote. A nil release is the newest.
func Parse(text string, release *version.Release) (Node, error) {
	p := parser{rest: text, release: release}
	n, ok := p.node(p.token(), 0)
	if !ok || p.token() != "" {
		return Node{}, ErrMalformed
	}
	return n, nil
}

type parser struct {
	rest    string
	release *version.Release
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func endsWord(c byte) bool { return isSpace(c) || c == '(' || c == ')' || c == '{' || c == '}' }

// token returns the next bracket or word, or "" at the end.
func (p *parser) token() string {
	for p.rest != "" && isSpace(p.rest[0]) {
		p.rest = p.rest[1:]
	}
	end := 0
	for end < len(p.rest) && !endsWord(p.rest[end]) {
		if p.rest[end] == '\\' {
			end++
		}
		end++
	}
	end = min(max(end, 1), len(p.rest))
	token := p.rest[:end]
	p.rest = p.rest[end:]
	return token
}

func (p *parser) node(token string, depth int) (n Node, ok bool) {
	switch {
	case token == "" || token == ")" || token == "}" || depth > maxDepth:
		return n, false
	case token == "(":
		return p.list(depth)
	case token == "{":
		return p.structure(depth)
	case token != "<>":
		n.Word = token
	}
	return n, true
}

func (p *parser) list(depth int) (n Node, ok bool) {
	token := p.token()
	if token == "i" || token == "o" || token == "b" || token == "x" {
		token = p.token()
	}
	for ; token != ")"; token = p.token() {
		item, ok := p.node(token, depth+1)
		if !ok {
			return n, false
		}
		n.Items = append(n.Items, item)
	}
	return n, true
}

func (p *parser) structure(depth int) (n Node, ok bool) {
	n.Word, n.fields = version.NodeTag(p.token()), make([]field, 0, 8)
	for token := p.token(); token != "}"; token = p.token() {
		f := field{name: token}
		if token == datumField {
			f.value.Word, ok = p.datum()
		} else if ok = len(token) > 1 && token[0] == ':'; ok {
			f.name = version.NodeField(n.Word, token[1:])
			f.value, ok = p.node(p.token(), depth+1)
		}
		if !ok {
			return n, false
		}
		if p.release.RenumbersNodes() {
			p.renumber(&f)
		}
		n.fields = append(n.fields, f)
	}
	return n, true
}

func (p *parser) renumber(f *field) {
	stored := f.value.Int()
	if number := p.release.NodeNumber(f.name, stored); number != stored {
		f.value.Word = strconv.FormatInt(number, 10)
	}
}

// datum reads bytes in decimal, signed or not as the writer's char was.
func (p *parser) datum() (bytes string, ok bool) {
	var stored []byte
	for token := p.token(); token != "]"; token = p.token() {
		b, err := strconv.ParseInt(token, 10, 9)
		if err != nil {
			return "", false
		}
		stored = append(stored, byte(b))
	}
	return string(stored), true
}
