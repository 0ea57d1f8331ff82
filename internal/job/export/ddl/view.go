package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (b *builder) isView(o object) bool {
	return o.class == "pg_class" && slices.Contains([]catalog.RelationKind{catalog.View, catalog.MaterializedView}, b.kindOf(o.oid))
}

// viewRule returns the rule that defines a relation, or nil if that is no view.
func (b *builder) viewRule(relation types.OID) *object {
	for _, row := range b.RulesOn(relation) {
		if row.Name("rulename") == "_RETURN" {
			return &object{class: "pg_rewrite", oid: row.OID("oid")}
		}
	}
	return nil
}

// createView leaves a materialized one empty, for refreshViews.
func (b *builder) createView(r *catalog.Relation) (obstacle string) {
	o, row := object{class: "pg_class", oid: r.OID}, b.ClassForm(r.OID)
	query, obstacle := b.printed(b.printer.ViewDefinition(r.OID))
	rule := b.viewRule(r.OID)
	if obstacle != "" || rule == nil {
		return cmp.Or(obstacle, lostEntry)
	}
	t := &table{Relation: r, name: b.declare(catalog.Relations, row.Row)}
	// An exported view must be new, as a table must.
	exists := relationExists(t.name)
	if b.chosen[r.OID] && b.surviving == nil {
		exists = ""
	}
	isCircular := r.Kind == catalog.View && slices.ContainsFunc(b.mentionedBy(*rule), func(mentioned object) bool {
		return mentioned.oid != o.oid && b.leadsTo(mentioned, func(further object) bool { return further == o })
	})
	if isCircular {
		b.write(o, exists, "CREATE VIEW "+t.name+" AS SELECT "+b.nullColumns(r))
	}
	obstacle = cmp.Or(b.needAll(*rule), b.needAll(o))
	if obstacle != "" {
		return obstacle
	}
	statement := relationKeywords[r.Kind] + " " + t.name + b.methodClause(row) + b.storageOptions(" WITH", r.OID) + " AS\n" +
		strings.TrimSuffix(query, ";") + when(r.Kind == catalog.MaterializedView, "\n  WITH NO DATA")
	if script := b.scriptOf(o); isCircular {
		*script = b.appended(*script, "CREATE OR REPLACE %s", []string{statement})
	} else {
		b.write(o, exists, "CREATE "+statement)
	}
	t.guard = b.guard
	for _, c := range b.liveColumns(r) {
		t.columns = append(t.columns, &column{Column: c})
	}
	b.views = append(b.views, t)
	return ""
}

// nullColumns stands in for the query of a view that is needed by what it needs.
func (b *builder) nullColumns(r *catalog.Relation) string {
	var items []string
	for _, c := range b.liveColumns(r) {
		clause, _ := b.typeClause(c.Type.OID, c.Modifier, c.Collation) // The view's own needs meet any obstacle.
		items = append(items, "NULL::"+clause+" AS "+quote(c.Name))
	}
	return strings.Join(items, ", ")
}

// refreshViews fills the materialized ones, each after those that it reads.
func (b *builder) refreshViews() {
	isUnfilled := func(o object) bool { return b.isView(o) && !b.ClassForm(o.oid).Relispopulated }
	for _, t := range b.views {
		b.guard = t.guard
		switch {
		case t.Kind != catalog.MaterializedView || isUnfilled(t.object(0)):
		case b.leadsTo(t.object(0), isUnfilled):
			b.leaveOut("the rows of "+b.describe(t.object(0)), "a materialized view that has none")
		default:
			b.after("REFRESH MATERIALIZED VIEW %s", t.name)
		}
	}
	b.guard = ""
}
