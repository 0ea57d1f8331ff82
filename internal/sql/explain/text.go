package explain

import (
	"fmt"
	"math"
	"strings"

	"github.com/pgsift/pgsift/internal/sql/exec"
)

func (d *describer) text(root *item, summary []property) []string {
	return append(d.appendText(nil, root, "", ""), propertyLines("", summary)...)
}

func (d *describer) appendText(lines []string, it *item, indent, arrow string) []string {
	each, total, loops := d.workDone(it)
	if it.label != "" {
		lines, indent = append(lines, indent+it.label), indent+"  "
	}
	title := indent + arrow + it.title
	if d.Costs {
		title += fmt.Sprintf("  (cost=0.00..%.2f rows=%.0f width=%d)", it.step.Cost, math.Ceil(it.rows()), it.width)
	}
	if total != nil {
		title += " (" + d.actual(total, loops) + ")"
	} else if d.Profile != nil {
		title += " (never executed)"
	}
	indent += strings.Repeat(" ", len(arrow)+2)
	lines = append(append(lines, title), propertyLines(indent, it.details)...)
	lines = append(lines, propertyLines(indent, it.workOf(total))...)
	for number, c := range each {
		if c != nil {
			lines = append(lines, indent+participantName(number)+":  "+d.actual(c, 1))
			lines = append(lines, propertyLines(indent+"  ", it.workOf(c))...)
		}
	}
	for _, child := range it.children {
		lines = d.appendText(lines, child, indent, "->  ")
	}
	return lines
}

func (it *item) workOf(c *exec.Counters) []property {
	if it.work == nil || c == nil {
		return nil
	}
	return it.work(c)
}

func participantName(number int) string {
	if number == 0 {
		return "Leader"
	}
	return fmt.Sprint("Worker ", number-1)
}

// actual gives rows for each loop, as PostgreSQL does. Each participant is a loop.
func (d *describer) actual(c *exec.Counters, loops int) string {
	rows := fmt.Sprintf("rows=%.2f loops=%d", float64(c.Rows)/float64(loops), loops)
	if !d.Timing {
		return "actual " + rows
	}
	return fmt.Sprintf("actual time=%.3f %s", c.Time.Seconds()*1000, rows)
}

func propertyLines(indent string, properties []property) (lines []string) {
	for i, p := range properties {
		value := p.text + p.unit + strings.Join(p.list, ", ")
		switch p.name {
		case exactBlocks:
			lines = append(lines, indent+"Heap Blocks: exact="+value)
		case lossyBlocks:
			if value != "0" {
				lines[len(lines)-1] += " lossy=" + value
			}
		case "Sort Space Used":
			lines[len(lines)-1] += "  " + properties[i+1].text + ": " + value
		case "Sort Space Type":
		default:
			lines = append(lines, indent+p.name+": "+value)
		}
	}
	return lines
}
