package bind

import (
	"strings"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

// maxIdentifier is the length, in bytes, to which PostgreSQL cuts a name.
const maxIdentifier = 63

// SplitIdentifiers reads a list of names, as in a search_path or a regclass.
// Those without double quotes are folded to lower case.
func SplitIdentifiers(text string, separator byte) (names []string, valid bool) {
	const spaces = " \t\n\r\f\v"
	for text = strings.Trim(text, spaces); text != ""; {
		var name string
		if text[0] == '"' {
			whole := text
			for strings.HasPrefix(text, `"`) {
				_, rest, closed := strings.Cut(text[1:], `"`)
				if !closed {
					return nil, false
				}
				text = rest
			}
			name = strings.ReplaceAll(whole[1:len(whole)-len(text)-1], `""`, `"`)
		} else {
			end := strings.IndexAny(text, spaces+string(separator))
			if end < 0 {
				end = len(text)
			}
			name, text = lowerASCII(text[:end]), text[end:]
			if name == "" {
				return nil, false
			}
		}
		names = append(names, clipIdentifier(name))
		text = strings.TrimLeft(text, spaces)
		if text == "" {
			break
		}
		if text[0] != separator || len(text) == 1 {
			return nil, false
		}
		text = strings.TrimLeft(text[1:], spaces)
	}
	return names, true
}

// lowerASCII goes by bytes, for the name may be in any server encoding.
func lowerASCII(name string) string {
	lowered, _ := collation.C.AppendLower(nil, []byte(name)) // It never fails under C.
	return string(lowered)
}

func clipIdentifier(name string) string {
	if utf8.ValidString(name) {
		return string(encoding.UTF8.Clip([]byte(name), maxIdentifier))
	}
	return name[:min(len(name), maxIdentifier)]
}
