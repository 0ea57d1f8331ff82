package jsonout

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/types"
)

const useCopyHint = "Use --format csv, which prints the bytes as they are."

// jsonObject prints a row, or a composite value.
type jsonObject struct {
	// keys and printers have an entry for each field. A dropped one has no printer.
	keys     []string
	printers []types.Printer
}

func newJSONObject(fields []types.Field, style *types.Style) (_ *jsonObject, err error) {
	o := &jsonObject{keys: make([]string, len(fields)), printers: make([]types.Printer, len(fields))}
	separator := ""
	for i, field := range fields {
		if field.Dropped {
			continue
		}
		if o.printers[i], err = jsonPrinter(field.Type, style); err != nil {
			return nil, err
		}
		o.keys[i], separator = string(appendJSONString([]byte(separator), []byte(field.Name)))+":", ","
	}
	return o, nil
}

func (o *jsonObject) append(dst []byte, values []types.Element) (_ []byte, err error) {
	dst = append(dst, '{')
	for i, printer := range o.printers {
		switch dst = append(dst, o.keys[i]...); {
		case printer == nil:
		case values[i].Null:
			dst = append(dst, "null"...)
		default:
			if dst, err = printer(dst, values[i].Datum); err != nil {
				return nil, err
			}
		}
	}
	return append(dst, '}'), nil
}

func jsonRecordPrinter(t *types.Type, style *types.Style) (types.Printer, error) {
	object, err := newJSONObject(t.Fields, style)
	var values []types.Element
	return func(dst []byte, d types.Datum) (_ []byte, err error) {
		if values, err = t.UnpackRecord(d.Bytes, values[:0]); err != nil {
			return nil, err
		}
		return object.append(dst, values)
	}, err
}

// escaped prints a value's text in another notation.
func escaped(printer types.Printer, escape func(dst, text []byte) []byte) types.Printer {
	var text []byte
	return func(dst []byte, d types.Datum) (_ []byte, err error) {
		if text, err = printer(text[:0], d); err != nil {
			return nil, err
		}
		return escape(dst, text), nil
	}
}

func jsonPrinter(t *types.Type, style *types.Style) (types.Printer, error) {
	text, err := t.Printer(style)
	if err != nil {
		return nil, err
	}
	switch t.Kind {
	case types.Bool:
		return printJSONBool, nil
	case types.Int2, types.Int4, types.Int8, types.JSONB:
		return text, nil
	case types.Float4, types.Float8, types.Numeric:
		return escaped(text, appendJSONNumber), nil
	case types.Timestamp, types.TimestampTZ:
		return escaped(text, appendJSONTimestamp), nil
	case types.JSON:
		return compactJSONPrinter(), nil
	case types.Composite:
		return jsonRecordPrinter(t, style)
	case types.Array:
		element, err := jsonPrinter(t.Element, style)
		return (&jsonArray{arrayType: t, printElement: element}).print, err
	}
	return escaped(text, appendJSONString), nil
}

func printJSONBool(dst []byte, d types.Datum) ([]byte, error) {
	if d.Word != 0 {
		return append(dst, "true"...), nil
	}
	return append(dst, "false"...), nil
}

// appendJSONNumber makes strings of NaN and the infinities, which JSON lacks.
func appendJSONNumber(dst, text []byte) []byte {
	if text[len(text)-1] > '9' {
		return appendJSONString(dst, text)
	}
	return append(dst, text...)
}

// appendJSONTimestamp turns the ISO style into RFC 3339's: a T before the time, and minutes in an offset.
func appendJSONTimestamp(dst, text []byte) []byte {
	date, rest, finite := bytes.Cut(text, []byte(" "))
	dst = append(append(dst, '"'), date...)
	if finite {
		time := bytes.TrimSuffix(rest, []byte(" BC"))
		dst = append(append(dst, 'T'), time...)
		if sign := time[len(time)-len("+00")]; sign == '+' || sign == '-' {
			dst = append(dst, ":00"...)
		}
		dst = append(dst, rest[len(time):]...)
	}
	return append(dst, '"')
}

var jsonEscapes = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\t': 't', '\n': 'n', '\f': 'f', '\r': 'r'}

// appendJSONString is here because encoding/json allocates for each value.
func appendJSONString(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i, c := range text {
		if letter := jsonEscapes[c]; letter != 0 {
			dst, start = append(append(dst, text[start:i]...), '\\', letter), i+1
		} else if c < ' ' {
			dst, start = append(append(dst, text[start:i]...), '\\', 'u', '0', '0', hex[c>>4], hex[c&15]), i+1
		}
	}
	return append(append(dst, text[start:]...), '"')
}

// compactJSONPrinter prints the json type, whose stored text may span lines.
func compactJSONPrinter() types.Printer {
	var compact bytes.Buffer
	return func(dst []byte, d types.Datum) ([]byte, error) {
		compact.Reset()
		if err := json.Compact(&compact, d.Bytes); err != nil {
			return nil, sqlstate.Errorf(sqlstate.DataException, "a json value cannot be printed as JSON: %v", err).WithHint(useCopyHint)
		}
		return append(dst, compact.Bytes()...), nil
	}
}

// jsonArray prints arrays as nested lists. Their lower bounds are lost.
type jsonArray struct {
	arrayType    *types.Type
	printElement types.Printer
	dims         []types.Dimension
	elements     []types.Element
}

func (a *jsonArray) print(dst []byte, d types.Datum) (_ []byte, err error) {
	if a.dims, a.elements, err = a.arrayType.Unpack(d.Bytes, a.dims[:0], a.elements[:0]); err != nil {
		return nil, err
	}
	if len(a.elements) == 0 {
		return append(dst, "[]"...), nil
	}
	return a.appendLevel(dst, a.dims, a.elements)
}

func (a *jsonArray) appendLevel(dst []byte, dims []types.Dimension, elements []types.Element) (_ []byte, err error) {
	if len(dims) == 0 {
		if elements[0].Null {
			return append(dst, "null"...), nil
		}
		return a.printElement(dst, elements[0].Datum)
	}
	separator := byte('[')
	for part := range slices.Chunk(elements, len(elements)/int(dims[0].Length)) {
		if dst, err = a.appendLevel(append(dst, separator), dims[1:], part); err != nil {
			return nil, err
		}
		separator = ','
	}
	return append(dst, ']'), nil
}
