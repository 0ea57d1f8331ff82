package ddl

import (
	"strconv"
	"strings"
)

// OneLine escapes control characters, since a line break would end a comment and let the rest run.
func OneLine(text string) string {
	var safe []byte
	for _, c := range []byte(text) {
		if c < ' ' || c == 0x7f {
			safe = append(safe, strings.Trim(strconv.QuoteRune(rune(c)), "'")...)
		} else {
			safe = append(safe, c)
		}
	}
	return string(safe)
}

// DollarQuoted returns a literal whose delimiter is nowhere in the text, which may have any name in it.
func DollarQuoted(text string) string {
	tag := "$sql"
	for strings.Contains(text, tag) {
		tag += "_"
	}
	return tag + "$" + text + tag + "$"
}
