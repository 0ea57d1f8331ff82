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
	at := afterSeparators(s.text, s.at)
	if c.isObject {
		end, escaped := stringEnd(s.text, at)
		c.Key = s.text[at+1 : end]
		if escaped {
			s.at = at
			c.Key, c.err = s.quoted()
		}
		at = afterSeparators(s.text, end+1)
	}
	s.at = valueEnd(s.text, at)
	c.Text = s.text[at:s.at]
	return c.err == nil
}

// These three move through a text that has been checked, and so need not look closely.

func afterSeparators(text []byte, at int) int {
	for text[at] <= ' ' || text[at] == ',' || text[at] == ':' {
		at++
	}
	return at
}

// stringEnd returns where the quote is that ends the string at an offset, and whether that has escapes.
func stringEnd(text []byte, at int) (_ int, escaped bool) {
	for at++; text[at] != '"'; at++ {
		if text[at] == '\\' {
			at, escaped = at+1, true
		}
	}
	return at, escaped
}

// valueEnd returns where a child that starts at an offset ends.
func valueEnd(text []byte, at int) int {
	for depth := 0; ; at++ {
		switch text[at] {
		case '"':
			at, _ = stringEnd(text, at)
		case '[', '{':
			depth++
		case ']', '}':
			if depth == 0 {
				return at
			}
			depth--
		case ',', ' ', '\t', '\n', '\r':
			if depth == 0 {
				return at
			}
		}
	}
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
