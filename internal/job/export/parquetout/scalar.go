package parquetout

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go"

	"github.com/pgsift/pgsift/internal/job/export/tabular"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The most digits that the narrow physical types of a decimal hold.
const (
	int32Digits = 9
	int64Digits = 18
	wideBytes   = 16
)

// leafOf returns the type of a column, or of its elements.
func leafOf(c *tabular.Column) parquet.Node {
	switch c.Kind {
	case tabular.Bool:
		return parquet.Leaf(parquet.BooleanType)
	case tabular.Int16:
		return parquet.Int(16)
	case tabular.Int32:
		return parquet.Int(32)
	case tabular.UInt32:
		return parquet.Uint(32)
	case tabular.Int64:
		return parquet.Int(64)
	case tabular.Float32:
		return withoutBounds(parquet.Leaf(parquet.FloatType))
	case tabular.Float64:
		return withoutBounds(parquet.Leaf(parquet.DoubleType))
	case tabular.Date:
		return parquet.Date()
	case tabular.Time:
		return parquet.TimeAdjusted(parquet.Microsecond, false)
	case tabular.Timestamp, tabular.TimestampTZ:
		return parquet.TimestampAdjusted(parquet.Microsecond, c.Kind == tabular.TimestampTZ)
	case tabular.Decimal:
		return parquet.Decimal(c.Scale, c.Precision, physicalOf(c.Precision))
	case tabular.UUID:
		return parquet.UUID()
	case tabular.Binary, tabular.RawText:
		return withoutBounds(parquet.Leaf(parquet.ByteArrayType))
	case tabular.JSON:
		return withoutBounds(parquet.JSON())
	case tabular.Enum:
		// Not ENUM, which pandas reads as bytes that equal no string.
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	}
	return withoutBounds(parquet.String())
}

func physicalOf(precision int) parquet.Type {
	switch {
	case precision <= int32Digits:
		return parquet.Int32Type
	case precision <= int64Digits:
		return parquet.Int64Type
	}
	return parquet.FixedLenByteArrayType(wideBytes)
}

func (c *column) convert(d types.Datum) (_ payload, err error) {
	switch c.Kind {
	case tabular.Bool, tabular.Int16, tabular.Int32, tabular.Int64:
		return ofWord(d.Word), nil
	case tabular.UInt32:
		return ofWord(int64(int32(d.Word))), nil
	case tabular.Float32:
		return ofWord(int64(math.Float32bits(float32(d.Float())))), nil
	case tabular.Float64:
		return ofWord(int64(math.Float64bits(d.Float()))), nil
	case tabular.Date, tabular.Time, tabular.Timestamp, tabular.TimestampTZ:
		moment, err := c.Moment(d.Word)
		return ofWord(moment), err
	case tabular.Decimal:
		return c.decimal(d.Bytes)
	case tabular.UUID, tabular.Binary:
		return ofBytes(d.Bytes), nil
	}
	var text []byte
	text, c.scratch, err = c.Text(c.scratch, d)
	return ofBytes(text), err
}

func (c *column) decimal(stored []byte) (payload, error) {
	high, low, err := c.Unscaled(stored)
	if c.Precision <= int64Digits {
		return ofWord(int64(low)), err
	}
	c.scratch = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(c.scratch, high), low)
	return ofBytes(c.scratch[len(c.scratch)-wideBytes:]), err
}
