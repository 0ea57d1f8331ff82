package routine

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/plpgsql"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// loop is the body of a loop, and the state of its latest run.
type loop struct {
	frame *frame
	label *plpgsql.Label
	body  step
	// ran is set once there has been a round, and how is where the loop leaves control.
	ran bool
	how flow
}

func (f *frame) loop(s *plpgsql.Loop) *loop {
	return &loop{frame: f, label: s.Label, body: f.sequence(s.Body)}
}

// round runs the body once, and reports whether the loop goes on.
func (l *loop) round() (more bool, err error) {
	f := l.frame
	l.ran = true
	how, err := l.body()
	switch {
	case err != nil:
		return false, err
	case how == goOn, how == continuing && f.label == l.label:
		f.nextStatement()
		err = f.machine.ctx.Err()
		return err == nil, err
	case how != exiting || f.label != l.label:
		l.how = how
	}
	return false, nil
}

// counted makes the step of a loop that sets FOUND.
func (l *loop) counted(run func() error) step {
	return func() (flow, error) {
		l.ran, l.how = false, goOn
		err := run()
		if err == nil {
			l.frame.setFound(l.ran)
		}
		return l.how, err
	}
}

func (f *frame) while(s *plpgsql.Loop) step {
	l, test := f.loop(s), f.piece(s.Test)
	return func() (_ flow, err error) {
		l.how = goOn
		for more := true; more; {
			if test != nil {
				more, err = test.isTrue()
			}
			if more {
				more, err = l.round()
			}
		}
		return l.how, err
	}
}

func (f *frame) forRange(s *plpgsql.ForRange) step {
	l, counter := f.loop(&s.Loop), &f.vars[s.Counter.Number]
	written := []*piece{f.piece(s.From), f.piece(s.To), f.piece(s.By)}
	return l.counted(func() error {
		limits := [...]int64{2: 1}
		for i, p := range written {
			if p == nil {
				break
			}
			e, err := p.as(f.int4Type)
			if err != nil {
				return err
			}
			if e.Null {
				return failure(sqlstate.NullValueNotAllowed, "%s of FOR loop cannot be null", [...]string{"lower bound", "upper bound", "BY value"}[i])
			}
			limits[i] = e.Word
		}
		from, to, by := limits[0], limits[1], limits[2]
		if by <= 0 {
			return failure(sqlstate.InvalidParameterValue, "BY value of FOR loop must be greater than zero")
		}
		sign := int64(1)
		if s.Reverse {
			sign = -1
		}
		for n := from; sign*n <= sign*to; n += sign * by {
			counter.showWord(n)
			if more, err := l.round(); !more {
				return err
			}
		}
		return nil
	})
}

// over returns what runs a round for each of some rows.
func (l *loop) over(q *prepared, into []*target) func([]*batch.Vector, batch.Rows) (bool, error) {
	return func(columns []*batch.Vector, rows batch.Rows) (bool, error) {
		defer into[0].variable.join()
		for _, at := range rows {
			if r := (row{q.row, q.load(columns, at)}); len(into) > 1 || !l.frame.showApart(into[0], r) {
				if err := l.frame.assignRow(into, r); err != nil {
					return false, err
				}
			}
			if more, err := l.round(); !more {
				return false, cmp.Or(err, l.retainAnswer())
			}
		}
		return true, nil
	}
}

// retainAnswer makes what a RETURN gave outlast the loop's query. It may be a field of a record that is apart.
func (l *loop) retainAnswer() (err error) {
	if answer := &l.frame.answer; l.how == returning && !answer.Null && answer.Bytes != nil {
		answer.Bytes, err = l.frame.scratch.Clone(answer.Bytes)
	}
	return err
}

func (f *frame) forRows(s *plpgsql.ForRows) step {
	l, into := f.loop(&s.Loop), f.targets(s.Targets)
	if s.Open != nil {
		return f.forCursor(l, s.Open, into)
	}
	from := f.source(s.Query).required()
	return l.counted(func() error {
		q, args, err := from()
		if err == nil {
			err = f.read(q, args, l.over(q, into))
		}
		if err != nil || l.ran {
			return err
		}
		return f.assignRow(into, row{q.row, q.loadNulls()})
	})
}

