package parquetout

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/transfer"
	"github.com/pgsift/pgsift/internal/value/types"
)

// scalar is a Parquet type, and how values become its own.
type scalar struct {
	leaf    parquet.Node
	convert func(types.Datum) (parquet.Value, error)
}

const (
	microsPerDay = datetime.MicrosecondsPerDay
	// epochDays is from Parquet's epoch, 1970, to PostgreSQL's, 2000.
	epochDays = 10_957
)

func exact(leaf parquet.Node, convert func(types.Datum) parquet.Value) scalar {
	return scalar{leaf, func(d types.Datum) (parquet.Value, error) { return convert(d), nil }}
}

func int32Value(d types.Datum) parquet.Value { return parquet.Int32Value(int32(d.Word)) }

func (c *column) typed(t *types.Type, modifier int32, style *types.Style) (scalar, error) {
	switch t.Kind {
	case types.Bool:
		return exact(parquet.Leaf(parquet.BooleanType), func(d types.Datum) parquet.Value { return parquet.BooleanValue(d.Word != 0) }), nil
	case types.Int2:
		return exact(parquet.Int(16), int32Value), nil
	case types.Int4:
		return exact(parquet.Int(32), int32Value), nil
	case types.ObjectID:
		return exact(parquet.Uint(32), int32Value), nil
	case types.Int8:
		return exact(parquet.Int(64), func(d types.Datum) parquet.Value { return parquet.Int64Value(d.Word) }), nil
	case types.Float4:
		return exact(withoutBounds(parquet.Leaf(parquet.FloatType)), func(d types.Datum) parquet.Value { return parquet.FloatValue(float32(d.Float())) }), nil
	case types.Float8:
		return exact(withoutBounds(parquet.Leaf(parquet.DoubleType)), func(d types.Datum) parquet.Value { return parquet.DoubleValue(d.Float()) }), nil
	case types.UUID:
		return exact(parquet.UUID(), func(d types.Datum) parquet.Value { return parquet.FixedLenByteArrayValue(d.Bytes) }), nil
	case types.Bytea:
		return exact(withoutBounds(parquet.Leaf(parquet.ByteArrayType)), func(d types.Datum) parquet.Value { return parquet.ByteArrayValue(d.Bytes) }), nil
	case types.Date:
		return scalar{parquet.Date(), c.date}, nil
	case types.Time:
		return scalar{parquet.TimeAdjusted(parquet.Microsecond, false), c.time}, nil
	case types.Timestamp, types.TimestampTZ:
		return scalar{parquet.TimestampAdjusted(parquet.Microsecond, t.Kind == types.TimestampTZ), c.timestamp}, nil
	case types.Numeric:
		if decimal, fits := c.decimal(modifier); fits {
			return decimal, nil
		}
	}
	text, err := c.text(t, style, Text)
	switch t.Kind {
	case types.JSON, types.JSONB:
		text.leaf = withoutBounds(parquet.JSON())
	case types.Enum:
		// Not ENUM, which pandas reads as bytes that equal no string.
		text.leaf = parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	}
	return text, err
}

func (c *column) text(t *types.Type, style *types.Style, form Form) (scalar, error) {
	printer, err := transfer.NewLink(style.Encoding, nil).Printer(t, style, false)
	leaf := parquet.String()
	if form == Bytes {
		leaf = parquet.Leaf(parquet.ByteArrayType)
	}
	return scalar{withoutBounds(leaf), func(d types.Datum) (_ parquet.Value, err error) {
		start := len(c.scratch)
		if c.scratch, err = printer(c.scratch, d); err != nil {
			return parquet.Value{}, err
		}
		if form != Bytes && !utf8.Valid(c.scratch[start:]) {
			return parquet.Value{}, &UnfitError{Column: c.index, Needs: Bytes, Reason: "text that is not UTF-8"}
		}
		return parquet.ByteArrayValue(c.scratch[start:]), nil
	}}, err
}

func (c *column) date(d types.Datum) (parquet.Value, error) {
	if d.Word == math.MinInt32 || d.Word == math.MaxInt32 {
		return c.unfit("an infinite date")
	}
	return parquet.Int32Value(int32(d.Word + epochDays)), nil
}

func (c *column) time(d types.Datum) (parquet.Value, error) {
	if d.Word >= microsPerDay {
		return c.unfit("the time 24:00:00")
	}
	return parquet.Int64Value(d.Word), nil
}

func (c *column) timestamp(d types.Datum) (parquet.Value, error) {
	const shift = epochDays * microsPerDay
	switch {
	case d.Word == math.MinInt64 || d.Word == math.MaxInt64:
		return c.unfit("an infinite timestamp")
	case d.Word >= math.MaxInt64-shift:
		return c.unfit("a timestamp after the year 294246")
	}
	return parquet.Int64Value(d.Word + shift), nil
}

// The most digits that each physical type of a decimal holds. Readers round any wider one to a float.
const (
	int32Digits = 9
	int64Digits = 18
	wideDigits  = 38
	wideBytes   = 16
)

// decimal returns the type for a numeric(p,s), unless it has no limits or is too wide.
func (c *column) decimal(modifier int32) (_ scalar, fits bool) {
	var precision, scale int
	if _, err := fmt.Sscanf(numeric.ModifierText(modifier), "(%d,%d)", &precision, &scale); err != nil {
		return scalar{}, false
	}
	// Parquet's scale lies between 0 and the precision.
	precision, scale = max(precision-min(scale, 0), scale), max(scale, 0)
	if precision > wideDigits {
		return scalar{}, false
	}
	physical, store := parquet.FixedLenByteArrayType(wideBytes), c.wideValue
	if precision <= int32Digits {
		physical, store = parquet.Int32Type, func(_, low uint64) parquet.Value { return parquet.Int32Value(int32(low)) }
	} else if precision <= int64Digits {
		physical, store = parquet.Int64Type, func(_, low uint64) parquet.Value { return parquet.Int64Value(int64(low)) }
	}
	var text []byte
	return scalar{parquet.Decimal(scale, precision, physical), func(d types.Datum) (parquet.Value, error) {
		if err := numeric.Check(d.Bytes); err != nil {
			return parquet.Value{}, err
		}
		text = numeric.AppendText(text[:0], d.Bytes)
		high, low, fits := unscaled(text, precision, scale)
		if !fits {
			return c.unfit(fmt.Sprintf("the numeric %.50s", text))
		}
		return store(high, low), nil
	}}, true
}

func (c *column) wideValue(high, low uint64) parquet.Value {
	c.scratch = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(c.scratch, high), low)
	return parquet.FixedLenByteArrayValue(c.scratch[len(c.scratch)-wideBytes:])
}

// unscaled returns a number's digits as a 128-bit integer in two's complement, if it has exactly that scale and is short enough.
func unscaled(text []byte, precision, scale int) (high, low uint64, fits bool) {
	digits, decimals := 0, 0
	for i, c := range text {
		switch {
		case c == '.':
			decimals = len(text) - i - 1
		case c > '9':
			return 0, 0, false
		case c > '0' || c == '0' && digits > 0:
			overflow, product := bits.Mul64(low, 10)
			sum, carry := bits.Add64(product, uint64(c-'0'), 0)
			high, low, digits = high*10+overflow+carry, sum, digits+1
		}
	}
	if text[0] == '-' {
		negated, borrow := bits.Sub64(0, low, 0)
		high, low = -high-borrow, negated
	}
	return high, low, digits <= precision && decimals == scale
}
