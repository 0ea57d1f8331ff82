package jsonb

import "bytes"

// TextChild is an element of a json array, or a member of an object.
type TextChild struct {
	// Text points into the document.
	Key, Text []byte
}

// AppendChildren appends the children of a json value, of which a scalar has none.
// If unescape is set, keys are decoded, and every string of the document must be valid as text.
func (r *TextReader) AppendChildren(children []TextChild, text []byte, unescape bool) ([]TextChild, error) {
	s := r.start(text, unescape)
	if !s.kind().IsContainer() {
		return children, s.skip()
	}
	err := s.children(func(key []byte) error {
		if len(s.decoded) > 0 {
			key = bytes.Clone(key)
		}
		s.peek()
		start := s.at
		err := s.skip()
		children = append(children, TextChild{key, text[start:s.at]})
		return err
	})
	return children, err
}

// AppendWithoutNulls appends a json value with no white space, and without
// the members that are null. It can leave such elements out of arrays too.
func (r *TextReader) AppendWithoutNulls(dst, text []byte, inArrays bool) ([]byte, error) {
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
