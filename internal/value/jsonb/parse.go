package jsonb

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

// maxTextDepth is the deepest nesting accepted in text. It is below the depth at
// which PostgreSQL's parser runs out of stack by default.
const maxTextDepth = 10_000

var errTextTooDeep = sqlstate.Errorf(sqlstate.StatementTooComplex, "JSON text is nested more than %d levels deep", maxTextDepth)

// AppendParsed reads jsonb's input syntax, in the database's encoding.
func (b *Builder) AppendParsed(dst, text []byte, e *encoding.Encoding) (_ []byte, err error) {
	s := scanner{text: text, unescape: true, encoding: e, pool: b.Pool, decoded: b.decoded}
	if s.kind().IsContainer() {
		b.start(dst)
		b.fail(b.parseContainer(&s))
		dst, err = b.finish()
	} else {
		var root Value
		if root, err = b.parseScalar(&s); err == nil {
			dst, err = root.AppendStored(dst, b.Pool)
		}
	}
	b.decoded = s.decoded
	if err != nil {
		return dst, err
	}
	return dst, s.end()
}

func (b *Builder) parseContainer(s *scanner) error {
	parsed := b.open(s.kind())
	err := s.children(func(key []byte) error {
		kind := s.kind()
		start := b.beginChild(parsed, key, kind)
		if kind.IsContainer() {
			b.fail(b.parseContainer(s))
		} else if child, err := b.parseScalar(s); err != nil {
			return err
		} else if b.reserve(len(child.bytes)) {
			b.out = child.appendChild(b.out)
		}
		b.addEntry(entryTypes[kind], start)
		return b.err
	})
	b.fail(err)
	b.close(parsed)
	return b.err
}

// parseScalar returns a value that lasts until the next one is read.
func (b *Builder) parseScalar(s *scanner) (Value, error) {
	kind := s.kind()
	text, err := s.scalar()
	if err != nil || kind != Number {
		return Value{bytes: text, kind: kind}, err
	}
	// A long number is copied several times before it is found to be too long.
	const copies = 8
	charge, err := b.Pool.Charge(copies * len(text))
	if err != nil {
		return Value{}, err
	}
	defer charge.Release()
	b.number, err = numeric.AppendParsed(b.number[:0], text)
	return NumberValue(b.number), err
}

// CheckText checks json's input syntax.
func CheckText(text []byte) error {
	s := scanner{text: text}
	if err := s.skip(); err != nil {
		return err
	}
	return s.end()
}
