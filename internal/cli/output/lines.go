package output

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/job/export"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/sql/copyout"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// lines prints the formats in which each row stands alone.
type lines struct {
	out     *buffer
	encoder conn.RowEncoder
}

// newDelimited prints what COPY ... TO STDOUT does: as text, or as CSV with a header.
func (w *Writer) newDelimited(columns []conn.Column, style *types.Style) (result, error) {
	encoder, err := export.NewCopyEncoder(w.copyOptions(), columns, style)
	if err != nil {
		return nil, err
	}
	return lines{&w.out, encoder}, w.out.commit(encoder.AppendHeader(w.out.pending))
}

func (w *Writer) copyOptions() copyout.Options {
	options := copyout.Defaults(copyout.Text)
	if w.format == CSV {
		options = copyout.Defaults(copyout.CSV)
	}
	options.Header, options.Spreadsheet = w.format == CSV, w.Spreadsheet
	return options
}

// Encodes implements conn.EncodingSink.
func (w *Writer) Encodes() bool { return w.format == CSV || w.format == Copy || w.format == JSONL }

// NewEncoder implements conn.EncodingSink.
func (w *Writer) NewEncoder(columns []conn.Column, style *types.Style) (conn.RowEncoder, error) {
	if w.format == JSONL {
		return export.NewJSONEncoder(columns, style)
	}
	return export.NewCopyEncoder(w.copyOptions(), columns, style)
}

// Encoded implements conn.EncodingSink.
func (w *Writer) Encoded(row []byte) error { return w.CopyData(row) }

func (w *Writer) newJSONL(columns []conn.Column, style *types.Style) (result, error) {
	uses := map[string]int{}
	for _, column := range columns {
		uses[column.Name]++
		if uses[column.Name] == 2 {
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
