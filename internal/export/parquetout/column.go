package parquetout

import (
	"github.com/parquet-go/parquet-go"

	"github.com/pgsift/pgsift/internal/sql/conn"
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
	scalar
	index int
	// arrayType is nil unless the column is a list.
	arrayType *types.Type
	array     types.ArrayReader
	values    []parquet.Value
	// scratch has the bytes that values point to, where those are not the vector's own.
	scratch []byte
	// size is that of the vector's bytes in this step, and lastSize a measure of its last row.
	size, lastSize int
	style          *types.Style
}

func newColumn(index int, source conn.Column, form Form, style *types.Style) (_ *column, err error) {
	c := &column{index: index, style: style}
	t, modifier := withoutDomain(source.Type, source.Modifier)
	switch {
	case form != Typed:
		c.scalar, err = c.text(t, style, form)
	case t.Kind == types.Array:
		c.arrayType = t
		element, modifier := withoutDomain(t.Element, modifier)
		c.scalar, err = c.typed(element, modifier, style)
	default:
		c.scalar, err = c.typed(t, modifier, style)
	}
	return c, err
}

func withoutDomain(t *types.Type, modifier int32) (*types.Type, int32) {
	if t.Underlying != nil {
		return t.Underlying, t.UnderlyingModifier
	}
	return t, modifier
}

func (c *column) node() parquet.Node {
	if c.arrayType != nil {
		return parquet.Optional(parquet.List(parquet.Optional(c.leaf)))
	}
	return parquet.Optional(c.leaf)
}

func (c *column) unfit(reason string) (parquet.Value, error) {
	return parquet.Value{}, &UnfitError{Column: c.index, Needs: Text, Reason: reason}
}

// stepBytes ends a step, so that large values make neither large copies nor a page beyond Parquet's 2 GB.
const stepBytes = 1 << 20

// encode takes a step: it replaces c.values with those of some rows, and returns the rest.
func (c *column) encode(vector *batch.Vector, rows batch.Rows) (rest batch.Rows, err error) {
	c.values, c.scratch, c.size = c.values[:0], c.scratch[:0], 0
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
		case c.arrayType != nil:
			err = c.addList(vector.Bytes[row])
		default:
			var value parquet.Value
			value, err = c.convert(vector.Datum(row))
			c.add(value, 0, 1)
		}
		if err != nil {
			return nil, err
		}
		c.lastSize = c.size + len(c.scratch) + len(c.values) - before
	}
	return nil, nil
}

func (c *column) add(value parquet.Value, repetition, definition int) {
	c.values = append(c.values, value.Level(repetition, definition, c.index))
}

func (c *column) addList(stored []byte) (err error) {
	if err := c.array.Open(c.arrayType, stored); err != nil {
		return err
	}
	switch dimensions := c.array.Dimensions(); {
	case c.array.Len() == 0:
		c.add(parquet.Value{}, 0, emptyList)
		return nil
	case len(dimensions) > 1:
		_, err = c.unfit("an array of several dimensions")
	case dimensions[0].Lower != 1:
		_, err = c.unfit("an array whose subscripts do not start at 1")
	}
	if err == nil {
		c.values, err = memctx.Grow(c.style.Pool, c.values, c.array.Len())
	}
	for repetition := 0; err == nil && c.array.Next(); repetition = 1 {
		value, definition := parquet.Value{}, nullElement
		if !c.array.Element.Null {
			value, err = c.convert(c.array.Element.Datum)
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
	return c.array.Err()
}
