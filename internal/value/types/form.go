package types

import (
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/numeric"
)

// The parts of a form. None is given a domain.
type (
	printerOf  func(*Type, *Style) (Printer, error)
	parser     func(t *Type, text string, typmod int32, s *Style) (Datum, error)
	comparerOf func(*Type, *collation.Collation) (Comparer, error)
	keyerOf    func(*Type, *collation.Collation) (Keyer, error)
)

// form is how the values of a Kind behave. What it leaves nil, the Kind cannot do.
type form struct {
	// sound reports whether stored bytes are well formed. The other parts rely on that.
	sound    func(t *Type, stored []byte) bool
	printer  printerOf
	parse    parser
	comparer comparerOf
	keyer    keyerOf
	wire     wireForm
}

var forms [kindCount]form

// The table cannot be a variable's initializer, since nested types' entries lead back to it.
func init() {
	integer := form{printer: printsBy(printWord), parse: (*Type).parseInteger, wire: bigEndian}
	unsigned := form{printer: printsBy(printWord), parse: parsesBy((*Type).parseUnsigned), wire: bigEndian}
	float := form{
		printer: (*Type).floatPrinter, parse: parsesBy((*Type).parseFloat), wire: bigEndian,
		comparer: ordersBy(compareFloats), keyer: keysBy(appendFloatKey),
	}
	text := form{
		printer: verbatimPrinter, parse: (*Type).parseCharacters, wire: asText,
		comparer: (*Type).collatedComparer, keyer: (*Type).textKeyer,
	}
	name := text
	name.parse = parseName

	forms = [kindCount]form{
		Int2: integer, Int4: integer, Int8: integer, ObjectID: unsigned, XID: unsigned, Float4: float, Float8: float,
		Unknown: text, Text: text, Bpchar: text, Name: name,

		Bool:    {printer: printsBy(printBool), parse: parsesBy((*Type).parseBool), wire: bigEndian},
		Char:    {printer: (*Type).charPrinter, parse: (*Type).parseChar, wire: bigEndian},
		TID:     {printer: printsBy(printTID), parse: parsesBy((*Type).parseTID), wire: fieldsOf(2, 2, 2)},
		RegName: {printer: (*Type).regNamePrinter, parse: (*Type).parseRegName, wire: bigEndian},
		Enum:    {printer: (*Type).enumPrinter, parse: parsesBy((*Type).parseEnum), wire: asText},

		Date:        {printer: timePrinter(datetime.AppendDate), parse: timeParser(datetime.ParseDate), wire: checked(bigEndian)},
		Time:        {printer: timePrinter(datetime.AppendTime), parse: timeParser(datetime.ParseTime), wire: checked(bigEndian)},
		Timestamp:   {printer: timePrinter(datetime.AppendTimestamp), parse: timeParser(datetime.ParseTimestamp), wire: checked(bigEndian)},
		TimestampTZ: {printer: timePrinter(datetime.AppendTimestampTZ), parse: timeParser(datetime.ParseTimestampTZ), wire: checked(bigEndian)},
		Interval: {
			printer: intervalPrinter, parse: parseInterval, wire: checked(fieldsOf(8, 4, 4)),
			comparer: ordersBytes(compareIntervals), keyer: keysBytes(appendIntervalKey),
		},
		Numeric: {
			printer: printsBytes(numeric.AppendText), parse: (*Type).parseNumeric, wire: numericWire,
			comparer: ordersBytes(numeric.Compare), keyer: keysBytes(numeric.AppendKey),
		},
		Bytea: bytewise(form{printer: (*Type).byteaPrinter, parse: parsesBytes(parseBytea), wire: asStored}),
		UUID:  bytewise(form{printer: printsBy(printUUID), parse: parsesBy((*Type).parseUUID), wire: asStored}),
		JSON:  {printer: verbatimPrinter, parse: parsesBytes(parseJSON), wire: asText},
		JSONB: {
			printer: jsonbPrinter, parse: parseJSONB, wire: asVersionedText,
			comparer: (*Type).collatedComparer, keyer: keysBytes(jsonb.AppendKey),
		},
		Array: {
			printer: (*Type).arrayPrinter, parse: (*Type).parseArray, wire: wireForm{(*Type).arraySender, (*Type).receiveArray},
			comparer: (*Type).arrayComparer, keyer: (*Type).arrayKeyer,
		},
		Composite: {
			sound:   func(t *Type, stored []byte) bool { return new(recordReader).open(t, stored) == nil },
			printer: (*Type).recordPrinter, parse: (*Type).parseRecord, wire: wireForm{(*Type).recordSender, (*Type).receiveRecord},
			comparer: (*Type).recordComparer, keyer: (*Type).recordKeyer,
		},
		Range:      rangeForm((*Type).rangePrinter, (*Type).parseRange, wireForm{(*Type).rangeSender, (*Type).receiveRange}),
		Multirange: rangeForm((*Type).multirangePrinter, (*Type).parseMultirange, wireForm{(*Type).multirangeSender, (*Type).receiveMultirange}),
		AnyArray:   {printer: (*Type).anyArrayPrinter},
		Opaque:     {printer: (*Type).byteaPrinter},
	}
	for _, family := range []map[Kind]form{systemForms(), specialistForms(), shapeForms(), extensionForms()} {
		for kind, f := range family {
			forms[kind] = f
		}
	}
}

// bytewise gives a form the order and the equality of its stored bytes.
func bytewise(f form) form {
	f.comparer, f.keyer = ordersBy(compareBytes), keysBy(appendBytes)
	return f
}

func printsBy(p Printer) printerOf { return func(*Type, *Style) (Printer, error) { return p, nil } }

func printsBytes(appendText func(dst, stored []byte) []byte) printerOf {
	return printsBy(func(dst []byte, d Datum) ([]byte, error) { return appendText(dst, d.Bytes), nil })
}

func soundBy(sound func([]byte) bool) func(*Type, []byte) bool {
	return func(_ *Type, stored []byte) bool { return sound(stored) }
}

func parsesBy(parse func(*Type, string) (Datum, error)) parser {
	return func(t *Type, text string, _ int32, _ *Style) (Datum, error) { return parse(t, text) }
}

func parsesBytes(parse func(string) ([]byte, error)) parser {
	return func(_ *Type, text string, _ int32, _ *Style) (Datum, error) { return bytesDatum(parse(text)) }
}

func ordersBy(compare Comparer) comparerOf {
	return func(*Type, *collation.Collation) (Comparer, error) { return compare, nil }
}

func ordersBytes(compare func(a, b []byte) int) comparerOf {
	return ordersBy(func(a, b Datum) int { return compare(a.Bytes, b.Bytes) })
}

func keysBy(appendKey Keyer) keyerOf {
	return func(*Type, *collation.Collation) (Keyer, error) { return appendKey, nil }
}

func keysBytes(appendKey func(dst, stored []byte) []byte) keyerOf {
	return keysBy(func(dst []byte, d Datum) []byte { return appendKey(dst, d.Bytes) })
}
