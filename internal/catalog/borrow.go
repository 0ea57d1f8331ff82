package catalog

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The rows that initdb made are the same in every database. So where salvage finds a catalog damaged, another
// database lends it those, and the damage costs only what the user's own rows described.

// rowKeys has the columns that tell the rows of a catalog apart, where that is not its oid. The first is an OID.
var rowKeys = map[types.OID][]string{
	pgAttribute: {"attrelid", "attname"}, pgIndex: {"indexrelid"}, pgAggregate: {"aggfnoid"}, rangeCatalog: {"rngtypid"},
}

// lentByOID has the other catalogs that are borrowed.
var lentByOID = []types.OID{
	pgType, pgProc, pgClass, pgAm, pgAmop, pgAmproc, pgCast, pgLanguage, pgNamespace, pgOpclass, pgOpfamily, pgOperator, pgRewrite, pgCollation,
}

const (
	pgAggregate = 2600
	pgLanguage  = 2612
	pgOpfamily  = 2753
)

// reading returns how the database's catalogs are scanned. What a lender has lost is no loss.
func (d *Database) reading() heap.Options {
	if d.isLender {
		return heap.Options{Salvage: true, Losses: new(heap.Losses)}
	}
	return d.cluster.reading
}

// findDamage returns what salvage goes on past in the catalog's files, or nil.
func (t *catalogTable) findDamage() error {
	if t.damage != nil || !t.cluster.Salvages() {
		return t.damage
	}
	for block := range t.pages.Blocks() {
		if _, err := t.pages.Page(block); err != nil {
			return err
		}
	}
	return nil
}

// lender returns the same catalog of another database if this one is damaged, and that one is not. Otherwise it is nil.
func (t *catalogTable) lender() *catalogTable {
	own, oid := t.relation.db, t.relation.OID
	if !t.cluster.Salvages() || own.isLender || rowKeys[oid] == nil && !slices.Contains(lentByOID, oid) {
		return nil
	}
	lender, _ := t.borrowed.Get(func() (*catalogTable, error) { // It does not fail.
		if t.findDamage() == nil {
			return nil, nil
		}
		// The templates, which come last, are the least likely to have been changed.
		for _, other := range slices.Backward(t.cluster.databases) {
			twin := &Database{OID: other.OID, Name: other.Name, Locale: other.Locale, cluster: t.cluster, encoding: other.encoding, tablespace: other.tablespace, isLender: true}
			if table, err := twin.catalog(oid); other.OID != own.OID && err == nil && table.findDamage() == nil {
				own.reading().Losses.Add(source.Assuming(t.findDamage(), "took the built-in rows that %s has lost from database %q", t.pages.Owner(), other.Name))
				return table, nil
			}
		}
		return nil, nil
	})
	return lender
}

// scanWith is scan, with the lender's built-in rows in place of those that are lost or in doubt.
func (t *catalogTable) scanWith(lender *catalogTable, visit func(*row) error) error {
	type identity struct {
		oid  types.OID
		name string
	}
	seen := map[identity]bool{}
	once := func(accepts func(*row, types.OID) bool) func(*row) error {
		return func(r *row) error {
			keys := rowKeys[t.relation.OID]
			if keys == nil {
				keys = []string{"oid"}
			}
			id := identity{oid: r.oid(keys[0])}
			if len(keys) > 1 {
				id.name = r.Name(keys[1])
			}
			if r.Err() != nil || seen[id] || !accepts(r, id.oid) {
				return nil
			}
			seen[id] = true
			return visit(r)
		}
	}
	// Only the database's own pg_class knows which catalogs have moved to other files.
	isPreferred := func(r *row, oid types.OID) bool {
		_, damage := t.pages.Page(r.at.Block())
		return damage == nil || !IsBuiltin(oid) || t.relation.OID == pgClass
	}
	if err := t.scanOwn(once(isPreferred)); err != nil {
		return err
	}
	return lender.scanOwn(once(func(_ *row, oid types.OID) bool { return IsBuiltin(oid) }))
}
