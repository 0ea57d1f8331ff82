package logical

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// What the planner makes of each part of a statement, in bytes. These are measured, and rounded up.
const (
	plannedTerm   = 600
	plannedColumn = 1000
	plannedItem   = 4 << 10
	// plannedElement is for an array that a column is compared with, whose elements each become a range of keys.
	plannedElement = 320
)

// MaxWindows bounds the different windows of a query level. Each passes on the results of all before it.
const MaxWindows = 500

// Footprint returns about the most memory that planning the statement takes. A WITH query
// counts each time that it is copied into a reader, so the result can be past any integer.
func (s *Statement) Footprint(args []types.Element) float64 {
	scale := planScale{args: args}
	top := &From{Query: s.Query}
	return scale.whole(top) - plannedItem + scale.once
}

// planScale weighs the parts of a statement.
type planScale struct {
	// args is nil, or has the values of its parameters.
	args []types.Element
	// bodies has the weight of each query of WITH, and of each subquery in an expression, that has been met.
	bodies map[*From]float64
	// once is the total of the queries of WITH that are planned once for all their readers.
	once float64
}

// whole weighs an item with all that it holds or reads.
func (s *planScale) whole(f *From) float64 {
	total := 0.0
	if f.Join == nil {
		total = float64(s.item(f))
	}
	for _, child := range f.Children() {
		total += s.whole(child)
	}
	addNested := func(e *expr.Expr) {
		if e.Nested != nil {
			total += s.body(Body(e.Nested))
		}
	}
	f.Change(Visiting(func(e *expr.Expr) { e.Walk(addNested) }))
	if f.With == nil {
		return total
	}
	_, met := s.bodies[f.With.Body]
	weight := s.body(f.With.Body)
	if !f.With.Shared {
		return total + weight
	}
	if !met {
		s.once += weight
	}
	return total
}

func (s *planScale) body(f *From) float64 {
	weight, met := s.bodies[f]
	if met {
		return weight
	}
	if s.bodies == nil {
		s.bodies = map[*From]float64{}
	}
	weight = s.whole(f)
	s.bodies[f] = weight
	return weight
}

// item leaves out the items within.
func (s *planScale) item(f *From) int {
	size := plannedItem + termsFootprint(f.Calls...)
	for _, row := range f.Rows {
		size += termsFootprint(row...)
	}
	switch {
	case f.Relation != nil:
		return size + len(f.Columns)*plannedColumn
	case f.Query != nil:
		size += s.query(f.Query)
	}
	return size + (f.End-f.Outputs)*plannedColumn
}

func (s *planScale) query(q *Select) int {
	size := termsFootprint(q.Targets...) + termsFootprint(q.GroupBy...) + s.condition(q.Where) + s.condition(q.Having)
	size += windowsFootprint(q.Targets)
	for _, e := range q.Aggregates {
		size += plannedColumn + termsFootprint(e.Aggregate.Args...) + s.condition(e.Aggregate.Filter)
	}
	for _, item := range q.From {
		size += s.joins(item)
	}
	if len(q.Sets) > 0 {
		// Each grouping set is planned as a query of its own.
		size += len(q.Sets) * (size + len(q.GroupBy)*plannedColumn)
	}
	return size
}

func (s *planScale) joins(f *From) int {
	if f.Join == nil {
		return 0
	}
	return s.condition(f.Join.On) + s.joins(f.Join.Left) + s.joins(f.Join.Right)
}

// windowsFootprint is for the results that each different window passes on: on average, half of them.
func windowsFootprint(targets []*expr.Expr) int {
	var different []*expr.Expr
	calls := 0
	for _, target := range targets {
		target.Walk(func(e *expr.Expr) {
			if e.Op != expr.Windowed {
				return
			}
			calls++
			if !slices.ContainsFunc(different, func(other *expr.Expr) bool { return expr.SameWindow(e, other) }) {
				different = append(different, e)
			}
		})
	}
	return min(len(different), MaxWindows) * calls / 2 * plannedTerm
}

func termsFootprint(list ...*expr.Expr) (size int) {
	for _, e := range list {
		size += e.Size * plannedTerm
	}
	return size
}

// condition takes nil too.
func (s *planScale) condition(e *expr.Expr) int {
	if e == nil {
		return 0
	}
	size := plannedTerm
	if e.Op == expr.Any {
		size += s.elements(e.Args[1]) * plannedElement
	}
	for _, arg := range e.Args {
		size += s.condition(arg)
	}
	return size
}

// elements returns the length of an array that is a literal or a parameter, under any casts, or else 0.
func (s *planScale) elements(e *expr.Expr) int {
	for e.Op == expr.Relabel || e.Op == expr.MapArray {
		e = e.Args[0]
	}
	value := e.Value
	if e.Op == expr.Argument && e.Slot < len(s.args) {
		value = s.args[e.Slot]
	}
	var array types.ArrayReader
	if value.Bytes == nil || array.Open(e.Type, value.Bytes) != nil {
		return 0
	}
	return array.Len()
}
