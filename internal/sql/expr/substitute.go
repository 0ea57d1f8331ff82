package expr

import "slices"

// Substitute returns e with each column that has one of some values, by its slot, replaced by that.
func (e *Expr) Substitute(values map[int]*Expr) *Expr {
	return e.Replace(func(n *Expr) *Expr {
		if n.Op != Column {
			return nil
		}
		return values[n.Slot]
	})
}

// AllOf joins with AND those of some conditions that are not nil. It returns nil if there is none.
func AllOf(conditions ...*Expr) *Expr {
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(e *Expr) bool { return e == nil })
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return New(And, conditions[0].Type.Base(), conditions...)
}
