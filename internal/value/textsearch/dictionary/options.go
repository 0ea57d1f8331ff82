package dictionary

import (
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Option is one of a dictionary's, or of ts_headline's.
type Option struct {
	// Name is in lower case.
	Name, Value string
}

const spaces = " \t\n\v\f\r"

// ParseOptions reads a list such as StartSel = '<em>', MaxWords=5.
func ParseOptions(text string) (options []Option, _ error) {
	for rest := strings.TrimLeft(text, spaces+","); rest != ""; rest = strings.TrimLeft(rest, spaces+",") {
		name, after, closed := cutOptionName(rest)
		after, assigns := strings.CutPrefix(strings.TrimLeft(after, spaces), "=")
		after = strings.TrimLeft(after, spaces)
		var value string
		closed = closed && assigns && after != ""
		if closed {
			value, rest, closed = cutOptionValue(after)
		}
		if !closed {
			return nil, sqlstate.Errorf(sqlstate.SyntaxError, `invalid parameter list format: "%s"`, text)
		}
		options = append(options, Option{strings.ToLower(name), value})
	}
	return options, nil
}

func cutOptionName(text string) (name, rest string, closed bool) {
	if text[0] == '"' {
		return cutQuoted(text, `"`)
	}
	name, rest = cutBare(text, "=")
	return name, rest, true
}

func cutOptionValue(text string) (value, rest string, closed bool) {
	switch {
	case text[0] == '"':
		return cutQuoted(text, `"`)
	case text[0] == '\'' || strings.HasPrefix(text, "E'"):
		return cutQuoted(strings.TrimPrefix(text, "E"), `'\`)
	}
	value, rest = cutBare(text, ",")
	if n, err := strconv.ParseInt(value, 10, 32); err == nil {
		value = strconv.FormatInt(n, 10)
	}
	return value, rest, true
}

// cutBare takes the first character, whatever it is.
func cutBare(text, stop string) (word, rest string) {
	end := strings.IndexAny(text[1:], spaces+stop)
	if end < 0 {
		return text, ""
	}
	return text[:1+end], text[1+end:]
}

// cutQuoted reads up to the quote that the text starts with. Each of doubled stands for itself when it is written twice.
func cutQuoted(text, doubled string) (inside, rest string, closed bool) {
	var b strings.Builder
	for at := 1; at < len(text); at++ {
		c := text[at]
		if at+1 < len(text) && text[at+1] == c && strings.IndexByte(doubled, c) >= 0 {
			at++
		} else if c == text[0] {
			return b.String(), text[at+1:], true
		}
		b.WriteByte(c)
	}
	return "", "", false
}
