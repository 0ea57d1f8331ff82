package tabular

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/epoch"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/transfer"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Kind is a type that all the formats' readers know.
type Kind uint8

// The kinds from Binary on have values of any length.
const (
	Bool Kind = iota
	Int16
	Int32
	UInt32
	Int64
	Float32
	Float64
	// Date counts days from 1970, and Time, Timestamp and TimestampTZ microseconds.
	Date
	Time
	Timestamp
	TimestampTZ
	Decimal
	UUID
	Binary
	// RawText is the form Bytes.
	RawText
	String
	JSON
	Enum
)

var kinds = map[types.Kind]Kind{
	types.Bool: Bool, types.Int2: Int16, types.Int4: Int32, types.ObjectID: UInt32, types.Int8: Int64, types.Float4: Float32, types.Float8: Float64,
	types.Date: Date, types.Time: Time, types.Timestamp: Timestamp, types.TimestampTZ: TimestampTZ,
	types.UUID: UUID, types.Bytea: Binary, types.JSON: JSON, types.JSONB: JSON, types.Enum: Enum,
}

// Column converts one column's values, for one goroutine.
type Column struct {
	// Name is in UTF-8.
	Name string
	// Kind is that of the elements, if the column IsList.
	Kind             Kind
	Precision, Scale int

	index     int
	arrayType *types.Type
	array     types.ArrayReader
	// printer is nil if the stored bytes are the text.
	printer types.Printer
	style   *types.Style
	digits  []byte
}

// Describe returns the columns of a result. forms has those that are not Typed, by their index.
func Describe(format string, columns []conn.Column, style *types.Style, forms map[int]Form) (described []*Column, _ error) {
	if len(columns) == 0 {
		return nil, sqlstate.Unsupported("%s with no columns", format).WithHint("Use another --format.")
	}
	for i, source := range columns {
		c, err := NewColumn(i, source, forms[i], style)
		if err != nil {
			return nil, err
		}
		described = append(described, c)
	}
	return described, nil
}

// CheckNames fails if two columns have one name, which a format's readers would not tell apart.
func CheckNames(format string, columns []*Column) error {
	seen := map[string]bool{}
	for _, c := range columns {
		if seen[c.Name] {
			return sqlstate.Errorf(sqlstate.DuplicateColumn, "several columns are named %q, which %s does not allow", c.Name, format).WithHint("Name them apart with AS.")
		}
		seen[c.Name] = true
	}
	return nil
}

// NewColumn describes the column at an index of a result.
func NewColumn(index int, source conn.Column, form Form, style *types.Style) (_ *Column, err error) {
	c := &Column{Name: style.Encoding.Display(source.Name), Kind: String, index: index, style: style}
	if !utf8.ValidString(c.Name) {
		c.Name = strings.Trim(strconv.Quote(c.Name), `"`)
	}
	t, modifier := withoutDomain(source.Type, source.Modifier)
	if form == Typed && t.Kind == types.Array {
		c.arrayType = t
		t, modifier = withoutDomain(t.Element, modifier)
	}
	switch kind, found := kinds[t.Kind]; {
	case form == Bytes:
		c.Kind = RawText
	case form == Text:
	case found:
		c.Kind = kind
	case t.Kind == types.Numeric:
		c.chooseDecimal(modifier)
	}
	if link := transfer.NewLink(style.Encoding, nil); c.Kind > Binary && (!transfer.IsText(t) || link.Converts()) {
		c.printer, err = link.Printer(t, style, false)
	}
	return c, err
}

func withoutDomain(t *types.Type, modifier int32) (*types.Type, int32) {
	if t.Underlying != nil {
		return t.Underlying, t.UnderlyingModifier
	}
	return t, modifier
}

// maxDecimalDigits is what 128 bits hold. Readers round any wider decimal to a float.
const maxDecimalDigits = 38

