package rowstore

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// maxArrayRows keeps row numbers, and sums of two of them, within 32 bits.
const maxArrayRows = math.MaxInt32

var errTooManyRows = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "cannot hold more than %d rows in memory", maxArrayRows)

// Array holds rows in memory, by column, and finds them by number. Numbers start
// at 1; row 0 may be read, and has undefined values. Bytes that it returns live
// until it next changes. Any number of goroutines may read it while none changes it.
type Array struct {
	mem     *memctx.Context
	columns []arrayColumn
	rows    int
}

type arrayColumn struct {
	// words has the values, or if data is not nil, the offset at which each ends.
	words []int64
	data  []byte
	// nulls is empty until there is a NULL.
	nulls  []bool
	widest int
}

// NewArray returns an empty array, which grows in mem. That should be a General context.
func NewArray(mem *memctx.Context, columns []*types.Type) (a *Array, err error) {
	a = &Array{mem: mem, columns: make([]arrayColumn, len(columns))}
	for i, t := range columns {
		c := &a.columns[i]
		if c.words, err = memctx.Extend(mem, c.words, 1); err == nil && !t.Kind.InWord() {
			c.data, err = mem.Alloc(1)
		}
		if err != nil {
			return nil, err
		}
	}
	a.Reset()
	return a, nil
}

// Len returns the number of the last row.
func (a *Array) Len() int { return a.rows }

// Bytes returns the size of the rows, without the room to grow.
func (a *Array) Bytes() (size int64) {
	for i := range a.columns {
		c := &a.columns[i]
		size += int64(8*len(c.words) + len(c.data) + len(c.nulls))
	}
	return size
}

// Widest returns a bound on the variable-length bytes of one row.
func (a *Array) Widest() (size int) {
	for i := range a.columns {
		size += a.columns[i].widest
	}
	return size
}

// Reset empties the array, and keeps its memory.
func (a *Array) Reset() {
	a.rows = 0
	for i := range a.columns {
		c := &a.columns[i]
		*c = arrayColumn{words: c.words[:1], data: c.data[:0], nulls: c.nulls[:0]}
	}
}

// DropFirst removes n rows, and numbers the rest from 1.
func (a *Array) DropFirst(n int) {
	a.rows -= n
	for i := range a.columns {
		c := &a.columns[i]
		dropped := c.words[n]
		c.words = append(c.words[:1], c.words[n+1:]...)
		if len(c.nulls) > 0 {
			c.nulls = append(c.nulls[:1], c.nulls[n+1:]...)
		}
		if c.data != nil {
			c.data = append(c.data[:0], c.data[dropped:]...)
			for row := 1; row < len(c.words); row++ {
				c.words[row] -= dropped
			}
		}
	}
}

// Append copies rows to the end.
func (a *Array) Append(columns []*batch.Vector, rows batch.Rows) error {
	if a.rows+len(rows) > maxArrayRows {
		return errTooManyRows
	}
	for i := range a.columns {
		if err := a.columns[i].append(a.mem, columns[i], rows); err != nil {
			return err
		}
	}
	a.rows += len(rows)
	return nil
}

func (c *arrayColumn) append(mem *memctx.Context, v *batch.Vector, rows batch.Rows) (err error) {
	first := len(c.words)
	if c.words, err = memctx.Lengthen(mem, c.words, first+len(rows)); err != nil {
		return err
	}
	if v.HasNulls() || len(c.nulls) > 0 {
		if c.nulls, err = memctx.Extend(mem, c.nulls, len(c.words)); err != nil {
			return err
		}
		for i, row := range rows {
			c.nulls[first+i] = v.IsNull(row)
		}
	}
	words := c.words[first:]
	if c.data == nil {
		for i, row := range rows {
			words[i] = v.Words[row]
		}
		return nil
	}
	end, widest := len(c.data), c.widest
	for i, row := range rows {
		size := len(v.Bytes[row]) & (batch.Bit(v.IsNull(row)) - 1)
		end, widest = end+size, max(widest, size)
		words[i] = int64(end)
	}
	start := len(c.data)
	if c.data, err = memctx.Lengthen(mem, c.data, end); err != nil {
		return err
	}
	c.widest = widest
	for i, row := range rows {
		slice.CopyOver(c.data[start:], v.Bytes[row], int(words[i])-start)
		start = int(words[i])
	}
	return nil
}

// AppendArray copies all rows of an array with the same columns to the end.
func (a *Array) AppendArray(from *Array) error {
	if a.rows+from.rows > maxArrayRows {
		return errTooManyRows
	}
	for i := range a.columns {
		if err := a.columns[i].appendColumn(a.mem, &from.columns[i]); err != nil {
			return err
		}
	}
	a.rows += from.rows
	return nil
}

