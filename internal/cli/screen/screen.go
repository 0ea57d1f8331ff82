// Package screen makes text from a database safe to show on a terminal, and measures it.
package screen

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

const tabWidth = 8

// widths ignores the locale, so that output does not depend on it.
var widths = runewidth.Condition{StrictEmojiNeutral: true}

// AppendLine appends one line as psql shows it: tabs become spaces, and control
// characters and bytes that are not UTF-8 become escapes. It also returns the columns taken.
func AppendLine(dst, line []byte) (extended []byte, width int) {
	for len(line) > 0 {
		plain := 0
		for plain < len(line) && line[plain]-' ' <= '~'-' ' {
			plain++
		}
		dst, line, width = append(dst, line[:plain]...), line[plain:], width+plain
		if len(line) == 0 {
			break
		}
		start := len(dst)
		r, size := utf8.DecodeRune(line)
		switch {
		case r == '\t':
			dst = AppendRepeat(dst, ' ', tabWidth-width%tabWidth)
		case r == '\r':
			dst = append(dst, `\r`...)
		case size == 1:
			dst = appendHex(append(dst, `\x`...), line[0])
		case unicode.IsControl(r):
			dst = appendHex(append(dst, `\u00`...), byte(r))
		default:
			dst, line, width = append(dst, line[:size]...), line[size:], width+widths.RuneWidth(r)
			continue
		}
		line, width = line[size:], width+len(dst)-start
	}
	return dst, width
}

func appendHex(dst []byte, b byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(dst, digits[b>>4], digits[b&15])
}

// Line is AppendLine for a string.
func Line(text string) (shown string, width int) {
	escaped, width := AppendLine(nil, []byte(text))
	return string(escaped), width
}

// Text escapes each line of text, and drops blank space at its end.
func Text(text string) string {
	lines := strings.Split(strings.TrimRight(text, " \n"), "\n")
	for i, line := range lines {
		lines[i], _ = Line(line)
	}
	return strings.Join(lines, "\n")
}

// AppendRepeat appends n copies of c, or nothing if n is negative.
func AppendRepeat(dst []byte, c byte, n int) []byte {
	for range n {
		dst = append(dst, c)
	}
	return dst
}
