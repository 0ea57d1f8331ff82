// Package jsonout writes rows as JSON Lines: an object for each, with the values that to_jsonb gives.
package jsonout

import (
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

var errNotUTF8 = sqlstate.Errorf(sqlstate.CharacterNotInRepertoire, "text that is not valid UTF-8 cannot be printed as JSON").
	WithHint(useCopyHint)

// longLine is the size from which a line's growth is charged to the pool.
const longLine = 32 << 10

// Encoder writes the rows of one result. It belongs to one goroutine.
type Encoder struct {
	object *jsonObject
	style  *types.Style
	values []types.Element
	// line is in the database's encoding.
	line []byte
}

// New returns an Encoder for columns of the given names, in the server's encoding, and types.
func New(names []string, columns []*types.Type, style *types.Style) (*Encoder, error) {
	iso := *style
	if err := iso.Datetime.SetDateStyle("ISO"); err != nil {
		return nil, err
	}
	fields := make([]types.Field, len(columns))
	for i, t := range columns {
		fields[i] = types.Field{Name: names[i], Type: t}
	}
	object, err := newJSONObject(fields, &iso)
	if err != nil {
		return nil, err
	}
	return &Encoder{object: object, style: style, values: make([]types.Element, len(columns))}, nil
}

// AppendRow appends one row of a batch, as UTF-8.
func (e *Encoder) AppendRow(dst []byte, columns []*batch.Vector, row uint16) (_ []byte, err error) {
	for i, column := range columns[:len(e.values)] {
		e.values[i].Null = column.IsNull(row)
		if !e.values[i].Null {
			e.values[i].Datum = column.Datum(row)
		}
	}
	if e.line, err = e.object.append(e.line[:0], e.values); err != nil {
		return nil, err
	}
	if len(e.line) > longLine {
		if dst, err = e.style.Reserve(dst, e.style.Encoding.MostUTF8(len(e.line))); err != nil {
			return nil, err
		}
	}
	extended, err := e.style.Encoding.ToUTF8(dst, e.line)
	if err != nil {
		return nil, err
	}
	// The text of a SQL_ASCII database may be in any encoding.
	if !utf8.Valid(extended[len(dst):]) {
		return nil, errNotUTF8
	}
	return append(extended, '\n'), nil
}
