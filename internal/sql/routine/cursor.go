package routine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	feature "github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/sql/plpgsql"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/sql/rowstore"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// cursor is an open cursor. The functions that its owner calls can use it, and it ends when its owner returns.
type cursor struct {
	name  string
	owner *frame
	// serial counts the cursors that the owner had opened before.
	serial int
	query  *prepared
	run    *query.Run
	mem    *memctx.Context
	rows   *rowstore.Scroll
	// pinned is set while a FOR loop reads it.
	pinned bool
}

// close may be called again.
func (c *cursor) close() {
	c.owner.cursors = slices.DeleteFunc(c.owner.cursors, func(other *cursor) bool { return other == c })
	c.run.Close()
	c.mem.Delete()
}

// closeCursors closes those that the frame has opened, but for its first so many.
func (f *frame) closeCursors(spared int) {
	for last := len(f.cursors) - 1; last >= 0 && f.cursors[last].serial >= spared; last-- {
		f.cursors[last].close()
	}
}

var errLeftOpen = sqlstate.Unsupported("a cursor that outlives the function that opened it").WithHint("Run the cursor's query itself, or use DECLARE.")

// leaveCursors closes those that are open at the function's end, unless its caller is to have one.
func (f *frame) leaveCursors() error {
	for t := range f.result.Parts() {
		if t.Kind == types.Verbatim {
			return errLeftOpen
		}
	}
	f.closeCursors(0)
	return nil
}

// nameCursor gives a bound cursor's variable its first value.
func (f *frame) nameCursor(v *variable) error {
	if f.env.Cluster.Source.Control().Release.Has(feature.UnnamedBoundCursors) {
		return f.set(v, null)
	}
	return f.set(v, text(f.encoded(v.Name)))
}

// findCursor returns the cursor of a name, or nil.
func (f *frame) findCursor(name string) *cursor {
	for ; f != nil; f = f.caller {
		if i := slices.IndexFunc(f.cursors, func(c *cursor) bool { return c.name == name }); i >= 0 {
			return f.cursors[i]
		}
	}
	return nil
}

func (f *frame) cursorIn(v *variable) (*cursor, error) {
	name := v.get()
	if name.Null {
		return nil, failure(sqlstate.NullValueNotAllowed, `cursor variable "%s" is null`, v.Name)
	}
	if c := f.findCursor(string(name.Bytes)); c != nil {
		return c, nil
	}
	if v.Cursor == nil && string(name.Bytes) != f.lastClosed {
		// The client, or a function that has returned, may have opened it.
		return nil, sqlstate.Unsupported(`the cursor "%s", which no running function has opened,`, name.Bytes)
	}
	return nil, failure(sqlstate.InvalidCursorName, `cursor "%s" does not exist`, name.Bytes)
}

func (f *frame) closeCursor(v *variable) error {
	c, err := f.cursorIn(v)
	if err != nil {
		return err
	}
	if c.pinned {
		return sqlstate.Errorf(sqlstate.InvalidCursorState, `cannot drop pinned portal "%s"`, c.name)
	}
	f.lastClosed = c.name
	c.close()
	return nil
}

func (f *frame) opener(s *plpgsql.Open) func() error {
	v, from, args := &f.vars[s.Cursor.Number], f.source(s.Query).required(), f.pieces(s.Args)
	return func() error {
		name := v.get()
		if !name.Null && f.findCursor(string(name.Bytes)) != nil {
			return failure(sqlstate.DuplicateCursor, `cursor "%s" already in use`, name.Bytes)
		}
		for i, arg := range args {
			if err := f.initialize(&f.vars[v.Cursor.Parameters[i].Number], arg); err != nil {
				return err
			}
		}
		if name.Null {
			name = text(fmt.Sprintf("<unnamed portal %d>", f.machine.portals.Add(1)))
		}
		if err := f.open(string(name.Bytes), from, s.NoScroll); err != nil {
			return err
		}
		return f.set(v, name)
	}
}

func (f *frame) open(name string, from source, noScroll bool) error {
	q, args, err := from()
	if err != nil {
		return err
	}
	c := &cursor{name: name, owner: f, serial: f.opened, query: q}
	c.run, err = q.Statement.Start(f.ctx, f.env, args)
	if err != nil {
		return err
	}
	c.mem = f.mem.NewChild("cursor", memctx.Bump)
	f.cursors, f.opened = append(f.cursors, c), f.opened+1
	config := rowstore.Config{Columns: q.Statement.DeclaredTypes(), WorkMem: f.env.Settings.WorkMem, Temp: f.env.Temp}
	c.rows, err = rowstore.NewScroll(c.mem, config, c.run, !noScroll)
	return err
}

var directions = map[plpgsql.Direction]rowstore.Direction{
	plpgsql.Forward: rowstore.Forward, plpgsql.Backward: rowstore.Backward, plpgsql.Absolute: rowstore.Absolute, plpgsql.Relative: rowstore.Relative,
}

func (f *frame) fetch(s *plpgsql.Fetch) step {
	v, into, written, direction := &f.vars[s.Cursor.Number], f.targets(s.Into), f.piece(s.Count), directions[s.Direction]
	return plain(func() (err error) {
		steps := word(allRows)
		if written != nil {
			steps, err = written.as(f.int4Type)
		}
		c, missing := f.cursorIn(v)
		if err := cmp.Or(missing, err); err != nil {
			return err
		}
		if steps.Null {
			return failure(sqlstate.NullValueNotAllowed, "relative or absolute cursor position is null")
		}
		var take func(*batch.Batch) error
		if into != nil {
			take = func(b *batch.Batch) error { return f.retain(c.query.load(b.Columns, b.Rows[0])) }
		}
		count, err := c.rows.Move(direction, steps.Word, take)
		c.run.Suspend()
		if err != nil {
			return err
		}
		f.rowCount = count
		f.setFound(count > 0)
		if into == nil {
			return nil
		}
		if count == 0 {
			c.query.loadNulls()
		}
		return f.assignRow(into, row{c.query.row, c.query.values})
	})
}
