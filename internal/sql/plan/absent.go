package plan

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/sql/expr"
)

// admits reports whether to read a relation's heap. It fails if the scan may need rows that are kept
// elsewhere, unless the statement salvages, or the conditions are only an estimate's.
func (t *table) admits(relation *catalog.Relation) (bool, error) {
	absence, err := relation.Absence()
	switch {
	case absence == nil || err != nil:
		return err == nil, err
	case t.isEstimate || t.isRuledOut(relation):
		return false, nil
	case t.Salvage:
		t.Losses.Add(absence.Loss())
		return absence.Partial, nil
	}
	return false, absence.Refusal()
}

// isRuledOut reports whether a relation's CHECK constraints show that none of its rows passes the conditions.
func (t *table) isRuledOut(relation *catalog.Relation) bool {
	checks, err := relation.Checks()
	return err == nil && slices.ContainsFunc(checks, func(check nodetree.Node) bool { return t.contradicts(relation, check) })
}

// contradicts reports whether every row that passes the conditions would break a CHECK constraint.
// Only false breaks one, so this goes by the values for which its negation is true.
func (t *table) contradicts(relation *catalog.Relation, constraint nodetree.Node) bool {
	t.scan.stored.mu.Lock()
	check := t.bound(relation, constraint)
	t.scan.stored.mu.Unlock()
	if check == nil {
		return false
	}
	columns := collect([]*expr.Expr{check}, func(e *expr.Expr) bool { return e.Op == expr.Column && e.Slot >= 0 })
	return slices.ContainsFunc(columns, func(column *expr.Expr) bool {
		key := t.ownKey(column)
		if key == nil {
			return false
		}
		broken, wanted := t.restrictionOf(check, key, true), t.match(t.conditions, key)
		return broken.exact && broken.keys.Includes(wanted.keys, key.compare)
	})
}

// warnOfResets names the unlogged relations that a scan finds empty. One with run-time keys may come to any of its members.
func (p *planner) warnOfResets(s *Scan) {
	for _, member := range s.Members {
		if member.IsReset() && (s.Keys != nil || slices.ContainsFunc(s.Leaves, func(leaf *Leaf) bool { return leaf.Relation == member })) {
			p.Warn(member.ResetWarning())
		}
	}
}
