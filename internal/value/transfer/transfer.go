// Package transfer turns values into the bytes that a client gets, and back: as
// text or in binary, and in the client's encoding.
package transfer

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Link is the encodings at the two ends of a connection. A nil one is UTF-8.
type Link struct{ server, client *encoding.Encoding }

// NewLink returns the link between two encodings. SQL_ASCII at either end turns conversion off.
func NewLink(server, client *encoding.Encoding) Link {
	if server == encoding.SQLASCII || client == encoding.SQLASCII || client.Name() == server.Name() {
		client = server
	}
	return Link{server, client}
}

// Client returns the encoding that the client's text is really in.
func (l Link) Client() *encoding.Encoding { return l.client }

// Converts reports whether the two ends have different bytes for one text.
func (l Link) Converts() bool { return l.server != l.client }

// AppendText appends text of the server's in the client's encoding.
func (l Link) AppendText(dst, text []byte) ([]byte, error) {
	return convert(dst, text, l.server, l.client)
}

func convert(dst, text []byte, from, to *encoding.Encoding) ([]byte, error) {
	switch {
	case from == to || encoding.ASCIIPrefix(text) == len(text):
		return append(dst, text...), nil
	case to.IsUTF8():
		return from.ToUTF8(dst, text)
	}
	unicode, err := from.ToUTF8(nil, text)
	if err != nil {
		return dst, err
	}
	return to.FromUTF8(dst, unicode)
}

// IsText reports whether a type's stored bytes are both its text and its binary form.
func IsText(t *types.Type) bool {
	return t.Kind == types.Text || t.Kind == types.Bpchar || t.Kind == types.Name || t.Kind == types.JSON || t.Kind == types.Unknown
}

// Printer returns what appends a type's values for the client.
func (l Link) Printer(t *types.Type, style *types.Style, binary bool) (types.Printer, error) {
	if binary && !IsText(t) && t.Kind != types.Enum {
		style, err := l.binaryStyle(t, style)
		if err != nil {
			return nil, err
		}
		return t.Sender(style)
	}
	printer, err := t.Printer(style)
	if err != nil || !l.Converts() {
		return printer, err
	}
	var text []byte
	return func(dst []byte, d types.Datum) (_ []byte, err error) {
		if text, err = printer(text[:0], d); err != nil {
			return dst, err
		}
		if len(text) <= memctx.SmallBytes {
			return l.AppendText(dst, text)
		}
		return l.appendLongText(dst, text, style)
	}, nil
}

func (l Link) appendLongText(dst, text []byte, style *types.Style) ([]byte, error) {
	// No character is more than three times as long in another encoding.
	const spread = 3
	dst, err := style.Reserve(dst, spread*len(text))
	if err != nil {
		return dst, err
	}
	if l.client.IsUTF8() {
		return l.server.ToUTF8(dst, text)
	}
	unicode, err := style.Reserve(nil, l.server.MostUTF8(len(text)))
	if err == nil {
		unicode, err = l.server.ToUTF8(unicode, text)
	}
	if err != nil {
		return dst, err
	}
	return l.client.FromUTF8(dst, unicode)
}

// Parse reads a value that the client sent. The result keeps none of data.
func (l Link) Parse(t *types.Type, data []byte, style *types.Style, binary bool) (types.Datum, error) {
	if binary && !IsText(t) && t.Kind != types.Enum {
		style, err := l.binaryStyle(t, style)
		if err != nil {
			return types.Datum{}, err
		}
		return t.Receive(data, types.NoModifier, style)
	}
	err := l.client.Check(data)
	if err == nil && l.Converts() {
		data, err = convert(nil, data, l.client, l.server)
	}
	if err != nil {
		return types.Datum{}, err
	}
	return t.Parse(string(data), types.NoModifier, style)
}

// binaryStyle returns the style under which the text inside a binary value is in
// the client's encoding. A type converts that text to UTF-8, or not at all.
func (l Link) binaryStyle(t *types.Type, style *types.Style) (*types.Style, error) {
	switch {
	case l.client.IsIdentity() || !mayHoldText(t):
		return style, nil
	case l.Converts():
		return nil, sqlstate.Unsupported("the binary form of %s with client_encoding %s", t, l.client.Name()).
			WithHint("Use the text form, or set client_encoding to UTF8.")
	}
	unconverted := *style
	unconverted.Encoding = encoding.SQLASCII
	return &unconverted, nil
}

func mayHoldText(t *types.Type) bool {
	switch t.Kind {
	case types.Array:
		return mayHoldText(t.Element)
	case types.Bytea, types.UUID, types.Interval, types.Numeric:
		return false
	default:
		return !t.Kind.InWord() || t.Kind == types.Enum
	}
}
