package output

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/cli/screen"
	"github.com/pgsift/pgsift/memctx"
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

// reserve makes room for a long cell.
func (c *cells) reserve(value []byte, pool *memctx.Pool) (err error) {
	const longestEscape, tabWidth = len(`\xFF`), 8
	size, lines := 0, 1
	for _, b := range value {
		switch {
		case b == '\n':
			lines++
		case b == '\t':
			size += tabWidth
		case b < ' ' || b > '~':
			size += longestEscape
		default:
			size++
		}
	}
	if c.text, err = memctx.Grow(pool, c.text, size); err != nil {
		return err
	}
	c.lines, err = memctx.Grow(pool, c.lines, lines)
	return err
}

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
