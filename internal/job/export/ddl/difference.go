package ddl

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/tid"
)

// bookkeeping are the catalogs that only follow from others, or that change no answer.
var bookkeeping = []string{"pg_depend", "pg_shdepend", "pg_init_privs", "pg_statistic", "pg_statistic_ext_data"}

// facets are the catalogs whose rows say more about an object of another, each with that catalog and its own column for the OID.
var facets = map[string]objectClass{
	"pg_attribute": {"pg_class", "attrelid"}, "pg_index": {"pg_class", "indexrelid"}, "pg_sequence": {"pg_class", "seqrelid"},
	"pg_inherits": {"pg_class", "inhrelid"}, "pg_partitioned_table": {"pg_class", "partrelid"}, "pg_foreign_table": {"pg_class", "ftrelid"},
	"pg_range": {"pg_type", "rngtypid"}, "pg_enum": {"pg_type", "enumtypid"}, "pg_aggregate": {"pg_proc", "aggfnoid"},
}

// incidental are the columns of catalogs that change along with what is looked at elsewhere.
var incidental = strings.Fields(`relpages reltuples relallvisible relallfrozen reltoastrelid relhasindex relhasrules relhastriggers
	relhassubclass relnatts relchecks relfrozenxid relminmxid relrewrite relfilenode indcheckxmin partdefid
	attcacheoff atthasdef atthasmissing attmissingval`)

// ofType are the columns of pg_attribute that ALTER TYPE sets.
var ofType = strings.Fields("atttypid atttypmod attcollation attlen attbyval attalign attstorage attndims attcompression")

// versions are one row of a catalog before and after a transaction. Either may be nil.
type versions struct{ before, after *catalog.Row }

// difference is what a transaction did to the catalogs. Its lists are by OID and column.
type difference struct {
	dropped, created, altered, retyped []object
	// refiled has the relations that got a new file.
	refiled []object
	// unnamed has the catalogs with changed rows that stand for no object.
	unnamed []string
}

// compare finds the rows that only one of two builders sees, in the catalogs that were written.
func compare(before, after *builder, catalogs []string) *difference {
	d := &difference{}
	for _, name := range catalogs {
		switch {
		case slices.Contains(bookkeeping, name):
		case name == "pg_largeobject":
			d.unnamed = append(d.unnamed, name) // It may be far too large to compare.
		default:
			for o, v := range d.changedRows(before, after, name) {
				d.classify(before, after, name, o, v)
			}
			before.forgetRows()
			after.forgetRows()
		}
	}
	for _, list := range []*[]object{&d.dropped, &d.created, &d.altered, &d.retyped, &d.refiled} {
		slices.SortFunc(*list, func(a, b object) int {
			return cmp.Or(cmp.Compare(a.oid, b.oid), cmp.Compare(a.column, b.column), cmp.Compare(a.class, b.class))
		})
		*list = slices.Compact(*list)
	}
	return d
}

func (d *difference) changedRows(before, after *builder, name string) map[object]versions {
	gone := map[tid.TID]*catalog.Row{}
	for _, row := range before.All(name) {
		gone[row.TID()] = row
	}
	changed := map[object]versions{}
	for _, row := range after.All(name) {
		if gone[row.TID()] == nil {
			changed[after.subjectOf(name, row)] = versions{after: row}
		}
		delete(gone, row.TID())
	}
	for row := range maps.Values(gone) {
		o := before.subjectOf(name, row)
		changed[o] = versions{row, changed[o].after}
	}
	if _, found := changed[object{}]; found {
		d.unnamed = append(d.unnamed, name)
		delete(changed, object{})
	}
	return changed
}

// subjectOf returns the object that a row of a catalog is about, or the zero one.
func (b *builder) subjectOf(name string, row *catalog.Row) object {
	facet, isFacet := facets[name]
	switch {
	case name == "pg_attribute":
		return object{facet.catalog, row.OID(facet.column), catalog.AsAttributeForm(row).Attnum}
	case isFacet:
		return object{class: facet.catalog, oid: row.OID(facet.column)}
	case row.Has("objsubid") && row.Has("classoid"):
		return object{b.className(row.OID("classoid")), row.OID("objoid"), int(row.Int4("objsubid"))}
	case row.Has("oid"):
		return object{class: name, oid: row.OID("oid")}
	}
	return object{}
}

