package jsonb

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

// maxTextDepth is the deepest nesting accepted in text. It is below the depth at
// which PostgreSQL's parser runs out of stack by default.
const maxTextDepth = 10_000

var errTextTooDeep = sqlstate.Errorf(sqlstate.StatementTooComplex, "JSON text is nested more than %d levels deep", maxTextDepth)

// ParseIn reads jsonb's input syntax, in the database's encoding.
func ParseIn(text []byte, e *encoding.Encoding) (Node, error) {
	s := scanner{text: text, unescape: true, encoding: e}
	root, err := s.node()
	if err != nil {
		return Node{}, err
	}
	return root, s.end()
}

func (s *scanner) node() (Node, error) {
	kind := s.kind()
	if !kind.IsContainer() {
		text, err := s.scalar()
		if err == nil && kind == Number {
			text, err = numeric.Parse(string(text), -1)
		}
		return NodeOf(Value{bytes: bytes.Clone(text), kind: kind}), err
	}
	var children []Node
	err := s.children(func(key []byte) error {
		key = bytes.Clone(key)
		child, err := s.node()
		child.Key = key
		children = append(children, child)
		return err
	})
	if kind == Object {
		return newObject(children), err
	}
	return NewArray(children), err
}

// CheckText checks json's input syntax.
func CheckText(text []byte) error {
	s := scanner{text: text}
	if err := s.skip(); err != nil {
		return err
	}
	return s.end()
}
