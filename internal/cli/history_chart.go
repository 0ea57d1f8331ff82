package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/job/history"
)

const (
	chartHeight = 4
	// minCharted is the fewest transactions that a chart says more about than their list does.
	minCharted = 5
)

var eighths = []rune(" ▁▂▃▄▅▆▇█")

// rowChart draws the rows changed over time. It sees each transaction once, and does not know
// how far they will go, so a column's span doubles whenever they outgrow the width.
type rowChart struct {
	width       int
	first, last time.Time
	span        time.Duration
	columns     []chartColumn
	count       int
}

type chartColumn struct {
	rows int64
	// most is the rows of the transaction xid, which changed more than any other.
	most int64
	xid  uint32
	// empties says that a table was dropped or truncated, whose rows are not counted.
	empties bool
}

func (c *chartColumn) add(other chartColumn) {
	c.rows, c.empties = c.rows+other.rows, c.empties || other.empties
	if other.most > c.most {
		c.most, c.xid = other.most, other.xid
	}
}

func newRowChart(terminalWidth int) *rowChart {
	return &rowChart{width: min(max(terminalWidth-stripMargin-1, minStrip), maxStrip), span: time.Microsecond}
}

func (c *rowChart) add(t *history.Transaction) {
	c.count++
	if c.count == 1 {
		c.first = t.Time
	}
	if t.Time.After(c.last) {
		c.last = t.Time
	}
	// A clock may step back.
	since := max(t.Time.Sub(c.first), 0)
	for since/c.span >= time.Duration(c.width) {
		c.halve()
	}
	own := chartColumn{xid: t.XID}
	for _, change := range t.Changes {
		own.rows, own.empties = own.rows+change.Rows(), own.empties || change.Empties()
	}
	own.most = own.rows
	for len(c.columns) <= int(since/c.span) {
		c.columns = append(c.columns, chartColumn{})
	}
	c.columns[since/c.span].add(own)
}

func (c *rowChart) halve() {
	halved := make([]chartColumn, (len(c.columns)+1)/2)
	for i, column := range c.columns {
		halved[i/2].add(column)
	}
	c.columns, c.span = halved, 2*c.span
}

// lines returns none if there is too little to draw.
func (c *rowChart) lines(showTime func(time.Time) string) []string {
	var all chartColumn
	var peak int64
	for _, column := range c.columns {
		all.add(column)
		peak = max(peak, column.rows)
	}
	if c.count < minCharted || len(c.columns) < 2 || peak == 0 {
		return nil
	}
	lines := []string{""}
	add := func(label, text string) {
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%*s %s", stripMargin-1, label, text), " "))
	}
	for level, label := range [chartHeight]string{0: grouped(peak), chartHeight - 1: "rows"} {
		add(label, c.bars(peak, chartHeight-1-level))
	}
	marks, legend := slices.Repeat([]rune{'─'}, len(c.columns)), fmt.Sprintf("▲ transaction %d, with %s", all.xid, counted(all.most, "row", "rows"))
	for i, column := range c.columns {
		if column.xid == all.xid {
			marks[i] = '▲'
		} else if column.empties {
			marks[i] = '×'
		}
	}
	if slices.Contains(marks, '×') {
		legend += "  × a table is dropped or truncated"
	}
	add("", string(marks))
	from := showTime(c.first.Truncate(time.Second))
	add("", fmt.Sprintf("%s %*s", from, max(len(marks)-len(from)-1, 0), showTime(c.last.Truncate(time.Second))))
	add("", legend)
	return lines
}

// bars draws one line of them, counting from the lowest. Any row at all shows.
func (c *rowChart) bars(peak int64, level int) string {
	const steps = 8
	row := make([]rune, len(c.columns))
	for i, column := range c.columns {
		height := int((column.rows*chartHeight*steps + peak - 1) / peak)
		row[i] = eighths[min(max(height-level*steps, 0), steps)]
	}
	return string(row)
}
