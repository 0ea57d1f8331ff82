package jsonout

import (
	"bytes"
	"encoding/json"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
)

const useCopyHint = "Use --format csv, which prints the bytes as they are."

// jsonObject prints a row, or a composite value.
type jsonObject struct {
	// keys and printers have an entry for each field. A dropped one has no printer.
	keys     []string
	printers []types.Printer
	style    *types.Style
}

func newJSONObject(fields []types.Field, style *types.Style) (_ *jsonObject, err error) {
	o := &jsonObject{keys: make([]string, len(fields)), printers: make([]types.Printer, len(fields)), style: style}
	separator := ""
	for i, field := range fields {
		if field.Dropped {
			continue
		}
		if o.printers[i], err = jsonPrinter(field.Type, style); err != nil {
			return nil, err
		}
		o.keys[i], separator = string(jsonb.AppendQuoted([]byte(separator), []byte(field.Name)))+":", ","
	}
	return o, nil
}

func (o *jsonObject) append(dst []byte, values []types.Element) (_ []byte, err error) {
	dst = append(dst, '{')
	for i, printer := range o.printers {
		dst = append(dst, o.keys[i]...)
		switch {
		case printer == nil:
		case values[i].Null:
			dst = append(dst, "null"...)
		default:
			if dst, err = printer(dst, values[i].Datum); err == nil && len(dst) > longLine {
				dst, err = o.style.Reserve(dst, 0)
			}
			if err != nil {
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
	case types.Date, types.Timestamp, types.TimestampTZ:
		return t.JSONMomentPrinter(style), nil
	case types.JSON:
		return compactJSONPrinter(style), nil
	case types.Composite:
		return jsonRecordPrinter(t, style)
	case types.Array:
		element, err := jsonPrinter(t.Element, style)
		return (&jsonArray{arrayType: t, printElement: element, style: style}).print, err
	}
	return quoted(text, style), nil
}

func quoted(printer types.Printer, style *types.Style) types.Printer {
	var text []byte
	return func(dst []byte, d types.Datum) (_ []byte, err error) {
		if text, err = printer(text[:0], d); err != nil {
			return nil, err
		}
		return jsonb.AppendString(dst, text, style.Pool)
	}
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
		return jsonb.AppendQuoted(dst, text)
	}
	return append(dst, text...)
}

// compactJSONPrinter prints the json type, whose stored text may span lines.
func compactJSONPrinter(style *types.Style) types.Printer {
	return func(dst []byte, d types.Datum) ([]byte, error) {
		dst, err := style.Reserve(dst, len(d.Bytes))
		if err != nil {
			return nil, err
		}
		compact := bytes.NewBuffer(dst)
		if err := json.Compact(compact, d.Bytes); err != nil {
			return nil, sqlstate.Errorf(sqlstate.DataException, "a json value cannot be printed as JSON: %v", err).WithHint(useCopyHint)
		}
		return compact.Bytes(), nil
	}
}

// jsonArray prints arrays as nested lists. Their lower bounds are lost.
type jsonArray struct {
	arrayType    *types.Type
	printElement types.Printer
	style        *types.Style
	reader       types.ArrayReader
}

func (a *jsonArray) print(dst []byte, d types.Datum) ([]byte, error) {
	if err := a.reader.Open(a.arrayType, d.Bytes); err != nil {
		return nil, err
	}
	if a.reader.Len() == 0 {
		return append(dst, "[]"...), nil
	}
	return a.appendLevel(dst, a.reader.Dimensions())
}

func (a *jsonArray) appendLevel(dst []byte, dims []types.Dimension) (_ []byte, err error) {
	if len(dims) == 0 {
		return a.appendElement(dst)
	}
	separator := byte('[')
	for range dims[0].Length {
		if dst, err = a.appendLevel(append(dst, separator), dims[1:]); err != nil {
			return nil, err
		}
		separator = ','
	}
	return append(dst, ']'), nil
}

func (a *jsonArray) appendElement(dst []byte) ([]byte, error) {
	dst, err := a.style.Reserve(dst, 0)
	switch {
	case err != nil:
		return nil, err
	case !a.reader.Next():
		return nil, a.reader.Err()
	case a.reader.Element.Null:
		return append(dst, "null"...), nil
	}
	return a.printElement(dst, a.reader.Element.Datum)
}
