package exec

import (
	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/keytable"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

var (
	errSeveralRows = sqlstate.Errorf(sqlstate.CardinalityViolation, "more than one row returned by a subquery used as an expression")
	errAbandoned   = sqlstate.Errorf(sqlstate.IOError, "a file could not be read while another worker computed a WITH query")
)

// maxRemembered is how many results of a correlated subquery are kept for rows that bring the same values again.
const maxRemembered = 1 << 14

// subquery computes a Subquery node for one row after another.
type subquery struct {
	cursor *Cursor
	node   *expr.Expr
	plan   *plan.Subplan
	root   operator
	cells  []*cell
	// mem holds the last result.
	mem *memctx.Context
	// some is set if the result is whether a test holds for any row.
	some *quantifier

	// asked is nil, or numbers the arguments that have been seen, and answers has their results. The bytes of both are in kept.
	asked   *keytable.Table
	answers []answer
	calls   int
	kept    *memctx.Context
}

type answer struct {
	types.Element
	isKnown bool
}

// constantSubquery reads nothing from outside, and so runs at most once, for all participants.
type constantSubquery struct {
	*subquery
	running once
	value   types.Element
}

func (c *Cursor) newSubquery(e *expr.Expr, who participant) (builtin.Kernel, error) {
	if len(e.Args) > 0 || e.Nested.Kind == expr.Some {
		s, err := c.buildSubquery(e, who)
		if err != nil {
			return nil, err
		}
		if s.some != nil && s.plan.Keys != nil {
			return s.lookUp, nil
		}
		return s.eachRow, nil
	}
	if c.constants[e.Nested] == nil {
		s, err := c.buildSubquery(e, participant{})
		if err != nil {
			return nil, err
		}
		if c.constants == nil {
			c.constants = map[*expr.Nested]*constantSubquery{}
		}
		constant := &constantSubquery{subquery: s}
		c.constants[e.Nested], c.caches = constant, append(c.caches, func() { constant.running.done = false })
	}
	s := c.constants[e.Nested]
	return func(call *builtin.Call) error {
		err := s.running.do(func() (err error) {
			s.value, err = s.run()
			return err
		})
		call.Out.Fill(s.value, call.Rows)
		return err
	}, nil
}

func (c *Cursor) buildSubquery(e *expr.Expr, outside participant) (s *subquery, err error) {
	s = &subquery{cursor: c, node: e, cells: make([]*cell, len(e.Args)), mem: c.Mem.NewChild("subquery", memctx.Bump)}
	s.plan, _ = e.Nested.Query.(*plan.Subplan)
	s.kept = c.Mem.NewChild("remembered results", memctx.Bump)
	inside := participant{number: outside.number, mayStop: e.Nested.Kind == expr.Exists || e.Nested.Kind == expr.Some}
	for i, slot := range e.Nested.Params {
		inside, s.cells[i] = inside.withCell(slot)
		if arg := e.Args[i]; arg.Op == expr.Param && plan.ArgumentOf(arg.Slot) < 0 {
			s.cells[i].work = outside.cell(arg.Slot).work
		}
	}
	if s.root, err = c.build(s.plan.Root, inside); err == nil && e.Nested.Kind == expr.Some {
		s.some, err = c.newQuantifier(s, inside)
	}
	c.caches = append(c.caches, s.forget)
	return s, err
}

func (s *subquery) forget() {
	s.root.rewind()
	s.asked, s.calls = nil, 0
	s.kept.Reset()
	s.answers = s.answers[:0]
	if s.some != nil {
		s.some.forget()
	}
}

func (s *subquery) take(args []*batch.Vector, row uint16) {
	for i, cell := range s.cells {
		cell.set(args[i].Element(row))
	}
}

func (s *subquery) eachRow(call *builtin.Call) (err error) {
	// A lone row, as in a look-up by key, is spared the table. One that comes again soon earns it.
	const fewestRemembered = 2
	s.calls += len(call.Rows)
	if s.node.Nested.Volatile || s.calls < fewestRemembered {
		for i := 0; i < len(call.Rows) && err == nil; i++ {
			_, err = s.answerRow(call, call.Rows[i], call.Mem)
		}
		return err
	}
	if s.asked == nil {
		columns := slice.Map(expr.Types(s.node.Args), keytable.Identical)
		if s.asked, err = keytable.New(s.kept.NewChild("remembered arguments", memctx.General), s.kept, columns, s.cursor.WorkMem); err != nil {
			return err
		}
	}
	return s.asked.EachLoaded(call.Args, call.Rows, func(rows batch.Rows) error { return s.recall(call, rows) })
}

// recall runs the subquery for those of some loaded rows whose results are not remembered.
func (s *subquery) recall(call *builtin.Call, rows batch.Rows) (err error) {
	hasRoom := func() bool { return s.kept.Bytes() < s.cursor.WorkMem }
	if s.asked.Len() < maxRemembered && hasRoom() {
		_, err = s.asked.Add(rows)
	} else {
		err = s.asked.Find(rows)
	}
	s.answers = append(s.answers, make([]answer, s.asked.Len()-len(s.answers))...)
	for i := 0; i < len(rows) && err == nil; i++ {
		switch number := s.asked.Numbers()[rows[i]]; {
		case number != keytable.Missing && s.answers[number].isKnown:
			call.Out.Store(rows[i], s.answers[number].Element)
		case number != keytable.Missing && hasRoom():
			s.answers[number].Element, err = s.answerRow(call, rows[i], s.kept)
			s.answers[number].isKnown = err == nil
		default:
			_, err = s.answerRow(call, rows[i], call.Mem)
		}
	}
	return err
}

// answerRow runs the subquery for a row, and stores its result with the bytes in home.
func (s *subquery) answerRow(call *builtin.Call, row uint16, home *memctx.Context) (types.Element, error) {
	s.take(call.Args, row)
	value, err := s.run()
	if err == nil {
		value, err = cloned(value, home)
	}
	if err == nil {
		call.Out.Store(row, value)
	}
	return value, err
}

func (s *subquery) lookUp(call *builtin.Call) (err error) {
	if err := s.some.fill(); err != nil {
		return err
	}
	open := call.Rows
	if direct := s.some.keysOf(call.Args); direct != nil {
		if open, err = s.some.find(direct, call.Rows, call.Out); err != nil {
			return err
		}
	}
	for _, row := range open {
		s.take(call.Args, row)
		value, err := s.some.lookUp()
		if err != nil {
			return err
		}
		call.Out.Store(row, value)
	}
	return nil
}

func cloned(value types.Element, mem *memctx.Context) (_ types.Element, err error) {
	if !value.Null && value.Bytes != nil {
		value.Bytes, err = mem.Clone(value.Bytes)
	}
	return value, err
}

// run returns the result for the values in the cells. It lives until the next run.
func (s *subquery) run() (types.Element, error) {
	s.mem.Reset()
	if s.node.Nested.Correlated > 0 {
		s.root.rewind()
	}
	switch s.node.Nested.Kind {
	case expr.Some:
		return s.some.search(&s.some.all)
	case expr.Exists:
		rows, err := s.cursor.pull(s.root)
		return types.Element{Datum: types.BoolDatum(rows != nil)}, err
	case expr.Scalar:
		return s.scalar()
	default:
		return s.array()
	}
}

func (s *subquery) scalar() (types.Element, error) {
	value, count := types.Element{Null: true}, 0
	err := s.cursor.drain(s.root, func(b *batch.Batch) (err error) {
		count += len(b.Rows)
		if count > 1 {
			return errSeveralRows
		}
		value, err = cloned(b.Columns[0].Element(b.Rows[0]), s.mem)
		return err
	})
	if err != nil {
		return types.Element{Null: true}, err
	}
	return value, nil
}

func (s *subquery) array() (result types.Element, _ error) {
	var array builtin.Gatherer
	array.Start(s.node.Type, s.plan.Types[0] == s.node.Type, nil, s.cursor.Style.Pool)
	err := s.cursor.drain(s.root, func(b *batch.Batch) error {
		for _, row := range b.Rows {
			if err := array.Add(b.Columns[0].Element(row)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return types.Element{Null: true}, err
	}
	result.Bytes, err = array.Finish()
	return result, err
}
