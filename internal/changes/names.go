package changes

import (
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/base/spelling"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
)

// names matches databases and tables to a Filter's. A user knows a table by the name that it has now, or
// by the one that "pgsift history" shows, so both count.
type names struct {
	filter *Filter
	// atEnd returns the catalogs at the end of the WAL, or nil if they cannot be read.
	atEnd func() *catalog.Cluster
	// metDatabase and metTables say which of the filter's names have been seen.
	metDatabase bool
	metTables   []bool
}

func newNames(l *Log) *names {
	atEnd := func() *catalog.Cluster {
		cluster, _ := l.views.catalogs(l.wal.Index.To, nil) // The names of the time still serve.
		return cluster
	}
	return &names{filter: &l.filter, atEnd: sync.OnceValue(atEnd), metTables: make([]bool, len(l.filter.Tables))}
}

func (n *names) databaseAtEnd(db *catalog.Database) *catalog.Database {
	cluster := n.atEnd()
	if cluster == nil {
		return nil
	}
	last, err := cluster.DatabaseNumbered(db.OID)
	if err != nil {
		return nil
	}
	return last
}

func (n *names) hasDatabase(db *catalog.Database) bool {
	if n.filter.Database == "" {
		return true
	}
	has := db.DisplayName() == n.filter.Database
	if !has {
		last := n.databaseAtEnd(db)
		has = last != nil && last.DisplayName() == n.filter.Database
	}
	n.metDatabase = n.metDatabase || has
	return has
}

func (n *names) hasTable(table *catalog.Relation) (has bool, _ error) {
	if len(n.filter.Relations) > 0 && !slices.Contains(n.filter.Relations, table.OID) {
		return false, nil
	}
	if len(n.filter.Tables) == 0 {
		return true, nil
	}
	lineage, err := table.Lineage()
	if err != nil {
		return false, err
	}
	last := n.databaseAtEnd(table.Database())
	for _, member := range lineage {
		has = n.meet(member) || has
		if last == nil {
			continue
		}
		if now, _ := last.Relation(member.OID); now != nil { // As for atEnd.
			has = n.meet(now) || has
		}
	}
	return has, nil
}

// meet reports whether the filter names a relation.
func (n *names) meet(relation *catalog.Relation) (isNamed bool) {
	name := nameOf(relation)
	for i, asked := range n.filter.Tables {
		if asked.matches(name) {
			n.metTables[i], isNamed = true, true
		}
	}
	return isNamed
}

func nameOf(relation *catalog.Relation) Name {
	codec := relation.Database().Codec()
	return Name{codec.Display(relation.Schema()), codec.Display(relation.Name)}
}

func (n Name) spelledLike(asked Name) string {
	if asked.Schema == "" {
		return n.Table
	}
	return n.Schema + "." + n.Table
}

// checkNames fails for a database or a table that no change, and neither end of the WAL, has shown to exist.
func (p *pass) checkNames() error {
	n := p.owners.names
	areMet := func() bool { return (n.metDatabase || p.filter.Database == "") && !slices.Contains(n.metTables, false) }
	var known inventory
	if !areMet() {
		p.search(n.atEnd(), &known)
	}
	if !areMet() {
		first, _ := p.views.catalogs(min(p.wal.Consistent, p.index.To), nil) // Then the name is not found.
		p.search(first, &known)
	}
	if !n.metDatabase && p.filter.Database != "" {
		return notFound(sqlstate.InvalidCatalogName, "database", p.filter.Database, known.databases)
	}
	i := slices.Index(n.metTables, false)
	// A file whose table is not known may be that one's.
	if i < 0 || p.report.LostRows > 0 {
		return nil
	}
	asked := p.filter.Tables[i]
	spelled := make([]string, len(known.tables))
	for i, name := range known.tables {
		spelled[i] = name.spelledLike(asked)
	}
	return notFound(sqlstate.UndefinedTable, "table", asked.spelledLike(asked), spelled)
}

// inventory is the names from which one is suggested.
type inventory struct {
	databases []string
	tables    []Name
}

// search looks for the filter's names in some catalogs, which may be nil.
func (p *pass) search(cluster *catalog.Cluster, known *inventory) {
	if cluster == nil {
		return
	}
	n := p.owners.names
	for _, db := range cluster.Databases() {
		known.databases = append(known.databases, db.DisplayName())
		if !n.hasDatabase(db) || len(p.filter.Tables) == 0 {
			continue
		}
		relations, _ := db.UserRelations() // A backup may leave a database out.
		for _, relation := range relations {
			known.tables = append(known.tables, nameOf(relation))
			if n.meet(relation) {
				p.report.noteIfUnlogged(relation)
			}
		}
	}
}

func notFound(code sqlstate.Code, kind, name string, known []string) error {
	err := sqlstate.Errorf(code, "neither the files nor the WAL have a %s named %q", kind, name)
	if near := spelling.Nearest(name, slices.Values(known)); near != "" {
		return err.WithHint("Did you mean %q?", near)
	}
	return err.WithHint(`"pgsift history" lists the tables that changed.`)
}
