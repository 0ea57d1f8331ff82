package bind

import "strings"

// maxIdentifier is the length, in bytes, to which PostgreSQL cuts a name.
const maxIdentifier = 63

// SplitIdentifiers reads a list of names, as in a search_path or a regclass.
// Those without double quotes are folded to lower case.
func SplitIdentifiers(text string, separator byte) (names []string, valid bool) {
	const spaces = " \t\n\r\f\v"
	for text = strings.Trim(text, spaces); text != ""; {
		var name string
		if text[0] == '"' {
			for strings.HasPrefix(text, `"`) {
				piece, rest, closed := strings.Cut(text[1:], `"`)
				if !closed {
					return nil, false
				}
				name, text = name+`"`+piece, rest
			}
			name = name[1:]
		} else {
			end := strings.IndexAny(text+" ", spaces+string(separator))
			if name, text = strings.Map(lowerASCII, text[:end]), text[end:]; name == "" {
				return nil, false
			}
		}
		names = append(names, strings.ToValidUTF8(name[:min(len(name), maxIdentifier)], ""))
		if text = strings.TrimLeft(text, spaces); text == "" {
			break
		}
		if text[0] != separator || len(text) == 1 {
			return nil, false
		}
		text = strings.TrimLeft(text[1:], spaces)
	}
	return names, true
}

func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r - 'A' + 'a'
	}
	return r
}
