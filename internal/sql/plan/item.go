package plan

import (
	"slices"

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
	early, late := split(conditions, func(e *expr.Expr) bool { return all(expr.Slots(e), isStored) })
	kept, computed := split(union(wanted, p.own(late...)), isStored)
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

// withoutComputed spells out the virtual columns and the whole row of a query that wants one table's
// first rows, so that they are made only for those. Any other query stays as it is.
func withoutComputed(q *logical.Select) *logical.Select {
	if q.Limit == nil || q.Grouped || len(q.From) != 1 || q.From[0].Relation == nil || len(q.From[0].Computed) == 0 {
		return q
	}
	spelled, f := *q, *q.From[0]
	spell := func(e *expr.Expr) *expr.Expr {
		return e.Replace(func(n *expr.Expr) *expr.Expr {
			if n.Op != expr.Column {
				return nil
			}
			return q.From[0].Computed[n.Slot]
		})
	}
	f.Computed, spelled.From, spelled.Targets = nil, []*logical.From{&f}, each(q.Targets, spell)
	if q.Where != nil {
		spelled.Where = spell(q.Where)
	}
	if !all(append(spelled.Where.Conjuncts(), spelled.Targets...), isSmall) {
		return q
	}
	return &spelled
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
		return p.subquery(f, f.Query, conditions, wanted)
	case f.With != nil && !f.With.Shared:
		return p.subquery(f, f.With.Body.Query, conditions, wanted)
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
			values.Rows = append(values.Rows, p.localAll(each(row, p.folded), nil))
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
