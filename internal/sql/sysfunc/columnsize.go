package sysfunc

import (
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/builtin"
)

// AsStored is pg_column_size or pg_column_compression, as its result's type says, of what a table holds. It takes
// the tuple, the OID of the table that has it, and a column's name, which is empty for the whole row.
func (e Env) AsStored() builtin.Function {
	return builtin.Function{Prepare: func(site *builtin.Site) (builtin.Kernel, error) {
		var m measurer
		return builtin.ChargesItself(e.adaptScalar(m.measure)).Prepare(site)
	}}
}

// measurer keeps the latest table, and the column's position there or -1.
type measurer struct {
	table  *heap.Table
	column int
	values []heap.Stored
}

func (m *measurer) use(c *call) (err error) {
	relation := c.relation(c.oid(1))
	if relation == nil {
		return sqlstate.Corrupt("pg_class lacks relation %d", c.oid(1))
	}
	column, err := relation.Column(c.text(2))
	if err != nil {
		return err
	}
	m.column = -1
	if column != nil {
		m.column = column.Number - 1
	}
	m.table, err = relation.DetachedHeap()
	return err
}

func (m *measurer) measure(c *call) value {
	var err error
	if m.table == nil || m.table.OID != c.oid(1) {
		if err = m.use(c); err != nil {
			return c.fail(err)
		}
	}
	m.values, err = m.table.AppendStored(m.values[:0], c.args[0].Bytes)
	switch {
	case err != nil:
		return c.fail(err)
	case m.column < 0:
		return number(m.table.RowSize(m.values))
	case !c.site.Result.Kind.InWord():
		return optionalText(m.values[m.column].Compression)
	case m.values[m.column].Size == 0:
		return null
	}
	return number(m.values[m.column].Size)
}

// StoredColumn is a column, by its number, of the tuple that it is given.
func StoredColumn(table *heap.Table, number int) builtin.Function {
	return builtin.Function{Prepare: func(*builtin.Site) (builtin.Kernel, error) {
		return func(c *builtin.Call) error {
			for _, row := range c.Rows {
				value, err := table.Value(c.Args[0].Bytes[row], number, c.Mem)
				if err != nil {
					return err
				}
				c.Out.Store(row, value)
			}
			return nil
		}, nil
	}}
}
