package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/value/types"
)

// listTables prints the tables, one row each.
func listTables(out *output.Writer, tables []tableReport, withIndexes bool) error {
	headings := []output.Heading{{Name: "schema"}, {Name: "name"}, {Name: "kind"}, {Name: "size"}, {Name: "estimated rows", IsNumber: true}}
	if withIndexes {
		headings = append(headings, output.Heading{Name: "indexes"})
	}
	var rows [][]string
	for _, table := range tables {
		var estimate string
		if table.EstimatedRows != nil {
			estimate = strconv.FormatInt(*table.EstimatedRows, 10)
		}
		var indexes []string
		for _, index := range table.Indexes {
			indexes = append(indexes, index.text())
		}
		row := []string{table.Schema, table.Name, table.Kind, table.sizeText(), estimate, strings.Join(indexes, "\n")}
		rows = append(rows, row[:len(headings)])
	}
	return out.List(headings, rows)
}

// explainAbsences follows a list of tables with a line for each whose rows are elsewhere.
func explainAbsences(out *output.Writer, tables []tableReport) error {
	var lines []string
	for _, t := range tables {
		if t.RowsElsewhere != "" {
			lines = append(lines, fmt.Sprintf("%s.%s cannot be read in full: %s.", types.QuoteIdentifier(t.Schema), types.QuoteIdentifier(t.Name), t.RowsElsewhere))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return out.Say(append(lines, "")...)
}

// sizeText covers the table's own rows and its TOAST table.
func (t tableReport) sizeText() string {
	switch {
	case t.Error != "":
		return "unreadable"
	case t.RowsElsewhere != "":
		return "rows elsewhere"
	case t.Bytes == nil:
		return ""
	case t.ToastBytes == nil:
		return sizeText(*t.Bytes)
	}
	return sizeText(*t.Bytes + *t.ToastBytes)
}

// sizeText moves to the next unit where pg_size_pretty does.
func sizeText(size int64) string {
	units := []string{"bytes", "kB", "MB", "GB", "TB"}
	scaled := float64(size)
	for ; scaled >= 10*1024 && len(units) > 1; units = units[1:] {
		scaled /= 1024
	}
	return fmt.Sprintf("%d %s", int64(scaled+0.5), units[0])
}

func (i indexReport) text() string {
	columns := make([]string, len(i.Columns))
	for n, name := range i.Columns {
		columns[n] = types.QuoteIdentifier(name)
		if name == "" {
			columns[n] = "<expression>"
		}
	}
	text := fmt.Sprintf("%s: %s (%s)", i.Name, i.Method, strings.Join(columns, ", "))
	for _, note := range []struct {
		applies bool
		text    string
	}{
		{i.Primary, "primary key"}, {i.Unique && !i.Primary, "unique"},
		{i.Partial, "partial"}, {!i.Valid, "invalid"}, {i.Error != "", "unreadable"},
	} {
		if note.applies {
			text += ", " + note.text
		}
	}
	return text
}
