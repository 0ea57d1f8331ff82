package output

import (
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/sql/copyout"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// delimited prints what COPY ... TO STDOUT does: as text, or as CSV with a header.
type delimited struct {
	out     *buffer
	encoder *copyout.Encoder
}

func newDelimited(out *buffer, format copyout.Format, columns []conn.Column, style *types.Style) (result, error) {
	options := copyout.Defaults(format)
	options.Header = format == copyout.CSV
	names, columnTypes := make([]string, len(columns)), make([]*types.Type, len(columns))
	for i, column := range columns {
		names[i], columnTypes[i] = column.Name, column.Type
	}
	encoder, err := copyout.New(options, names, columnTypes, style)
	if err != nil {
		return nil, err
	}
	return delimited{out, encoder}, out.commit(encoder.AppendHeader(out.pending))
}

func (d delimited) add(rows *batch.Batch) error {
	for _, row := range rows.Rows {
		line, err := d.encoder.AppendRow(d.out.pending, rows.Columns, row)
		if err == nil {
			err = d.out.commit(line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (delimited) finish() error { return nil }
