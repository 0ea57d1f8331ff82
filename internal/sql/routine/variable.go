package routine

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/plpgsql"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// variable is a variable of one frame.
type variable struct {
	*plpgsql.Variable
	// declaration has the present type of a loose variable.
	declaration
	// vector holds the value, where compiled expressions read it. A loose variable keeps one of the other sort in spare.
	vector, spare *batch.Vector
	// room is a chunk of the frame's memory, for the value's bytes.
	room []byte
	// apart is nil, or has the fields of a record, and vector is then stale. joined is room to pack them.
	apart  []types.Element
	joined []byte
	// doubt is set while the value is text that PostgreSQL may word in another way.
	doubt bool
}

func (v *variable) get() types.Element {
	v.join()
	return v.vector.Element(0)
}

func (v *variable) value() value { return value{v.get(), v.typed} }

// show gives the variable a value whose bytes outlast its use.
func (v *variable) show(e types.Element) {
	v.vector.Reset()
	v.vector.Store(0, e)
	v.doubt, v.apart = false, nil
}

func (v *variable) showWord(n int64) {
	v.vector.Reset()
	v.vector.Words[0], v.doubt = n, false
}

// set gives a variable a copy of a value of its own type.
func (f *frame) set(v *variable, e types.Element) error {
	if e.Null && v.NotNull {
		return failure(sqlstate.NullValueNotAllowed, `null value cannot be assigned to variable "%s" declared NOT NULL`, v.Name)
	}
	if !e.Null && v.vector.Words == nil {
		return f.setBytes(v, e.Bytes)
	}
	v.show(e)
	return nil
}

func (f *frame) setBytes(v *variable, value []byte) (err error) {
	if v.room, err = batch.Overwrite(f.mem, v.room, value); err == nil {
		v.vector.Reset()
		v.vector.Bytes[0], v.doubt, v.apart = v.room, false, nil
	}
	return err
}

// retype changes the type of a loose variable.
func (f *frame) retype(v *variable, to typed) {
	if to.t.Kind.InWord() != v.t.Kind.InWord() {
		v.vector, v.spare = v.spare, v.vector
		f.inputs[v.Number] = v.vector
	}
	v.typed, v.apart = to, nil
}

func errUnassigned(v *variable) error {
	return failure(sqlstate.ObjectNotInPrerequisiteState, `record "%s" is not assigned yet`, v.Name).
		WithDetail("The tuple structure of a not-yet-assigned record is indeterminate.")
}

// find returns the variable that the start of a dotted name means, or nil, and how many parts name it.
func (f *frame) find(scope *plpgsql.Scope, parts []string) (*variable, int) {
	v, used := scope.Find(parts, func(v *plpgsql.Variable) bool { return f.vars[v.Number].t.Kind == types.Composite })
	if v == nil {
		return nil, 0
	}
	return &f.vars[v.Number], used
}

// names implements bind.Variables for one statement, whose parameters the variables become.
type names struct {
	frame *frame
	scope *plpgsql.Scope
	reads []*variable
}

func (n *names) OnConflict() bind.Conflict { return n.frame.conflict }

func (n *names) Find(parts []string) (*expr.Expr, int, error) {
	db := n.frame.env.Bind.DB
	parts = slices.Clone(parts)
	for i := range parts {
		parts[i] = db.Codec().Display(parts[i])
	}
	v, used := n.frame.find(n.scope, parts)
	switch {
	case v == nil:
		return nil, 0, nil
	case v.t.Kind == types.Unsupported:
		return nil, 0, sqlstate.Unsupported("the variable %s, of type %s,", v.Name, v.t)
	case v.loose && v.typed == unassigned && used < len(parts):
		return nil, 0, errUnassigned(v)
	}
	if !slices.Contains(n.reads, v) {
		n.reads = append(n.reads, v)
	}
	e := expr.New(expr.Argument, v.t)
	e.Slot, e.Modifier = slices.Index(n.reads, v), v.modifier
	var err error
	switch {
	case v.t.Collation == 0:
		return e, used, nil
	case v.collation != nil:
		e.Collation = v.collation
	case n.frame.collation != nil:
		e.Collation = n.frame.collation
	default:
		e.Collation, err = db.Collation(v.t.Collation)
	}
	e.Strength = expr.Implicit
	return e, used, err
}
