package differential

import (
	"context"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Query runs statements in pgsift, and returns the last result as a server would send it.
func Query(ctx context.Context, c *conn.Conn, sql string) (pgtest.Result, error) {
	var sink Recorder
	err := c.Exec(ctx, sql, &sink)
	return sink.Result, err
}

// Recorder is a conn.Sink that keeps the last result, and every tag and warning.
type Recorder struct {
	Result   pgtest.Result
	Tags     []string
	Warnings []*sqlstate.Error

	printers []types.Printer
}

// Begin starts a new result.
func (r *Recorder) Begin(columns []conn.Column, style *types.Style) error {
	r.Result, r.printers = pgtest.Result{}, nil
	for _, column := range columns {
		printer, err := column.Type.Printer(style)
		if err != nil {
			return err
		}
		r.printers = append(r.printers, printer)
		r.Result.Names = append(r.Result.Names, column.Name)
		r.Result.TypeOIDs = append(r.Result.TypeOIDs, uint32(column.Type.Base().OID))
	}
	return nil
}

// Rows prints a batch.
func (r *Recorder) Rows(b *batch.Batch) error {
	for _, row := range b.Rows {
		values := make([]*string, len(r.printers))
		for i, printer := range r.printers {
			if !b.Columns[i].IsNull(row) {
				text, err := printer(nil, b.Columns[i].Datum(row))
				if err != nil {
					return err
				}
				values[i] = new(string(text))
			}
		}
		r.Result.Rows = append(r.Result.Rows, values)
	}
	return nil
}

// End keeps a command tag.
func (r *Recorder) End(tag string) error {
	r.Tags = append(r.Tags, tag)
	return nil
}

// Warn keeps a warning.
func (r *Recorder) Warn(warning *sqlstate.Error) { r.Warnings = append(r.Warnings, warning) }
