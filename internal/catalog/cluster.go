// Package catalog reads a cluster's schema from its own catalogs, and makes the
// descriptors that the access methods are handed.
//
// Everything loads on first use and never changes, so all connections share it.
// Catalogs are read by scanning their heaps, so that a damaged catalog index
// costs nothing: an index only serves as proof that a heap has lost pages.
// Every method may touch mapped pages: call under source.Guard.
package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/base/spelling"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/relmap"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

const defaultDatabase = "postgres"

// Cluster is the catalogs that all databases share.
type Cluster struct {
	Source source.Source
	Log    *xact.Log
	// Config stands in for the cluster's postgresql.conf, unless it is nil. Set it before any setting is read.
	Config *source.ConfigFile

	pool        *memctx.Pool
	sharedFiles map[uint32]uint32
	databases   []*Database
	// strays has, for each folder, a file that shows WAL to be lost, or 0.
	strays memo[source.Locator, uint32]
	// reading is how catalogs are scanned.
	reading heap.Options
}

// Open reads a cluster's list of databases. The pool lends memory for detoasting.
func Open(src source.Source, pool *memctx.Pool) (*Cluster, error) {
	log, err := xact.OpenLog(src)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Source: src, Log: log, pool: pool}
	if salvage := src.Salvage(); salvage != nil {
		c.reading = heap.Options{Salvage: true, Losses: new(heap.Losses)}
		for _, loss := range salvage.Losses {
			c.reading.Losses.Add(loss)
		}
	}
	if c.sharedFiles, err = c.readRelationMap(source.Locator{Tablespace: source.GlobalTablespace}); err != nil {
		return nil, err
	}
	damage := c.readDatabases()
	if c.Salvages() && source.IsDamage(damage) {
		damage = c.inferDatabases(damage)
	} else if source.IsDamage(damage) {
		damage = source.WithSalvageHint(damage)
	}
	slices.SortFunc(c.databases, func(a, b *Database) int { return cmp.Compare(a.Name, b.Name) })
	return c, damage
}

// readDatabases fails if any may be lost. It keeps those that it has read.
func (c *Cluster) readDatabases() error {
	table, err := (&Database{cluster: c}).openMapped(pgDatabase, "pg_database", c.Source.Control().Release.Database)
	if err != nil {
		return err
	}
	err = table.scan(func(r *row) error {
		if d := newDatabase(c, r); r.Err() == nil {
			c.databases = append(c.databases, d)
		}
		return nil
	})
	if err == nil && len(c.databases) == 0 {
		err = table.pages.Damage(0, sqlstate.Corrupt("pg_database lists no database"))
	}
	return cmp.Or(err, table.findDamage())
}

// readRelationMap gives nil under salvage for one that is lost.
func (c *Cluster) readRelationMap(at source.Locator) (files map[uint32]uint32, err error) {
	release := c.Source.Control().Release
	name := at.Folder(release) + "/" + relmap.FileName
	data, err := c.Source.ReadFile(name)
	if err == nil {
		files, err = relmap.Decode(data, release)
		err = source.InFile(c.Source, name, err)
	}
	switch {
	case !source.IsDamage(err):
		return files, err
	case !c.Salvages():
		return nil, source.WithSalvageHint(err)
	}
	c.reading.Losses.Add(source.Assuming(err, "found the files of its catalogs by their contents"))
	return nil, nil
}

// Databases returns every database, by name.
func (c *Cluster) Databases() []*Database { return c.databases }

// IsUserMade reports whether the database is neither postgres nor a template.
func (d *Database) IsUserMade() bool { return !d.IsTemplate && d.Name != defaultDatabase }

// IsPlainTemplate reports whether the database is one of initdb's templates, with no table added.
func (d *Database) IsPlainTemplate() bool {
	return d.IsTemplate && IsBuiltin(d.OID) && !d.MayHaveTables()
}

// DatabasesWhere returns, by name, the databases that pass a test, other than those that are half dropped.
func (c *Cluster) DatabasesWhere(passes func(*Database) bool) []*Database {
	return slices.DeleteFunc(slices.Clone(c.databases), func(d *Database) bool { return d.halfDropped || !passes(d) })
}

// defaultName returns the only user database. If there is none it returns the only database
// with tables, since some embedded builds keep theirs in template1. Otherwise it returns postgres.
func (c *Cluster) defaultName() string {
	candidates := c.DatabasesWhere((*Database).IsUserMade)
	if len(candidates) == 0 {
		// In the usual case, this spares reading the templates.
		candidates = c.DatabasesWhere(func(d *Database) bool { return d.Name == defaultDatabase && d.MayHaveTables() })
	}
	lacksDefault := !slices.ContainsFunc(c.databases, func(d *Database) bool { return d.Name == defaultDatabase })
	if len(candidates) == 0 || len(candidates) > 1 && lacksDefault {
		candidates = c.DatabasesWhere((*Database).MayHaveTables)
	}
	if len(candidates) == 1 {
		return candidates[0].Name
	}
	return defaultDatabase
}

// Database returns the named database, or for "" the default one.
func (c *Cluster) Database(name string) (*Database, error) {
	if name == "" {
		name = c.defaultName()
	}
	for _, d := range c.databases {
		if d.Name == name || d.DisplayName() == name {
			return d, d.checkReadable()
		}
	}
	var names []string
	for _, d := range c.DatabasesWhere(func(d *Database) bool { return !d.IsPlainTemplate() }) {
		names = append(names, d.DisplayName())
	}
	unknown := sqlstate.Errorf(sqlstate.InvalidCatalogName, "database %q does not exist", name)
	if near := spelling.Nearest(name, slices.Values(names)); near != "" {
		return nil, unknown.WithHint("Did you mean %q?", near)
	}
	return nil, unknown.WithHint("Choose one with -d: %s.", strings.Join(names, ", "))
}

// IsBuiltin reports whether initdb made an object.
func IsBuiltin(oid types.OID) bool { return oid < transam.FirstNormalObjectID }
