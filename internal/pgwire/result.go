package pgwire

import (
	"encoding/binary"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/transfer"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// maxRowBytes is the longest message that clients take.
const maxRowBytes = 1<<30 - 1

var errLongRow = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a row's text is longer than 1 GB").WithHint("Select its columns one at a time.")

// result is a session's state as a conn.CopySink.
type result struct {
	// describes is set if rows need a description first, as in the simple protocol.
	describes      bool
	copying, ended bool
	rows           dataRows
}

// dataRows prints rows as DataRow messages.
type dataRows struct {
	// printers has nil for a column whose stored bytes go as they are.
	printers []types.Printer
	style    *types.Style
}

func (d *dataRows) prepare(link transfer.Link, columns []conn.Column, style *types.Style) (err error) {
	d.printers, d.style = d.printers[:0], style
	for _, column := range columns {
		var printer types.Printer
		if !transfer.IsText(column.Type) || link.Converts() {
			if printer, err = link.Printer(column.Type, style, column.Binary); err != nil {
				return err
			}
		}
		d.printers = append(d.printers, printer)
	}
	return nil
}

func (d *dataRows) AppendRow(dst []byte, columns []*batch.Vector, row uint16) (_ []byte, err error) {
	dst, start := beginMessage(dst, 'D')
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(d.printers)))
	for i, printer := range d.printers {
		if dst, err = transfer.AppendCounted(dst, printer, columns[i], row, d.style); err != nil {
			return nil, err
		}
	}
	if len(dst)-start > maxRowBytes {
		return nil, errLongRow
	}
	return endMessage(dst, start), nil
}

func formatCode(isBinary bool) uint16 {
	if isBinary {
		return pgproto3.BinaryFormat
	}
	return pgproto3.TextFormat
}

func (c *session) sendDescription(columns []conn.Column) (err error) {
	out, start := beginMessage(c.pending, 'T')
	out = binary.BigEndian.AppendUint16(out, uint16(len(columns)))
	for _, column := range columns {
		if out, err = c.conn.Link().AppendText(out, []byte(column.Name)); err != nil {
			return err
		}
		out = binary.BigEndian.AppendUint32(append(out, 0), uint32(column.Table))
		out = binary.BigEndian.AppendUint16(out, uint16(column.Number))
		out = binary.BigEndian.AppendUint32(out, uint32(column.Type.OID))
		out = binary.BigEndian.AppendUint16(out, uint16(column.Type.Length))
		out = binary.BigEndian.AppendUint32(out, uint32(column.Modifier))
		out = binary.BigEndian.AppendUint16(out, formatCode(column.Binary))
	}
	c.pending = endMessage(out, start)
	return nil
}

func (c *session) Begin(columns []conn.Column, style *types.Style) error {
	if err := c.rows.prepare(c.conn.Link(), columns, style); err != nil || !c.describes {
		return err
	}
	return c.sendDescription(columns)
}

func (c *session) Rows(rows *batch.Batch) error {
	for _, row := range rows.Rows {
		out, err := c.rows.AppendRow(c.pending, rows.Columns, row)
		if err == nil {
			err = c.commit(out)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (*session) Encodes() bool { return true }

func (c *session) NewEncoder(columns []conn.Column, style *types.Style) (conn.RowEncoder, error) {
	encoder := new(dataRows)
	return encoder, encoder.prepare(c.conn.Link(), columns, style)
}

func (c *session) Encoded(message []byte) error {
	out, err := memctx.Append(c.server.engine.Pool(), c.pending, message...)
	if err != nil {
		return err
	}
	return c.commit(out)
}

func (c *session) BeginCopy(isBinary bool, columns int) error {
	response := pgproto3.CopyOutResponse{OverallFormat: byte(formatCode(isBinary))}
	for range columns {
		response.ColumnFormatCodes = append(response.ColumnFormatCodes, formatCode(isBinary))
	}
	c.send(&response)
	c.copying = true
	return nil
}

func (c *session) CopyData(data []byte) error {
	if len(data) > maxRowBytes {
		return errLongRow
	}
	out, start := beginMessage(c.pending, 'd')
	out, err := memctx.Append(c.server.engine.Pool(), out, data...)
	if err != nil {
		return err
	}
	return c.commit(endMessage(out, start))
}

func (c *session) End(tag string) error {
	if c.copying {
		c.send(&pgproto3.CopyDone{})
	}
	clear(c.rows.printers) // They may hold the text of a long value.
	c.copying, c.ended = false, true
	out, start := beginMessage(c.pending, 'C')
	return c.commit(endMessage(append(append(out, tag...), 0), start))
}

func (c *session) Warn(warning *sqlstate.Error) {
	c.send((*pgproto3.NoticeResponse)(c.report("WARNING", warning, "")))
	_ = c.commit(c.pending) // The next row, or End, meets a failed write again.
}
