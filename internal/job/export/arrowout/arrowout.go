// Package arrowout writes results as Arrow IPC streams, with the types that Parquet files have.
package arrowout

import (
	"bufio"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/pgsift/pgsift/internal/job/export/tabular"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// BatchBytes is the size of a record batch: small enough to stay in the processor's cache, and to reach a reader soon.
const BatchBytes = 2 << 20

// Unfinished is the start of a message that never comes. It ends a stream that has failed.
const Unfinished = "\xFF\xFF\xFF\xFF\x40\x00\x00\x00"

const formatName = "an Arrow stream"

type file struct {
	columns []conn.Column
	forms   map[int]tabular.Form
	schema  *arrow.Schema
	// out gathers the small writes between a batch's buffers.
	out    *bufio.Writer
	writer *ipc.Writer
}

// New starts a stream. forms has the columns that are not Typed, by their index.
func New(out io.Writer, columns []conn.Column, style *types.Style, forms map[int]tabular.Form) (tabular.File, error) {
	described, err := tabular.Describe(formatName, columns, style, forms)
	if err != nil {
		return nil, err
	}
	var fields []arrow.Field
	for _, c := range described {
		fields = append(fields, fieldOf(c))
	}
	f := &file{columns: columns, forms: forms, schema: arrow.NewSchema(fields, nil), out: bufio.NewWriter(out)}
	f.writer = ipc.NewWriter(f.out, ipc.WithSchema(f.schema))
	return f, tabular.CheckNames(formatName, described)
}

func scalarOf(c *tabular.Column) arrow.DataType {
	switch c.Kind {
	case tabular.Bool:
		return arrow.FixedWidthTypes.Boolean
	case tabular.Int16:
		return arrow.PrimitiveTypes.Int16
	case tabular.Int32:
		return arrow.PrimitiveTypes.Int32
	case tabular.UInt32:
		return arrow.PrimitiveTypes.Uint32
	case tabular.Int64:
		return arrow.PrimitiveTypes.Int64
	case tabular.Float32:
		return arrow.PrimitiveTypes.Float32
	case tabular.Float64:
		return arrow.PrimitiveTypes.Float64
	case tabular.Date:
		return arrow.FixedWidthTypes.Date32
	case tabular.Time:
		return arrow.FixedWidthTypes.Time64us
	case tabular.Timestamp:
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case tabular.TimestampTZ:
		return arrow.FixedWidthTypes.Timestamp_us
	case tabular.Decimal:
		return &arrow.Decimal128Type{Precision: int32(c.Precision), Scale: int32(c.Scale)}
	case tabular.UUID:
		return &arrow.FixedSizeBinaryType{ByteWidth: 16}
	case tabular.Binary, tabular.RawText:
		return arrow.BinaryTypes.Binary
	}
	return arrow.BinaryTypes.String
}

// extensions names the canonical extension types. A reader that lacks one sees the type beneath it.
var extensions = map[tabular.Kind]string{tabular.UUID: "arrow.uuid", tabular.JSON: "arrow.json"}

func fieldOf(c *tabular.Column) arrow.Field {
	field := arrow.Field{Name: c.Name, Type: scalarOf(c), Nullable: true}
	if name := extensions[c.Kind]; name != "" {
		field.Metadata = arrow.NewMetadata([]string{ipc.ExtensionTypeKeyName, ipc.ExtensionMetadataKeyName}, []string{name, ""})
	}
	if !c.IsList() {
		return field
	}
	field.Name = "element"
	return arrow.Field{Name: c.Name, Type: arrow.ListOfField(field), Nullable: true}
}

// Close implements tabular.File.
func (f *file) Close() error {
	if err := f.writer.Close(); err != nil {
		return err
	}
	return f.out.Flush()
}

type group struct {
	*file
	builders []*builder
	rows     int
}

// NewGroup implements tabular.File.
func (f *file) NewGroup(style *types.Style) (tabular.Group, error) {
	described, err := tabular.Describe(formatName, f.columns, style, f.forms)
	g := &group{file: f}
	for _, c := range described {
		g.builders = append(g.builders, newBuilder(c, style))
	}
	return g, err
}

// Add implements tabular.Group.
func (g *group) Add(rows *batch.Batch) error {
	g.rows += len(rows.Rows)
	for i, b := range g.builders {
		if err := b.add(rows.Columns[i], rows.Rows); err != nil {
			return err
		}
	}
	return nil
}

// IsFull implements tabular.Group.
func (g *group) IsFull() bool {
	size := 0
	for _, b := range g.builders {
		size += b.size()
	}
	return size >= BatchBytes
}

// Flush implements tabular.Group.
func (g *group) Flush() error {
	if g.rows == 0 {
		return nil
	}
	arrays := make([]arrow.Array, len(g.builders))
	for i, b := range g.builders {
		arrays[i] = array.MakeFromData(b.data(g.schema.Field(i).Type))
	}
	if err := g.writer.Write(array.NewRecordBatch(g.schema, arrays, int64(g.rows))); err != nil {
		return err
	}
	for _, b := range g.builders {
		b.reset()
	}
	g.rows = 0
	return g.out.Flush()
}
