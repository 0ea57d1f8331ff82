// Package deparse prints stored trees and definitions as SQL.
//
// A Printer gives, byte for byte, what PostgreSQL's pg_get_* functions give.
// What cannot be printed exactly is refused by name.
package deparse

import (
	"errors"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Printer prints objects as a session with these settings sees them. It is safe for many goroutines.
type Printer struct {
	DB    *catalog.Database
	Path  catalog.Path
	Style *types.Style
	// Pretty leaves out the parentheses and schemas that are not needed.
	Pretty bool
	// Loadable departs from PostgreSQL where that prints what it cannot read back: an unnamed parameter, or CYCLE's marks.
	Loadable bool
}

// ErrNoObject says that there is nothing to print, where PostgreSQL gives NULL.
var ErrNoObject = errors.New("there is no such object")

// Damage can make a tree refer to itself, so the work on one is bounded.
const (
	maxDepth = 5000
	maxNodes = 1 << 20
)

type node = nodetree.Node

// writer is the state of one task. Its methods return text, and leave their first error in the Reader.
type writer struct {
	catalog.Reader
	layout
	Path             catalog.Path
	Style            *types.Style
	Pretty, Loadable bool
	// widensIntegers is set within an expression that the server would have simplified.
	widensIntegers bool
	// routine and inputs name the function whose body is being printed, and its parameters.
	routine string
	inputs  []string
	// scope is the innermost query or table whose columns can be named.
	scope        *scope
	depth, nodes int
}

// run does a task, and puts its line breaks in.
func (p Printer) run(task func(*writer) string) (string, error) {
	w := &writer{Reader: catalog.Reader{DB: p.DB}, Path: p.Path, Style: p.Style, Pretty: p.Pretty, Loadable: p.Loadable}
	text := task(w)
	if err := w.Err(); err != nil {
		return "", err
	}
	return breakLines(text), nil
}

func (w *writer) refuse(format string, args ...any) string {
	w.Fail(sqlstate.Unsupported("printing "+format, args...))
	return ""
}

func (w *writer) malformed() string {
	w.Fail(nodetree.ErrMalformed)
	return ""
}

func (w *writer) absent() string {
	w.Fail(ErrNoObject)
	return ""
}

// descend counts a step into a tree, which ascend ends, and reports whether to go on.
func (w *writer) descend() bool {
	w.depth++
	w.nodes++
	if w.depth > maxDepth || w.nodes > maxNodes {
		w.Fail(sqlstate.Errorf(sqlstate.StatementTooComplex, "a stored expression is too deep or too large to print"))
	}
	return !w.Failed()
}

func (w *writer) ascend() { w.depth-- }

// choose returns the word for a stored enum's number.
func (w *writer) choose(n node, words ...string) string {
	if i := n.Int(); i >= 0 && i < int64(len(words)) {
		return words[i]
	}
	return w.malformed()
}

func oidOf(n node, field string) types.OID { return types.OID(n.Field(field).Int()) }

func oidAt(list node, i int) types.OID { return types.OID(list.Item(i).Int()) }

func intOf(n node, field string) int { return int(n.Field(field).Int()) }

func itoa(n int) string { return strconv.Itoa(n) }

// when returns text if a condition holds.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// joined prints each item, with separators between them.
func joined[T any](items []T, separator string, show func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = show(item)
	}
	return strings.Join(texts, separator)
}

// Expression is pg_get_expr: it prints a tree whose columns are a relation's, or 0's if it has none.
func (p Printer) Expression(tree nodetree.Node, relation types.OID) (string, error) {
	return p.run(func(w *writer) string {
		if tree.Word == "QUERY" || tree.Item(0).Word == "QUERY" {
			w.Fail(sqlstate.Errorf(sqlstate.InvalidParameterValue, "input is a query rather than an expression"))
		}
		if relation == 0 {
			return w.bare(tree)
		}
		table, err := p.DB.Relation(relation)
		w.Fail(err)
		if table == nil {
			return w.absent()
		}
		w.enterTable(table)
		return w.bare(tree)
	})
}

// Default returns a column's default or generation expression as pg_get_expr does, or "" if it has none.
func (p Printer) Default(table *catalog.Relation, column *catalog.Column) (string, error) {
	return p.run(func(w *writer) string {
		tree, err := table.Default(column)
		w.Fail(err)
		w.enterTable(table)
		return w.bare(tree)
	})
}

// ViewDefinition is pg_get_viewdef.
func (p Printer) ViewDefinition(view types.OID) (string, error) {
	return p.run(func(w *writer) string { return w.view(view) + ";" })
}

func (w *writer) view(oid types.OID) string {
	for _, rule := range w.RulesOn(oid) {
		if rule.Name("rulename") == "_RETURN" {
			return w.query(rule.Tree("ev_action").Item(0), heading{names: w.columnNames(w.relation(oid)), visible: true})
		}
	}
	return w.absent()
}
