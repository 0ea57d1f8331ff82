package plan

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/expr"
)

// path is one way to make a bitmap for a list of conditions.
type path struct {
	bitmap *Bitmap
	// rowShare and pageShare are how much of the table it leads to.
	rowShare, pageShare float64
	// used has the positions of the conditions that it draws on, and proven of those that it guarantees.
	used, proven []int
}

func (t *table) totalCost(p *path) float64 {
	return p.bitmap.Cost + p.pageShare*t.pages*scatteredPageCost + p.rowShare*t.rows*fetchedRowCost
}

// InIndex adds a damaged index's name, and the way around it, to its error.
func InIndex(index *catalog.Index, err error) error {
	if err == nil {
		return nil
	}
	cause := sqlstate.From(err)
	if cause.Code != sqlstate.DataCorrupted && cause.Code != sqlstate.UndefinedFile {
		return err
	}
	return cause.WithDetail("It belongs to index %s.", index.QualifiedName()).
		WithHint("To do without the index: SET enable_bitmapscan = off; SET enable_indexscan = off.")
}

// bestPath returns the cheapest bitmap for the AND of some conditions, or nil if no index helps.
func (t *table) bestPath(conditions []*expr.Expr) (*path, error) {
	var paths []*path
	for _, index := range t.indexes {
		found, err := t.indexPaths(index, conditions)
		if err != nil {
			return nil, InIndex(index, err)
		}
		paths = append(paths, found...)
	}
	for i, condition := range conditions {
		// An OR on one column is already a set of keys for that column's index.
		if condition.Op != expr.Or || slices.ContainsFunc(paths, func(p *path) bool { return slices.Contains(p.proven, i) }) {
			continue
		}
		if either, err := t.orPath(condition, i); err != nil {
			return nil, err
		} else if either != nil {
			paths = append(paths, either)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(paths, func(a, b *path) int { return cmp.Compare(t.totalCost(a), t.totalCost(b)) })
	best := paths[0]
	for _, other := range paths[1:] {
		if slices.ContainsFunc(other.used, func(i int) bool { return slices.Contains(best.used, i) }) {
			continue
		}
		if both := t.andPath(best, other); t.totalCost(both) < t.totalCost(best) {
			best = both
		}
	}
	return best, nil
}

func (t *table) indexPaths(index *catalog.Index, conditions []*expr.Expr) ([]*path, error) {
	// An index that the conditions do not mention is not even opened.
	isMentioned := func(k catalog.IndexKey) bool {
		return k.Column == 0 || slices.Contains(t.mentioned, t.slotOfColumn(k.Column))
	}
	if !index.Partial && !slices.ContainsFunc(index.Keys, isMentioned) {
		return nil, nil
	}
	switch index.Method {
	case catalog.BTreeMethod:
		return t.btreePaths(index, conditions)
	case catalog.GINMethod:
		return t.ginPaths(index, conditions)
	default:
		return t.brinPaths(index, conditions)
	}
}

func (t *table) combined(all bool, rowShare float64, parts []*path) *Bitmap {
	b := &Bitmap{Step: &Step{Rows: rowShare * t.rows}, All: all}
	for _, part := range parts {
		b.Cost += part.bitmap.Cost
		if part.bitmap.Index == nil && part.bitmap.All == all {
			b.Children = append(b.Children, part.bitmap.Children...)
		} else {
			b.Children = append(b.Children, part.bitmap)
		}
	}
	return b
}

func (t *table) andPath(a, b *path) *path {
	both := &path{rowShare: a.rowShare * b.rowShare, used: slices.Concat(a.used, b.used), proven: slices.Concat(a.proven, b.proven)}
	both.pageShare = min(a.pageShare*b.pageShare, t.pageShare(both.rowShare, 0))
	both.bitmap = t.combined(true, both.rowShare, []*path{a, b})
	return both
}

// orPath serves the condition at a position if an index helps with each of its arms.
func (t *table) orPath(condition *expr.Expr, position int) (*path, error) {
	either := &path{used: []int{position}, proven: []int{position}}
	var arms []*path
	for _, arm := range t.armsOf(condition) {
		conditions := arm.Conjuncts()
		p, err := t.bestPath(conditions)
		if p == nil {
			return nil, err
		}
		if slices.Contains(marks(p.proven, len(conditions)), false) {
			either.proven = nil
		}
		arms = append(arms, p)
		either.rowShare += p.rowShare * (1 - either.rowShare)
		either.pageShare += p.pageShare * (1 - either.pageShare)
	}
	either.bitmap = t.combined(false, either.rowShare, arms)
	return either, nil
}

// armsOf returns the arms of an OR, with those that read only the same column
// joined into one, since a single search can serve them all.
func (t *table) armsOf(either *expr.Expr) []*expr.Expr {
	if arms, known := t.arms[either]; known {
		return arms
	}
	var groups [][]*expr.Expr
	groupOfSlot := map[int]int{}
	for _, arm := range either.Args {
		if slots := expr.Slots(arm); len(slots) == 1 {
			if i, found := groupOfSlot[slots[0]]; found {
				groups[i] = append(groups[i], arm)
				continue
			}
			groupOfSlot[slots[0]] = len(groups)
		}
		groups = append(groups, []*expr.Expr{arm})
	}
	arms := either.Args
	if len(groups) > 1 {
		arms = make([]*expr.Expr, len(groups))
		for i, group := range groups {
			arms[i] = group[0]
			if len(group) > 1 {
				arms[i] = either.WithArgs(group)
			}
		}
	}
	if t.arms == nil {
		t.arms = map[*expr.Expr][]*expr.Expr{}
	}
	t.arms[either] = arms
	return arms
}

func pick(conditions []*expr.Expr, positions []int) []*expr.Expr {
	var picked []*expr.Expr
	for i, isPicked := range marks(positions, len(conditions)) {
		if isPicked {
			picked = append(picked, conditions[i])
		}
	}
	return picked
}
