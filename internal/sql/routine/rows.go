package routine

import (
	"math"

	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

const allRows = math.MaxInt64

// prepared is a query of one frame.
type prepared struct {
	query.Repeater
	// row has a field for each column.
	row *types.Type
	// args and values are room for the parameters, and for one row.
	args, values []types.Element
}

// read passes a query's batches to visit, for as long as that asks for more.
func (f *frame) read(q *prepared, args []types.Element, visit query.Visit) error {
	return q.Read(f.ctx, f.env, args, visit)
}

// load puts a row in values, and returns those.
func (q *prepared) load(columns []*batch.Vector, row uint16) []types.Element {
	for i := range q.values {
		columns[i].Load(row, &q.values[i])
	}
	return q.values
}

// loadNulls is load for a row that is missing.
func (q *prepared) loadNulls() []types.Element {
	for i := range q.values {
		q.values[i] = null
	}
	return q.values
}

// firstRow counts a query's rows, up to most. It leaves the first in values, until the next statement, or else NULLs.
func (f *frame) firstRow(q *prepared, args []types.Element, most int64) (count int64, err error) {
	q.loadNulls()
	err = f.read(q, args, func(columns []*batch.Vector, rows batch.Rows) (_ bool, err error) {
		if count == 0 {
			err = f.retain(q.load(columns, rows[0]))
		}
		count += int64(len(rows))
		return count < most, err
	})
	return min(count, most), err
}

// retain makes some values last until the next statement.
func (f *frame) retain(values []types.Element) (err error) {
	for i := 0; i < len(values) && err == nil; i++ {
		if values[i].Bytes != nil {
			values[i].Bytes, err = f.scratch.Clone(values[i].Bytes)
		}
	}
	return err
}

// firstRowOf is firstRow for a piece, which may need no plan.
func (f *frame) firstRowOf(v *version, most int64) (int64, error) {
	if v.expression == nil {
		return f.firstRow(&v.prepared, v.arguments(), most)
	}
	var result value
	err := v.compute(&result)
	v.values[0] = result.Element
	return 1, err
}
