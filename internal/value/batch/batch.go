package batch

import "slices"

// Capacity is the most rows that a batch holds.
const Capacity = 1024

// Rows lists positions in a batch's vectors, in ascending order.
type Rows []uint16

var everyRow = func() (rows [Capacity]uint16) {
	for i := range rows {
		rows[i] = uint16(i)
	}
	return rows
}()

// First returns the positions 0 to n-1. The result is shared: do not write to it.
func First(n int) Rows { return everyRow[:n:n] }

// IsRun reports whether some rows, at least one, are consecutive.
func (r Rows) IsRun() bool { return int(r[len(r)-1]-r[0]) == len(r)-1 }

// Batch is a set of rows. Values outside Rows are undefined. A batch, and all
// the bytes that it points to, live until its producer is asked for the next one.
type Batch struct {
	Columns []*Vector
	Rows    Rows
}

// AppendExcept appends the rows that are not in their subset excluded. dst may be their own memory.
func (r Rows) AppendExcept(dst, excluded Rows) Rows {
	n, next, i := len(dst), 0, 0
	dst = slices.Grow(dst, len(r))[:n+len(r)]
	for ; next < len(excluded); i++ {
		row := r[i]
		isExcluded := Bit(excluded[next] == row)
		dst[n] = row
		n, next = n+1-isExcluded, next+isExcluded
	}
	return dst[:n+copy(dst[n:], r[i:])]
}

// Bit returns 1 for true and 0 for false. It compiles to no branch, which a test of the data would mispredict.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