func (d *difference) classify(before, after *builder, name string, o object, v versions) {
	whole := object{class: o.class, oid: o.oid}
	wasThere, isThere := before.has(whole), after.has(whole)
	switch {
	case name == o.class && !isThere:
		d.dropped = append(d.dropped, o)
	case name == o.class && !wasThere:
		d.created = append(d.created, o)
	case !wasThere || !isThere || o.class == "pg_class" && before.kindOf(o.oid) == catalog.ToastTable:
	case name == "pg_attribute":
		if kind := before.kindOf(o.oid); kind != catalog.OrdinaryIndex && kind != catalog.PartitionedIndex {
			d.classifyColumn(o, v)
		}
	case o.column != 0 && (!before.has(o) || !after.has(o)): // A comment comes and goes with its column.
	case v.before == nil || v.after == nil:
		d.altered = append(d.altered, o)
	default:
		columns := v.before.Differences(v.after)
		if slices.Contains(columns, "relfilenode") {
			d.refiled = append(d.refiled, o)
		}
		if len(without(columns, incidental)) > 0 {
			d.altered = append(d.altered, o)
		}
	}
}

func (d *difference) classifyColumn(o object, v versions) {
	wasThere := v.before != nil && !catalog.AsAttributeForm(v.before).Attisdropped
	isThere := v.after != nil && !catalog.AsAttributeForm(v.after).Attisdropped
	switch {
	case wasThere && isThere:
		columns := without(v.before.Differences(v.after), incidental)
		if slices.ContainsFunc(columns, func(name string) bool { return slices.Contains(ofType[:3], name) }) {
			d.retyped = append(d.retyped, o)
			columns = without(columns, ofType)
		}
		if len(columns) > 0 {
			d.altered = append(d.altered, o)
		}
	case wasThere:
		d.dropped = append(d.dropped, o)
	case isThere:
		d.created = append(d.created, o)
	}
}

func without(names, unwanted []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(unwanted, name) })
}

// has reports whether an object exists.
func (b *builder) has(o object) bool {
	if o.column != 0 {
		row := b.findAttribute(o)
		return row != nil && !row.Attisdropped
	}
	return b.Find(o.class, "oid", o.oid) != nil
}

// findAttribute returns a column's row of pg_attribute, or nil.
func (b *builder) findAttribute(column object) *catalog.AttributeForm {
	for _, row := range b.AttributesOf(column.oid) {
		if row.Attnum == column.column {
			return row
		}
	}
	return nil
}

// attribute is findAttribute for a column that another row refers to.
func (b *builder) attribute(column object) *catalog.AttributeForm {
	if row := b.findAttribute(column); row != nil {
		return row
	}
	return catalog.AsAttributeForm(b.Lacking("pg_attribute", column.oid))
}

func (b *builder) kindOf(relation types.OID) catalog.RelationKind {
	return b.ClassForm(relation).Relkind
}

// survives reports whether the database that the script is for has an object already.
func (b *builder) survives(o object) bool { return b.surviving != nil && b.surviving.has(o) }

// leadsTo reports whether an object, or one that it depends on by any number of steps, passes a test.
func (b *builder) leadsTo(start object, passes func(object) bool) bool {
	start.column = 0
	seen := map[object]bool{start: true}
	for queue := []object{start}; len(queue) > 0; queue = queue[1:] {
		o := queue[0]
		if passes(o) {
			return true
		}
		for _, next := range b.mentionedBy(o) {
			next.column = 0
			if !seen[next] && !catalog.IsBuiltin(next.oid) {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return false
}

// mentionedBy returns what an object depends on. A view depends on what its rule does.
func (b *builder) mentionedBy(o object) (mentioned []object) {
	for _, d := range b.dependencies(b.DependenciesOf(o.oid)) {
		if d.from.class == o.class {
			mentioned = append(mentioned, d.on)
		}
	}
	if o.class == "pg_class" {
		if rule := b.viewRule(o.oid); rule != nil {
			mentioned = append(mentioned, *rule)
		}
	}
	return mentioned
}

// isTemporary reports whether an object ends with the session that made it.
func (b *builder) isTemporary(o object) bool {
	return b.leadsTo(o, func(o object) bool {
		if o.class != "pg_namespace" {
			return false
		}
		name := b.NamespaceForm(o.oid).Nspname
		return strings.HasPrefix(name, "pg_temp_") || strings.HasPrefix(name, "pg_toast_temp_")
	})
}
