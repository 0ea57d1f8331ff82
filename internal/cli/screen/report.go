package screen

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// maxFieldBytes clips a message that quotes a huge value, or the rest of a script after an open quote.
	maxFieldBytes = 2000
	// contextBytes is how much of a long line is shown on each side of the caret.
	contextBytes = 60
)

// Report lays out an error or a warning as psql does. sql is the text that e.Position refers to.
func Report(severity string, e *sqlstate.Error, sql string) string {
	var report strings.Builder
	field := func(label, text string) {
		if text != "" {
			report.WriteString(label + ":  " + Text(clipEnd(text, maxFieldBytes)) + "\n")
		}
	}
	field(e.Severity(severity), string(e.Code)+": "+e.Message)
	if e.Position > 0 && sql != "" {
		report.WriteString(pointAt(sql, min(e.Position-1, len(sql))))
	}
	field("DETAIL", e.Detail)
	field("HINT", e.Hint)
	field("CONTEXT", e.Where)
	return report.String()
}

// pointAt shows the line that holds a byte offset, with a caret below it.
func pointAt(sql string, offset int) string {
	number := 1 + strings.Count(sql[:offset], "\n")
	before := sql[strings.LastIndexByte(sql[:offset], '\n')+1 : offset]
	after, _, _ := strings.Cut(sql[offset:], "\n")
	after = strings.TrimSuffix(after, "\r")
	before, width := Line(fmt.Sprintf("LINE %d: %s", number, strings.ReplaceAll(clipStart(before, contextBytes), "\t", " ")))
	after, _ = Line(strings.ReplaceAll(clipEnd(after, contextBytes), "\t", " "))
	return before + after + "\n" + strings.Repeat(" ", width) + "^\n"
}

func clipEnd(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:runeStart(text, limit)] + "..."
}

func clipStart(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return "..." + text[runeStart(text, len(text)-limit):]
}

func runeStart(text string, offset int) int {
	for lowest := max(offset-utf8.UTFMax, 0); offset > lowest && !utf8.RuneStart(text[offset]); {
		offset--
	}
	return offset
}
