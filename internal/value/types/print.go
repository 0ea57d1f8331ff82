package types

import (
	"strconv"

	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/tid"
)

// Printer appends a value's text, as the type's output function gives it. It belongs to one goroutine.
type Printer func(dst []byte, d Datum) ([]byte, error)

// Printer returns the type's printer.
func (t *Type) Printer(s *Style) (Printer, error) {
	switch t.Kind {
	case Bool:
		return func(dst []byte, d Datum) ([]byte, error) { return append(dst, "ft"[d.Word&1]), nil }, nil
	case Int2, Int4, Int8, ObjectID, XID:
		return func(dst []byte, d Datum) ([]byte, error) { return strconv.AppendInt(dst, d.Word, 10), nil }, nil
	case RegName:
		return t.Base().regNamePrinter(s.Names)
	case TID:
		return printTID, nil
	case Char:
		return printChar, nil
	case Float4:
		return float4Format.printer(s.ExtraFloatDigits), nil
	case Float8:
		return float8Format.printer(s.ExtraFloatDigits), nil
	case Date:
		return timePrinter(datetime.AppendDate, s), nil
	case Time:
		return timePrinter(datetime.AppendTime, s), nil
	case Timestamp:
		return timePrinter(datetime.AppendTimestamp, s), nil
	case TimestampTZ:
		return timePrinter(datetime.AppendTimestampTZ, s), nil
	case Interval:
		return func(dst []byte, d Datum) ([]byte, error) {
			return datetime.AppendInterval(dst, datetime.LoadInterval(d.Bytes), &s.Datetime)
		}, nil
	case Enum:
		return func(dst []byte, d Datum) ([]byte, error) { return append(dst, t.Labels.sorted[d.Word].Text...), nil }, nil
	case Unknown, Text, Bpchar, Name, JSON:
		return func(dst []byte, d Datum) ([]byte, error) { return append(dst, d.Bytes...), nil }, nil
	case Bytea:
		if s.ByteaEscape {
			return printByteaEscaped, nil
		}
		return printByteaHex, nil
	case UUID:
		return printUUID, nil
	case Numeric:
		return func(dst []byte, d Datum) ([]byte, error) { return numeric.AppendText(dst, d.Bytes), nil }, nil
	case JSONB:
		return printJSONB, nil
	case Array:
		return t.arrayPrinter(s)
	default:
		return nil, t.unsupported()
	}
}

func timePrinter(appendText func([]byte, int64, *datetime.Style) ([]byte, error), s *Style) Printer {
	return func(dst []byte, d Datum) ([]byte, error) { return appendText(dst, d.Word, &s.Datetime) }
}

func (t *Type) regNamePrinter(names ObjectNames) (Printer, error) {
	if names == nil {
		return nil, t.unsupported()
	}
	// A column such as tableoid::regclass repeats one value.
	last, name := OID(0), "-"
	return func(dst []byte, d Datum) ([]byte, error) {
		object := OID(d.Word)
		if object == 0 {
			return append(dst, '-'), nil
		}
		if object != last {
			found, err := names.NameOf(t.OID, object)
			if err != nil {
				return dst, err
			}
			last, name = object, found
		}
		return append(dst, name...), nil
	}, nil
}

func printTID(dst []byte, d Datum) ([]byte, error) {
	id := tid.TID(d.Word)
	dst = strconv.AppendUint(append(dst, '('), uint64(id.Block()), 10)
	dst = strconv.AppendUint(append(dst, ','), uint64(id.Offset()), 10)
	return append(dst, ')'), nil
}

func printJSONB(dst []byte, d Datum) ([]byte, error) {
	root, err := jsonb.Root(d.Bytes)
	if err != nil {
		return dst, err
	}
	return root.AppendText(dst)
}
