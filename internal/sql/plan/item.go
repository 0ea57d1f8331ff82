package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
)

// outputSlots returns the slots of an item's own columns, without the whole row.
func outputSlots(f *logical.From) (slots []int) {
	for slot := f.Outputs; slot < f.End-1; slot++ {
		slots = append(slots, slot)
	}
	return slots
}

func oneRow() Node { return &Values{Step: Step{Rows: 1}, Rows: make([][]*expr.Expr, 1)} }

// item plans one item of FROM, but not an inner or left join, under conditions that read only it.
func (p *planner) item(f *logical.From, conditions []*expr.Expr, wanted []int) rows {
	isStored := func(slot int) bool { return f.Computed[slot] == nil }
	early, late := slice.Partition(conditions, func(e *expr.Expr) bool { return slice.All(expr.Slots(e), isStored) })
	kept, computed := slice.Partition(union(wanted, p.own(late...)), isStored)
	if len(computed) == 0 {
		return p.storedColumns(f, early, kept)
	}
	columns := p.columns(kept)
	for _, slot := range computed {
		columns = append(columns, p.folded(f.Computed[slot]))
	}
	input := p.storedColumns(f, early, p.own(columns...))
	return p.filter(rows{p.compute(input, columns), slices.Concat(kept, computed)}, late)
}

func (p *planner) storedColumns(f *logical.From, conditions []*expr.Expr, wanted []int) rows {
	var r rows
	switch slots := outputSlots(f); {
	case f.Relation != nil:
		scan, slots := p.scan(f, conditions, wanted, nil)
		return rows{scan, slots}
	case f.Join != nil:
		r = p.fullJoin(f.Join, union(wanted, p.own(conditions...)))
	case f.Query != nil:
		return p.subquery(f, conditions)
	case f.With != nil && !f.With.Shared:
		// Only a query that is estimated before it is rewritten has such a reader.
		inlined := *f
		inlined.Query = f.With.Body.Query
		return p.subquery(&inlined, conditions)
	case f.With != nil:
		shared := p.sharedQuery(f.With)
		r = rows{&SharedScan{Step{shared.Root.Estimate().Rows, shared.Root.Estimate().Cost}, shared}, slots}
	case f.Work != nil:
		r = rows{&WorkScan{Step{Rows: defaultSetRows}, f.Work}, slots}
	case f.Set != nil:
		return p.setOperation(f, conditions, wanted)
	case f.Calls != nil:
		r = p.functionRows(rows{Node: oneRow()}, nil, f)
	default:
		values := &Values{Step: Step{Rows: float64(max(len(f.Rows), 1))}, Types: expr.Types(p.columns(slots)), Function: f.Function}
		for _, row := range f.Rows {
			values.Rows = append(values.Rows, p.localAll(slice.Map(row, p.folded), nil))
		}
		r = rows{values, slots}
	}
	return p.filter(r, conditions)
}

func (s *statement) sharedQuery(with *logical.With) *Shared {
	if s.shared[with] == nil {
		root := within(s, nil, func() Node { return s.query(with.Body.Query) })
		if s.shared == nil {
			s.shared = map[*logical.With]*Shared{}
		}
		s.shared[with] = &Shared{with.Name, root, expr.Types(s.columns(outputSlots(with.Body)))}
	}
	return s.shared[with]
}
