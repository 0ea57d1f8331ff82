package routine

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/plpgsql"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// flow says where a statement leaves control.
type flow uint8

const (
	goOn       flow = iota
	exiting         // to the end of the activation's label
	continuing      // to the next round of that label's loop
	returning
)

// step is a statement of PL/pgSQL, compiled for one frame.
type step func() (flow, error)

// plain makes a step of a statement that leaves control where it is.
func plain(run func() error) step { return func() (flow, error) { return goOn, run() } }

// activation is a frame's state as PL/pgSQL sees it.
type activation struct {
	boolType, int4Type, int8Type, textType *types.Type
	conflict                               bind.Conflict
	checksAsserts                          bool
	found                                  *variable
	outParameters                          []*variable
	blockNesting                           int
	// given is room for the OUT parameters' values, and shapeChecked the latest row type that has suited the result.
	given        []types.Element
	shapeChecked *types.Type

	label    *plpgsql.Label
	answer   value
	rowCount int64
	// handled is the error whose handler is running, or nil.
	handled  *sqlstate.Error
	failedAt plpgsql.Place
	// cursors has those that are open. opened counts all that ever were.
	cursors    []*cursor
	opened     int
	lastClosed string
	doubts
}

func (f *frame) compilePLpgSQL() (_ func() (types.Element, error), err error) {
	for oid, field := range map[types.OID]**types.Type{
		types.BoolOID: &f.boolType, types.Int4OID: &f.int4Type, types.Int8OID: &f.int8Type, types.TextOID: &f.textType,
	} {
		*field, err = f.env.Bind.DB.Type(oid)
		if err != nil {
			return nil, err
		}
	}
	// These settings exist only where someone has set them.
	conflict, _ := f.env.Bind.Session.Setting("plpgsql.variable_conflict")
	asserts, _ := f.env.Bind.Session.Setting("plpgsql.check_asserts")
	f.conflict = map[string]bind.Conflict{"use_variable": bind.UseVariable, "use_column": bind.UseColumn}[cmp.Or(f.tree.Conflict, conflict)]
	f.checksAsserts, _ = conffile.ParseBool(cmp.Or(asserts, "on"))
	f.found, f.blockNesting = &f.vars[f.tree.Found.Number], f.tree.Nesting
	for i, p := range f.parameters {
		if p.Out {
			f.outParameters = append(f.outParameters, &f.vars[i])
		}
	}
	block := f.block(f.tree.Body)
	return func() (types.Element, error) {
		f.setFound(false)
		f.rowCount, f.handled, f.failedAt, f.doubts = 0, nil, plpgsql.Place{}, doubts{}
		f.nextStatement()
		how, err := block()
		if err != nil {
			return null, err
		}
		if len(f.cursors) > 0 {
			if err := f.leaveCursors(); err != nil {
				return null, err
			}
		}
		return f.finish(how)
	}, nil
}

// finish makes the function's result. No handler of its own sees an error here.
func (f *frame) finish(how flow) (types.Element, error) {
	switch {
	case how == returning && f.answer.t == f.result && f.outParameters == nil && !f.function.ReturnsSet:
		return f.answer.Element, nil
	case f.function.ReturnsSet:
		return null, nil
	case f.outParameters != nil:
		return f.outputResult()
	case f.result.Kind == types.Void:
		return types.Element{}, nil
	case how != returning:
		return null, failure(sqlstate.FunctionExecutedNoReturnStatement, "control reached end of function without RETURN")
	}
	return f.returned(f.answer)
}

func (f *frame) setFound(found bool) { f.found.showWord(int64(batch.Bit(found))) }

// sequence compiles statements when control first reaches them.
func (f *frame) sequence(list []plpgsql.Statement) step {
	var steps []step
	return func() (flow, error) {
		for i := len(steps); i < len(list); i++ {
			steps = append(steps, f.statement(list[i]))
		}
		for i, run := range steps {
			f.nextStatement()
			how, err := run()
			if err != nil && f.failedAt.Line == 0 {
				f.failedAt = list[i].At()
			}
			if err != nil || how != goOn {
				return how, err
			}
		}
		return goOn, nil
	}
}

