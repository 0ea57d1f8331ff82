package output

import (
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/types"
)

// escaper appends text in a format's notation.
type escaper func(dst, text []byte) []byte

// newCopy prints what COPY ... TO STDOUT does.
func newCopy(out *buffer, columns []conn.Column, style *types.Style) (*lines, error) {
	fields, err := delimitedFields(columns, style, "\t", appendCopyText)
	return &lines{out: out, fields: fields, null: `\N`, rowEnd: "\n"}, err
}

// newCSV prints what COPY ... TO STDOUT (FORMAT csv, HEADER) does.
func newCSV(out *buffer, columns []conn.Column, style *types.Style) (*lines, error) {
	escape := func(dst, text []byte) []byte { return appendCSVText(dst, text, len(columns) == 1) }
	fields, err := delimitedFields(columns, style, ",", escape)
	if err != nil {
		return nil, err
	}
	header := out.pending
	for i, column := range columns {
		header = escape(append(header, fields[i].prefix...), []byte(column.Name))
	}
	return &lines{out: out, fields: fields, rowEnd: "\n"}, out.commit(append(header, '\n'))
}

func delimitedFields(columns []conn.Column, style *types.Style, delimiter string, escape escaper) ([]field, error) {
	fields := make([]field, len(columns))
	for i, column := range columns {
		printer, err := column.Type.Printer(style)
		if err != nil {
			return nil, err
		}
		if !isNumber(column.Type.Kind) {
			printer = escaped(printer, escape)
		}
		fields[i].print = printer
		if i > 0 {
			fields[i].prefix = delimiter
		}
	}
	return fields, nil
}

func isNumber(kind types.Kind) bool {
	return kind == types.Int2 || kind == types.Int4 || kind == types.Int8 || kind == types.Numeric || kind.IsFloat()
}

func escaped(printer types.Printer, escape escaper) types.Printer {
	var text []byte
	return func(dst []byte, d types.Datum) (_ []byte, err error) {
		if text, err = printer(text[:0], d); err != nil {
			return nil, err
		}
		return escape(dst, text), nil
	}
}

// copyEscapes gives the letter that follows a backslash in place of a byte.
var copyEscapes = [256]byte{'\b': 'b', '\t': 't', '\n': 'n', '\v': 'v', '\f': 'f', '\r': 'r', '\\': '\\'}

func appendCopyText(dst, text []byte) []byte {
	start := 0
	for i, c := range text {
		if letter := copyEscapes[c]; letter != 0 {
			dst = append(append(dst, text[start:i]...), '\\', letter)
			start = i + 1
		}
	}
	return append(dst, text[start:]...)
}

var needsCSVQuotes = [256]bool{',': true, '"': true, '\n': true, '\r': true}

// appendCSVText also quotes what would read as NULL or, alone on its line, as the end of the data.
func appendCSVText(dst, text []byte, alone bool) []byte {
	quote := len(text) == 0 || alone && string(text) == `\.`
	for i := 0; i < len(text) && !quote; i++ {
		quote = needsCSVQuotes[text[i]]
	}
	if !quote {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	start := 0
	for i, c := range text {
		if c == '"' {
			dst, start = append(dst, text[start:i+1]...), i
		}
	}
	return append(append(dst, text[start:]...), '"')
}
