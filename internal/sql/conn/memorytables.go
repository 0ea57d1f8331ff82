package conn

import (
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

func textCell(text string) types.Element {
	return types.Element{Datum: types.Datum{Bytes: []byte(text)}}
}

func numberCell(n int64) types.Element { return types.Element{Datum: types.Datum{Word: n}} }

// tableFunctions returns the tables through which SQL sees the pool.
func (e *Engine) tableFunctions() map[string]*logical.TableFunction {
	contexts := &logical.TableFunction{
		Name: "pgsift_memory_contexts",
		Columns: []logical.FunctionColumn{
			{Name: "name", Type: types.TextOID}, {Name: "kind", Type: types.TextOID},
			{Name: "level", Type: types.Int4OID}, {Name: "total_bytes", Type: types.Int8OID},
		},
		Rows: func() (rows [][]types.Element) {
			for _, u := range e.pool.Contexts() {
				rows = append(rows, []types.Element{textCell(u.Name()), textCell(u.Kind().String()), numberCell(int64(u.Depth() + 1)), numberCell(u.Bytes())})
			}
			return rows
		},
	}
	pool := &logical.TableFunction{
		Name: "pgsift_memory_pool",
		Rows: func() [][]types.Element {
			s := e.pool.Stats()
			return [][]types.Element{{numberCell(s.Held()), numberCell(s.Used()), numberCell(s.Hits()), numberCell(s.Misses()), numberCell(s.Trimmed())}}
		},
	}
	for _, name := range []string{"held_bytes", "used_bytes", "hits", "misses", "trimmed_bytes"} {
		pool.Columns = append(pool.Columns, logical.FunctionColumn{Name: name, Type: types.Int8OID})
	}
	return map[string]*logical.TableFunction{contexts.Name: contexts, pool.Name: pool}
}
