package types

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/bitstring"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/jsonpath"
	"github.com/pgsift/pgsift/internal/value/network"
	"github.com/pgsift/pgsift/internal/value/textsearch"
)

// specialistForms has the built-in types that each serve one field, most of them by way of a package of their own.
func specialistForms() map[Kind]form {
	mac := bytewise(form{printer: printsBytes(network.AppendMAC), parse: parsesBy((*Type).parseMAC), wire: wireForm{asStored.sender, (*Type).receiveMAC}})
	return map[Kind]form{
		MAC: mac, MAC8: mac,
		Money: {printer: moneyPrinter, parse: (*Type).parseMoney, wire: bigEndian},
		Inet: {
			sound: soundBy(network.Sound), printer: (*Type).inetPrinter, wire: wireForm{(*Type).inetSender, (*Type).receiveInet},
			parse:    parsesBy(func(t *Type, text string) (Datum, error) { return bytesDatum(network.Parse(text, t.OID == CIDROID)) }),
			comparer: ordersBytes(network.Compare), keyer: keysBy(appendBytes),
		},
		Bits: {
			sound: soundBy(bitstring.Sound), printer: printsBytes(bitstring.AppendText), parse: (*Type).parseBits,
			wire:     wireForm{printsBytes(bitstring.AppendBinary), (*Type).receiveBits},
			comparer: ordersBytes(bitstring.Compare), keyer: keysBy(appendBytes),
		},
		TimeTZ: {
			sound:   soundBy(func(stored []byte) bool { return datetime.LoadTimeTZ(stored).Valid() }),
			printer: printsBytes(func(dst, stored []byte) []byte { return datetime.LoadTimeTZ(stored).AppendText(dst) }),
			parse:   parseTimeTZ, wire: fieldsOf(8, 4), keyer: keysBy(appendBytes),
			comparer: ordersBytes(func(a, b []byte) int { return datetime.LoadTimeTZ(a).Compare(datetime.LoadTimeTZ(b)) }),
		},
		TSVector: {
			sound: soundBy(textsearch.SoundVector), printer: printsBytes(textsearch.AppendVectorText), parse: parsesBytes(textsearch.ParseVector),
			wire:     wireForm{sender: sendsText(textsearch.AppendVectorBinary)},
			comparer: ordersBytes(textsearch.CompareVectors), keyer: keysBytes(textsearch.AppendVectorKey),
		},
		TSQuery: {
			sound: soundBy(textsearch.SoundQuery), printer: printsBytes(textsearch.AppendQueryText), parse: parsesBytes(textsearch.ParseQuery),
			wire:     wireForm{sender: sendsText(textsearch.AppendQueryBinary)},
			comparer: ordersBytes(textsearch.CompareQueries), keyer: keysBytes(textsearch.AppendQueryKey),
		},
		JSONPath: {printer: jsonPathPrinter, parse: parseJSONPath, wire: asVersionedText},
		XML:      {printer: printsBytes(appendXML), wire: asText},
	}
}

func parseJSONPath(_ *Type, text string, _ int32, s *Style) (Datum, error) {
	return bytesDatum(jsonpath.Parse(text, s.Release, s.Encoding))
}

// sendsText is for a binary form that has text inside.
func sendsText(appendBinary func(dst, stored []byte, from *encoding.Encoding) ([]byte, error)) printerOf {
	return func(_ *Type, s *Style) (Printer, error) {
		return func(dst []byte, d Datum) ([]byte, error) { return appendBinary(dst, d.Bytes, s.Encoding) }, nil
	}
}

func (t *Type) parseMAC(text string) (Datum, error) {
	parse := network.ParseMAC
	if t.Kind == MAC8 {
		parse = network.ParseMAC8
	}
	if address := parse(text); address != nil {
		return Datum{Bytes: address}, nil
	}
	return Datum{}, t.invalidInput(text)
}

func (t *Type) receiveMAC(binary []byte, _ int32, _ *Style) (Datum, error) {
	if t.Kind == MAC8 {
		return t.received(network.Widen(binary))
	}
	return t.received(bytes.Clone(binary))
}

