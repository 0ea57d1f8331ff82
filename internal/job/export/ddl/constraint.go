package ddl

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// constraint returns the clause that adds a constraint, or lists it as left out.
func (b *builder) constraint(c *catalog.ConstraintForm, obstacles ...string) (text string, usable bool) {
	o := object{class: "pg_constraint", oid: c.Oid}
	obstacle := cmp.Or(obstacles...)
	if obstacle == "" {
		text, obstacle = b.printed(b.printer.ConstraintDefinition(o.oid))
		obstacle = cmp.Or(obstacle, b.needAll(o))
	}
	if obstacle != "" {
		what := b.describe(o)
		if domain := c.Contypid; domain != 0 {
			what += " on " + b.describe(object{class: "pg_type", oid: domain})
		}
		b.leaveOut(what, obstacle)
	}
	return "CONSTRAINT " + quote(c.Conname) + " " + text, obstacle == ""
}

// inheritsConstraint reports whether a parent's statement gives the table a constraint.
func (t *table) inheritsConstraint(c *catalog.ConstraintForm) bool {
	return !c.Conislocal && slices.ContainsFunc(t.parents, func(parent *table) bool {
		return slices.ContainsFunc(parent.constraints, func(p *catalog.ConstraintForm) bool { return p.Conname == c.Conname })
	})
}

func (b *builder) addChecks(t *table) {
	for _, c := range t.columns {
		if row := t.notNullConstraint(c); row != nil && c.notNull != "" && row.Conislocal {
			b.record(object{class: "pg_constraint", oid: row.Oid})
		}
		if !c.NotNull || c.notNull != "" {
			continue
		}
		if row := t.notNullConstraint(c); row == nil || row.Convalidated && !row.Connoinherit && (!row.Conislocal || b.hasDefaultName(t, c, row)) {
			b.after("ALTER TABLE %s ALTER COLUMN %s SET NOT NULL", t.name, quote(c.Name))
		} else if !t.inheritsConstraint(row) {
			b.addConstraint(t, row)
		}
	}
	for _, row := range t.constraints {
		if row.Contype == 'c' && !t.inheritsConstraint(row) {
			b.addConstraint(t, row)
		}
	}
}

func (b *builder) addConstraint(t *table, c *catalog.ConstraintForm, obstacles ...string) {
	if text, usable := b.constraint(c, obstacles...); usable {
		b.after("ALTER TABLE %s ADD %s", t.name, text)
		b.record(object{class: "pg_constraint", oid: c.Oid})
	}
}

// addIndexes makes each partition's index apart, so that it keeps its name, and attaches it to the parent's.
func (b *builder) addIndexes(t *table) {
	rows := b.IndexesOn(t.OID)
	slices.SortFunc(rows, func(a, b *catalog.IndexForm) int { return cmp.Compare(a.Indexrelid, b.Indexrelid) })
	for _, row := range rows {
		o := object{class: "pg_class", oid: row.Indexrelid}
		b.obstacles[o] = b.describe(o)
		if !b.addIndex(t, o, row) {
			continue
		}
		b.obstacles[o] = ""
		b.record(o)
		b.addIndexSettings(o)
		name := b.nameOf(catalog.Relations, o.oid)
		if row.Indisclustered {
			b.after("ALTER TABLE %s CLUSTER ON %s", t.name, quote(b.ClassForm(o.oid).Relname))
		}
		if links := b.ParentLinks(o.oid); len(links) > 0 && len(t.parents) > 0 && b.hasIndex(links[0].Inhparent) {
			b.after("ALTER INDEX %s ATTACH PARTITION %s", b.nameOf(catalog.Relations, links[0].Inhparent), name)
		}
	}
}

func (b *builder) hasIndex(oid types.OID) bool {
	return b.isWritten(object{class: "pg_class", oid: oid})
}

func (b *builder) addIndex(t *table, o object, row *catalog.IndexForm) (added bool) {
	if !row.Indisvalid && t.Kind != catalog.PartitionedTable {
		b.leaveOut(b.describe(o)+", which is invalid", "")
		return false
	}
	obstacle := b.needAll(o)
	if owner := b.owner(o, 'i'); owner != nil && owner.class == "pg_constraint" {
		c := b.ConstraintForm(owner.oid)
		text, usable := b.constraint(c, obstacle)
		if usable {
			b.after("ALTER TABLE ONLY %s ADD %s", t.name, text)
			b.record(*owner)
		}
		// Only an exclusion constraint's text has these.
		if options := b.storageOptions("SET", o.oid); usable && options != "" && c.Contype != 'x' && t.Kind != catalog.PartitionedTable {
			b.after("ALTER INDEX %s %s", b.nameOf(catalog.Relations, o.oid), options)
		}
		return usable
	}
	text, refusal := b.printed(b.printer.IndexDefinition(o.oid, 0))
	obstacle = cmp.Or(obstacle, refusal)
	if obstacle != "" {
		b.leaveOut(b.describe(o), obstacle)
		return false
	}
	b.after("%s", text)
	return true
}

func (b *builder) addForeignKeys(t *table) {
	for _, c := range t.constraints {
		if c.Contype != 'f' {
			continue
		}
		// A key on or to a partitioned table makes one for each partition.
		if origin := c.Conparentid; origin != 0 && (len(t.parents) > 0 || b.ConstraintForm(origin).Conrelid == t.OID) {
			continue
		}
		b.addConstraint(t, c, b.lacksRows(c.Confrelid))
	}
}

// lacksRows describes a table unless the script has it with all of its rows.
func (b *builder) lacksRows(table types.OID) (obstacle string) {
	if b.chosen[table] && b.tables[table] != nil || b.survives(object{class: "pg_class", oid: table}) {
		return ""
	}
	return b.describe(object{class: "pg_class", oid: table})
}
