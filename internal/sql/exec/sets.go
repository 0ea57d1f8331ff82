package exec

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
)

// chain gives the rows of one input after another's.
type chain struct {
	output
	node *plan.Append
	// inputs has nil for those that another participant runs whole.
	inputs   []operator
	current  int
	progress *progress
}

func (c *Cursor) newAppend(n *plan.Append, who participant) (_ operator, err error) {
	a := &chain{node: n, inputs: make([]operator, len(n.Inputs)), progress: who.progress}
	for i, input := range n.Inputs {
		switch {
		case !a.isWhole(i):
			a.inputs[i], err = c.build(input, who)
		case who.number == 0:
			a.inputs[i], err = c.build(input, who.alone().stopping(who.mayStop))
		}
		if err != nil {
			return nil, err
		}
		if a.output == nil && a.inputs[i] != nil {
			a.output = aliases(len(n.Types), a.inputs[i].columns())
		}
	}
	return a, nil
}

func (a *chain) isWhole(input int) bool { return a.node.Whole != nil && a.node.Whole[input] }

func (a *chain) rewind() {
	a.current = 0
	for _, input := range a.inputs {
		input.rewind()
	}
}

func (a *chain) next() (batch.Rows, error) {
	if a.current == len(a.inputs) {
		return nil, nil
	}
	if input := a.inputs[a.current]; input != nil {
		if a.isWhole(a.current) {
			a.progress.read(0)
		}
		if rows, err := input.next(); rows != nil || err != nil {
			a.show(input.columns())
			return rows, err
		}
	}
	a.current++
	// The empty batch tells a Gather so.
	a.progress.nextInput()
	return noRows, nil
}

// setOp gives a batch again and again, each time with the rows that are owed one more copy.
type setOp struct {
	operator
	node    *plan.SetOp
	pending batch.Rows
	given   int64
}

func (c *Cursor) newSetOp(n *plan.SetOp, who participant) (operator, error) {
	input, err := c.build(n.Input, who)
	return &setOp{operator: input, node: n, pending: make(batch.Rows, 0, batch.Capacity)}, err
}

func (s *setOp) rewind() {
	s.pending = s.pending[:0]
	s.operator.rewind()
}

func (s *setOp) next() (_ batch.Rows, err error) {
	rows := s.pending
	s.given++
	if len(rows) == 0 {
		rows, err = s.operator.next()
		if rows == nil || err != nil {
			return nil, err
		}
		s.given = 0
	}
	counts, kept := s.columns()[len(s.node.Types):], s.pending[:0]
	for _, row := range rows {
		first, second := counts[0].Words[row], counts[1].Words[row]
		if !s.node.All {
			first, second = min(first, 1), min(second, 1)
		}
		copies := first - second
		if s.node.Kind == logical.Intersect {
			copies = min(first, second)
		}
		if copies > s.given {
			kept = append(kept, row)
		}
	}
	s.pending = kept
	return kept, nil
}

// unique keeps the first of each run of equal rows.
type unique struct {
	operator
	keys *rowKeyer
	// last is the key of the run, if there has been a row.
	last []byte
	any  bool
	kept batch.Rows
}

func (c *Cursor) newUnique(n *plan.Unique, who participant) (operator, error) {
	input, err := c.build(n.Input, who)
	if err != nil {
		return nil, err
	}
	keys, err := c.newRowKeyer(n.Types, n.Keys, input.columns())
	return &unique{operator: input, keys: keys, kept: make(batch.Rows, 0, batch.Capacity)}, err
}

func (u *unique) rewind() {
	u.any = false
	u.operator.rewind()
}

func (u *unique) next() (batch.Rows, error) {
	rows, err := u.operator.next()
	if rows == nil || err != nil {
		return nil, err
	}
	u.kept = u.kept[:0]
	for _, row := range rows {
		key, err := u.keys.key(row)
		if err != nil {
			return nil, err
		}
		if !u.any || !bytes.Equal(key, u.last) {
			u.kept, u.last, u.any = append(u.kept, row), u.keys.keep(u.last), true
		}
	}
	return u.kept, nil
}
