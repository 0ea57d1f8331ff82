package output

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/cli/screen"
)

// cells is a sequence of values, escaped for the screen and cut into lines.
type cells struct {
	text  []byte
	lines []cellLine
	// ends holds, for each cell, the index after its last line.
	ends []int
}

// cellLine is a range of cells.text.
type cellLine struct{ start, end, width int }

// add appends a cell and returns the width of its widest line.
func (c *cells) add(value []byte) (widest int) {
	for more := true; more; {
		var raw []byte
		raw, value, more = bytes.Cut(value, []byte("\n"))
		line := cellLine{start: len(c.text)}
		c.text, line.width = screen.AppendLine(c.text, raw)
		line.end = len(c.text)
		c.lines = append(c.lines, line)
		widest = max(widest, line.width)
	}
	c.ends = append(c.ends, len(c.lines))
	return widest
}

// line returns line n of a cell, which is empty past the last, and how many lines are left, counting it.
func (c *cells) line(cell, n int) (text []byte, width, left int) {
	if cell > 0 {
		n += c.ends[cell-1]
	}
	if n >= c.ends[cell] {
		return nil, 0, 0
	}
	line := c.lines[n]
	return c.text[line.start:line.end], line.width, c.ends[cell] - n
}

func (c *cells) reset() { c.text, c.lines, c.ends = c.text[:0], c.lines[:0], c.ends[:0] }
