// Package copyout writes rows in the three formats of COPY TO.
package copyout

import (
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/transfer"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Format is a value of COPY's FORMAT option.
type Format uint8

// The formats.
const (
	Text Format = iota
	CSV
	Binary
)

// Options is COPY's options. Start from Defaults.
type Options struct {
	Format Format
	// Header asks for a line of column names, in Text and CSV.
	Header                   bool
	Delimiter, Quote, Escape byte
	// Null is in the output's encoding.
	Null string
	// ForceQuote is nil, or says for each column whether CSV always quotes it.
	ForceQuote []bool
	// Spreadsheet makes CSV defuse the text that would run as a formula.
	Spreadsheet bool
	// Encoding is the output's.
	Encoding *encoding.Encoding
}

// Defaults returns the options that a format has unless others are given, with UTF-8 output.
func Defaults(format Format) Options {
	if format == CSV {
		return Options{Format: CSV, Delimiter: ',', Quote: '"', Escape: '"'}
	}
	return Options{Format: format, Delimiter: '\t', Null: `\N`}
}

// binaryHeader is the signature, no flags and no extension.
const binaryHeader = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"

// longRow is the size from which a row's growth is charged to the pool.
const longRow = 32 << 10

// Encoder writes the rows of one result. It belongs to one goroutine.
type Encoder struct {
	options Options
	style   *types.Style
	fields  []field
	header  []byte
	// special is the byte besides the delimiter and control characters that needs care.
	special byte
	stops   slice.Stops
	scratch []byte
	words   [][]int64
}

type field struct {
	// print is nil if the stored bytes are what it would give.
	print types.Printer
	// safe is set if no value needs escapes or quotes.
	safe, forceQuote bool
	// isInteger is set for a safe field of a signed integer type.
	isInteger bool
}

// New returns an Encoder for columns of the given names, in the server's encoding, and types.
func New(options Options, names []string, columns []*types.Type, style *types.Style) (*Encoder, error) {
	e := &Encoder{options: options, style: style, fields: make([]field, len(columns)), special: '\\'}
	if options.Format == CSV {
		e.special = options.Quote
	}
	e.stops = slice.NewStops(pastControls, options.Delimiter, e.special)
	link := transfer.NewLink(style.Encoding, options.Encoding)
	for i, t := range columns {
		f := &e.fields[i]
		f.forceQuote = options.ForceQuote != nil && options.ForceQuote[i]
		f.safe = !f.forceQuote && e.isSafe(t.Kind)
		f.isInteger = f.safe && t.Kind.IsNumber() && t.Kind != types.Numeric && !t.Kind.IsFloat()
		if !transfer.IsText(t) || link.Converts() {
			var err error
			if f.print, err = link.Printer(t, style, options.Format == Binary); err != nil {
				return nil, err
			}
		}
	}
	return e, e.makeHeader(names, link)
}

func (e *Encoder) makeHeader(names []string, link transfer.Link) error {
	if e.options.Format == Binary {
		e.header = []byte(binaryHeader)
	} else if e.options.Header {
		for i, name := range names {
			text, err := link.AppendText(nil, []byte(name))
			if err != nil {
				return err
			}
			if i > 0 {
				e.header = append(e.header, e.options.Delimiter)
			}
			e.header = e.appendEscaped(e.header, text, false)
		}
		e.header = append(e.header, '\n')
	}
	return nil
}

// AppendHeader appends what comes before the rows, which may be nothing.
func (e *Encoder) AppendHeader(dst []byte) []byte { return append(dst, e.header...) }

// AppendTrailer appends what comes after the rows, which may be nothing.
func (e *Encoder) AppendTrailer(dst []byte) []byte {
	if e.options.Format == Binary {
		return append(dst, 0xff, 0xff)
	}
	return dst
}

// AppendRow appends one row of a batch.
func (e *Encoder) AppendRow(dst []byte, columns []*batch.Vector, row uint16) (_ []byte, err error) {
	if e.options.Format == Binary {
		return e.appendCounted(dst, columns, row)
	}
	long := len(dst) + longRow
	for i := range e.fields {
		f, column := &e.fields[i], columns[i]
		if i > 0 {
			dst = append(dst, e.options.Delimiter)
		}
		if column.IsNull(row) {
			dst = append(dst, e.options.Null...)
			continue
		}
		if f.isInteger {
			dst = appendInteger(dst, column.Words[row])
			continue
		}
		// Few values need care, so each is printed in place and then looked at.
		start := len(dst)
		var text []byte
		switch {
		case f.print != nil:
			if dst, err = f.print(dst, column.Datum(row)); err == nil && len(dst) > long {
				dst, err = e.style.Reserve(dst, 0)
			}
			text = dst[min(start, len(dst)):]
		case start+len(column.Bytes[row]) > long:
			text = column.Bytes[row]
			dst, err = e.style.Append(dst, text)
		default:
			text = column.Bytes[row]
			dst = append(dst, text...)
		}
		if err == nil && !f.safe && (f.forceQuote || e.options.Spreadsheet || e.mayNeedCare(text)) {
			dst, err = e.escapeFrom(dst, start, f.forceQuote)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(dst, '\n'), nil
}

// escapeFrom replaces dst[start:] with its escaped form.
func (e *Encoder) escapeFrom(dst []byte, start int, forceQuote bool) (_ []byte, err error) {
	text := dst[start:]
	if len(text) <= longRow {
		e.scratch = append(e.scratch[:0], text...)
		return e.appendEscaped(dst[:start], e.scratch, forceQuote), nil
	}
	// The text moves up by as much as it can grow, so that writing never overtakes reading.
	shift := e.mostEscapes(text) + len(`"'"`)
	if dst, err = e.style.Reserve(dst, shift); err != nil {
		return nil, err
	}
	dst = slices.Grow(dst, shift)
	moved := dst[start+shift : len(dst)+shift]
	copy(moved, dst[start:])
	return e.appendEscaped(dst[:start], moved, forceQuote), nil
}

// mostEscapes counts the bytes that some format would put an escape before.
func (e *Encoder) mostEscapes(text []byte) (count int) {
	for _, c := range text {
		if c < pastControls || c == e.options.Delimiter || c == e.special || c == e.options.Escape {
			count++
		}
	}
	return count
}

func (e *Encoder) appendCounted(dst []byte, columns []*batch.Vector, row uint16) (_ []byte, err error) {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(e.fields)))
	for i := range e.fields {
		if dst, err = transfer.AppendCounted(dst, e.fields[i].print, columns[i], row, e.style); err != nil {
			return nil, err
		}
	}
	return dst, nil
}