// chooseDecimal leaves a numeric as text if it has no limits or is too wide.
func (c *Column) chooseDecimal(modifier int32) {
	var precision, scale int
	if _, err := fmt.Sscanf(numeric.ModifierText(modifier), "(%d,%d)", &precision, &scale); err != nil {
		return
	}
	// A decimal's scale lies between 0 and its precision.
	precision, scale = max(precision-min(scale, 0), scale), max(scale, 0)
	if precision <= maxDecimalDigits {
		c.Kind, c.Precision, c.Scale = Decimal, precision, scale
	}
}

// IsList reports whether the column's values are arrays.
func (c *Column) IsList() bool { return c.arrayType != nil }

func (c *Column) unfit(reason string) error {
	return &UnfitError{Column: c.index, Needs: Text, Reason: reason}
}

// OpenList returns a reader of an array's elements, which lives until the next call.
func (c *Column) OpenList(stored []byte) (*types.ArrayReader, error) {
	if err := c.array.Open(c.arrayType, stored); err != nil {
		return nil, err
	}
	switch dimensions := c.array.Dimensions(); {
	case c.array.Len() == 0:
	case len(dimensions) > 1:
		return nil, c.unfit("an array of several dimensions")
	case dimensions[0].Lower != 1:
		return nil, c.unfit("an array whose subscripts do not start at 1")
	}
	return &c.array, nil
}

const epochMicros = epoch.UnixDays * datetime.MicrosecondsPerDay

// Moment converts the word of a Date, Time, Timestamp or TimestampTZ.
func (c *Column) Moment(word int64) (int64, error) {
	switch {
	case c.Kind == Date && (word == math.MinInt32 || word == math.MaxInt32):
		return 0, c.unfit("an infinite date")
	case c.Kind == Date:
		return word + epoch.UnixDays, nil
	case c.Kind == Time && word >= datetime.MicrosecondsPerDay:
		return 0, c.unfit("the time 24:00:00")
	case c.Kind == Time:
		return word, nil
	case word == math.MinInt64 || word == math.MaxInt64:
		return 0, c.unfit("an infinite timestamp")
	case word >= math.MaxInt64-epochMicros:
		return 0, c.unfit("a timestamp after the year 294246")
	}
	return word + epochMicros, nil
}

// Text returns a value of a kind after Binary. That is the stored bytes, or else the end of scratch, to which it appends.
func (c *Column) Text(scratch []byte, d types.Datum) (text, extended []byte, err error) {
	text = d.Bytes
	if c.printer != nil {
		start := len(scratch)
		if scratch, err = c.printer(scratch, d); err != nil {
			return nil, nil, err
		}
		text = scratch[start:]
	}
	if c.Kind != RawText && !utf8.Valid(text) {
		return nil, nil, &UnfitError{Column: c.index, Needs: Bytes, Reason: "text that is not UTF-8"}
	}
	return text, scratch, nil
}

// AppendText is Text for a caller that wants the value at the end of dst.
func (c *Column) AppendText(dst []byte, d types.Datum) ([]byte, error) {
	text, dst, err := c.Text(dst, d)
	if err != nil || c.printer != nil {
		return dst, err
	}
	return c.style.Append(dst, text)
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// Unscaled returns a Decimal's digits as a 128-bit integer in two's complement.
func (c *Column) Unscaled(stored []byte) (high, low uint64, _ error) {
	if err := numeric.Check(stored); err != nil {
		return 0, 0, err
	}
	coefficient, scale, isSmall := numeric.Load(stored).Parts()
	if limit := powersOfTen[min(c.Precision, len(powersOfTen)-1)]; isSmall && int(scale) == c.Scale && -limit < coefficient && coefficient < limit {
		return uint64(coefficient >> 63), uint64(coefficient), nil
	}
	c.digits = numeric.AppendText(c.digits[:0], stored)
	high, low, fits := unscaled(c.digits, c.Precision, c.Scale)
	if !fits {
		return 0, 0, c.unfit(fmt.Sprintf("the numeric %.50s", c.digits))
	}
	return high, low, nil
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
