package spill

import (
	"math"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// Merger gives the rows of several runs in the order of one unsigned integer column, by which each run ascends.
// It is made for long stretches of equal values. What it returns lives until it is next called.
type Merger struct {
	codec   *Codec
	field   Field
	readers []*Reader
	rows    [][]byte
}

// NewMerger starts at the first rows of at least one run.
func NewMerger(mem *memctx.Context, runs []Run, column int) *Merger {
	m := &Merger{codec: runs[0].codec, field: runs[0].codec.Field(column)}
	for _, run := range runs {
		m.readers = append(m.readers, run.NewReader(mem))
	}
	return m
}

// Read fills columns with the next rows, and returns nil at the end.
func (m *Merger) Read(columns []*batch.Vector) (batch.Rows, error) {
	unfinished := m.readers[:0]
	for _, r := range m.readers {
		if err := r.refill(); err != nil {
			return nil, err
		}
		if len(r.unread) > 0 {
			unfinished = append(unfinished, r)
		}
	}
	m.readers, m.rows = unfinished, m.rows[:0]
	if len(unfinished) == 0 {
		return nil, nil
	}
	for len(m.rows) < batch.Capacity {
		first, bound := m.earliest()
		for len(m.rows) < batch.Capacity && len(first.unread) > 0 && m.head(first) <= bound {
			m.rows = append(m.rows, first.take())
		}
		if len(first.unread) == 0 {
			break // Its next block would overwrite these rows.
		}
	}
	m.codec.Decode(columns, m.rows)
	return batch.First(len(m.rows)), nil
}

func (m *Merger) head(r *Reader) uint64 { return uint64(m.field.Word(r.unread)) }

// earliest returns the reader that comes next, and up to which value it does.
func (m *Merger) earliest() (first *Reader, bound uint64) {
	first, bound = m.readers[0], math.MaxUint64
	for _, r := range m.readers[1:] {
		if m.head(r) < m.head(first) {
			first, r = r, first
		}
		bound = min(bound, m.head(r))
	}
	return first, bound
}
