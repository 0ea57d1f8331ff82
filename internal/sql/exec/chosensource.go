package exec

import (
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/tid"
)

// chosenSource fetches the tuples whose TIDs are in the last column of another operator, in its order.
type chosenSource struct {
	reader *heap.Reader
	input  operator
}

func (c *chosenSource) fill(out *heap.Tuples) (found, error) {
	rows, err := c.input.next()
	columns := c.input.columns()
	for i := 0; i < len(rows) && err == nil; i++ {
		err = c.reader.FetchAgain(out, tid.TID(columns[len(columns)-1].Words[rows[i]]))
	}
	return found{rows: batch.First(out.Count), more: rows != nil}, err
}
