package parquetout

import (
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/pgsift/pgsift/internal/job/export/tabular"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// The definition levels of a list's entries: how much of the path to a value exists.
const (
	nullList = iota
	emptyList
	nullElement
	presentElement
)

// column turns a vector's values into Parquet's.
type column struct {
	*tabular.Column
	leaf   parquet.Node
	index  int
	values []parquet.Value
	// null and present are the models of a value, or of a list's first element, and later that of its others.
	null, present, later parquet.Value
	// scratch has the bytes that values point to, where those are not the vector's own.
	scratch []byte
	// size is that of the vector's bytes in this step, and lastSize a measure of its last row.
	size, lastSize int
	style          *types.Style
}

func (c *column) node() parquet.Node {
	if c.IsList() {
		return parquet.Optional(parquet.List(parquet.Optional(c.leaf)))
	}
	return parquet.Optional(c.leaf)
}

// stepBytes ends a step, so that large values make neither large copies nor a page beyond Parquet's 2 GB.
const stepBytes = 1 << 20

// encode takes a step: it replaces c.values with those of some rows, and returns the rest.
func (c *column) encode(vector *batch.Vector, rows batch.Rows) (rest batch.Rows, err error) {
	c.values, c.scratch, c.size = c.values[:0], c.scratch[:0], 0
	if c.present.IsNull() {
		c.makeModels()
	}
	if vector.Words != nil && c.leaf.Type().Kind() != parquet.ByteArray {
		return nil, c.encodeWords(vector, rows)
	}
	for i, row := range rows {
		if max(c.size, len(c.scratch)) >= stepBytes {
			return rows[i:], nil
		}
		before := c.size + len(c.scratch) + len(c.values)
		if vector.Bytes != nil && !vector.IsNull(row) {
			c.size += len(vector.Bytes[row])
		}
		switch {
		case vector.IsNull(row):
			c.values = append(c.values, c.null)
		case c.IsList():
			err = c.addList(vector.Bytes[row])
		default:
			var p payload
			p, err = c.convert(vector.Datum(row))
			c.values = appendValue(c.values, &c.present, p)
		}
		if err != nil {
			return nil, err
		}
		c.lastSize = c.size + len(c.scratch) + len(c.values) - before
	}
	return nil, nil
}

// encodeWords is encode for values that take no room, so that a batch is one step.
func (c *column) encodeWords(vector *batch.Vector, rows batch.Rows) (err error) {
	values := slices.Grow(c.values, len(rows))[:len(rows)]
	isStored := c.Kind == tabular.Int32 || c.Kind == tabular.Int64
	for i, row := range rows {
		if vector.IsNull(row) {
			values[i] = c.null
			continue
		}
		p := ofWord(vector.Words[row])
		if !isStored {
			if p, err = c.convert(types.Datum{Word: vector.Words[row]}); err != nil {
				return err
			}
		}
		setValue(&values[i], &c.present, p)
	}
	c.values, c.lastSize = values, 0
	return nil
}

func (c *column) makeModels() {
	zero, definition := parquet.ZeroValue(c.leaf.Type().Kind()), 1
	if c.IsList() {
		definition = presentElement
	}
	c.null, c.present, c.later = parquet.Value{}.Level(0, nullList, c.index), zero.Level(0, definition, c.index), zero.Level(1, definition, c.index)
}

func (c *column) addNull(repetition, definition int) {
	c.values = append(c.values, parquet.Value{}.Level(repetition, definition, c.index))
}

func (c *column) addList(stored []byte) error {
	elements, err := c.OpenList(stored)
	if err != nil {
		return err
	}
	if elements.Len() == 0 {
		c.addNull(0, emptyList)
		return nil
	}
	c.values, err = memctx.Grow(c.style.Pool, c.values, elements.Len())
	for model := &c.present; err == nil && elements.Next(); model = &c.later {
		if elements.Element.Null {
			c.addNull(model.RepetitionLevel(), nullElement)
			continue
		}
		var p payload
		p, err = c.convert(elements.Element.Datum)
		c.values = appendValue(c.values, model, p)
		if err == nil {
			c.scratch, err = c.style.Reserve(c.scratch, 0)
		}
	}
	if err != nil {
		return err
	}
	return elements.Err()
}
