package jsonpath

import (
	"errors"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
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

// absorbs reports whether an error is a mismatch that will not be raised.
func (p *Path) absorbs(err error) bool {
	_, is := errors.AsType[mismatch](err)
	return is && p.silent
}

// Path is a jsonpath that is ready to run. It belongs to one goroutine.
type Path struct {
	// Pool is charged for long lists of items.
	Pool *memctx.Pool

	first     *node
	lax       bool
	collation *collation.Collation
	encoding  *encoding.Encoding

	root, variables, current jsonb.Value
	// last is the last subscript of the innermost array.
	last int
	// forgiving is set while a document of the wrong shape only finds nothing.
	forgiving bool
	// silent is set in the silent mode, and within predicates.
	silent bool
	steps  int
	// items is a stack: each sequence that is being gathered is on top of those that wait for it.
	items []jsonb.Value
	// numbers has the stored forms of the latest long numbers that were computed.
	numbers []byte
}

// Compile reads a stored path, of which it keeps no byte. The collation is the database's, for like_regex.
func Compile(stored []byte, c *collation.Collation, e *encoding.Encoding) (*Path, error) {
	d := decoder{printer: printer{items: stored, budget: 2 * len(stored)}}
	header := d.word(0)
	first := d.decode(wordSize)
	if d.damaged || header&^laxMode != formatVersion {
		return nil, sqlstate.Corrupt("value of type jsonpath is damaged")
	}
	return &Path{first: first, lax: header&laxMode != 0, collation: c, encoding: e}, d.err
}

func (p *Path) start(document, variables jsonb.Value, silent bool) {
	p.root, p.variables, p.current = document, variables, document
	p.last, p.forgiving, p.silent, p.steps, p.items = -1, p.lax, silent, 0, p.items[:0]
}

// Query returns the items that the path finds, which live until its next use.
// If silent is set, a document that does not fit the path only ends them early.
func (p *Path) Query(document, variables jsonb.Value, silent bool) ([]jsonb.Value, error) {
	p.start(document, variables, silent)
	if err := p.apply(p.first, document, p.lax, gather); err != nil && !p.absorbs(err) {
		return nil, err
	}
	return p.items, nil
}

// Exists reports whether the path finds an item. If silent is set, that is not known for a document that does not fit.
func (p *Path) Exists(document, variables jsonb.Value, silent bool) (found, known bool, err error) {
	p.start(document, variables, silent)
	if found, err = p.exists(p.first, document); p.absorbs(err) {
		return false, false, nil
	}
	return found, true, err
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

// own moves a computed number that is long to memory that the pool is charged for, since a list may keep it.
func (p *Path) own(v jsonb.Value, err error) (jsonb.Value, error) {
	const short = 32
	stored := v.Bytes()
	if err != nil || v.Kind() != jsonb.Number || len(stored) <= short {
		return v, err
	}
	if len(stored) > cap(p.numbers)-len(p.numbers) {
		// The full buffer lives on for as long as any item points into it.
		if p.numbers, err = memctx.Grow(p.Pool, []byte(nil), max(len(stored), min(2*cap(p.numbers), 2*memctx.SmallBytes))); err != nil {
			return v, err
		}
	}
	start := len(p.numbers)
	p.numbers = append(p.numbers, stored...)
	return jsonb.NumberValue(p.numbers[start:len(p.numbers):len(p.numbers)]), nil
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
