package output

import (
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Heading is a column of a list. It holds text, or whole numbers if IsNumber is set.
type Heading struct {
	Name     string
	IsNumber bool
}

// List prints rows that come from no statement, as if they did. An empty value is NULL.
func (w *Writer) List(headings []Heading, rows [][]string) error {
	mem := memctx.NewPool().NewContext("list", memctx.Bump)
	defer mem.Delete()
	var columns []conn.Column
	one := &batch.Batch{Rows: batch.First(1)}
	for _, heading := range headings {
		t := &types.Type{OID: types.TextOID, Kind: types.Text}
		if heading.IsNumber {
			t = &types.Type{OID: types.Int8OID, Kind: types.Int8}
		}
		vector, err := batch.NewVector(mem, t.Kind)
		if err != nil {
			return err
		}
		columns, one.Columns = append(columns, conn.Column{Name: heading.Name, Type: t}), append(one.Columns, vector)
	}

	style := &types.Style{}
	if err := w.Begin(columns, style); err != nil {
		return err
	}
	for _, row := range rows {
		for i, text := range row {
			one.Columns[i].Reset()
			if text == "" {
				one.Columns[i].SetNull(0)
				continue
			}
			value, err := columns[i].Type.Parse(text, types.NoModifier, style)
			if err != nil {
				return err
			}
			one.Columns[i].Set(0, value)
		}
		if err := w.Rows(one); err != nil {
			return err
		}
	}
	return w.End("")
}
