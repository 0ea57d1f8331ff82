package output

import (
	"bytes"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/cli/screen"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/sql/changeout"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

const (
	// shownBytes is as much of a value as a line shows, of which contextBytes come before the first difference.
	shownBytes   = 120
	contextBytes = 24
	numeric      = 'N'
	boolean      = 'B'
)

// changedLines prints a line for each change. An update has the primary key and the columns that differ.
type changedLines struct {
	style    *types.Style
	showTime func(time.Time) string
	table    string
	columns  []shownColumn
	batch    *changes.Batch

	commit   []byte
	commitAt walrecord.LSN
	// old and new are the two texts of a column, in UTF-8.
	old, new, stored []byte
}

type shownColumn struct {
	index   int
	label   string
	printer types.Printer
	isKey   bool
	isBare  bool
}

// ChangedColumns returns the Format of changes for a terminal.
func ChangedColumns(showTime func(time.Time) string) changeout.Format {
	return func(table *changes.Table, style *types.Style) (changeout.Lines, error) {
		style.OpaqueAsBytes = true
		l := &changedLines{style: style, showTime: showTime}
		l.table, _ = screen.Line(table.Database + "." + types.QuoteIdentifier(table.Schema) + "." + types.QuoteIdentifier(table.Name))
		key := primaryKey(table.Relation)
		for i, c := range table.Columns {
			if c.Type == nil {
				continue
			}
			printer, err := c.Type.Printer(style)
			if err != nil {
				return nil, err
			}
			label, _ := screen.Line(types.QuoteIdentifier(style.Encoding.Display(c.Name)))
			isBare := c.Type.Category == numeric || c.Type.Category == boolean
			l.columns = append(l.columns, shownColumn{i, label, printer, key[c.Number], isBare})
		}
		return l, nil
	}
}

// primaryKey returns the numbers of its columns. A table without one is known by its first column.
func primaryKey(table *catalog.Relation) map[int]bool {
	indexes, _ := table.Indexes() // The key only helps the reader.
	for _, index := range indexes {
		if index.Primary {
			key := map[int]bool{}
			for _, k := range index.Keys {
				key[k.Column] = true
			}
			return key
		}
	}
	return map[int]bool{1: true}
}

func (l *changedLines) Use(b *changes.Batch) { l.batch = b }

func (l *changedLines) Append(dst []byte, row uint16) (_ []byte, err error) {
	c := &l.batch.Changes[row]
	if c.LSN != l.commitAt {
		l.commit = append(append(l.commit[:0], l.showTime(c.Time.Truncate(time.Second))...), "  "...)
		l.commit, l.commitAt = append(strconv.AppendUint(l.commit, uint64(c.XID), 10), "  "...), c.LSN
	}
	dst = append(append(dst, l.commit...), c.Operation.String()...)
	dst = append(append(dst, "  "...), l.table...)
	for i := range l.columns {
		if dst, err = l.appendColumn(dst, &l.columns[i], c.Operation, row); err != nil {
			return nil, err
		}
	}
	return append(dst, '\n'), nil
}

func (l *changedLines) appendColumn(dst []byte, c *shownColumn, operation changes.Operation, row uint16) (_ []byte, err error) {
	before, after := l.batch.Old[c.index], l.batch.New[c.index]
	switch operation {
	case changes.Insert:
		before = after
	case changes.Delete:
		after = before
	}
	isSame := isStoredAlike(before.Element(row), after.Element(row))
	if isSame && operation == changes.Update && !c.isKey {
		return dst, nil
	}
	if l.old, err = l.text(l.old[:0], c, before, row); err != nil {
		return nil, err
	}
	dst = append(append(dst, "  "...), c.label...)
	if isSame {
		return c.appendValue(append(dst, '='), l.old, before.IsNull(row), 0), nil
	}
	if l.new, err = l.text(l.new[:0], c, after, row); err != nil {
		return nil, err
	}
	from := 0
	if max(len(l.old), len(l.new)) > shownBytes {
		for from < min(len(l.old), len(l.new)) && l.old[from] == l.new[from] {
			from++
		}
		from = max(from-contextBytes, 0)
	}
	dst = c.appendValue(append(dst, ": "...), l.old, before.IsNull(row), from)
	return c.appendValue(append(dst, " -> "...), l.new, after.IsNull(row), from), nil
}

func isStoredAlike(a, b types.Element) bool {
	return a.Null == b.Null && (a.Null || a.Word == b.Word && bytes.Equal(a.Bytes, b.Bytes))
}

func (l *changedLines) text(dst []byte, c *shownColumn, values *batch.Vector, row uint16) (_ []byte, err error) {
	if values.IsNull(row) {
		return dst, nil
	}
	if l.stored, err = c.printer(l.stored[:0], values.Datum(row)); err != nil {
		return nil, err
	}
	return l.style.Encoding.ToUTF8(dst, l.stored)
}

// appendValue shows a text from about an offset on, as a literal. Dots outside its quotes stand for what is left out.
func (c *shownColumn) appendValue(dst, text []byte, isNull bool, from int) []byte {
	if isNull {
		return append(dst, "NULL"...)
	}
	from, to := runeStart(text, from), runeStart(text, min(from+shownBytes, len(text)))
	if from > 0 {
		dst = append(dst, "..."...)
	}
	if c.isBare {
		dst, _ = screen.AppendLine(dst, text[from:to])
	} else {
		quoted := bytes.ReplaceAll(text[from:to], []byte("'"), []byte("''"))
		dst, _ = screen.AppendLine(append(dst, '\''), quoted)
		dst = append(dst, '\'')
	}
	if to < len(text) {
		dst = append(dst, "..."...)
	}
	return dst
}

func runeStart(text []byte, at int) int {
	for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}
