package jsonpath

import (
	"errors"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/memctx"
)

// These limits are for one document: a few wildcards in a row can multiply its size without end.
const (
	maxSteps = 1 << 27
	maxItems = 1 << 23
)

var (
	errTooMuch = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a jsonpath may take at most %d steps and find %d items", maxSteps, maxItems)
	// errFound ends a search for any item at all.
	errFound = errors.New("an item was found")
)

// mismatch is an error in applying a path to a document, which predicates and the silent mode absorb.
type mismatch struct{ error }

func (m mismatch) Unwrap() error { return m.error }

func mismatchf(code sqlstate.Code, format string, args ...any) error {
	return mismatch{sqlstate.Errorf(code, format, args...)}
}

// IsMismatch reports whether an error is one that the silent mode would absorb.
func IsMismatch(err error) bool {
	_, is := errors.AsType[mismatch](err)
	return is
}

// absorbs reports whether an error is a mismatch that will not be raised.
func (p *Path) absorbs(err error) bool { return p.silent && IsMismatch(err) }

// Path is a jsonpath that is ready to run. It belongs to one goroutine.
type Path struct {
	first *node
	lax   bool
	Env

	root, current jsonb.Value
	variables     Variables
	// base is the document that the current item is in, and lastBase the highest id of one.
	base     base
	lastBase int64
	// moments has what each marked string stands for, by its mark less one.
	moments []Moment
	builder jsonb.Builder
	// last is the last subscript of the innermost array.
	last int
	// forgiving is set while a document of the wrong shape only finds nothing.
	forgiving bool
	// silent is set in the silent mode, and within predicates.
	silent bool
	steps  int
	// items is a stack: each sequence that is being gathered is on top of those that wait for it.
	items []jsonb.Value
	// made has the bytes of the latest long items that were computed.
	made []byte
}

// Env is what a path's meaning depends on.
type Env struct {
	// Collation is the database's, for like_regex.
	Collation *collation.Collation
	Encoding  *encoding.Encoding
	Datetime  *datetime.Style
	// UsesZone allows the conversions that depend on the session's time zone.
	UsesZone bool
	// Pool is charged for long lists of items.
	Pool *memctx.Pool
}

// Variables are the members of an Object, or else what was Passed.
type Variables struct {
	Object jsonb.Value
	Passed []Variable
}

// Variable is a Value, a Moment if that has a Kind, or else the Err that using it gives.
type Variable struct {
	Name   string
	Value  jsonb.Value
	Moment Moment
	Err    error
}

// base is a document, with the number that .keyvalue() knows it by.
type base struct {
	jsonb.Value
	id int64
}

// Compile reads a stored path, of which it keeps no byte.
func Compile(stored []byte, env Env) (*Path, error) {
	d := decoder{printer: printer{items: stored, budget: 2 * len(stored), release: env.Datetime.Release}}
	header := d.word(0)
	first := d.decode(wordSize)
	if d.damaged || header&^laxMode != formatVersion {
		return nil, sqlstate.Corrupt("value of type jsonpath is damaged")
	}
	return &Path{first: first, lax: header&laxMode != 0, Env: env, builder: jsonb.Builder{Pool: env.Pool}}, d.err
}

func (p *Path) start(document jsonb.Value, variables Variables, silent bool) {
	p.root, p.variables, p.current = document, variables, document
	p.last, p.forgiving, p.silent, p.steps, p.items = -1, p.lax, silent, 0, p.items[:0]
	p.base, p.lastBase, p.moments = base{}, int64(len(variables.Passed)), p.moments[:0]
	if variables.Object.Kind() == jsonb.Object {
		p.lastBase = 1
	}
}

// Query returns the items that the path finds, which live until its next use. After a mismatch they are those that came before it.
// silent says that the caller will not raise one, which in PostgreSQL makes some of them pass unnoticed.
func (p *Path) Query(document jsonb.Value, variables Variables, silent bool) ([]jsonb.Value, error) {
	p.start(document, variables, silent)
	err := p.apply(p.first, document, p.lax, gather)
	return p.items, err
}

// Exists is Query for whether there is an item.
func (p *Path) Exists(document jsonb.Value, variables Variables, silent bool) (bool, error) {
	p.start(document, variables, silent)
	return p.exists(p.first, document)
}

// goal says what to do with the items at the end of a path.
type goal bool

const (
	gather  goal = true
	findAny goal = false
)

// exists goes on past the first item in strict mode, since any error counts.
func (p *Path) exists(n *node, v jsonb.Value) (bool, error) {
	if p.lax {
		err := p.apply(n, v, true, findAny)
		if errors.Is(err, errFound) {
			return true, nil
		}
		return false, err
	}
	defer p.truncate(len(p.items))
	items, err := p.sequence(n, v, false)
	return len(items) > 0, err
}

func (p *Path) truncate(length int) { p.items = p.items[:length] }

// sequence leaves a path's items on the stack, and returns them. In lax mode it can put arrays' elements in their place.
func (p *Path) sequence(n *node, v jsonb.Value, unwrap bool) ([]jsonb.Value, error) {
	start := len(p.items)
	err := p.apply(n, v, p.lax, gather)
	found := p.items[start:]
	if err != nil || !unwrap || !p.lax {
		return found, err
	}
	for _, item := range found {
		if item.Kind() != jsonb.Array {
			err = p.emit(item, gather)
		} else {
			err = eachChild(item, func(child jsonb.Value) error { return p.emit(child, gather) })
		}
		if err != nil {
			return nil, err
		}
	}
	return p.items[start+len(found):], nil
}

func (p *Path) emit(v jsonb.Value, g goal) (err error) {
	switch {
	case g == findAny:
		return errFound
	case len(p.items) >= maxItems:
		return errTooMuch
	}
	p.items, err = memctx.Append(p.Pool, p.items, v)
	return err
}

// proceed takes an item that a node has found to the next node.
func (p *Path) proceed(n *node, v jsonb.Value, g goal) error {
	if n.next == nil {
		return p.emit(v, g)
	}
	return p.apply(n.next, v, p.lax, g)
}

// own moves a computed item that is long to memory that the pool is charged for, since a list may keep it.
func (p *Path) own(v jsonb.Value, err error) (jsonb.Value, error) {
	const short = 32
	stored := v.Bytes()
	if err != nil || len(stored) <= short || v.Mark != 0 {
		return v, err
	}
	if len(stored) > cap(p.made)-len(p.made) {
		// The full buffer lives on for as long as any item points into it.
		if p.made, err = memctx.Grow(p.Pool, []byte(nil), max(len(stored), min(2*cap(p.made), 2*memctx.SmallBytes))); err != nil {
			return v, err
		}
	}
	start := len(p.made)
	p.made = append(p.made, stored...)
	stored = p.made[start:len(p.made):len(p.made)]
	switch v.Kind() {
	case jsonb.Number:
		return jsonb.NumberValue(stored), nil
	case jsonb.String:
		return jsonb.StringValue(stored), nil
	default:
		return jsonb.Root(stored)
	}
}

func eachChild(v jsonb.Value, visit func(jsonb.Value) error) error {
	children := v.Children()
	for children.Next() {
		if err := visit(children.Value); err != nil {
			return err
		}
	}
	return children.Err()
}
