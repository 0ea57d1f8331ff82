package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

type arrayPrinter struct {
	arrayType    *Type
	printElement Printer
	reader       ArrayReader
	delimiter    byte
	style        *Style
}

func (t *Type) arrayPrinter(s *Style) (Printer, error) {
	printElement, err := t.Element.Printer(s)
	if err != nil {
		return nil, err
	}
	p := &arrayPrinter{arrayType: t, printElement: printElement, delimiter: t.Element.delimiter(), style: s}
	if t.isVector() {
		return p.printVector, nil
	}
	return p.printArray, nil
}

// anyArrayPrinter prints each value as an array of the type that its header names.
func (t *Type) anyArrayPrinter(s *Style) (Printer, error) {
	printers := map[OID]Printer{}
	return func(dst []byte, d Datum) ([]byte, error) {
		if len(d.Bytes) < arrayHeader {
			return dst, errArrayHeader
		}
		oid := OID(binary.LittleEndian.Uint32(d.Bytes[arrayHeader-4:]))
		if printers[oid] == nil {
			element, err := t.Lookup(oid)
			if err != nil {
				return dst, err
			}
			if element.Kind == AnyArray {
				return dst, errArrayHeader
			}
			actual := &Type{Name: t.Name, Kind: Array, Length: VarlenaLength, Element: element}
			if printers[oid], err = actual.Printer(s); err != nil {
				return dst, err
			}
		}
		return printers[oid](dst, d)
	}, nil
}

func (p *arrayPrinter) printVector(dst []byte, d Datum) ([]byte, error) {
	r := &p.reader
	err := r.Open(p.arrayType, d.Bytes)
	if err == nil && (r.rank != 1 || r.present != nil) {
		err = sqlstate.Errorf(sqlstate.DatatypeMismatch, "array is not a valid %s", p.arrayType.Base().Name)
	}
	for first := true; err == nil && r.Next(); first = false {
		if !first {
			dst = append(dst, ' ')
		}
		if dst, err = p.style.Reserve(dst, 0); err == nil {
			dst, err = p.printElement(dst, r.Element.Datum)
		}
	}
	if err != nil {
		return dst, err
	}
	return dst, r.err
}

func (p *arrayPrinter) printArray(dst []byte, d Datum) ([]byte, error) {
	if err := p.reader.Open(p.arrayType, d.Bytes); err != nil {
		return dst, err
	}
	if p.reader.count == 0 {
		return append(dst, '{', '}'), nil
	}
	dims := p.reader.Dimensions()
	if slices.ContainsFunc(dims, func(d Dimension) bool { return d.Lower != 1 }) {
		dst = append(AppendBounds(dst, dims), '=')
	}
	return p.appendLevel(dst, dims)
}

// AppendBounds appends dimensions in the form [1:2][0:5].
func AppendBounds(dst []byte, dims []Dimension) []byte {
	for _, d := range dims {
		dst = strconv.AppendInt(append(dst, '['), int64(d.Lower), 10)
		dst = strconv.AppendInt(append(dst, ':'), d.Upper(), 10)
		dst = append(dst, ']')
	}
	return dst
}

func (p *arrayPrinter) appendLevel(dst []byte, dims []Dimension) ([]byte, error) {
	separator := byte('{')
	for range dims[0].Length {
		dst, separator = append(dst, separator), p.delimiter
		var err error
		if len(dims) > 1 {
			dst, err = p.appendLevel(dst, dims[1:])
		} else {
			dst, err = p.appendElement(dst)
		}
		if err != nil {
			return dst, err
		}
	}
	return append(dst, '}'), nil
}

func (p *arrayPrinter) appendElement(dst []byte) (_ []byte, err error) {
	if !p.reader.Next() {
		return dst, p.reader.err
	}
	if len(dst) > ShortBuffer {
		if dst, err = p.style.Reserve(dst, 0); err != nil {
			return dst, err
		}
	}
	if p.reader.Element.Null {
		return append(dst, nullWord...), nil
	}
	start := len(dst)
	dst, err = p.printElement(dst, p.reader.Element.Datum)
	if err != nil || !needsQuotes(dst[start:], p.delimiter) {
		return dst, err
	}
	return p.style.quote(dst, start, '\\')
}

var escapedInQuotes = slice.NewStops(0, '"', '\\')

// quote puts dst[start:] in double quotes. A backslash inside is doubled, and a quote follows escape.
func (s *Style) quote(dst []byte, start int, escape byte) ([]byte, error) {
	added, end := len(`""`), len(dst)
	if rest := dst[start+escapedInQuotes.Span(dst[start:]):]; len(rest) > 0 {
		added += bytes.Count(rest, []byte(`"`)) + bytes.Count(rest, []byte(`\`))
	}
	dst, err := s.Reserve(dst, added)
	if err != nil {
		return dst, err
	}
	dst = slices.Grow(dst, added)[:end+added]
	dst[len(dst)-1] = '"'
	// The text moves up from its end, and by less for each escape that is put in.
	for shift := added - 1; shift > 1; {
		end--
		c := dst[end]
		dst[end+shift] = c
		switch c {
		case '"':
			shift--
			dst[end+shift] = escape
		case '\\':
			shift--
			dst[end+shift] = c
		}
	}
	copy(dst[start+1:], dst[start:end])
	dst[start] = '"'
	return dst, nil
}

// delimiter returns what separates values of t in an array.
func (t *Type) delimiter() byte { return cmp.Or(t.Delimiter, ',') }

const nullWord = "NULL"

var arraySyntax = byteSet(`"\{}` + spaces)

func isNullWord(text []byte) bool {
	return len(text) == len(nullWord) && bytes.EqualFold(text, []byte(nullWord))
}

func needsQuotes(text []byte, delimiter byte) bool {
	for _, c := range text {
		if arraySyntax[c] || c == delimiter {
			return true
		}
	}
	return len(text) == 0 || isNullWord(text)
}
