package jsonb

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

// maxText is PostgreSQL's limit on one value. Indentation, and numbers such as
// 1e100000, make text far longer than what is stored.
const maxText = 1 << 30

var errTextTooLong = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "text of a jsonb value is longer than %d bytes", maxText)

// AppendText appends v as jsonb prints it.
func (v Value) AppendText(dst []byte) ([]byte, error) {
	return layout{limit: len(dst) + maxText}.appendValue(dst, v, 0)
}

// AppendPretty appends v as jsonb_pretty prints it.
func (v Value) AppendPretty(dst []byte) ([]byte, error) {
	return layout{limit: len(dst) + maxText, indented: true}.appendValue(dst, v, 0)
}

type layout struct {
	limit    int
	indented bool
}

func (l layout) appendValue(dst []byte, v Value, depth int) ([]byte, error) {
	switch v.kind {
	case String:
		return AppendQuoted(dst, v.bytes), nil
	case Number:
		return numeric.AppendText(dst, v.bytes), nil
	case False:
		return append(dst, "false"...), nil
	case True:
		return append(dst, "true"...), nil
	case Array:
		return l.appendContainer(dst, v, "[]", depth)
	case Object:
		return l.appendContainer(dst, v, "{}", depth)
	default:
		return append(dst, "null"...), nil
	}
}

func (l layout) appendContainer(dst []byte, v Value, brackets string, depth int) ([]byte, error) {
	if depth > MaxDepth {
		return dst, errTooDeep
	}
	dst = append(dst, brackets[0])
	children := v.Children()
	for first := true; children.Next(); first = false {
		if len(dst) > l.limit {
			return dst, errTextTooLong
		}
		switch {
		case l.indented && first:
			dst = appendNewLine(dst, depth+1)
		case l.indented:
			dst = appendNewLine(append(dst, ','), depth+1)
		case !first:
			dst = append(dst, ',', ' ')
		}
		if v.kind == Object {
			dst = append(AppendQuoted(dst, children.Key), ':', ' ')
		}
		var err error
		if dst, err = l.appendValue(dst, children.Value, depth+1); err != nil {
			return dst, err
		}
	}
	if l.indented {
		dst = appendNewLine(dst, depth)
	}
	return append(dst, brackets[1]), children.err
}

func appendNewLine(dst []byte, depth int) []byte {
	dst = append(dst, '\n')
	for range depth {
		dst = append(dst, "    "...)
	}
	return dst
}

// escapes holds the letter that follows the backslash, for each byte that needs one.
var escapes = func() (letters [256]byte) {
	for c := range ' ' {
		letters[c] = 'u'
	}
	for i := range len(escapedBytes) {
		letters[escapedBytes[i]] = escapeLetters[i]
	}
	return letters
}()

// The bytes that have a short escape, and their letters.
const (
	escapedBytes  = "\"\\\b\f\n\r\t"
	escapeLetters = `"\bfnrt`
)

// AppendQuoted appends text as a JSON string.
func AppendQuoted(dst, text []byte) []byte {
	const hexDigits = "0123456789abcdef"
	dst = append(dst, '"')
	copied := 0
	for i, c := range text {
		letter := escapes[c]
		if letter == 0 {
			continue
		}
		dst = append(append(dst, text[copied:i]...), '\\', letter)
		if letter == 'u' {
			dst = append(dst, '0', '0', hexDigits[c>>4], hexDigits[c&0xF])
		}
		copied = i + 1
	}
	return append(append(dst, text[copied:]...), '"')
}
