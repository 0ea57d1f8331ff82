package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// searchKey is a column as some index, or its statistics, order it.
type searchKey struct {
	// slot is -1 if it is no column but an expression, value.
	slot    int
	value   *expr.Expr
	typ     *types.Type
	compare types.Comparer
	// order is nil if the type has no collation.
	order *collation.Collation
	// stats is nil, or those of an index's expression.
	stats *catalog.Statistics
}

// sortsAs reports whether the key's order is known to be the one that a collation gives.
func (k *searchKey) sortsAs(c *collation.Collation) bool {
	if k.order == nil {
		return true
	}
	return k.order.Descendable() && c != nil && (c == k.order || c.Bytewise() && k.order.Bytewise())
}

// equatesAs reports whether the key's equality is the one that a collation gives.
func (k *searchKey) equatesAs(c *collation.Collation) bool {
	return k.order == nil || c != nil && c.Deterministic() && k.order.Deterministic()
}

// isColumn reports whether e is the key's column, with values of the key's kind.
func (k *searchKey) isColumn(e *expr.Expr) bool {
	return e.Type.Kind == k.typ.Kind && k.is(e)
}

// is reports whether e is the key's column or expression, under whichever label.
func (k *searchKey) is(e *expr.Expr) bool {
	if k.value != nil {
		return expr.Equal(unlabeled(e), unlabeled(k.value))
	}
	return slotOf(e) == k.slot
}

func unlabeled(e *expr.Expr) *expr.Expr {
	for e.Op == expr.Relabel && (e.Type.Kind == e.Args[0].Type.Kind || !e.Type.Kind.InWord()) {
		e = e.Args[0]
	}
	return e
}

// slotOf returns the column that e is, under whichever label, or -1.
func slotOf(e *expr.Expr) int {
	e = unlabeled(e)
	if e.Op != expr.Column {
		return -1
	}
	return e.Slot
}

// restriction is what a condition says of one column: a row passes only if its
// value is in keys and, if exact, whenever it is.
type restriction struct {
	keys         keyset.Set
	found, exact bool
}

type restrictionKey struct {
	condition, value *expr.Expr
	slot             int
	typ              *types.Type
	order            *collation.Collation
}

// restrict is restrictionOf, remembered so that a thousand partitions share the work.
func (p *planner) restrict(condition *expr.Expr, key *searchKey) restriction {
	if p.restrictions == nil {
		return p.restrictionOf(condition, key, false)
	}
	id := restrictionKey{condition, key.value, key.slot, key.typ, key.order}
	r, known := p.restrictions[id]
	if !known {
		r = p.restrictionOf(condition, key, false)
		p.restrictions[id] = r
	}
	return r
}

func exactly(keys keyset.Set) restriction { return restriction{keys, true, true} }

// restrictionOf returns what e says of a key, or what NOT e says if negated is set.
func (p *planner) restrictionOf(e *expr.Expr, key *searchKey, negated bool) restriction {
	arm := func(i int) restriction { return p.restrictionOf(e.Args[i], key, negated) }
	switch {
	case key.isColumn(e):
		return exactly(keyset.Point(types.BoolDatum(!negated)))
	case e.Op == expr.Not:
		return p.restrictionOf(e.Args[0], key, !negated)
	case (e.Op == expr.IsNull || e.Op == expr.IsNotNull) && key.is(e.Args[0]):
		if (e.Op == expr.IsNull) == negated {
			return exactly(keyset.NotNull())
		}
		return exactly(keyset.Set{Null: true})
	case e.Op == expr.And && !negated, e.Op == expr.Or && negated:
		return every(len(e.Args), key, arm)
	case e.Op == expr.And, e.Op == expr.Or:
		return either(len(e.Args), key, arm)
	case e.Op == expr.Coalesce && !negated && len(e.Args) == 2 && e.Args[1].IsConst() && e.Args[1].Value.Word == 0:
		return arm(0) // IS TRUE
	case e.Op == expr.Any && !negated && key.isColumn(e.Args[0]) && e.Args[1].IsConst():
		return p.anyOf(e, key)
	case e.Op == expr.Function && len(e.Args) == 2:
		return p.comparison(e, key, negated)
	}
	return restriction{}
}

func (p *planner) comparison(e *expr.Expr, key *searchKey, negated bool) restriction {
	column, value, outcomes := e.Args[0], e.Args[1], e.Call.Outcomes()
	if outcomes != 0 && column.IsConst() {
		column, value, outcomes = value, column, expr.Mirror(outcomes)
	}
	for _, joined := range p.joined {
		if value == joined.standIn && key.isColumn(column) {
			return p.anyJoined(key, e.Call, joined)
		}
	}
	if !key.isColumn(column) || !value.IsConst() || negated && outcomes == 0 {
		return restriction{}
	}
	if negated {
		outcomes ^= builtin.Less | builtin.Equal | builtin.Greater
	}
	return p.compared(key, e.Call, outcomes, value.Type, value.Value.Datum)
}

// every intersects those of n restrictions that are found.
func every(n int, key *searchKey, arm func(int) restriction) restriction {
	var sets []keyset.Set
	exact := true
	for i := range n {
		r := arm(i)
		exact = exact && r.exact
		if r.found {
			sets = append(sets, r.keys)
		}
	}
	return restriction{intersection(sets, key.compare), len(sets) > 0, exact}
}

// intersection works by halves, since one set after another is quadratic when each adds a range.
func intersection(sets []keyset.Set, compare types.Comparer) keyset.Set {
	switch len(sets) {
	case 0:
		return keyset.All()
	case 1:
		return sets[0]
	}
	half := len(sets) / 2
	return keyset.Intersect(intersection(sets[:half], compare), intersection(sets[half:], compare), compare)
}

