// Package screen makes text from a database safe to show on a terminal, and measures it.
package screen

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

const tabWidth = 8

// widths ignores the locale, so that output does not depend on it.
var widths = runewidth.Condition{StrictEmojiNeutral: true}

// AppendLine appends one line as psql shows it: tabs become spaces, and control characters and bytes
// that are not UTF-8 become escapes. Unlike in psql, so does invisible formatting. It also returns the columns taken.
func AppendLine(dst, line []byte) (extended []byte, width int) {
	first := len(dst)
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
			dst = fmt.Appendf(dst, `\x%02X`, line[0])
		case isHidden(r, dst[first:], line[size:]):
			dst = appendEscape(dst, r)
		default:
			dst, line, width = append(dst, line[:size]...), line[size:], width+widths.RuneWidth(r)
			continue
		}
		line, width = line[size:], width+len(dst)-start
	}
	return dst, width
}

func appendEscape(dst []byte, r rune) []byte {
	if r > math.MaxUint16 {
		return fmt.Appendf(dst, `\U%08X`, r)
	}
	return fmt.Appendf(dst, `\u%04X`, r)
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
