package output

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/export"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/sql/copyout"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// lines prints the formats in which each row stands alone.
type lines struct {
	out     *buffer
	encoder export.RowEncoder
}

// newDelimited prints what COPY ... TO STDOUT does: as text, or as CSV with a header.
func (w *Writer) newDelimited(format copyout.Format, columns []conn.Column, style *types.Style) (result, error) {
	options := copyout.Defaults(format)
	options.Header, options.Spreadsheet = format == copyout.CSV, w.Spreadsheet
	encoder, err := export.NewCopyEncoder(options, columns, style)
	if err != nil {
		return nil, err
	}
	return lines{&w.out, encoder}, w.out.commit(encoder.AppendHeader(w.out.pending))
}

func (w *Writer) newJSONL(columns []conn.Column, style *types.Style) (result, error) {
	uses := map[string]int{}
	for _, column := range columns {
		if uses[column.Name]++; uses[column.Name] == 2 {
			w.warn(sqlstate.Errorf(sqlstate.Warning, "several columns are named %q, and most JSON readers keep only the last",
				style.Encoding.Display(column.Name)).WithHint("Name them apart with AS."))
		}
	}
	encoder, err := export.NewJSONEncoder(columns, style)
	return lines{&w.out, encoder}, err
}

func (l lines) add(rows *batch.Batch) error {
	for _, row := range rows.Rows {
		line, err := l.encoder.AppendRow(l.out.pending, rows.Columns, row)
		if err == nil {
			err = l.out.commit(line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (lines) finish() error { return nil }