func (f *frame) forCursor(l *loop, s *plpgsql.Open, into []*target) step {
	open, v := f.opener(s), &f.vars[s.Cursor.Number]
	return l.counted(func() error {
		wasUnnamed := v.get().Null
		if err := open(); err != nil {
			return err
		}
		c := f.cursors[len(f.cursors)-1]
		c.pinned = true
		defer c.close()
		visit := l.over(c.query, into)
		for more := true; more; {
			count, err := c.rows.Move(rowstore.Forward, 1, func(b *batch.Batch) (err error) {
				more, err = visit(b.Columns, b.Rows)
				return err
			})
			if err != nil {
				return err
			}
			more = more && count > 0
		}
		if wasUnnamed {
			v.show(null)
		}
		return nil
	})
}

func (f *frame) forEach(s *plpgsql.ForEach) step {
	l, into, source := f.loop(&s.Loop), f.targets(s.Targets), f.piece(s.Array)
	return l.counted(func() error {
		array, err := source.value()
		switch {
		case err != nil:
			return err
		case array.Null:
			return failure(sqlstate.NullValueNotAllowed, "FOREACH expression must not be null")
		case array.t.Kind != types.Array:
			return sqlstate.Errorf(sqlstate.DatatypeMismatch, "FOREACH expression must yield an array, not type %s", array.t)
		}
		// The body may change the variable that the array came from.
		kept, err := f.mem.Clone(array.Bytes)
		if err != nil {
			return err
		}
		defer memctx.Free(f.mem, kept)
		var elements types.ArrayReader
		if err := elements.Open(array.t, kept); err != nil {
			return err
		}
		if err := checkSlice(s.Slice, len(elements.Dimensions()), into); err != nil {
			return err
		}
		for {
			item, found, err := f.nextItem(&elements, array.typed, s.Slice)
			if !found || err != nil {
				return err
			}
			if err := f.assignItem(into, item); err != nil {
				return err
			}
			if more, err := l.round(); !more {
				return err
			}
		}
	})
}

func checkSlice(slice, dimensions int, into []*target) error {
	takesArray := len(into) == 1 && into[0].path == nil && into[0].variable.t.Element != nil
	switch {
	case slice > dimensions:
		return failure(sqlstate.ArraySubscriptError, "slice dimension (%d) is out of the valid range 0..%d", slice, dimensions)
	case slice > 0 && !takesArray:
		return failure(sqlstate.DatatypeMismatch, "FOREACH ... SLICE loop variable must be of an array type")
	case slice == 0 && takesArray:
		return failure(sqlstate.DatatypeMismatch, "FOREACH loop variable must not be of an array type")
	}
	return nil
}

// nextItem returns the next element, or the next slice of some dimensions.
func (f *frame) nextItem(elements *types.ArrayReader, array typed, slice int) (item value, found bool, err error) {
	if slice == 0 {
		found = elements.Next()
		return value{elements.Element, typed{array.t.Element, array.modifier}}, found, elements.Err()
	}
	dims := elements.Dimensions()
	dims = dims[len(dims)-slice:]
	count := 1
	for _, d := range dims {
		count *= int(d.Length)
	}
	var part types.ArrayBuilder
	part.Start(array.t, nil, f.env.Pool)
	for part.Len() < count && elements.Next() {
		if err := part.Add(elements.Element); err != nil {
			return item, false, err
		}
	}
	if part.Len() == 0 || elements.Err() != nil {
		return item, false, elements.Err()
	}
	item.typed = typed{array.t.Base(), array.modifier}
	item.Bytes, err = part.Finish(dims)
	return item, true, err
}

func (f *frame) assignItem(into []*target, item value) error {
	if len(into) == 1 {
		return f.assign(into[0], item)
	}
	if item.t.Kind != types.Composite {
		return failure(sqlstate.DatatypeMismatch, "cannot assign non-composite value to a row variable")
	}
	fields, err := unpack(item)
	if err != nil {
		return err
	}
	return f.assignRow(into, fields)
}
