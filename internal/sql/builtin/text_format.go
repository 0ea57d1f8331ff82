package builtin

import (
	"bytes"
	"math"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (r *registry) addFormatting() {
	r.add("quote_ident(text)", withSite(func(site *Site) (Function, error) {
		return build1(func(dst, name []byte) ([]byte, error) { return appendQuotedIdentifier(dst, name, site) }), nil
	}))
	for _, argument := range [...]string{"(text)", "(anyelement)"} {
		r.add("quote_literal"+argument, Function{Prepare: prepareQuoting})
		r.add("quote_nullable"+argument, Function{Prepare: prepareQuoting})
	}
	r.add("format(text)", Function{Prepare: prepareFormat})
	r.add("format(text,any)", Function{Prepare: prepareFormat})
}

func appendQuotedIdentifier(dst, name []byte, site *Site) ([]byte, error) {
	charge, err := site.Style.Pool.Charge(copyScratch * len(name))
	if err != nil {
		return nil, err
	}
	defer charge.Release()
	return append(dst, types.QuoteIdentifierIn(site.Style.Release, string(name))...), site.Style.Doubts.Quoting
}

func appendQuotedLiteral(dst, text []byte, style *types.Style) ([]byte, error) {
	dst, err := style.Reserve(dst, len(text)+bytes.Count(text, []byte("'"))+bytes.Count(text, []byte(`\`)))
	if err != nil {
		return nil, err
	}
	if slices.Contains(text, '\\') {
		dst = append(dst, 'E')
	}
	dst = append(dst, '\'')
	for _, b := range text {
		if b == '\'' || b == '\\' {
			dst = append(dst, b)
		}
		dst = append(dst, b)
	}
	return append(dst, '\''), nil
}

func prepareQuoting(site *Site) (Kernel, error) {
	printer, err := textCastPrinter(site.Args[0], site.Style)
	var text []byte
	return byElements(site, func(dst []byte, args []types.Element) (_ types.Datum, err error) {
		if args[0].Null {
			return types.Datum{Bytes: append(dst, "NULL"...)}, nil
		}
		if text, err = printer(text[:0], args[0].Datum); err == nil {
			dst, err = appendQuotedLiteral(dst, text, site.Style)
		}
		return types.Datum{Bytes: dst}, err
	}), err
}

var (
	errOpenSpecifier = badFormat("unterminated format() type specifier").WithHint(`For a single "%%" use "%%%%".`)
	errFormatNumber  = sqlstate.Errorf(sqlstate.NumericValueOutOfRange, "number is out of range")
)

func badFormat(message string) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "%s", message)
}

// formatter is one call of format. It keeps its first error.
type formatter struct {
	site     *Site
	printers []types.Printer

	args []types.Element
	rest []byte
	// used is the position of the argument that was taken last.
	used         int
	text, quoted []byte
	err          error
}

func prepareFormat(site *Site) (Kernel, error) {
	printers, err := printersOf(site, (*types.Type).Printer)
	f := &formatter{site: site, printers: printers}
	return byElements(site, func(dst []byte, args []types.Element) (types.Datum, error) {
		if args[0].Null {
			return types.Datum{}, errNull
		}
		f.args, f.rest, f.used, f.err = args, args[0].Bytes, 0, nil
		for more := true; more && f.err == nil; {
			var literal []byte
			literal, f.rest, more = bytes.Cut(f.rest, []byte("%"))
			dst, f.err = site.Style.Append(dst, literal)
			if more && f.err == nil {
				dst = f.appendSpecified(dst)
			}
		}
		return types.Datum{Bytes: dst}, f.err
	}), err
}

func (f *formatter) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *formatter) take(b byte) bool {
	if len(f.rest) == 0 {
		f.fail(errOpenSpecifier)
	} else if f.rest[0] == b {
		f.rest = f.rest[1:]
		return true
	}
	return false
}

// number returns -1 if there are no digits.
func (f *formatter) number() int64 {
	n := int64(-1)
	for ; len(f.rest) > 0 && f.rest[0]-'0' <= 9 && f.err == nil; f.rest = f.rest[1:] {
		n = 10*max(n, 0) + int64(f.rest[0]-'0')
		if n > math.MaxInt32 {
			f.fail(errFormatNumber)
		}
	}
	return n
}

// position reads "n$", or nothing and returns 0.
func (f *formatter) position() int {
	whole := f.rest
	n := f.number()
	if n < 0 || !f.take('$') {
		f.rest = whole
		return 0
	}
	if n == 0 {
		f.fail(badFormat("format specifies argument 0, but arguments are numbered from 1"))
	}
	return int(n)
}

// argument prints the argument at a position, or the next for 0, into f.text.
func (f *formatter) argument(position int) (isNull bool) {
	f.used++
	if position > 0 {
		f.used = position
	}
	f.text = f.text[:0]
	if f.used >= len(f.args) {
		f.fail(badFormat("too few arguments for format()"))
	}
	if f.err != nil || f.args[f.used].Null {
		return true
	}
	f.text, f.err = f.printers[f.used](f.text, f.args[f.used].Datum)
	return false
}

func (f *formatter) widthArgument(position int) int64 {
	if f.argument(position) {
		return 0
	}
	width, err := (&types.Type{Kind: types.Int4, OID: types.Int4OID}).Parse(string(f.text), types.NoModifier, f.site.Style)
	f.fail(err)
	return width.Word
}

// appendSpecified reads what follows a "%": a position, minus signs, a width, and a letter.
func (f *formatter) appendSpecified(dst []byte) []byte {
	if f.take('%') {
		return append(dst, '%')
	}
	position, side := f.position(), leftSide
	for f.take('-') {
		side = rightSide
	}
	width, widthPosition := int64(0), -1
	if f.take('*') {
		widthPosition = f.position()
		if widthPosition == 0 && f.number() >= 0 {
			f.fail(badFormat(`width argument position must be ended by "$"`))
		}
	} else {
		width = max(f.number(), 0)
	}
	letter := charsetOf(f.site).left(f.rest, 1)
	if !f.take('s') && !f.take('I') && !f.take('L') {
		f.fail(badFormat(`unrecognized format() type specifier "` + string(letter) + `"`).WithHint(`For a single "%%" use "%%%%".`))
	}
	if widthPosition >= 0 {
		width = f.widthArgument(widthPosition)
		if width < 0 {
			width, side = -width, rightSide
		}
	}
	isNull := f.argument(position)
	if f.err != nil {
		return dst
	}
	return f.appendPadded(dst, f.quote(letter[0], isNull), width, side)
}

func (f *formatter) quote(letter byte, isNull bool) []byte {
	switch {
	case letter == 's':
		return f.text
	case letter == 'I' && isNull:
		f.fail(sqlstate.Errorf(sqlstate.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier"))
	case letter == 'I':
		f.quoted, f.err = appendQuotedIdentifier(f.quoted[:0], f.text, f.site)
	case isNull:
		f.quoted = append(f.quoted[:0], "NULL"...)
	default:
		f.quoted, f.err = appendQuotedLiteral(f.quoted[:0], f.text, f.site.Style)
	}
	return f.quoted
}

func (f *formatter) appendPadded(dst, text []byte, width int64, side textSides) []byte {
	switch {
	case width > math.MaxInt32:
		f.fail(errFormatNumber)
	case int64(len(dst)+len(text))+width > maxValueSize:
		f.fail(errValueTooLarge)
	default:
		cs := charsetOf(f.site)
		padded, err := cs.appendPadded(dst, text, max(width, cs.length(text)), oneSpace, side)
		f.fail(err)
		return padded
	}
	return dst
}
