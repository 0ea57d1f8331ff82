package jsonb

import (
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/memctx"
)

// TextReader looks inside json values, which are stored as text. It keeps its
// buffers between calls, and belongs to one goroutine.
type TextReader struct {
	// Encoding is the database's.
	Encoding *encoding.Encoding
	// Pool is charged for large buffers.
	Pool *memctx.Pool

	scanner scanner
	path    []Step
	found   []byte
}

func (r *TextReader) start(text []byte, unescape bool) *scanner {
	r.scanner = scanner{text: text, unescape: unescape, encoding: r.Encoding, pool: r.Pool, decoded: r.scanner.decoded}
	return &r.scanner
}

// TextKind returns the kind of a json value.
func TextKind(text []byte) Kind {
	s := scanner{text: text}
	return s.kind()
}

// TextLen returns the number of children of a json container.
func TextLen(text []byte) (int, error) {
	s := scanner{text: text}
	return s.count()
}

func (s *scanner) count() (n int, err error) {
	err = s.children(func([]byte) error {
		n++
		return s.skip()
	})
	return n, err
}

// Unquote returns the text of a json string. It lasts until the reader's next call.
func (r *TextReader) Unquote(text []byte) ([]byte, error) { return r.start(text, true).quoted() }

// Follow returns the part of text at the end of a path, or nil. Where keys
// repeat, the last match wins. Every string of the document must be valid as text.
func (r *TextReader) Follow(text []byte, path []Step) ([]byte, error) {
	r.start(text, true)
	own, err := memctx.Append(r.Pool, r.path[:0], path...)
	if err != nil {
		return nil, err
	}
	r.path, r.found = own, nil
	if err := r.search(0, true); err != nil {
		return nil, err
	}
	return r.found, r.scanner.end()
}

// search reads one value, which lies level steps below the top.
func (r *TextReader) search(level int, onPath bool) error {
	s := &r.scanner
	kind := s.kind()
	if level == len(r.path) || !kind.IsContainer() {
		start := s.at
		// A scalar that is the whole document keeps the white space before it.
		if level == 0 && !kind.IsContainer() {
			start = 0
		}
		err := s.skip()
		if onPath && level == len(r.path) {
			r.found = s.text[start:s.at]
		}
		return err
	}
	step := &r.path[level]
	// PostgreSQL fixes a negative index by the first array at this level that is
	// long enough, whether or not that array is on the path.
	if kind == Array && step.index < 0 && step.index != noIndex {
		ahead := scanner{text: s.text, at: s.at}
		length, err := ahead.count()
		if err != nil {
			return err
		}
		if length+step.index >= 0 {
			step.index += length
		}
	}
	index := -1
	return s.children(func(key []byte) error {
		index++
		matches := kind == Array && index == step.index || kind == Object && step.hasKey && string(key) == string(step.key)
		return r.search(level+1, onPath && matches)
	})
}
