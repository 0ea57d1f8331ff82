package deparse

import "strings"

// lineBreak stands for a new line until the text is whole, since spaces before
// one are dropped, and those before a newline in a literal are not. No name or value can hold it.
const lineBreak = "\x00"

const (
	// queryStep is how far each query is indented, and smallStep the items within one.
	queryStep = 8
	smallStep = 4
	// Beyond indentLimit, indentation grows slowly and wraps around.
	indentLimit = 40
)

// layout is the current indentation.
type layout struct {
	indent int
	// oneLine is set where PostgreSQL does not break a CASE into lines.
	oneLine bool
}

// lineAt starts a line at an indentation.
func lineAt(indent, extra int) string {
	if indent >= indentLimit {
		indent = (indent - indentLimit) / smallStep % indentLimit
	}
	return lineBreak + strings.Repeat(" ", max(indent, 0)+extra)
}

// line starts a line at the current indentation.
func (l *layout) line() string {
	if l.oneLine {
		return " "
	}
	return lineAt(l.indent, 0)
}

// clause starts a line that hangs to the left of a query's contents.
func (l *layout) clause(extra int) string { return lineAt(l.indent-queryStep, extra) }

// onNewLine puts an item of a list on a line of its own, unless it starts one itself.
func (l *layout) onNewLine(item string) string {
	if strings.HasPrefix(item, lineBreak) {
		return item
	}
	return l.clause(smallStep) + item
}

// indented prints something further to the right.
func (l *layout) indented(step int, show func() string) string {
	l.indent += step
	defer func() { l.indent -= step }()
	return show()
}

func breakLines(text string) string {
	lines := strings.Split(text, lineBreak)
	for i := range len(lines) - 1 {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.Join(lines, "\n")
}
