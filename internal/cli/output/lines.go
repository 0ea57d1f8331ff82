package output

import (
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/types"
)

var errNotUTF8 = sqlstate.Errorf(sqlstate.CharacterNotInRepertoire, "text that is not valid UTF-8 cannot be printed as JSON").
	WithHint(useCopyHint)

// jsonLines prints an object for each row, with the values that to_jsonb gives.
type jsonLines struct {
	out      *buffer
	object   *jsonObject
	encoding *encoding.Encoding
	values   []types.Element
	// line is in the database's encoding.
	line []byte
}

func newJSONL(out *buffer, columns []conn.Column, style *types.Style, warn func(*sqlstate.Error)) (result, error) {
	iso := *style
	if err := iso.Datetime.SetDateStyle("ISO"); err != nil {
		return nil, err
	}
	fields, uses := make([]types.Field, len(columns)), map[string]int{}
	for i, column := range columns {
		fields[i] = types.Field{Name: column.Name, Type: column.Type}
		if uses[column.Name]++; uses[column.Name] == 2 {
			warn(sqlstate.Errorf(sqlstate.Warning, "several columns are named %q, and most JSON readers keep only the last",
				style.Encoding.Display(column.Name)).WithHint("Name them apart with AS."))
		}
	}
	object, err := newJSONObject(fields, &iso)
	if err != nil {
		return nil, err
	}
	return &jsonLines{out: out, object: object, encoding: style.Encoding, values: make([]types.Element, len(columns))}, nil
}

func (l *jsonLines) add(rows *batch.Batch) (err error) {
	for _, row := range rows.Rows {
		for i, column := range rows.Columns[:len(l.values)] {
			if l.values[i].Null = column.IsNull(row); !l.values[i].Null {
				l.values[i].Datum = column.Datum(row)
			}
		}
		if l.line, err = l.object.append(l.line[:0], l.values); err != nil {
			return err
		}
		extended, err := l.encoding.ToUTF8(l.out.pending, l.line)
		if err != nil {
			return err
		}
		// The text of a SQL_ASCII database may be in any encoding.
		if !utf8.Valid(extended[len(l.out.pending):]) {
			return errNotUTF8
		}
		if err := l.out.commit(append(extended, '\n')); err != nil {
			return err
		}
	}
	return nil
}

func (*jsonLines) finish() error { return nil }
