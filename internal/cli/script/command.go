package script

import "strings"

// scanCommand reads the backslash command that line starts with. It ends with
// the line, or at the next backslash outside quotes.
func scanCommand(line string) (name string, args []string, length int) {
	name, rest := scanWord(line[1:])
	// These take the rest of the line as SQL.
	if strings.EqualFold(name, "copy") || name == "sf" {
		whole, _, _ := strings.Cut(rest, "\n")
		return `\` + strings.ToLower(name), []string{strings.Trim(whole, whitespace+";")}, len(line) - len(rest) + len(whole)
	}
	for {
		rest = strings.TrimLeft(rest, " \t\f\v")
		if rest == "" || strings.IndexByte("\\\r\n", rest[0]) >= 0 {
			return `\` + name, args, len(line) - len(rest)
		}
		var arg string
		arg, rest = scanWord(rest)
		if arg != "" {
			args = append(args, arg)
		}
	}
}

// scanWord drops semicolons outside quotes, which people type from habit.
func scanWord(text string) (word, rest string) {
	var kept strings.Builder
	var quote byte
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == 0 && strings.IndexByte(whitespace+`\`, c) >= 0:
			return kept.String(), text[i:]
		case quote == 0 && c == ';':
		case quote == '\'' && strings.HasPrefix(text[i:], "''"):
			kept.WriteByte(c)
			i++
		case c == quote || quote == 0 && (c == '\'' || c == '"'):
			quote ^= c
			if c == '"' {
				kept.WriteByte(c)
			}
		default:
			kept.WriteByte(c)
		}
	}
	return kept.String(), ""
}

// Names cuts an argument such as Public."Order Items" at its dots and removes
// its quotes. With fold set, what is outside quotes becomes lower case, as in SQL.
func Names(arg string, fold bool) []string {
	var names []string
	var name []byte
	quoted := false
	for i := 0; i < len(arg); i++ {
		switch c := arg[i]; {
		case quoted && strings.HasPrefix(arg[i:], `""`):
			name = append(name, c)
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && c == '.':
			names, name = append(names, string(name)), nil
		case !quoted && fold && c >= 'A' && c <= 'Z':
			name = append(name, c|0x20)
		default:
			name = append(name, c)
		}
	}
	return append(names, string(name))
}
