package ddl

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/value/types"
)

// listDependents lists what DROP TABLE ... CASCADE takes along with the chosen tables, and the script does not
// bring back: other tables' foreign keys, views and the views on those, functions, and columns of their row types.
func (b *builder) listDependents() {
	if b.Everything {
		return // All of it is written or listed already.
	}
	var queue []object
	seen := map[object]bool{}
	for _, t := range b.made {
		if b.chosen[t.OID] {
			queue = append(queue, t.object(0))
		}
		for _, chunk := range b.Chunks[t.Relation] {
			seen[object{class: "pg_class", oid: chunk.OID}] = true
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, o := range b.dependentsOf(queue[0]) {
			if seen[o] || b.isCovered(o) {
				continue
			}
			seen[o] = true
			b.leaveOut(b.describe(o)+", which depends on "+b.describe(queue[0]), "")
			if o.class == "pg_class" && o.column == 0 {
				queue = append(queue, o)
			}
		}
		b.forgetRows()
	}
}

// dependentsOf returns the objects that mention a relation or its row type, by OID. A view stands for its rule.
func (b *builder) dependentsOf(relation object) (dependents []object) {
	mentioned := []object{relation}
	if rowType := b.ClassForm(relation.oid).Reltype; rowType != 0 {
		array := b.TypeForm(rowType).Typarray
		mentioned = append(mentioned, object{class: "pg_type", oid: rowType}, object{class: "pg_type", oid: array})
	}
	for _, o := range mentioned {
		for _, d := range b.dependencies(b.DependenciesOn(o.oid)) {
			if d.kind != 'n' || d.on.class != o.class {
				continue
			}
			if view := b.owner(d.from, 'i'); view != nil && d.from.class == "pg_rewrite" {
				d.from = *view
			}
			if b.standsAlone(d.from) {
				dependents = append(dependents, d.from)
			}
		}
	}
	slices.SortFunc(dependents, func(a, b object) int { return cmp.Or(cmp.Compare(a.oid, b.oid), cmp.Compare(a.column, b.column)) })
	return dependents
}

// isCovered reports whether an object is written or listed already, by itself or with its table.
func (b *builder) isCovered(o object) bool {
	isInScript := func(oid types.OID) bool { return b.chosen[oid] || b.tables[oid] != nil }
	if b.isWritten(object{class: o.class, oid: o.oid}) {
		return true
	}
	if o.class == "pg_class" {
		return isInScript(o.oid)
	}
	return slices.ContainsFunc(b.dependencies(b.DependenciesOf(o.oid)), func(d dependency) bool {
		return d.from == o && (d.kind == 'a' || d.kind == 'i') && d.on.class == "pg_class" && isInScript(d.on.oid)
	})
}
