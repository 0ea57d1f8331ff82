// Package nodetree parses pg_node_tree, the text in which catalogs keep
// expressions, queries and partition bounds. Tags and fields get the newest
// release's names, whichever release wrote them.
package nodetree

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
)

// Layout: nodes/primnodes.h and nodes/parsenodes.h.

// Node is a structure, a list or a word. The zero Node stands for a null pointer or an empty list.
type Node struct {
	// Word is a structure's tag, or the word itself, with its escapes.
	Word string
	// Items has a list's members, without the letter that starts a list of numbers.
	Items  []Node
	fields []field
}

type field struct {
	name  string
	value Node
}

// datumField names the bytes of a constant, which are kept as a word.
const datumField = "["

// Field returns the value of a structure's field, or the zero Node.
func (n Node) Field(name string) Node {
	for i := range n.fields {
		if n.fields[i].name == name {
			return n.fields[i].value
		}
	}
	return Node{}
}

// Item returns a list's member by its position from 0, or the zero Node.
func (n Node) Item(i int) Node {
	if i < 0 || i >= len(n.Items) {
		return Node{}
	}
	return n.Items[i]
}

// IsNil reports whether n is a null pointer or an empty list.
func (n Node) IsNil() bool { return n.Word == "" && len(n.Items) == 0 }

// Int returns a word's number, or 0.
func (n Node) Int() int64 {
	number, _ := strconv.ParseInt(n.Word, 10, 64)
	return number
}

// IsTrue reports whether the word is "true".
func (n Node) IsTrue() bool { return n.Word == "true" }

// Text returns the string that a word spells.
func (n Node) Text() string {
	word := n.Word
	if len(word) >= 2 && word[0] == '"' {
		word = word[1 : len(word)-1]
	}
	if !strings.Contains(word, `\`) {
		return word
	}
	var text []byte
	for i := 0; i < len(word); i++ {
		if word[i] == '\\' && i+1 < len(word) {
			i++
		}
		text = append(text, word[i])
	}
	return string(text)
}

// Map returns a copy of n in which change has replaced each member of a list, or each field of a structure.
func (n Node) Map(change func(field string, child Node) Node) Node {
	n.Items, n.fields = slices.Clone(n.Items), slices.Clone(n.fields)
	for i, item := range n.Items {
		n.Items[i] = change("", item)
	}
	for i, f := range n.fields {
		n.fields[i].value = change(f.name, f.value)
	}
	return n
}

// Equal reports whether two trees differ in nothing but where their parts were written.
func Equal(a, b Node) bool {
	return a.Word == b.Word && slices.EqualFunc(a.Items, b.Items, Equal) && slices.EqualFunc(a.fields, b.fields, func(x, y field) bool {
		return x.name == y.name && (slices.Contains(placeFields, x.name) || Equal(x.value, y.value))
	})
}

var placeFields = []string{"location", "stmt_location", "stmt_len", "list_start", "list_end"}

// ErrMalformed says that a stored tree is damaged.
var ErrMalformed = sqlstate.Corrupt("a stored expression is malformed")

// Constant returns the type of a CONST node, and its value as a tuple would hold
// it but without a varlena's header or a C string's end. The value is nil for NULL.
func (n Node) Constant() (typeOID uint32, stored []byte, err error) {
	if n.Word != "CONST" {
		return 0, nil, sqlstate.Unsupported("a stored expression of kind %.40s", n.Word)
	}
	typeOID = uint32(n.Field("consttype").Int())
	if n.Field("constisnull").IsTrue() {
		return typeOID, nil, nil
	}
	stored = []byte(n.Field(datumField).Word)
	length := n.Field("constlen").Int()
	if length == 0 || length < attr.CString || length > int64(len(stored)) || len(stored) == 0 {
		return 0, nil, ErrMalformed
	}
	_, end := attr.Layout{Length: int(length), Align: 1}.Span(stored, 0)
	switch {
	case end > len(stored):
		return 0, nil, ErrMalformed
	case length == attr.CString:
		return typeOID, stored[:end-1], nil
	case length != attr.Varlena:
		return typeOID, stored[:end], nil
	}
	form, body := attr.Open(stored[:end])
	if form != attr.Plain {
		return 0, nil, ErrMalformed
	}
	return typeOID, body, nil
}
