package pgsift

import (
	"bytes"
	"context"
	"database/sql/driver"
	"io"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/epoch"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// These bound what a result holds on the Go heap. The first few rows show how wide the rest are.
const (
	firstRows   = 16
	rowsAtOnce  = 256
	bytesAtOnce = 1 << 20
)

// rows is a driver.Rows, and the conn.Sink that fills it. Its values are copies, so they outlive the cluster.
type rows struct {
	connection *connection
	ctx        context.Context
	name       string
	portal     *conn.Portal
	discards   bool

	converters []converter
	// values has the rows that were last fetched, one after another. left are unread, from next on.
	values     []driver.Value
	next, left int
	more       bool

	pool *memctx.Pool
	// copied is the size of values' bytes, and charged how much the charges cover beyond bytesAtOnce.
	copied, charged int
	charges         []memctx.Charge
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.portal.Columns))
	for i, column := range r.portal.Columns {
		names[i] = r.connection.conn.Database().Codec().Display(column.Name)
	}
	return names
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	return strings.ToUpper(r.connection.conn.Database().Codec().Display(r.portal.Columns[i].Type.Name))
}

func (r *rows) fill() error {
	count := firstRows
	if len(r.values) > 0 {
		count = min(max(len(r.values)/len(r.converters)*bytesAtOnce/(r.copied+1), 1), rowsAtOnce)
	} else if r.discards {
		count = rowsAtOnce
	}
	r.dropValues()
	return r.connection.cluster.use(r.ctx, func() (err error) {
		if r.more, err = r.connection.conn.Execute(r.ctx, r.portal, int64(count), r); err != nil {
			r.left = 0
		}
		return err
	})
}

// dropValues leaves the values to the caller, whose memory they now are.
func (r *rows) dropValues() {
	clear(r.values)
	clear(r.charges)
	r.values, r.next, r.charges, r.copied, r.charged = r.values[:0], 0, r.charges[:0], 0, 0
}

// charge comes before a copy of n bytes.
func (r *rows) charge(n int) error {
	r.copied += n
	missing := r.copied - bytesAtOnce - r.charged
	if missing <= 0 {
		return nil
	}
	charge, err := r.pool.Charge(missing + bytesAtOnce)
	r.charges, r.charged = append(r.charges, charge), r.charged+missing+bytesAtOnce
	return err
}

func (r *rows) Next(row []driver.Value) error {
	for r.left == 0 {
		if !r.more {
			return io.EOF
		}
		if err := r.fill(); err != nil {
			return err
		}
	}
	r.next += copy(row, r.values[r.next:])
	r.left--
	return nil
}

func (r *rows) Close() error {
	c := r.connection
	r.dropValues()
	r.converters, r.left, r.more = nil, 0, false
	// Closing the cluster has closed its portals.
	_ = c.cluster.use(r.ctx, func() error {
		c.conn.ClosePortal(r.name)
		c.open--
		c.settle()
		return nil
	})
	return nil
}

func (r *rows) Begin(columns []conn.Column, style *types.Style) error {
	r.pool = style.Pool
	for i := len(r.converters); i < len(columns) && !r.discards; i++ {
		convert, err := r.converterOf(columns[i].Type, style)
		if err != nil {
			return err
		}
		r.converters = append(r.converters, convert)
	}
	return nil
}

func (r *rows) Rows(b *batch.Batch) (err error) {
	if r.discards {
		return nil
	}
	for _, row := range b.Rows {
		for i, convert := range r.converters {
			var value driver.Value
			if !b.Columns[i].IsNull(row) {
				if value, err = convert(b.Columns[i].Datum(row)); err != nil {
					return err
				}
			}
			r.values = append(r.values, value)
		}
	}
	r.left += len(b.Rows)
	return nil
}

func (*rows) End(string) error { return nil }

func (r *rows) Warn(warning *sqlstate.Error) { r.connection.cluster.warn(warning) }

type converter func(types.Datum) (driver.Value, error)

// converterOf returns what gives a type's values as the Go type that can hold them, or else as text.
func (r *rows) converterOf(t *types.Type, style *types.Style) (converter, error) {
	printer, err := r.connection.conn.Link().Printer(t, style, false)
	var text []byte
	return func(d types.Datum) (_ driver.Value, err error) {
		switch kind := t.Kind; {
		case kind == types.Bool:
			return d.Word != 0, nil
		case kind == types.Int2 || kind == types.Int4 || kind == types.Int8 || kind == types.ObjectID || kind == types.XID:
			return d.Word, nil
		case kind.IsFloat():
			return d.Float(), nil
		case kind == types.Bytea:
			if err := r.charge(len(d.Bytes)); err != nil {
				return nil, err
			}
			return append([]byte{}, d.Bytes...), nil
		case kind == types.Date && datetime.FiniteDate(d.Word):
			return epoch.Date(d.Word), nil
		case (kind == types.Timestamp || kind == types.TimestampTZ) && datetime.FiniteTimestamp(d.Word):
			return epoch.Timestamp(d.Word), nil
		}
		if text, err = printer(text[:0], d); err == nil {
			err = r.charge(len(text))
		}
		if err != nil {
			return nil, err
		}
		if t.Kind == types.JSON || t.Kind == types.JSONB {
			return bytes.Clone(text), nil // A json.RawMessage cannot be scanned from a string.
		}
		return string(text), nil
	}, err
}
