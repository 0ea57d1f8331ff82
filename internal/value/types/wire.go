package types

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

// wireForm is a type's binary format in the protocol.
type wireForm struct {
	sender  printerOf
	receive func(t *Type, binary []byte, typmod int32, s *Style) (Datum, error)
}

// Sender returns a Printer that appends a value's binary form, as the type's send
// function gives it. Text inside it is already converted for the client.
func (t *Type) Sender(s *Style) (Printer, error) {
	newSender := forms[t.Kind].wire.sender
	if newSender == nil {
		return nil, t.noBinary("output")
	}
	sender, err := newSender(t.Base(), s)
	return t.reserving(sender, s), err
}

// Receive reads a value's binary form, as the type's receive function does. The result does not point into it.
// For a domain it applies the base type's modifier, but knows nothing of the domain's constraints.
func (t *Type) Receive(binary []byte, typmod int32, s *Style) (Datum, error) {
	if t.Underlying != nil {
		return t.Underlying.Receive(binary, t.UnderlyingModifier, s)
	}
	receive := forms[t.Kind].wire.receive
	if receive == nil {
		return Datum{}, t.noBinary("input")
	}
	charge, err := s.Pool.Charge(len(binary) * t.inputScratch())
	if err != nil {
		return Datum{}, err
	}
	defer charge.Release()
	return receive(t, binary, typmod, s)
}

func (t *Type) noBinary(direction string) error {
	return sqlstate.Unsupported("binary %s of type %s", direction, t.SQLName(NoModifier)).WithHint("Use the text format.")
}

func (t *Type) invalidBinary() error {
	return sqlstate.Errorf(sqlstate.InvalidBinaryRepresentation, "incorrect binary data format for type %s", t.SQLName(NoModifier))
}

// received is Load for bytes that came from a client.
func (t *Type) received(stored []byte) (Datum, error) {
	d, err := t.Load(stored)
	if err != nil {
		return Datum{}, t.invalidBinary()
	}
	return d, nil
}

var (
	// bigEndian is the stored bytes in reverse.
	bigEndian = reordered(slices.Reverse)
	asStored  = wireForm{verbatimPrinter, func(t *Type, binary []byte, _ int32, _ *Style) (Datum, error) {
		return t.received(bytes.Clone(binary))
	}}
	asText          = textAfter("")
	asVersionedText = textAfter("\x01")

	numericWire = wireForm{
		printsBytes(numeric.AppendBinary),
		func(_ *Type, binary []byte, typmod int32, _ *Style) (Datum, error) {
			return bytesDatum(numeric.ParseBinary(binary, typmod))
		},
	}
)

// fieldsOf is a fixed-length value's fields, which have these sizes, each in reverse.
func fieldsOf(sizes ...int) wireForm {
	return reordered(func(value []byte) {
		for _, size := range sizes {
			slices.Reverse(value[:size])
			value = value[size:]
		}
	})
}

// listOf is a header of one number and then numbers of one size, each in reverse. The header may be empty.
func listOf(header, size int) wireForm {
	return reordered(func(value []byte) {
		slices.Reverse(value[:min(header, len(value))])
		reverseEach(value[min(header, len(value)):], size)
	})
}

// reordered is a value's stored bytes after swap, which is its own inverse.
func reordered(swap func([]byte)) wireForm {
	return wireForm{
		func(t *Type, _ *Style) (Printer, error) {
			return func(dst []byte, d Datum) ([]byte, error) {
				start := len(dst)
				if t.Kind.InWord() {
					dst = t.appendStored(dst, d)
				} else {
					dst = append(dst, d.Bytes...)
				}
				swap(dst[start:])
				return dst, nil
			}, nil
		},
		func(t *Type, binary []byte, _ int32, _ *Style) (Datum, error) {
			switch size := t.storedSize(); {
			case len(binary) < size:
				return Datum{}, sqlstate.Errorf(sqlstate.ProtocolViolation, "insufficient data left in message")
			case len(binary) > size && size != 0:
				return Datum{}, t.invalidBinary()
			}
			stored := bytes.Clone(binary)
			swap(stored)
			return t.received(stored)
		},
	}
}

