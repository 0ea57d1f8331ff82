package exec

import (
	"bytes"
	"cmp"
	"sort"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A chunk starts small, for a LIMIT that wants little, and doubles until a new sort or table for each costs nothing much.
const firstChunkRows, largestChunkRows = 32, 4096

// chunks cuts an input that is sorted by some keys into parts, between which no keys are equal. It ends
// at each cut, until it is resumed. So a step that needs all of its input can work on one part at a time.
type chunks struct {
	operator
	keys *rowKeyer
	// size is the least rows of this chunk, of which given have come. From then on, last is the key that it ends with.
	size, given int
	last        []byte
	// rest is what is left of the input's batch.
	rest       batch.Rows
	cut, ended bool
}

func (c *Cursor) newChunks(input operator, columns []*types.Type, keys []tuplesort.Key) (*chunks, error) {
	keyer, err := c.newRowKeyer(columns, keys, input.columns())
	return &chunks{operator: input, keys: keyer, size: firstChunkRows}, err
}

func (c *chunks) rewind() {
	c.size, c.given, c.rest, c.cut, c.ended = firstChunkRows, 0, nil, false, false
	c.operator.rewind()
}

// resume starts on the next chunk, and reports whether there is one.
func (c *chunks) resume() bool {
	if c.ended {
		return false
	}
	c.size, c.given, c.cut = min(2*c.size, largestChunkRows), 0, false
	return true
}

func (c *chunks) next() (rows batch.Rows, err error) {
	if c.cut {
		return nil, nil
	}
	rows, c.rest = c.rest, nil
	if rows == nil {
		rows, err = c.operator.next()
		c.ended = rows == nil
	}
	missing := max(c.size-c.given, 0)
	c.given += len(rows)
	if err != nil || len(rows) == 0 || len(rows) < missing {
		return rows, err
	}
	if missing > 0 {
		if _, err := c.keys.key(rows[missing-1]); err != nil {
			return nil, err
		}
		c.last = c.keys.keep(c.last)
	}
	end := missing + sort.Search(len(rows)-missing, func(i int) bool {
		key, failure := c.keys.key(rows[missing+i])
		err = cmp.Or(err, failure)
		return !bytes.Equal(key, c.last)
	})
	c.cut = end < len(rows)
	if c.cut {
		c.rest = rows[end:]
	}
	return rows[:end], err
}
