package jsonb

import (
	"encoding/binary"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/memctx"
)

// maxText is PostgreSQL's limit on one value. Indentation, and numbers such as
// 1e100000, make text far longer than what is stored.
const maxText = 1 << 30

// shortText fits in the room that memctx.Grow leaves, however it is escaped.
const shortText = 8 << 10

var errTextTooLong = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "text of a jsonb value is longer than %d bytes", maxText)

// AppendText appends v as jsonb prints it.
func (v Value) AppendText(dst []byte, pool *memctx.Pool) ([]byte, error) {
	l := layout{pool: pool, limit: len(dst) + maxText}
	return l.appendValue(dst, v, 0)
}

// AppendPretty appends v as jsonb_pretty prints it.
func (v Value) AppendPretty(dst []byte, pool *memctx.Pool) ([]byte, error) {
	l := layout{pool: pool, limit: len(dst) + maxText, indented: true}
	return l.appendValue(dst, v, 0)
}

type layout struct {
	pool     *memctx.Pool
	limit    int
	indented bool
}

func (l *layout) appendValue(dst []byte, v Value, depth int) ([]byte, error) {
	switch v.kind {
	case String:
		if len(v.bytes) > shortText {
			return AppendString(dst, v.bytes, l.pool)
		}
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

func (l *layout) appendContainer(dst []byte, v Value, brackets string, depth int) ([]byte, error) {
	if depth > MaxDepth {
		return dst, errTooDeep
	}
	dst = append(dst, brackets[0])
	// This is a Cursor's walk, with its state in registers. Printing is most of the time of an export.
	count, data := v.Len(), v.data()
	firstValue, keyStart, start := 0, 0, 0
	if v.kind == Object {
		firstValue, start = count, v.start(count)
	}
	keysEnd := min(start, len(data))
	var err error
	for i := range count {
		var key []byte
		if v.kind == Object {
			entry := word(v.bytes, 1+i)
			end := entryEnd(entry, keyStart)
			if entry&entryTypeMask != entryString || end < keyStart || end > keysEnd {
				return dst, errEntry
			}
			key, keyStart = data[keyStart:end], end
		}
		isTight := len(dst) > shortText && cap(dst)-len(dst) < memctx.SpareBytes
		if isTight || len(key) > shortText || len(dst) > l.limit || l.indented {
			if dst, err = l.reserve(dst, (depth+1)*len(indent)+quotedSize(key)); err != nil {
				return dst, err
			}
		}
		switch {
		case l.indented && i == 0:
			dst = appendNewLine(dst, depth+1)
		case l.indented:
			dst = appendNewLine(append(dst, ','), depth+1)
		case i > 0:
			dst = append(dst, ',', ' ')
		}
		if v.kind == Object {
			dst = append(AppendQuoted(dst, key), ':', ' ')
		}
		entry := word(v.bytes, 1+firstValue+i)
		end := entryEnd(entry, start)
		if entry&entryTypeMask == entryString && start <= end && end <= min(len(data), start+shortText) {
			dst, start = AppendQuoted(dst, data[start:end]), end
			continue
		}
		var child Value
		if child, err = decodeChild(entry, data, start, end); err != nil {
			return dst, err
		}
		if dst, err = l.appendValue(dst, child, depth+1); err != nil {
			return dst, err
		}
		start = end
	}
	if l.indented {
		if dst, err = l.reserve(dst, depth*len(indent)); err != nil {
			return dst, err
		}
		dst = appendNewLine(dst, depth)
	}
	return append(dst, brackets[1]), nil
}

// reserve makes room for n bytes, and for any number after them.
func (l *layout) reserve(dst []byte, n int) ([]byte, error) {
	if len(dst) > l.limit {
		return dst, errTextTooLong
	}
	return memctx.Grow(l.pool, dst, n)
}

const indent = "    "

func appendNewLine(dst []byte, depth int) []byte {
	dst = append(dst, '\n')
	for range depth {
		dst = append(dst, indent...)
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

var needsEscape = slice.NewStops(' ', '"', '\\')

// The bytes that have a short escape, and their letters.
const (
	escapedBytes  = "\"\\\b\f\n\r\t"
	escapeLetters = `"\bfnrt`
)

// AppendString appends text as a JSON string, and charges the pool for a long one.
func AppendString(dst, text []byte, pool *memctx.Pool) (_ []byte, err error) {
	if len(text) > shortText {
		if dst, err = memctx.Grow(pool, dst, quotedSize(text)); err != nil {
			return dst, err
		}
	}
	return AppendQuoted(dst, text), nil
}

// quotedSize returns the room that text needs as a string. A short one needs none but what is spare.
func quotedSize(text []byte) int {
	if len(text) <= shortText {
		return 0
	}
	size := len(text) + len(`""`)
	for _, c := range text {
		if escapes[c] == 'u' {
			size += len(`u0000`)
		} else if escapes[c] != 0 {
			size++
		}
	}
	return size
}

// AppendQuoted is AppendString where the room is there, or the text is short.
func AppendQuoted(dst, text []byte) []byte {
	const hexDigits = "0123456789abcdef"
	if n, head := len(text), slice.Head(text); n <= 8 && needsEscape.In(head)&slice.HeadMask(n) == 0 {
		// Most keys are so short, and need no call to copy them.
		dst = binary.LittleEndian.AppendUint64(append(dst, '"'), head)
		return append(dst[:len(dst)-8+n], '"')
	}
	dst = append(dst, '"')
	for {
		plain := needsEscape.Span(text)
		dst = append(dst, text[:plain]...)
		if plain == len(text) {
			return append(dst, '"')
		}
		c := text[plain]
		dst, text = append(dst, '\\', escapes[c]), text[plain+1:]
		if escapes[c] == 'u' {
			dst = append(dst, '0', '0', hexDigits[c>>4], hexDigits[c&0xF])
		}
	}
}
