package exec

import (
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// RowEncoder prints rows in a format in which each stands alone. It belongs to one goroutine.
type RowEncoder interface {
	AppendRow(dst []byte, columns []*batch.Vector, row uint16) ([]byte, error)
}

// encoded ends a pipeline with one column: each row's bytes as they will be sent.
type encoded struct {
	output
	input   operator
	encoder RowEncoder
	pending batch.Rows
	text    []byte
}

// OpenEncoded is Open for a plan that ends in a Gather, whose participants then print the rows. The only column has their bytes.
// If the query has one core, or another plan, it is Open.
func (c *Cursor) OpenEncoded(root plan.Node, newEncoder func() (RowEncoder, error)) (columns []*batch.Vector, isEncoded bool, err error) {
	gather, isGather := root.(*plan.Gather)
	if !isGather {
		columns, err = c.Open(root)
		return columns, false, err
	}
	who := participant{mayStop: c.MayStop}
	inputs, progresses, err := c.assemble(gather, who)
	if err != nil {
		return nil, false, err
	}
	if len(inputs) == 1 {
		c.root = inputs[0]
		return c.root.columns(), false, nil
	}
	for i, input := range inputs {
		if inputs[i], err = c.newEncoded(input, newEncoder); err != nil {
			return nil, false, err
		}
	}
	c.root = c.gatherOf(inputs, progresses, nil, who)
	return c.root.columns(), true, nil
}

func (c *Cursor) newEncoded(input operator, newEncoder func() (RowEncoder, error)) (operator, error) {
	encoder, err := newEncoder()
	if err != nil {
		return nil, err
	}
	lines, err := batch.NewVector(c.Mem.NewChild("printed rows", memctx.Bump), types.Bytea)
	return &encoded{output: output{lines}, input: input, encoder: encoder}, err
}

// rewind has nothing to do: what runs more than once is never planned in parallel.
func (e *encoded) rewind() {}

func (e *encoded) next() (_ batch.Rows, err error) {
	// That much is still in the cache when it is packed.
	const textBytes = 32 << 10
	if len(e.pending) == 0 {
		e.pending, err = e.input.next()
		if len(e.pending) == 0 || err != nil {
			return e.pending, err
		}
	}
	e.text = e.text[:0]
	if cap(e.text) > parcelBytes {
		e.text = nil
	}
	columns, lines, n := e.input.columns(), e.output[0].Bytes, 0
	for ; n < len(e.pending) && len(e.text) < textBytes; n++ {
		start := len(e.text)
		if e.text, err = e.encoder.AppendRow(e.text, columns, e.pending[n]); err != nil {
			return nil, err
		}
		// If the buffer moves later, this keeps the old one.
		lines[n] = e.text[start:]
	}
	e.pending = e.pending[n:]
	return batch.First(n), nil
}