// checked makes the form of a date or time type refuse values that are out of range, and apply a modifier.
func checked(w wireForm) wireForm {
	return wireForm{w.sender, func(t *Type, binary []byte, typmod int32, s *Style) (Datum, error) {
		d, err := w.receive(t, binary, typmod, s)
		if err != nil {
			return d, err
		}
		if t.Kind == Interval {
			interval, err := datetime.LoadInterval(d.Bytes).Coerce(typmod)
			return bytesDatum(interval.AppendStored(nil), err)
		}
		printer, err := t.Printer(s)
		if err == nil {
			_, err = printer(nil, d)
		}
		if err != nil {
			return Datum{}, sqlstate.Errorf(sqlstate.DatetimeFieldOverflow, "%s out of range", t.SQLName(NoModifier))
		}
		d.Word = datetime.Round(d.Word, typmod)
		return d, nil
	}}
}

// textAfter is a value's text, after a prefix that gives the format's version.
func textAfter(prefix string) wireForm {
	return wireForm{
		func(t *Type, s *Style) (Printer, error) {
			printer, err := t.Printer(s)
			var text []byte
			return func(dst []byte, d Datum) (_ []byte, err error) {
				if text, err = printer(text[:0], d); err != nil {
					return dst, err
				}
				if dst, err = s.Reserve(dst, s.Encoding.MostUTF8(len(text))); err != nil {
					return dst, err
				}
				return s.Encoding.ToUTF8(append(dst, prefix...), text)
			}, err
		},
		func(t *Type, binary []byte, typmod int32, s *Style) (Datum, error) {
			sent, versioned := bytes.CutPrefix(binary, []byte(prefix))
			if !versioned {
				return Datum{}, t.invalidBinary()
			}
			text, err := s.fromClient(sent)
			if err != nil {
				return Datum{}, err
			}
			if t.Kind == Name && len(text) >= nameSize {
				return Datum{}, sqlstate.Errorf(sqlstate.NameTooLong, "identifier too long")
			}
			return t.Parse(string(text), typmod, s)
		},
	}
}

// fromClient returns the text in a binary value, in the database's encoding.
func (s *Style) fromClient(text []byte) ([]byte, error) {
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, sqlstate.Errorf(sqlstate.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x00`)
	}
	converted, err := s.Encoding.FromUTF8(nil, text)
	if err != nil {
		return nil, err
	}
	return converted, s.Encoding.Check(converted)
}

// nullSize is the size that stands for NULL before a nested value.
const nullSize = 0xFFFFFFFF

// appendSized appends a nested value's binary form, after its size.
func appendSized(dst []byte, send Printer, e Element, s *Style) (_ []byte, err error) {
	if dst, err = s.Reserve(dst, 0); err != nil {
		return dst, err
	}
	dst = binary.BigEndian.AppendUint32(dst, nullSize)
	if start := len(dst); !e.Null {
		if dst, err = send(dst, e.Datum); err == nil {
			binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
		}
	}
	return dst, err
}

// message reads a binary form. Past its end it gives zeros, and is no longer whole.
type message struct {
	rest  []byte
	short bool
}

func (m *message) take(n int) []byte {
	if n > len(m.rest) {
		m.rest, m.short = nil, true
		return nil
	}
	taken := m.rest[:n]
	m.rest = m.rest[n:]
	return taken
}

func (m *message) word() uint32 {
	if b := m.take(4); !m.short {
		return binary.BigEndian.Uint32(b)
	}
	return 0
}

// sized is the inverse of appendSized.
func (m *message) sized(t *Type, typmod int32, s *Style) (e Element, err error) {
	size := m.word()
	if size == nullSize {
		return Element{Null: true}, nil
	}
	value := m.take(int(size))
	if m.short {
		return e, t.invalidBinary()
	}
	e.Datum, err = t.Receive(value, typmod, s)
	return e, err
}

// whole reports whether exactly the message has been read.
func (m *message) whole() bool { return !m.short && len(m.rest) == 0 }
