package builtin

import (
	"math"

	"github.com/pgsift/pgsift/internal/value/batch"
)

// scalar is how a Go function sees a value: a word, a float, a bool or bytes.
type scalar interface {
	int64 | float64 | bool | []byte
}

// column presents a vector as a slice of T. Words and bytes are the vector's own
// slices; floats and bools go through a buffer, converted once for each batch.
type column[T scalar] struct{ values []T }

// someColumn lets a type switch find out which scalar a column holds.
type someColumn interface{ flush(*Call) }

// over returns the slice that stands for v, with a slot for each of rows.
func (col *column[T]) over(v *batch.Vector, rows batch.Rows) []T {
	switch typed := someColumn(col).(type) {
	case *column[int64]:
		typed.values = v.Words
	case *column[[]byte]:
		typed.values = v.Bytes
	default:
		// Folding a constant needs one slot, not a batch of them.
		if n := len(rows); n > 0 && int(rows[n-1]) >= len(col.values) {
			col.values = make([]T, min(2*int(rows[n-1])+1, batch.Capacity))
		}
	}
	return col.values
}

// read returns an argument's values at the call's rows.
func (col *column[T]) read(c *Call, arg int) []T {
	v := c.Args[arg]
	values := col.over(v, c.Rows)
	switch typed := someColumn(col).(type) {
	case *column[float64]:
		for _, row := range c.Rows {
			typed.values[row] = wordFloat(v.Words[row])
		}
	case *column[bool]:
		for _, row := range c.Rows {
			typed.values[row] = v.Words[row] != 0
		}
	}
	return values
}

// flush moves buffered results into the call's output.
func (col *column[T]) flush(c *Call) {
	switch typed := someColumn(col).(type) {
	case *column[float64]:
		for _, row := range c.Rows {
			c.Out.Words[row] = floatWord(typed.values[row])
		}
	case *column[bool]:
		for _, row := range c.Rows {
			c.Out.Words[row] = boolWord(typed.values[row])
		}
	}
}

func wordFloat(word int64) float64 { return math.Float64frombits(uint64(word)) }

func floatWord(f float64) int64 { return int64(math.Float64bits(f)) }

func boolWord(b bool) int64 { return int64(batch.Bit(b)) }
