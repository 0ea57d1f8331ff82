// Package nodetree parses pg_node_tree, the text in which catalogs keep
// expressions and partition bounds.
package nodetree

import (
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
)

// maxDepth is above what a server with its default stack can store.
const maxDepth = 10000

// Node is a structure, a list or a word.
type Node struct {
	// Word is a structure's tag, or the word itself, with its escapes.
	Word string
	// Items has a list's members.
	Items []Node
	// fields has, for each field of a structure, all that follows its name.
	fields map[string][]Node
}

// Field returns the value of a structure's field, or the zero Node.
func (n Node) Field(name string) Node {
	if values := n.fields[name]; len(values) > 0 {
		return values[0]
	}
	return Node{}
}

// Int returns a word's number, or 0.
func (n Node) Int() int64 {
	number, _ := strconv.ParseInt(n.Word, 10, 64)
	return number
}

// IsTrue reports whether the word is "true".
func (n Node) IsTrue() bool { return n.Word == "true" }

var errMalformed = sqlstate.Corrupt("a stored expression is malformed")

// Constant returns the type of a CONST node, and its value as a tuple would
// hold it but without a varlena's header. The value is nil for NULL.
func (n Node) Constant() (typeOID uint32, stored []byte, err error) {
	if n.Word != "CONST" {
		return 0, nil, sqlstate.Unsupported("a stored expression of kind %.40s", n.Word)
	}
	typeOID = uint32(n.Field("consttype").Int())
	if n.Field("constisnull").IsTrue() {
		return typeOID, nil, nil
	}
	// The words are a length, "[", each byte in decimal, and "]".
	words := n.fields["constvalue"]
	for i := 2; i < len(words)-1; i++ {
		stored = append(stored, byte(words[i].Int()))
	}
	layout := attr.Layout{Length: int(n.Field("constlen").Int()), Align: 1}
	_, end := layout.Span(stored, 0)
	if end > len(stored) || layout.Length == 0 || layout.Length < attr.Varlena {
		return 0, nil, errMalformed
	}
	if layout.Length != attr.Varlena {
		return typeOID, stored[:end], nil
	}
	form, body := attr.Open(stored[:end])
	if form != attr.Plain {
		return 0, nil, errMalformed
	}
	return typeOID, body, nil
}

// Parse parses a whole tree.
func Parse(text string) (Node, error) {
	p := parser{rest: text}
	return p.node(p.token(), 0)
}

type parser struct{ rest string }

// token returns the next bracket or word, or "" at the end.
func (p *parser) token() string {
	p.rest = strings.TrimLeft(p.rest, " \t\n")
	end := 0
	for end < len(p.rest) && !strings.ContainsRune(" \t\n(){}", rune(p.rest[end])) {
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

func (p *parser) node(token string, depth int) (Node, error) {
	var n Node
	switch {
	case token == "" || token == ")" || token == "}" || depth > maxDepth:
		return n, errMalformed
	case token == "(":
		for token = p.token(); token != ")"; token = p.token() {
			item, err := p.node(token, depth+1)
			if err != nil {
				return n, err
			}
			n.Items = append(n.Items, item)
		}
	case token == "{":
		n.Word, n.fields = p.token(), map[string][]Node{}
		field := ""
		for token = p.token(); token != "}"; token = p.token() {
			// A field always has a value, which may itself start with a colon.
			if strings.HasPrefix(token, ":") && (field == "" || len(n.fields[field]) > 0) {
				field = token[1:]
				continue
			}
			value, err := p.node(token, depth+1)
			if err != nil {
				return n, err
			}
			n.fields[field] = append(n.fields[field], value)
		}
	default:
		n.Word = token
	}
	return n, nil
}
