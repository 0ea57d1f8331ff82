package parquetout

import (
	"github.com/parquet-go/parquet-go"

	"github.com/pgsift/pgsift/internal/export/tabular"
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
	if !c.IsList() {
		defer c.setLevels()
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
			c.add(parquet.Value{}, 0, nullList)
		case c.IsList():
			err = c.addList(vector.Bytes[row])
		default:
			c.values = append(c.values, parquet.Value{})
			c.values[len(c.values)-1], err = c.convert(vector.Datum(row))
		}
		if err != nil {
			return nil, err
		}
		c.lastSize = c.size + len(c.scratch) + len(c.values) - before
	}
	return nil, nil
}

// setLevels is a pass of its own, since to copy a value that was just written stalls the processor.
func (c *column) setLevels() {
	for i := range c.values {
		c.values[i] = c.values[i].Level(0, batch.Bit(!c.values[i].IsNull()), c.index)
	}
}

func (c *column) add(value parquet.Value, repetition, definition int) {
	c.values = append(c.values, value.Level(repetition, definition, c.index))
}

func (c *column) addList(stored []byte) error {
	elements, err := c.OpenList(stored)
	if err != nil {
		return err
	}
	if elements.Len() == 0 {
		c.add(parquet.Value{}, 0, emptyList)
		return nil
	}
	c.values, err = memctx.Grow(c.style.Pool, c.values, elements.Len())
	for repetition := 0; err == nil && elements.Next(); repetition = 1 {
		value, definition := parquet.Value{}, nullElement
		if !elements.Element.Null {
			value, err = c.convert(elements.Element.Datum)
			definition = presentElement
		}
		c.add(value, repetition, definition)
		if err == nil {
			c.scratch, err = c.style.Reserve(c.scratch, 0)
		}
	}
	if err != nil {
		return err
	}
	return elements.Err()
}
