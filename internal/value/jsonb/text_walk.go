package jsonb

import "github.com/pgsift/pgsift/memctx"

// TextCursor walks the children of a json container that has been checked.
type TextCursor struct {
	// Key is the current member's key, and lasts until the next. Text is its value, and points into the document.
	Key, Text []byte

	scanner  scanner
	isObject bool
	left     int
	err      error
}

// Children checks a json value, and returns a cursor before its first child. A scalar has none.
// If unescape is set, keys are decoded, and every string of the document must be valid as text.
func (r *TextReader) Children(text []byte, unescape bool) (c TextCursor, err error) {
	s := r.start(text, unescape)
	kind := s.kind()
	if !kind.IsContainer() {
		return c, s.skip()
	}
	inside := scanner{text: text, at: s.at + 1, unescape: unescape, encoding: r.Encoding, pool: r.Pool}
	count, err := s.count()
	if err != nil {
		return c, err
	}
	return TextCursor{scanner: inside, isObject: kind == Object, left: count}, nil
}

// Len returns how many children are still to come.
func (c *TextCursor) Len() int { return c.left }

// Next moves to the next child. When it returns false, check Err.
func (c *TextCursor) Next() bool {
	if c.left == 0 || c.err != nil {
		return false
	}
	c.left--
	s := &c.scanner
	s.takeToken(',')
	if c.isObject {
		if c.Key, c.err = s.quoted(); c.err != nil {
			return false
		}
		s.takeToken(':')
	}
	s.peek()
	// The value's strings are not decoded, which would overwrite the key.
	value := scanner{text: s.text, at: s.at}
	c.err = value.skip()
	c.Text, s.at = s.text[s.at:value.at], value.at
	return c.err == nil
}

// Err returns what ended the walk early, if anything did.
func (c *TextCursor) Err() error { return c.err }

// AppendWithoutNulls appends a json value with no white space, and without
// the members that are null. It can leave such elements out of arrays too.
func (r *TextReader) AppendWithoutNulls(dst, text []byte, inArrays bool) ([]byte, error) {
	// No string gets longer by being quoted again.
	dst, err := memctx.Grow(r.Pool, dst, len(text))
	if err != nil {
		return dst, err
	}
	return r.start(text, true).appendWithoutNulls(dst, inArrays)
}

func (s *scanner) appendWithoutNulls(dst []byte, inArrays bool) ([]byte, error) {
	kind, start := s.kind(), s.at
	if !kind.IsContainer() {
		text, err := s.scalar()
		if kind == String {
			return AppendQuoted(dst, text), err
		}
		return append(dst, s.text[start:s.at]...), err
	}
	dst = append(dst, s.text[start])
	empty := len(dst)
	err := s.children(func(key []byte) (err error) {
		if s.kind() == Null && (kind == Object || inArrays) {
			return s.skip()
		}
		if len(dst) > empty {
			dst = append(dst, ',')
		}
		if kind == Object {
			dst = append(AppendQuoted(dst, key), ':')
		}
		dst, err = s.appendWithoutNulls(dst, inArrays)
		return err
	})
	return append(dst, s.text[s.at-1]), err
}