// either unites n restrictions, all of which must be found.
func either(n int, key *searchKey, arm func(int) restriction) restriction {
	sets, exact := make([]keyset.Set, n), true
	for i := range sets {
		r := arm(i)
		if !r.found {
			return restriction{}
		}
		sets[i], exact = r.keys, exact && r.exact
	}
	return restriction{keyset.Union(sets, key.compare), true, exact}
}

func (p *planner) anyOf(e *expr.Expr, key *searchKey) restriction {
	array := e.Args[1]
	var reader types.ArrayReader
	if reader.Open(array.Type, array.Value.Bytes) != nil {
		return restriction{}
	}
	// A list whose ranges do not fit in memory is left to a filter.
	const bytesPerElement = 512
	charge, err := p.Style.Pool.Charge(reader.Len() * bytesPerElement)
	if err != nil {
		return restriction{}
	}
	defer charge.Release()
	_, elements, err := array.Type.Unpack(array.Value.Bytes, nil, nil)
	if err != nil {
		return restriction{}
	}
	elements = slices.DeleteFunc(elements, func(element types.Element) bool { return element.Null })
	r := either(len(elements), key, func(i int) restriction {
		return p.compared(key, e.Call, e.Call.Outcomes(), array.Type.Element, elements[i].Datum)
	})
	if charge != (memctx.Charge{}) {
		// The ranges outlive that charge.
		if r.keys.Ranges, err = memctx.Append(p.Style.Pool, []keyset.Range(nil), r.keys.Ranges...); err != nil {
			return restriction{}
		}
	}
	return r
}

// anyJoined returns the restriction of a column to the keys of a join. They may be many.
func (p *planner) anyJoined(key *searchKey, call *expr.Call, joined joinedKeys) restriction {
	if family(key.typ.Kind) != family(joined.standIn.Type.Kind) || !key.equatesAs(call.Collation) {
		return restriction{}
	}
	values := joined.values
	slices.SortFunc(values, key.compare)
	ranges, err := memctx.Grow(p.Style.Pool, []keyset.Range(nil), len(values))
	if err != nil {
		return restriction{}
	}
	for i, value := range values {
		if i == 0 || key.compare(values[i-1], value) != 0 {
			ranges = append(ranges, keyset.Range{Low: keyset.Edge{Side: keyset.Below, Value: value}, High: keyset.Edge{Side: keyset.Above, Value: value}})
		}
	}
	return exactly(keyset.Set{Ranges: ranges})
}

// compared returns the restriction of "column operator value".
func (p *planner) compared(key *searchKey, call *expr.Call, outcomes builtin.Outcomes, t *types.Type, value types.Datum) restriction {
	if pattern, found := p.asLike(call, value.Bytes); found {
		return likePrefix(key, call, pattern)
	}
	under := call.Collation
	if call.Comparison.Bytewise {
		under = collation.C // The pattern_ops operators compare bytes.
	}
	low, high, exact, placed := p.bracket(key.typ.Kind, t.Kind, value)
	if !placed || outcomes == 0 || !key.equatesAs(under) || outcomes != builtin.Equal && !key.sortsAs(under) {
		return restriction{}
	}
	// A value that the key's type cannot hold exactly lies between low and high.
	from, upTo := keyset.Edge{Side: keyset.Below, Value: low}, keyset.Edge{Side: keyset.Above, Value: high}
	if exact && outcomes&builtin.Equal == 0 {
		from.Side, upTo.Side = keyset.Above, keyset.Below
	}
	keys := keyset.Set{Ranges: []keyset.Range{{Low: from, High: upTo}}}
	switch outcomes &^ builtin.Equal {
	case builtin.Less:
		keys = keyset.UpTo(upTo)
	case builtin.Greater:
		keys = keyset.From(from)
	case builtin.Less | builtin.Greater:
		keys = keyset.Union([]keyset.Set{keyset.UpTo(upTo), keyset.From(from)}, key.compare)
	}
	return restriction{keys, true, exact}
}

// family groups the kinds whose values compare without conversion.
func family(k types.Kind) types.Kind {
	switch k {
	case types.Int2, types.Int4:
		return types.Int8
	case types.Float4:
		return types.Float8
	case types.Name:
		return types.Text
	default:
		return k
	}
}

// bracket places a value among those of a key's kind. It is never narrowed to
// that kind, which would move the boundary.
func (p *planner) bracket(key, kind types.Kind, value types.Datum) (low, high types.Datum, exact, placed bool) {
	if family(key) == family(kind) {
		return value, value, true, true
	}
	const day = datetime.MicrosecondsPerDay
	zone := p.Style.Datetime.Zone()
	word, slack := value.Word, int64(0)
	var err error
	switch {
	case key == types.Timestamp && kind == types.Date:
		word, err = datetime.DateToTimestamp(word)
	case key == types.TimestampTZ && kind == types.Date:
		word, err = zone.DateToTimestampTZ(word)
	case key == types.TimestampTZ && kind == types.Timestamp:
		word, err = zone.ToTimestampTZ(word)
	case key != types.Date && key != types.Timestamp || !datetime.FiniteTimestamp(word):
		return low, high, false, false
	case key == types.Date && kind == types.Timestamp && word%day == 0:
		word /= day
	default:
		// Local times are out of order around a change of the clocks, by a day at most.
		slack = 2 * day
		if kind == types.TimestampTZ {
			word, err = zone.ToTimestamp(word)
		}
		if key == types.Date {
			word, slack = word/day, slack/day+1
		}
	}
	return types.Datum{Word: word - slack}, types.Datum{Word: word + slack}, slack == 0, err == nil
}
