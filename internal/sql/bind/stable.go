package bind

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Stable says where a statement computes what depends on a setting, such as a cast of a timestamptz to text.
type Stable struct {
	// InList is set if the select list does, of a query that computes each row only when it is asked
	// for, and that gives the same rows in the same order if it runs again. Elsewhere is set if anything else does.
	InList, Elsewhere bool
	// AnySetting is set if that goes beyond the search path and how values are read and printed.
	AnySetting bool
}

// Stable finds what depends on a setting.
func (s *Statement) Stable() Stable {
	search, top := stableSearch{zoned: s.zoned}, s.Query
	inList := search.in(top.Targets...)
	elsewhere := search.inClauses(top)
	streams := !top.Grouped && !top.Distinct && len(top.OrderBy) == 0 && !slices.ContainsFunc(top.Targets, isUnrepeatable)
	for _, item := range s.Items {
		elsewhere = search.inItem(item) || elsewhere
		streams = streams && item.Query == nil && item.With == nil && item.Set == nil && item.Sample == nil
	}
	streams = streams && !search.volatile
	return Stable{InList: inList && streams, Elsewhere: elsewhere || inList && !streams, AnySetting: search.anySetting}
}

func isUnrepeatable(e *expr.Expr) bool { return e.Has(expr.Windowed) || e.Has(expr.SetCall) }

// stableSearch looks through expressions. It does not enter subqueries, which are among a statement's items.
type stableSearch struct {
	zoned                []int
	anySetting, volatile bool
}

func (s *stableSearch) inItem(item *logical.From) bool {
	list := slices.Concat(slices.Concat(item.Rows...), item.Calls)
	if item.Set != nil {
		list = slices.Concat(item.Set.Columns[:]...)
	}
	if item.Query == nil {
		return s.in(list...)
	}
	inTargets := s.in(item.Query.Targets...)
	return s.inClauses(item.Query) || inTargets
}

// inClauses looks at all of a query level but its targets.
func (s *stableSearch) inClauses(q *logical.Select) bool {
	list := slices.Concat(q.GroupBy, q.Aggregates, []*expr.Expr{q.Where, q.Having, q.Limit, q.Offset})
	for items := slices.Clone(q.From); len(items) > 0; items = items[1:] {
		if join := items[0].Join; join != nil {
			list, items = append(list, join.On), append(items, join.Left, join.Right)
		}
	}
	return s.in(list...)
}

// in takes expressions of which some may be nil.
func (s *stableSearch) in(list ...*expr.Expr) (found bool) {
	for _, e := range list {
		if e == nil {
			continue
		}
		inner := append(slices.Clip(e.Args), e.Each)
		if e.Nested != nil {
			inner = append(inner, e.Nested.Test)
		}
		if a := e.Aggregate; a != nil {
			inner = append(append(inner, a.Args...), a.Filter)
			for _, key := range a.Order {
				inner = append(inner, key.Expr)
			}
		}
		inside := s.in(inner...)
		found = s.isStable(e) || inside || found
	}
	return found
}

func (s *stableSearch) isStable(e *expr.Expr) bool {
	switch {
	case e.Op == expr.Const:
		return slices.Contains(s.zoned, e.Position)
	case e.Op == expr.ViaText:
		return hasStyledText(e.Type) || hasStyledText(e.Args[0].Type)
	case e.Aggregate != nil:
		// json_agg and its kin print their input, whatever pg_proc says of them.
		return e.Type.Kind == types.JSON || e.Type.Kind == types.JSONB
	case e.Call == nil || e.Call.Function == nil:
		return false
	}
	f := e.Call.Function
	s.volatile = s.volatile || f.Volatile
	s.anySetting = s.anySetting || f.Is("current_setting") || !f.Own && !f.Immutable
	return !f.Immutable && !f.Volatile && !f.Is("now")
}

// hasStyledText reports whether a setting has a say in how a type's values are printed or read.
func hasStyledText(t *types.Type) bool {
	plain := []types.Kind{
		types.Bool, types.Int2, types.Int4, types.Int8, types.ObjectID, types.Numeric, types.Enum, types.UUID,
		types.Text, types.Bpchar, types.Name, types.JSON, types.JSONB, types.Array,
	}
	for part := range t.Parts() {
		if !slices.Contains(plain, part.Kind) {
			return true
		}
	}
	return false
}