func (f *frame) statement(statement plpgsql.Statement) step {
	switch s := statement.(type) {
	case *plpgsql.Block:
		return f.block(s)
	case *plpgsql.Assign:
		return f.assignment(s)
	case *plpgsql.If:
		return f.choice(s)
	case *plpgsql.Loop:
		return f.while(s)
	case *plpgsql.ForRange:
		return f.forRange(s)
	case *plpgsql.ForRows:
		return f.forRows(s)
	case *plpgsql.ForEach:
		return f.forEach(s)
	case *plpgsql.Exit:
		return f.exit(s)
	case *plpgsql.Return:
		return f.returnValue(s)
	case *plpgsql.ReturnQuery:
		return f.returnQuery(s)
	case *plpgsql.Raise:
		return f.raise(s)
	case *plpgsql.Assert:
		return f.assert(s)
	case *plpgsql.Execute:
		return f.execute(s)
	case *plpgsql.Diagnostics:
		return f.diagnostics(s)
	case *plpgsql.Open:
		return plain(f.opener(s))
	case *plpgsql.Fetch:
		return f.fetch(s)
	case *plpgsql.Close:
		return plain(func() error { return f.closeCursor(&f.vars[s.Cursor.Number]) })
	}
	return plain(func() error {
		return failure(sqlstate.InvalidTransactionTermination, "invalid transaction termination")
	})
}

func (f *frame) block(b *plpgsql.Block) step {
	body := f.sequence(b.Body)
	if b.Handlers != nil {
		body = f.guarded(b, body)
	}
	defaults := make([]*piece, len(b.Declared))
	for i, v := range b.Declared {
		defaults[i] = f.piece(v.Default)
	}
	return func() (flow, error) {
		for i, v := range b.Declared {
			if err := f.initialize(&f.vars[v.Number], defaults[i]); err != nil {
				return goOn, err
			}
		}
		how, err := body()
		if how == exiting && f.label == b.Label {
			how = goOn
		}
		return how, err
	}
}

// initialize gives a variable its first value. initial may be nil.
func (f *frame) initialize(v *variable, initial *piece) error {
	switch {
	case initial != nil:
		return f.assignPiece(v, initial)
	case v.Cursor != nil:
		return f.nameCursor(v)
	case v.loose:
		f.retype(v, unassigned)
	}
	v.show(null)
	if v.t.Underlying == nil {
		return nil
	}
	_, err := f.nullOf(v.typed)
	return err
}

func (f *frame) choice(s *plpgsql.If) step {
	subject, otherwise := f.piece(s.Subject), f.sequence(s.Else)
	tests, bodies := make([]*piece, len(s.Arms)), make([]step, len(s.Arms))
	for i, arm := range s.Arms {
		tests[i], bodies[i] = f.piece(arm.Test), f.sequence(arm.Body)
	}
	return func() (flow, error) {
		if subject != nil {
			if err := f.initialize(&f.vars[s.Held.Number], subject); err != nil {
				return goOn, err
			}
		}
		for i, test := range tests {
			holds, err := test.isTrue()
			if err != nil {
				return goOn, err
			}
			if holds {
				return bodies[i]()
			}
		}
		if s.MustMatch {
			return goOn, failure(sqlstate.CaseNotFound, "case not found").WithHint("CASE statement is missing ELSE part.")
		}
		return otherwise()
	}
}

func (f *frame) exit(s *plpgsql.Exit) step {
	when, how := f.piece(s.When), exiting
	if s.Continue {
		how = continuing
	}
	return func() (flow, error) {
		if when != nil {
			if holds, err := when.isTrue(); !holds {
				return goOn, err
			}
		}
		f.label = s.Label
		return how, nil
	}
}

func (f *frame) returnValue(s *plpgsql.Return) step {
	result := f.piece(s.Value)
	if s.Next {
		return plain(func() error { return f.returnNext(result) })
	}
	return func() (flow, error) {
		if result == nil {
			f.answer = value{null, unassigned}
			return returning, nil
		}
		return returning, result.load(&f.answer)
	}
}

// returnNext takes nil if the OUT parameters make the row.
func (f *frame) returnNext(result *piece) error {
	switch {
	case !f.function.ReturnsSet || (result == nil) != (f.outParameters != nil):
		return misread(sqlstate.Errorf(sqlstate.DatatypeMismatch, "this RETURN NEXT does not suit the function's result"))
	case result == nil:
		values, err := f.outputValues()
		if err != nil {
			return err
		}
		return f.emitColumns(values...)
	}
	v, err := result.value()
	if err != nil {
		return err
	}
	var e types.Element
	if v.Null && f.givesRows() {
		e, err = f.convertRow(row{t: unassigned.t}, f.result)
	} else {
		e, err = f.returned(v)
	}
	if err != nil {
		return err
	}
	return f.emit(e)
}
