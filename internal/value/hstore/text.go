package hstore

import (
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const spaces = " \t\n\v\f\r"

// AppendText appends a value's text.
func AppendText(dst, stored []byte) []byte {
	for i := range Len(stored) {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		p := At(stored, i)
		dst = append(appendQuoted(dst, p.Key), "=>"...)
		if p.Value == nil {
			dst = append(dst, "NULL"...)
		} else {
			dst = appendQuoted(dst, p.Value)
		}
	}
	return dst
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}

// Parse returns the stored form of a text such as a=>1, "b c"=>NULL.
func Parse(text string) ([]byte, error) {
	var pairs []Pair
	rest := strings.TrimLeft(text, spaces)
	for rest != "" {
		var p Pair
		var found bool
		p.Key, rest = cutString(rest, "=")
		rest, found = strings.CutPrefix(rest, "=>")
		if !found || p.Key == nil {
			return nil, syntaxError(text)
		}
		rest = strings.TrimLeft(rest, spaces)
		quoted := strings.HasPrefix(rest, `"`)
		p.Value, rest = cutString(rest, ",")
		if p.Value == nil || rest != "" && rest[0] != ',' {
			return nil, syntaxError(text)
		}
		if !quoted && len(p.Value) == len("null") && strings.EqualFold(string(p.Value), "null") {
			p.Value = nil
		}
		pairs, rest = append(pairs, p), strings.TrimLeft(strings.TrimPrefix(rest, ","), spaces)
	}
	return Append(nil, pairs), nil
}

func syntaxError(text string) error {
	return sqlstate.Errorf(sqlstate.SyntaxError, `syntax error in hstore "%s"`, text)
}

// cutString splits off a quoted string, or a bare one that ends at stop or at a
// space, and the spaces after it. The string is nil if there is none.
func cutString(text, stop string) (value []byte, rest string) {
	rest, quoted := strings.CutPrefix(text, `"`)
	if quoted {
		value, stop = []byte{}, `"`
	} else if stop += spaces; stop[0] == ',' && strings.HasPrefix(rest, ",") {
		// A comma ends a bare value, unless it starts one.
		value, rest = []byte{','}, rest[1:]
	}
	for ; rest != "" && strings.IndexByte(stop, rest[0]) < 0; rest = rest[1:] {
		if rest[0] == '\\' {
			rest = rest[1:]
			if rest == "" {
				return nil, ""
			}
		}
		value = append(value, rest[0])
	}
	if quoted {
		if rest == "" {
			return nil, ""
		}
		rest = rest[1:]
	}
	return value, strings.TrimLeft(rest, spaces)
}
