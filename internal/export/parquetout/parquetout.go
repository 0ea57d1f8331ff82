// Package parquetout writes results as Parquet files, with the column types that hold their values exactly.
package parquetout

import (
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Form is how a column's values are stored. Each form holds values that the one before it cannot.
type Form uint8

// The forms.
const (
	// Typed is the nearest Parquet type, or else Text.
	Typed Form = iota
	// Text is PostgreSQL's text, as UTF-8.
	Text
	// Bytes is that text as it is, in a database whose encoding is unknown.
	Bytes
)

// UnfitError says that a column's form cannot hold one of its values.
type UnfitError struct {
	// Column counts from 0.
	Column int
	// Needs is a form that can.
	Needs Form
	// Reason says what the value is, as in "NaN".
	Reason string
}

func (e *UnfitError) Error() string { return "a Parquet column cannot hold " + e.Reason }

// GroupBytes is the size at which a row group should be flushed.
const GroupBytes = 32 << 20

// File is a Parquet file in the making. Its Groups may be filled side by side.
type File struct {
	columns []conn.Column
	forms   map[int]Form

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
func New(out io.Writer, columns []conn.Column, style *types.Style, forms map[int]Form) (*File, error) {
	if len(columns) == 0 {
		return nil, sqlstate.Unsupported("a Parquet file with no columns").WithHint("Use another --format.")
	}
	f := &File{columns: columns, forms: forms}
	encoders, err := f.newEncoders(style)
	if err != nil {
		return nil, err
	}
	// Every reader knows this codec and this kind of page.
	options := []parquet.WriterOption{parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1), parquet.DataPageStatistics(false)}
	root := orderedGroup{Group: parquet.Group{}}
	for i, c := range columns {
		name := style.Encoding.Display(c.Name)
		if !utf8.ValidString(name) {
			name = strings.Trim(strconv.Quote(name), `"`)
		}
		if root.Group[name] != nil {
			return nil, sqlstate.Errorf(sqlstate.DuplicateColumn, "several columns are named %q, which Parquet does not allow", name).
				WithHint("Name them apart with AS.")
		}
		root.Group[name], options = encoders[i].node(), append(options, encoders[i].boundsOptions(name)...)
		root.fields = append(root.fields, parquet.Group{name: root.Group[name]}.Fields()...)
	}
	f.writer = parquet.NewGenericWriter[any](out, append(options, parquet.NewSchema("row", root))...)
	return f, nil
}

func (f *File) newEncoders(style *types.Style) (encoders []*column, err error) {
	encoders = make([]*column, len(f.columns))
	for i, c := range f.columns {
		if encoders[i], err = newColumn(i, c, f.forms[i], style); err != nil {
			return nil, err
		}
	}
	return encoders, nil
}

// Close writes the footer.
func (f *File) Close() error { return f.writer.Close() }

// Group gathers rows in memory. It belongs to one goroutine.
type Group struct {
	file    *File
	rows    *parquet.ConcurrentRowGroupWriter
	columns []*column
	pool    *memctx.Pool
	// held covers what the Group has beyond twice GroupBytes, which is charged bytes.
	held    []memctx.Charge
	charged int64
}

// NewGroup returns an empty Group, which prints text in a style that no other goroutine uses.
func (f *File) NewGroup(style *types.Style) (*Group, error) {
	columns, err := f.newEncoders(style)
	f.mu.Lock()
	defer f.mu.Unlock()
	return &Group{file: f, rows: f.writer.BeginRowGroup(), columns: columns, pool: style.Pool}, err
}

// Add takes a batch, and keeps none of its bytes. After an error the Group is of no use.
func (g *Group) Add(rows *batch.Batch) (err error) {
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
func (g *Group) write(writer *parquet.ColumnWriter, c *column) error {
	const valueBytes = 20
	size, copies := max(c.size, len(c.scratch))+valueBytes*len(c.values), 5
	if c.arrayType != nil {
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
	if beyond := g.Size() - 2*GroupBytes - g.charged; beyond > 0 {
		charge, err := g.pool.Charge(int(beyond + stepBytes))
		g.held, g.charged = append(g.held, charge), g.charged+beyond+stepBytes
		return err
	}
	return nil
}

// Size returns roughly the bytes that are held.
func (g *Group) Size() int64 { return g.rows.Size() }

// Flush appends the rows to the file, and empties the Group.
func (g *Group) Flush() error {
	g.file.mu.Lock()
	defer g.file.mu.Unlock()
	_, err := g.rows.Commit()
	g.held, g.charged = nil, 0
	return err
}
