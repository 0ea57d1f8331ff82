package parquetout

import (
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// unbounded is a type whose columns record no least and greatest value. Those of text
// would be kept whole in the footer, however long. Those of floats would ignore NaN,
// and so make a reader that orders it last skip rows.
type unbounded struct{ parquet.Type }

func withoutBounds(leaf parquet.Node) parquet.Node {
	// Every reader knows this encoding.
	return parquet.Encoded(parquet.Leaf(unbounded{leaf.Type()}), &parquet.Plain)
}

// NewColumnIndexer leaves out the index of pages, in which the missing bounds would read as empty values.
func (unbounded) NewColumnIndexer(int) parquet.ColumnIndexer { return noIndex{} }

type noIndex struct{}

func (noIndex) Reset() {}

func (noIndex) IndexPage(_, _ int64, _, _ parquet.Value) {}

func (noIndex) ColumnIndex() format.ColumnIndex { return format.ColumnIndex{} }

// boundsOptions returns what the writer must be told about a column.
func (c *column) boundsOptions(name string) []parquet.WriterOption {
	switch _, skips := c.leaf.Type().(unbounded); {
	case !skips:
		return nil
	case c.IsList():
		return []parquet.WriterOption{parquet.SkipPageBounds(name, "list", "element")}
	}
	return []parquet.WriterOption{parquet.SkipPageBounds(name)}
}