func (t *Type) inetPrinter(s *Style) (Printer, error) {
	if t.OID == CIDROID {
		return printsBytes(network.AppendWithMask)(t, s)
	}
	return printsBytes(network.AppendInet)(t, s)
}

func (t *Type) inetSender(*Style) (Printer, error) {
	return func(dst []byte, d Datum) ([]byte, error) {
		return network.AppendBinary(dst, d.Bytes, t.OID == CIDROID), nil
	}, nil
}

func (t *Type) receiveInet(binary []byte, _ int32, _ *Style) (Datum, error) {
	return t.received(network.ParseBinary(binary, t.OID == CIDROID))
}

func (t *Type) parseBits(text string, typmod int32, _ *Style) (Datum, error) {
	stored, err := bitstring.Parse(text)
	if err != nil {
		return Datum{}, err
	}
	return bytesDatum(stored, bitstring.CheckLength(stored, typmod, t.OID == VarbitOID))
}

func (t *Type) receiveBits(binary []byte, typmod int32, _ *Style) (Datum, error) {
	d, err := t.received(bitstring.ParseBinary(binary))
	if err != nil {
		return d, err
	}
	return d, bitstring.CheckLength(d.Bytes, typmod, t.OID == VarbitOID)
}

func parseTimeTZ(_ *Type, text string, typmod int32, s *Style) (Datum, error) {
	v, err := datetime.ParseTimeTZ(text, typmod, &s.Datetime)
	return bytesDatum(v.AppendStored(nil), err)
}

func jsonPathPrinter(_ *Type, s *Style) (Printer, error) {
	return func(dst []byte, d Datum) ([]byte, error) {
		return jsonpath.AppendText(dst, d.Bytes, s.Release, s.Pool)
	}, nil
}

// xmlDeclaration captures the version and the standalone declaration, each with its quotes.
var xmlDeclaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.NewReplacer("_", `[ \t\r\n]`, "QUOTED", `"[^"]*"|'[^']*'`).Replace(
		`^<\?xml_+version_*=_*(QUOTED)(?:_+encoding_*=_*(?:QUOTED))?(?:_+standalone_*=_*("yes"|'yes'|"no"|'no'))?_*\?>`))
})

// appendXML drops the encoding from a declaration, and the whole of one that then says nothing.
// With no declaration to write, it also drops a newline at the start.
func appendXML(dst, stored []byte) []byte {
	var parts [][]byte
	if bytes.HasPrefix(stored, []byte("<?xml")) {
		parts = xmlDeclaration().FindSubmatch(stored)
	}
	if parts != nil {
		stored = stored[len(parts[0]):]
		if xmlVersion, standalone := parts[1][1:len(parts[1])-1], parts[2]; string(xmlVersion) != "1.0" || standalone != nil {
			dst = append(append(dst, `<?xml version="`...), xmlVersion...)
			if standalone != nil {
				dst = append(append(dst, `" standalone="`...), standalone[1:len(standalone)-1]...)
			}
			return append(append(dst, `"?>`...), stored...)
		}
	}
	return append(dst, bytes.TrimPrefix(stored, []byte("\n"))...)
}

// hasWindowsDollars reports whether lc_monetary is Windows's for the United States, which writes a negative amount in parentheses.
func (s *Style) hasWindowsDollars() bool {
	name, _, _ := strings.Cut(s.Monetary, ".")
	return strings.EqualFold(name, "English_United States") || strings.EqualFold(name, "en-US")
}

// CheckMonetary refuses unless money is written as dollars and cents: $1,234.56.
func (s *Style) CheckMonetary() error {
	if s.Doubts.Monetary != nil {
		return s.Doubts.Monetary
	}
	if s.hasWindowsDollars() {
		return nil
	}
	switch name, _, _ := strings.Cut(s.Monetary, "."); name {
	case "", "C", "POSIX", "en_US":
		return nil
	}
	return sqlstate.Unsupported(`type money under lc_monetary "%s"`, s.Monetary).
		WithHint("SET lc_monetary = 'C' shows the stored number of smallest units as dollars and cents.")
}
