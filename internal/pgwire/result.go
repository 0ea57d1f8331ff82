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
	// printers has nil for a column whose stored bytes go as they are.
	printers []types.Printer
	style    *types.Style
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

func (c *session) Begin(columns []conn.Column, style *types.Style) (err error) {
	link := c.conn.Link()
	c.printers, c.style = c.printers[:0], style
	for _, column := range columns {
		var printer types.Printer
		if !transfer.IsText(column.Type) || link.Converts() {
			if printer, err = link.Printer(column.Type, style, column.Binary); err != nil {
				return err
			}
		}
		c.printers = append(c.printers, printer)
	}
	if !c.describes {
		return nil
	}
	return c.sendDescription(columns)
}

func (c *session) Rows(rows *batch.Batch) (err error) {
	for _, row := range rows.Rows {
		out, start := beginMessage(c.pending, 'D')
		out = binary.BigEndian.AppendUint16(out, uint16(len(c.printers)))
		for i, printer := range c.printers {
			if out, err = transfer.AppendCounted(out, printer, rows.Columns[i], row, c.style); err != nil {
				return err
			}
		}
		if len(out)-start > maxRowBytes {
			return errLongRow
		}
		if err := c.commit(endMessage(out, start)); err != nil {
			return err
		}
	}
	return nil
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
	clear(c.printers) // They may hold the text of a long value.
	c.copying, c.ended = false, true
	out, start := beginMessage(c.pending, 'C')
	return c.commit(endMessage(append(append(out, tag...), 0), start))
}

func (c *session) Warn(warning *sqlstate.Error) {
	c.send((*pgproto3.NoticeResponse)(c.report("WARNING", warning, "")))
	_ = c.commit(c.pending) // The next row, or End, meets a failed write again.
}
