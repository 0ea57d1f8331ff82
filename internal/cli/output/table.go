package output

import (
	"fmt"

	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/transfer"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// The first rows are held back to measure the columns, up to these limits. A
// wider value that comes later pushes the rest of its own row to the right.
const (
	maxHeldRows      = 10_000
	maxHeldTextBytes = 4 << 20
	maxHeldLines     = 200_000
)

// longCell is the size from which a cell is charged to the pool.
const longCell = 1 << 10

// table is psql's aligned format.
type table struct {
	out      *buffer
	pool     *memctx.Pool
	expanded bool
	columns  []tableColumn
	names    cells
	record   widths

	held     cells
	heldRows int
	// measured is set once the widths are fixed and rows are no longer held.
	measured    bool
	printedRows int64
	value       []byte
}

type tableColumn struct {
	print      types.Printer
	alignRight bool
	widths
}

type widths struct{ nameWidth, valueWidth int }

func (w widths) width() int { return max(w.nameWidth, w.valueWidth) }

func newTable(out *buffer, columns []conn.Column, style *types.Style, expanded bool) (*table, error) {
	t := &table{out: out, pool: style.Pool, expanded: expanded}
	for _, column := range columns {
		printer, err := transfer.NewLink(style.Encoding, nil).Printer(column.Type, style, false)
		if err != nil {
			return nil, err
		}
		kind := column.Type.Kind
		t.columns = append(t.columns, tableColumn{
			print:      printer,
			alignRight: kind.IsNumber() || kind == types.ObjectID || kind == types.XID || kind == types.FullXID || kind == types.Money,
			widths:     widths{nameWidth: t.names.add([]byte(style.Encoding.Display(column.Name)))},
		})
	}
	return t, nil
}

func (t *table) add(rows *batch.Batch) (err error) {
	for _, row := range rows.Rows {
		for i := range t.columns {
			column := &t.columns[i]
			t.value = t.value[:0]
			if vector := rows.Columns[i]; !vector.IsNull(row) {
				if t.value, err = column.print(t.value, vector.Datum(row)); err != nil {
					return err
				}
			}
			if len(t.value) > longCell {
				if err := t.held.reserve(t.value, t.pool); err != nil {
					return err
				}
			}
			if width := t.held.add(t.value); !t.measured {
				column.valueWidth = max(column.valueWidth, width)
			}
		}
		t.heldRows++
		if t.measured || t.heldRows >= maxHeldRows || len(t.held.text) >= maxHeldTextBytes || len(t.held.lines) >= maxHeldLines {
			if err := t.printHeld(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *table) printHeld() error {
	switch {
	case t.measured:
	case t.expanded:
		t.record = t.measureRecord()
	default:
		t.out.pending = t.appendHeader(t.out.pending)
	}
	t.measured = true
	for row := range t.heldRows {
		t.printedRows++
		printRow := t.printAligned
		if t.expanded {
			printRow = t.printRecord
		}
		if err := printRow(row * len(t.columns)); err != nil {
			return err
		}
	}
	t.held.reset()
	t.heldRows = 0
	return nil
}

func (t *table) finish() error {
	if err := t.printHeld(); err != nil {
		return err
	}
	footer := t.out.pending
	switch {
	case t.expanded && t.printedRows > 0 && len(t.columns) > 0:
	case t.printedRows == 1:
		footer = append(footer, "(1 row)\n"...)
	default:
		footer = fmt.Appendf(footer, "(%d rows)\n", t.printedRows)
	}
	return t.out.commit(append(footer, '\n'))
}
