package types

import "github.com/pgsift/pgsift/internal/value/datetime"

// JSONMomentPrinter prints a date or a timestamp as JSON has it, in quotes.
func (t *Type) JSONMomentPrinter(s *Style) Printer {
	parts := datetime.Dated
	if t.Kind != Date {
		parts |= datetime.Timed
	}
	return func(dst []byte, d Datum) (_ []byte, err error) {
		dst = append(dst, '"')
		if t.Kind == TimestampTZ {
			dst, err = s.Datetime.AppendXSD(dst, d.Word)
		} else {
			dst, err = datetime.AppendXSD(dst, parts, d.Word, 0)
		}
		return append(dst, '"'), err
	}
}
