package output

import (
	"bytes"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/types"
)

const useCopyHint = "Use --format copy or csv, which print the bytes as they are."

var errNotUTF8 = sqlstate.Errorf(sqlstate.CharacterNotInRepertoire, "text that is not valid UTF-8 cannot be printed as JSON").
	WithHint(useCopyHint)

// newJSONL prints an object for each row, with the values that to_jsonb gives.
func newJSONL(out *buffer, columns []conn.Column, style *types.Style, warn func(*sqlstate.Error)) (*lines, error) {
	iso := *style
	if err := iso.Datetime.SetDateStyle("ISO"); err != nil {
		return nil, err
	}
	l := &lines{out: out, null: "null", rowEnd: "{}\n"}
	opening, uses := "{", map[string]int{}
	for _, column := range columns {
		printer, err := jsonPrinter(column.Type, &iso)
		if err != nil {
			return nil, err
		}
		if !utf8.ValidString(column.Name) {
			return nil, errNotUTF8
		}
		if uses[column.Name]++; uses[column.Name] == 2 {
			warn(sqlstate.Errorf(sqlstate.Warning, "several columns are named %q, and most JSON readers keep only the last", column.Name).
				WithHint("Name them apart with AS."))
		}
		key := appendJSONString([]byte(opening), []byte(column.Name))
		l.fields = append(l.fields, field{prefix: string(key) + ":", print: printValidUTF8(column.Type.Kind, printer)})
		opening, l.rowEnd = ",", "}\n"
	}
	return l, nil
}

// printValidUTF8 catches the text of a SQL_ASCII database, which may be in any encoding.
func printValidUTF8(kind types.Kind, printer types.Printer) types.Printer {
	if isNumber(kind) {
		return printer
	}
	return func(dst []byte, d types.Datum) ([]byte, error) {
		extended, err := printer(dst, d)
		if err == nil && !utf8.Valid(extended[len(dst):]) {
			return nil, errNotUTF8
		}
		return extended, err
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
