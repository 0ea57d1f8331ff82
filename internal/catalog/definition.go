package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/format/nodetree"
	"github.com/pgsift/pgsift/internal/value/types"
)

// ViewDefinition is what a view stands for.
type ViewDefinition struct {
	// Query is the action of its _RETURN rule.
	Query nodetree.Node
	Owner types.OID
	// Barrier and Invoker are the options security_barrier and security_invoker.
	Barrier, Invoker bool
}

// Definition returns a view's definition.
func (r *Relation) Definition() (*ViewDefinition, error) {
	return r.definition.Get(func() (*ViewDefinition, error) {
		reader := Reader{DB: r.db}
		class := reader.Get("pg_class", r.OID)
		view := &ViewDefinition{Owner: class.OID("relowner")}
		for _, option := range class.Texts("reloptions") {
			name, value, _ := strings.Cut(option, "=")
			on, _ := conffile.ParseBool(value) // The server has checked it.
			view.Barrier = view.Barrier || on && name == "security_barrier"
			view.Invoker = view.Invoker || on && name == "security_invoker"
		}
		for _, rule := range reader.With("pg_rewrite", "ev_class", r.OID) {
			if rule.Name("rulename") == "_RETURN" {
				view.Query = rule.Tree("ev_action").Item(0)
			}
		}
		if view.Query.IsNil() {
			reader.Fail(r.db.lacks(pgRewrite, r.OID))
		}
		return view, reader.Err()
	})
}

// Default returns a column's default or generation expression, or the zero Node.
func (r *Relation) Default(column *Column) (tree nodetree.Node, err error) {
	reader := Reader{DB: r.db}
	for _, row := range reader.With("pg_attrdef", "adrelid", r.OID) {
		if row.Int2("adnum") == column.Number {
			tree = row.Tree("adbin")
		}
	}
	return tree, reader.Err()
}

// Checks returns the CHECK constraints that no row of a table breaks.
func (r *Relation) Checks() (checks []nodetree.Node, err error) {
	reader := Reader{DB: r.db}
	for _, row := range reader.With("pg_constraint", "conrelid", r.OID) {
		if row.Char("contype") == 'c' && row.Bool("convalidated") {
			checks = append(checks, row.Tree("conbin"))
		}
	}
	return checks, reader.Err()
}

// RowType returns the type of a relation's rows, or nil if it has none.
func (r *Relation) RowType() (*types.Type, error) {
	oid, err := lookup(r.db, pgClass, r.OID, func(class *row) (types.OID, error) { return class.oid("reltype"), nil })
	if err != nil {
		return nil, err
	}
	return r.db.optionalType(oid)
}

// IsRowSubtype reports whether one composite type is that of a table which inherits from the other's, or is declared OF it.
func (d *Database) IsRowSubtype(child, parent *types.Type) (bool, error) {
	reader := Reader{DB: d}
	table, ancestor := reader.Get("pg_type", child.OID).OID("typrelid"), reader.Get("pg_type", parent.OID).OID("typrelid")
	found := reader.Get("pg_class", table).OID("reloftype") == parent.OID
	for i, line := 0, []types.OID{table}; i < len(line) && !found; i++ {
		for _, link := range reader.With("pg_inherits", "inhrelid", line[i]) {
			if next := link.OID("inhparent"); !slices.Contains(line, next) {
				line, found = append(line, next), found || next == ancestor
			}
		}
	}
	return found, reader.Err()
}

// DomainCheck is a CHECK constraint of a domain.
type DomainCheck struct {
	Name string
	Test nodetree.Node
}

// DomainConstraints returns whether a domain, or one beneath it, forbids NULL, and
// their checks in the order in which they apply: the innermost domain's first, and each one's by name.
func (d *Database) DomainConstraints(domain *types.Type) (notNull bool, checks []DomainCheck, err error) {
	reader := Reader{DB: d}
	for oid := domain.OID; oid != domain.Base().OID && !reader.Failed(); {
		var own []DomainCheck
		for _, row := range reader.With("pg_constraint", "contypid", oid) {
			if row.Char("contype") == 'c' {
				own = append(own, DomainCheck{row.Name("conname"), row.Tree("conbin")})
			}
		}
		slices.SortFunc(own, func(a, b DomainCheck) int { return cmp.Compare(a.Name, b.Name) })
		layer := reader.Get("pg_type", oid)
		notNull, checks, oid = notNull || layer.Bool("typnotnull"), append(own, checks...), layer.OID("typbasetype")
	}
	return notNull, checks, reader.Err()
}
