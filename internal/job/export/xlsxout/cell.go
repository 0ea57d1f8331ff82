package xlsxout

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/job/export/tabular"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The indexes of the cell formats.
const (
	generalFormat = '0' + iota
	textFormat
	headingFormat
	integerFormat
	dateFormat
	timestampFormat
	timeFormat
)

// exactDigits is how many of a number's digits a spreadsheet keeps.
const exactDigits = 15

// cell writes one column's values. One that its type of cell cannot hold exactly becomes text.
type cell struct {
	kind types.Kind
	text *tabular.Column
	// zone is nil but for a timestamptz, which is shown on its clocks.
	zone    *datetime.Zone
	scratch []byte
}

func newCells(columns []conn.Column, style *types.Style) (cells []*cell, err error) {
	forms := map[int]tabular.Form{}
	for i := range columns {
		forms[i] = tabular.Text
	}
	texts, err := tabular.Describe("a workbook", columns, style, forms)
	for i, text := range texts {
		c := &cell{kind: columns[i].Type.Kind, text: text}
		if c.kind == types.TimestampTZ {
			c.zone = style.Datetime.Zone()
			err = errors.Join(err, c.zone.Check())
		}
		cells = append(cells, c)
	}
	return cells, err
}

func appendValue(dst []byte, format byte, number []byte) []byte {
	dst = append(append(dst, `<c s="`...), format)
	return append(append(append(dst, `"><v>`...), number...), "</v></c>"...)
}

func (c *cell) append(dst []byte, value types.Element) (_ []byte, err error) {
	switch {
	case value.Null:
		return append(dst, "<c/>"...), nil
	case c.kind == types.Bool:
		return append(append(append(dst, `<c t="b"><v>`...), '0'+byte(value.Word)), "</v></c>"...), nil
	}
	if days, format, fits := c.serial(value.Word); fits {
		c.scratch = strconv.AppendFloat(c.scratch[:0], days, 'f', -1, 64)
		return appendValue(dst, format, c.scratch), nil
	}
	text, scratch, err := c.text.Text(c.scratch[:0], value.Datum)
	if _, isUnfit := errors.AsType[*tabular.UnfitError](err); isUnfit {
		return nil, sqlstate.Errorf(sqlstate.CharacterNotInRepertoire, "column %q has text that is not UTF-8, which a sheet cannot hold", c.text.Name).WithHint("Use --format csv.")
	} else if err != nil {
		return nil, err
	}
	c.scratch = scratch
	switch {
	case c.kind.IsFloat() && isNormal(value.Float()):
		return appendValue(dst, generalFormat, text), nil
	case c.kind.IsNumber() && !c.kind.IsFloat() && isExact(text) && bytes.IndexByte(text, '.') < 0:
		return appendValue(dst, integerFormat, text), nil
	case c.kind == types.Numeric && isExact(text):
		return appendValue(dst, generalFormat, text), nil
	case len(text) > maxCellUnits && utf16Units(text) > maxCellUnits:
		return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a value of column %q is longer than the %d characters that a cell holds", c.text.Name, maxCellUnits).
			WithHint("Cut it with left(), or leave the column out. " + otherFormats)
	}
	return appendText(dst, textFormat, text), nil
}

func utf16Units(text []byte) (units int) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		units += utf16.RuneLen(r)
		text = text[size:]
	}
	return units
}

func isNormal(f float64) bool {
	const smallest, largest = 2.2251e-308, 9.99999999999999e307
	return f == 0 || smallest <= math.Abs(f) && math.Abs(f) <= largest
}

// isExact reports whether the text of an integer or a numeric is a number that a spreadsheet shows and keeps as it is.
func isExact(number []byte) bool {
	const longest = 40
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(number, []byte("-")), []byte("."))
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	if len(whole) == 0 {
		fraction = bytes.TrimLeft(fraction, "0")
	}
	return len(number) <= longest && number[len(number)-1] <= '9' && len(whole)+len(fraction) <= exactDigits
}

// serial returns a date or time as spreadsheets count it, in days. They disagree on those before March 1900.
func (c *cell) serial(word int64) (days float64, format byte, fits bool) {
	const epoch, first, end, day = 36_526, 61, 2_958_466, datetime.MicrosecondsPerDay
	switch c.kind {
	case types.Time:
		return float64(word) / day, timeFormat, word < day
	case types.Date:
		days, format = float64(word)+epoch, dateFormat
	case types.Timestamp, types.TimestampTZ:
		if c.zone != nil && math.Abs(float64(word)) < end*day {
			word, _ = c.zone.ToTimestamp(word) // The zone has been checked, and the value is far from the limits.
		}
		days, format = float64(word)/day+epoch, timestampFormat
	}
	return days, format, format != 0 && first <= days && days < end
}

// escapeLike matches text that a reader would take for the escape of a character.
var escapeLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^_x[0-9A-Fa-f]{4}_`) })

// appendText writes a cell that is text whatever it starts with. What XML cannot hold becomes _xHHHH_.
func appendText(dst []byte, format byte, text []byte) []byte {
	dst = append(append(append(dst, `<c t="inlineStr" s="`...), format), `"><is><t xml:space="preserve">`...)
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == '&' || r == '<' || r == '>' || r == '\r':
			dst = append(strconv.AppendInt(append(dst, "&#"...), int64(r), 10), ';')
		case r < ' ' && r != '\t' && r != '\n' || r == 0xFFFE || r == 0xFFFF || r == '_' && bytes.HasPrefix(text, []byte("_x")) && escapeLike().Match(text):
			dst = fmt.Appendf(dst, "_x%04X_", r)
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return append(dst, "</t></is></c>"...)
}
