package jsonb

// Token is a piece of a json value other than white space.
type Token struct {
	// Raw is as it is written. Text is a string's decoded text, and lasts until the next token.
	Raw, Text []byte
	// Kind is a scalar's, or Array for all punctuation.
	Kind  Kind
	IsKey bool
}

// Tokens checks a json value, and visits its tokens in order.
func (r *TextReader) Tokens(text []byte, visit func(Token) error) error {
	if err := r.start(text, true).skip(); err != nil {
		return err
	}
	for s := r.start(text, true); s.peek() != 0; {
		start, t := s.at, Token{Kind: Array}
		var err error
		if !s.takeByte("[]{},:") {
			t.Kind = s.kind()
			t.Text, err = s.scalar()
		}
		t.Raw = text[start:s.at]
		t.IsKey = t.Kind == String && s.peek() == ':'
		if err == nil {
			err = visit(t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
