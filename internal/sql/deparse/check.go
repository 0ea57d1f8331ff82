package deparse

import "github.com/pgsift/pgsift/internal/catalog"

// Checks returns, for the binder, the CHECK constraints that no row of a table breaks. It passes over those that it cannot print.
func Checks(table *catalog.Relation) (checks []string) {
	reader := catalog.Reader{DB: table.Database()}
	for _, row := range reader.With("pg_constraint", "conrelid", table.OID) {
		if row.Char("contype") != 'c' || !row.Bool("convalidated") {
			continue
		}
		text, err := bindable(table, func(*writer) node { return row.Tree("conbin") })
		if err == nil && text != "" {
			checks = append(checks, text)
		}
	}
	return checks
}
