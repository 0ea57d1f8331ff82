package types

import (
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/tid"
)

// Printer appends a value's text, as the type's output function gives it. It belongs to one goroutine.
type Printer func(dst []byte, d Datum) ([]byte, error)

// Printer returns the type's printer.
func (t *Type) Printer(s *Style) (Printer, error) {
	newPrinter := forms[t.Kind].printer
	if newPrinter == nil {
		return nil, t.unsupported()
	}
	printer, err := newPrinter(t.Base(), s)
	return t.reserving(printer, s), err
}

func printBool(dst []byte, d Datum) ([]byte, error) { return append(dst, "ft"[d.Word&1]), nil }

func printWord(dst []byte, d Datum) ([]byte, error) { return strconv.AppendInt(dst, d.Word, 10), nil }

func verbatimPrinter(_ *Type, s *Style) (Printer, error) {
	return func(dst []byte, d Datum) ([]byte, error) {
		if len(d.Bytes) <= ShortKey {
			return append(dst, d.Bytes...), nil
		}
		return s.Append(dst, d.Bytes)
	}, nil
}

func timePrinter(appendText func([]byte, int64, *datetime.Style) ([]byte, error)) printerOf {
	return func(_ *Type, s *Style) (Printer, error) {
		return func(dst []byte, d Datum) ([]byte, error) { return appendText(dst, d.Word, &s.Datetime) }, nil
	}
}

func intervalPrinter(_ *Type, s *Style) (Printer, error) {
	return func(dst []byte, d Datum) ([]byte, error) {
		return datetime.AppendInterval(dst, datetime.LoadInterval(d.Bytes), &s.Datetime)
	}, nil
}

func (t *Type) enumPrinter(*Style) (Printer, error) {
	return func(dst []byte, d Datum) ([]byte, error) { return append(dst, t.Labels.sorted[d.Word].Text...), nil }, nil
}

func (t *Type) floatPrinter(s *Style) (Printer, error) {
	if t.Kind == Float4 {
		return float4Format.printer(s), nil
	}
	return float8Format.printer(s), nil
}

func (t *Type) byteaPrinter(s *Style) (Printer, error) {
	switch {
	case t.Kind == Opaque && !s.OpaqueAsBytes:
		return nil, sqlstate.Unsupported("type %s", t.SQLName(NoModifier)).WithHint(OpaqueHint)
	case s.ByteaEscape:
		return spreading(printByteaEscaped, octalEscapeSize, s), nil
	}
	return spreading(printByteaHex, 2, s), nil
}

// OpaqueHint says how to get the values of an Opaque type.
const OpaqueHint = "Leave such columns out, or SET pgsift.unknown_types = bytes to get their stored bytes."

func (t *Type) regNamePrinter(s *Style) (Printer, error) {
	names := s.Names
	if names == nil {
		return nil, t.unsupported()
	}
	// A column such as tableoid::regclass repeats one value.
	last, name := OID(0), "-"
	return func(dst []byte, d Datum) ([]byte, error) {
		object := OID(d.Word)
		if object == 0 {
			return append(dst, t.noObject()...), nil
		}
		if object != last {
			found, err := names.NameOf(t.OID, object)
			if err != nil {
				return dst, err
			}
			last, name = object, found
		}
		return append(dst, name...), nil
	}, s.Doubts.Quoting
}

// noObject returns how a RegName type writes the OID 0. A hyphen would be an operator's name.
func (t *Type) noObject() string {
	if t.OID == RegOperOID || t.OID == RegOperatorOID {
		return "0"
	}
	return "-"
}

func printTID(dst []byte, d Datum) ([]byte, error) {
	id := tid.TID(d.Word)
	dst = strconv.AppendUint(append(dst, '('), uint64(id.Block()), 10)
	dst = strconv.AppendUint(append(dst, ','), uint64(id.Offset()), 10)
	return append(dst, ')'), nil
}

func jsonbPrinter(_ *Type, s *Style) (Printer, error) {
	return func(dst []byte, d Datum) ([]byte, error) {
		root, err := jsonb.Root(d.Bytes)
		if err != nil {
			return dst, err
		}
		return root.AppendText(dst, s.Pool)
	}, nil
}
