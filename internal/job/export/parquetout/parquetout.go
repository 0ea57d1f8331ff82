// Package parquetout writes results as Parquet files, with the column types that hold their values exactly.
package parquetout

import (
	"cmp"
	"io"
	"sync"

	"github.com/parquet-go/parquet-go"

	"github.com/pgsift/pgsift/internal/job/export/tabular"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

const formatName = "a Parquet file"

// GroupBytes is the size at which a row group should be flushed.
const GroupBytes = 32 << 20

type file struct {
	columns []conn.Column
	forms   map[int]tabular.Form

	mu     sync.Mutex
	writer *parquet.GenericWriter[any]
}

// orderedGroup keeps its fields in order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// New starts a file. forms has the columns that are not Typed, by their index.
func New(out io.Writer, columns []conn.Column, style *types.Style, forms map[int]tabular.Form) (tabular.File, error) {
	f := &file{columns: columns, forms: forms}
	encoders, err := f.newEncoders(style)
	if err != nil {
		return nil, err
	}
	// Every reader knows this codec and this kind of page.
	options := []parquet.WriterOption{parquet.Compression(new(quickSnappy)), parquet.DataPageVersion(1), parquet.DataPageStatistics(false)}
	root := orderedGroup{Group: parquet.Group{}}
	for i, c := range encoders {
		name := c.Name
		root.Group[name], options = encoders[i].node(), append(options, encoders[i].boundsOptions(name)...)
		root.fields = append(root.fields, parquet.Group{name: root.Group[name]}.Fields()...)
	}
	f.writer = parquet.NewGenericWriter[any](out, append(options, parquet.NewSchema("row", root))...)
	return f, nil
}

func (f *file) newEncoders(style *types.Style) (encoders []*column, err error) {
	described, err := tabular.Describe(formatName, f.columns, style, f.forms)
	for i, c := range described {
		encoders = append(encoders, &column{Column: c, leaf: leafOf(c), index: i, style: style})
	}
	return encoders, cmp.Or(err, tabular.CheckNames(formatName, described))
}

// Close implements tabular.File.
func (f *file) Close() error { return f.writer.Close() }

type group struct {
	file    *file
	rows    *parquet.ConcurrentRowGroupWriter
	columns []*column
	pool    *memctx.Pool
	// held covers what the Group has beyond twice GroupBytes, which is charged bytes.
	held    []memctx.Charge
	charged int64
}

// NewGroup implements tabular.File.
func (f *file) NewGroup(style *types.Style) (tabular.Group, error) {
	columns, err := f.newEncoders(style)
	f.mu.Lock()
	defer f.mu.Unlock()
	return &group{file: f, rows: f.writer.BeginRowGroup(), columns: columns, pool: style.Pool}, err
}

// Add implements tabular.Group.
func (g *group) Add(rows *batch.Batch) (err error) {
	for i, writer := range g.rows.ColumnWriters() {
		for c, left := g.columns[i], rows.Rows; len(left) > 0; {
			if left, err = c.encode(rows.Columns[i], left); err != nil {
				return err
			}
			if err = g.write(writer, c); err != nil {
				return err
			}
		}
	}
	return nil
}

// write hands the library a step's values, which it copies, encodes and compresses.
func (g *group) write(writer *parquet.ColumnWriter, c *column) error {
	const valueBytes = 20
	size, copies := max(c.size, len(c.scratch))+valueBytes*len(c.values), 5
	if c.IsList() {
		copies = 9 // Its buffers grow an element at a time.
	}
	// A step is bounded but for its last value.
	if c.lastSize > memctx.SmallBytes {
		charge, err := g.pool.Charge(copies * size)
		if err != nil {
			return err
		}
		defer charge.Release()
	}
	if _, err := writer.WriteRowValues(c.values); err != nil || size < stepBytes {
		return err
	}
	if beyond := g.rows.Size() - 2*GroupBytes - g.charged; beyond > 0 {
		charge, err := g.pool.Charge(int(beyond + stepBytes))
		g.held, g.charged = append(g.held, charge), g.charged+beyond+stepBytes
		return err
	}
	return nil
}

// IsFull implements tabular.Group.
func (g *group) IsFull() bool { return g.rows.Size() >= GroupBytes }

// Flush implements tabular.Group.
func (g *group) Flush() error {
	g.file.mu.Lock()
	defer g.file.mu.Unlock()
	_, err := g.rows.Commit()
	g.held, g.charged = nil, 0
	return err
}
