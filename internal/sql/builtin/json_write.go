package builtin

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The separators of to_json, and of its pretty forms at their top level.
const (
	compactSeparator = ","
	prettySeparator  = ",\n "
)

// jsonWriter appends a value as to_json does. It belongs to one goroutine.
type jsonWriter types.Printer

// element appends one of many values, and so sees to it that there is room.
func (write jsonWriter) element(dst []byte, value types.Element, style *types.Style) (_ []byte, err error) {
	if len(dst) > types.ShortBuffer {
		dst, err = reserve(dst, 0, style)
	}
	switch {
	case err != nil:
		return nil, err
	case value.Null:
		return append(dst, "null"...), nil
	}
	return write(dst, value.Datum)
}

func newJSONWriter(t *types.Type, style *types.Style, separator string) (jsonWriter, error) {
	switch t.Kind {
	case types.Bool:
		return func(dst []byte, d types.Datum) ([]byte, error) { return strconv.AppendBool(dst, d.Word != 0), nil }, nil
	case types.JSON, types.JSONB:
		printer, err := t.Printer(style)
		return jsonWriter(printer), err
	case types.Array:
		return arrayJSONWriter(t, style, separator)
	case types.Composite:
		return recordJSONWriter(t, style, separator)
	case types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric:
		return printedJSONWriter(t, style, func(dst, text []byte) []byte {
			// JSON has no numbers for NaN and Infinity.
			if bytes.ContainsAny(text, "NI") {
				return jsonb.AppendQuoted(dst, text)
			}
			return append(dst, text...)
		})
	case types.Date, types.Timestamp, types.TimestampTZ:
		return jsonWriter(t.JSONMomentPrinter(style)), nil
	case types.HStore:
		return func(dst []byte, d types.Datum) ([]byte, error) { return appendHStoreJSON(dst, d.Bytes, style) }, nil
	case types.AnyArray, types.Spatial, types.Opaque:
		// These may have a form in JSON other than their text.
		return nil, sqlstate.Unsupported("converting type %s to JSON", t)
	}
	return printedJSONWriter(t, style, jsonb.AppendQuoted)
}

func printedJSONWriter(t *types.Type, style *types.Style, convert func(dst, text []byte) []byte) (jsonWriter, error) {
	printValue, err := t.Printer(style)
	var text []byte
	return func(dst []byte, d types.Datum) (_ []byte, err error) {
		if text, err = printValue(text[:0], d); err != nil {
			return nil, err
		}
		if len(text) > shortArgument && !t.Bounded() {
			dst, err = jsonb.AppendString(dst, text, style.Pool)
			text = unlessLarge(text)
			return dst, err
		}
		return convert(dst, text), nil
	}, err
}

func arrayJSONWriter(t *types.Type, style *types.Style, separator string) (jsonWriter, error) {
	write, err := newJSONWriter(t.Element, style, compactSeparator)
	var reader types.ArrayReader
	var appendLevel func(dst []byte, dims []types.Dimension, separator string) ([]byte, error)
	appendLevel = func(dst []byte, dims []types.Dimension, separator string) (_ []byte, err error) {
		dst = append(dst, '[')
		for i := 0; i < int(dims[0].Length) && err == nil; i++ {
			if i > 0 {
				dst = append(dst, separator...)
			}
			switch {
			case len(dims) > 1:
				dst, err = appendLevel(dst, dims[1:], compactSeparator)
			case reader.Next():
				dst, err = write.element(dst, reader.Element, style)
			default:
				err = reader.Err()
			}
		}
		return append(dst, ']'), err
	}
	return func(dst []byte, d types.Datum) ([]byte, error) {
		if err := reader.Open(t, d.Bytes); err != nil || reader.Len() == 0 {
			return append(dst, "[]"...), err
		}
		return appendLevel(dst, reader.Dimensions(), separator)
	}, err
}

func recordJSONWriter(t *types.Type, style *types.Style, separator string) (_ jsonWriter, err error) {
	// leads has what comes before each field's value.
	writers, leads, before := make([]jsonWriter, len(t.Fields)), make([][]byte, len(t.Fields)), ""
	for i, field := range t.Fields {
		if field.Dropped {
			continue
		}
		if writers[i], err = newJSONWriter(field.Type, style, compactSeparator); err != nil {
			return nil, err
		}
		leads[i], before = append(jsonb.AppendQuoted([]byte(before), []byte(field.Name)), ':'), separator
	}
	var values []types.Element
	return func(dst []byte, d types.Datum) (_ []byte, err error) {
		values, err = t.UnpackRecord(d.Bytes, values[:0])
		dst = append(dst, '{')
		for i, write := range writers {
			if write != nil && err == nil {
				dst, err = write.element(append(dst, leads[i]...), values[i], style)
			}
		}
		return append(dst, '}'), err
	}, nil
}

// newJSONKeyWriter writes a scalar as a string. A NULL is the error nullKey.
func newJSONKeyWriter(t *types.Type, style *types.Style, nullKey error) (func(dst []byte, key types.Element) ([]byte, error), error) {
	write, err := newJSONWriter(t, style, compactSeparator)
	return func(dst []byte, key types.Element) ([]byte, error) {
		switch {
		case key.Null:
			return nil, nullKey
		case t.Kind == types.Array || t.Kind == types.Composite || t.Kind == types.JSON || t.Kind == types.JSONB || t.Kind == types.HStore:
			return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "key value must be scalar, not array, composite, or json")
		}
		start := len(dst)
		dst, err := write(dst, key.Datum)
		if err != nil || dst[start] == '"' {
			return dst, err
		}
		return append(slices.Insert(dst, start, '"'), '"'), nil
	}, err
}