func (c *arrayColumn) appendColumn(mem *memctx.Context, from *arrayColumn) (err error) {
	first, start := len(c.words), len(c.data)
	if c.words, err = memctx.Lengthen(mem, c.words, first+len(from.words)-1); err != nil {
		return err
	}
	if len(from.nulls)+len(c.nulls) > 0 {
		if c.nulls, err = memctx.Extend(mem, c.nulls, len(c.words)); err != nil {
			return err
		}
		copy(c.nulls[first:], from.nulls[min(len(from.nulls), 1):])
	}
	if c.data == nil {
		copy(c.words[first:], from.words[1:])
		return nil
	}
	words := c.words[first:]
	for i, end := range from.words[1:] {
		words[i] = int64(start) + end
	}
	if c.data, err = memctx.Lengthen(mem, c.data, start+len(from.data)); err == nil {
		copy(c.data[start:], from.data)
		c.widest = max(c.widest, from.widest)
	}
	return err
}

// Reserve makes room for so many rows in all, if they are like those so far. Failing to is no error.
func (a *Array) Reserve(rows int) {
	for i := range a.columns {
		c := &a.columns[i]
		words, _ := memctx.Lengthen(a.mem, c.words, max(rows+1, len(c.words)))
		c.words = words[:len(c.words)]
		if c.data != nil {
			data, _ := memctx.Lengthen(a.mem, c.data, max(len(c.data)/max(a.rows, 1)*rows+rows, len(c.data)))
			c.data = data[:len(c.data)]
		}
	}
}

func (c *arrayColumn) bytes(row uint32) []byte {
	end := c.words[row]
	return c.data[c.words[max(row, 1)-1]:end]
}

// Words returns, by row number, the values of a column whose Kind lives in a word.
func (a *Array) Words(column int) []int64 { return a.columns[column].words }

// Value returns the bytes of a column whose Kind does not live in a word.
func (a *Array) Value(column int, row uint32) []byte { return a.columns[column].bytes(row) }

// Nulls returns, by row number, which of a column's values are NULL. It is empty if none is.
func (a *Array) Nulls(column int) []bool { return a.columns[column].nulls }

// IsNull reports whether a value is NULL.
func (a *Array) IsNull(column int, row uint32) bool {
	nulls := a.columns[column].nulls
	return len(nulls) > 0 && nulls[row]
}

// Element returns one value.
func (a *Array) Element(column int, row uint32) (value types.Element) {
	if c := &a.columns[column]; c.data == nil {
		value.Word = c.words[row]
	} else {
		value.Bytes = c.bytes(row)
	}
	value.Null = a.IsNull(column, row)
	return value
}

// Gather puts a column's values at the given rows in the first positions of out.
func (a *Array) Gather(column int, rows []uint32, out *batch.Vector) {
	c := &a.columns[column]
	out.Reset()
	if c.data == nil {
		from, to := c.words, out.Words[:len(rows)]
		for i, row := range rows {
			to[i] = from[row]
		}
	} else {
		to := out.Bytes[:len(rows)]
		for i, row := range rows {
			to[i] = c.bytes(row)
		}
	}
	if len(c.nulls) > 0 {
		nulls := out.NullFlags()[:len(rows)]
		for i, row := range rows {
			nulls[i] = c.nulls[row]
		}
	}
}

// GatherAt is Gather into some positions of out, each of which has the number of its row.
func (a *Array) GatherAt(column int, numbers *[batch.Capacity]uint32, positions batch.Rows, out *batch.Vector) {
	c := &a.columns[column]
	out.Reset()
	if c.data == nil {
		from, to := c.words, (*[batch.Capacity]int64)(out.Words)
		for _, at := range positions {
			to[at%batch.Capacity] = from[numbers[at%batch.Capacity]]
		}
	} else {
		to := (*[batch.Capacity][]byte)(out.Bytes)
		for _, at := range positions {
			to[at%batch.Capacity] = c.bytes(numbers[at%batch.Capacity])
		}
	}
	if len(c.nulls) > 0 {
		nulls := out.NullFlags()
		for _, at := range positions {
			nulls[at] = c.nulls[numbers[at%batch.Capacity]]
		}
	}
}

// Sequence returns n row numbers from first on, in the memory of rows.
func Sequence[T int32 | uint32](rows []T, first, n int) []T {
	rows = rows[:n]
	for i := range rows {
		rows[i] = T(first + i)
	}
	return rows
}

// NewVectors returns a vector for each of columns.
func NewVectors(mem *memctx.Context, columns []*types.Type) (vectors []*batch.Vector, err error) {
	vectors = make([]*batch.Vector, len(columns))
	for i, t := range columns {
		if vectors[i], err = batch.NewVector(mem, t.Kind); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}
