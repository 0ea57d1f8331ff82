package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (b *builder) isView(o object) bool {
	return o.class == "pg_class" && slices.Contains([]catalog.RelationKind{catalog.View, catalog.MaterializedView}, b.kindOf(o.oid))
}

// viewRule returns the rule that defines a relation, or nil if that is no view.
func (b *builder) viewRule(relation types.OID) *object {
	for _, row := range b.With("pg_rewrite", "ev_class", relation) {
		if row.Name("rulename") == "_RETURN" {
			return &object{class: "pg_rewrite", oid: row.OID("oid")}
		}
	}
	return nil
}

// createView writes one after the rows, from which a materialized one is filled.
func (b *builder) createView(r *catalog.Relation) (obstacle string) {
	o, row := object{class: "pg_class", oid: r.OID}, b.Get("pg_class", r.OID)
	query, obstacle := b.printed(b.printer.ViewDefinition(r.OID))
	if rule := b.viewRule(r.OID); rule != nil {
		obstacle = cmp.Or(obstacle, b.needAll(*rule))
	}
	if obstacle != "" {
		return obstacle
	}
	name, keyword := b.declare(catalog.Relations, row), strings.ToUpper(r.Kind.String())
	b.afterUnlessExists(o, relationExists(name))
	b.after("CREATE %s %s%s AS\n%s%s", keyword, name, b.storageOptions(" WITH", r.OID), strings.TrimSuffix(query, ";"),
		when(!row.Bool("relispopulated"), " WITH NO DATA"))
	for _, comment := range b.comments(r, keyword) {
		b.after("%s", comment)
	}
	return ""
}

// createFunction writes one ahead of the rows, whose defaults and checks may call it, unless it needs a view.
func (b *builder) createFunction(o object) (obstacle string) {
	if b.Get(o.class, o.oid).Char("prokind") == 'a' {
		return b.describe(o)
	}
	text, obstacle := b.printed(b.printer.FunctionDefinition(o.oid))
	if obstacle = cmp.Or(obstacle, b.needAll(o)); obstacle != "" {
		return obstacle
	}
	exists := "to_regprocedure(" + deparse.Literal(b.signature(o.oid)) + ") IS NOT NULL"
	if b.leadsTo(o, func(o object) bool { return b.isView(o) && !b.survives(o) }) {
		b.afterUnlessExists(o, exists)
		b.after("%s", text)
	} else {
		b.unlessExists(o, exists)
		b.before("%s", text)
	}
	return ""
}

func (b *builder) signature(function types.OID) string {
	name, err := b.printer.Style.Names.NameOf(types.RegProcedureOID, function)
	b.Fail(err)
	return name
}
