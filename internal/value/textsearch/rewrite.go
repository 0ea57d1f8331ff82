package textsearch

import (
	"bytes"
	"cmp"
	"slices"
)

// AppendRewritten appends ts_rewrite(query, target, substitute). AND and OR match whatever the order and grouping of their operands.
func AppendRewritten(dst, query, target, substitute []byte) ([]byte, error) {
	if Len(query) == 0 || Len(target) == 0 {
		return append(dst, query...), nil
	}
	replaced := LoadTree(query).canonical().replace(LoadTree(target).canonical(), LoadTree(substitute))
	return replaced.binary().AppendStored(dst)
}

// canonical makes one node of each run of ANDs or ORs, and sorts its operands. It changes t.
func (t *Tree) canonical() *Tree {
	if t.operator == and || t.operator == or {
		t.operands = t.appendRun(nil, t.operator)
	}
	for _, operand := range t.operands {
		operand.canonical()
	}
	t.sortOperands()
	return t
}

func (t *Tree) appendRun(dst []*Tree, op operator) []*Tree {
	if t.operator != op {
		return append(dst, t)
	}
	return t.operands[1].appendRun(t.operands[0].appendRun(dst, op), op)
}

func (t *Tree) sortOperands() {
	if t.operator != phrase {
		slices.SortStableFunc(t.operands, compareNodes)
	}
}

// compareNodes is the order of CompareQueries, for nodes with any number of operands.
func compareNodes(a, b *Tree) int {
	order := cmp.Or(cmp.Compare(b.operator, a.operator), cmp.Compare(len(b.operands), len(a.operands)))
	if order != 0 {
		return order
	}
	return cmp.Or(slices.CompareFunc(a.operands, b.operands, compareNodes),
		cmp.Compare(b.distance, a.distance), cmp.Compare(b.checksum, a.checksum), bytes.Compare(a.text, b.text))
}

// sortedCopy sorts at every level, and leaves runs as they are.
func (t *Tree) sortedCopy() *Tree {
	copied := &Tree{item: t.item}
	for _, operand := range t.operands {
		copied.operands = append(copied.operands, operand.sortedCopy())
	}
	copied.sortOperands()
	return copied
}

// replace returns nil if nothing is left. The result may have the substitute in several places.
func (t *Tree) replace(target, substitute *Tree) *Tree {
	if compareNodes(t, target) == 0 {
		return substitute
	}
	if t.operator == operand {
		return t
	}
	var inserted *Tree
	if others, found := t.without(target); found {
		t.operands = others
		if substitute != nil {
			inserted = substitute.sortedCopy()
			t.operands = append(t.operands, inserted)
			t.sortOperands()
		}
	}
	for i, operand := range t.operands {
		if operand != inserted {
			t.operands[i] = operand.replace(target, substitute)
		}
	}
	t.operands = slices.DeleteFunc(t.operands, func(operand *Tree) bool { return operand == nil })
	switch {
	case len(t.operands) == 0:
		return nil
	case len(t.operands) == 1 && t.operator != not:
		return t.operands[0]
	}
	return t
}

// without returns t's other operands, if it has the target's operator, all of the target's operands, and more.
func (t *Tree) without(target *Tree) (others []*Tree, found bool) {
	if t.operator != target.operator || len(t.operands) <= len(target.operands) {
		return nil, false
	}
	wanted := target.operands
	for _, operand := range t.operands {
		if len(wanted) > 0 && compareNodes(operand, wanted[0]) == 0 {
			wanted = wanted[1:]
		} else {
			others = append(others, operand)
		}
	}
	return others, len(wanted) == 0
}

// binary returns a tree of pairs, grouped as PostgreSQL groups them: the first two, and then the others from the last back.
func (t *Tree) binary() *Tree {
	switch {
	case t == nil || t.operator == operand:
		return t
	case t.operator == not:
		return Not(t.operands[0].binary())
	}
	whole := join(t.operator, t.distance, t.operands[1].binary(), t.operands[0].binary())
	for _, operand := range slices.Backward(t.operands[2:]) {
		whole = join(t.operator, 0, operand.binary(), whole)
	}
	return whole
}
