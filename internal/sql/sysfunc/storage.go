package sysfunc

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

var forks = map[string]source.Fork{"main": source.MainFork, "fsm": "_fsm", "vm": source.VisibilityFork, "init": "_init"}

// ofRelation adapts a function of a relation, which gives NULL if there is none.
func ofRelation(f func(*call, *catalog.Relation) value) scalar {
	return func(c *call) value {
		r := c.relation(c.oid(0))
		switch {
		case r == nil:
			return null
		case r.IsTemporary:
			return c.fail(sqlstate.Unsupported("reading the files of the temporary relation %q", r.Name))
		}
		return f(c, r)
	}
}

func (r *registry) addStorage() {
	r.add(ofRelation(relationSize), "pg_relation_size(regclass)", "pg_relation_size(regclass,text)")
	r.add(ofRelation(func(c *call, r *catalog.Relation) value { return number(c.tableSize(r)) }), "pg_table_size(regclass)")
	r.add(ofRelation(func(c *call, r *catalog.Relation) value { return number(c.indexesSize(r)) }), "pg_indexes_size(regclass)")
	r.add(ofRelation(func(c *call, r *catalog.Relation) value {
		return number(c.tableSize(r) + c.indexesSize(r))
	}), "pg_total_relation_size(regclass)")
	r.add(ofRelation(file), "pg_relation_filenode(regclass)", "pg_relation_filepath(regclass)")
	r.add(databaseSize, "pg_database_size(oid)", "pg_database_size(name)")
	r.add(tablespaceLocation, "pg_tablespace_location(oid)")
	r.add(sequenceValue, "pg_sequence_last_value(regclass)")
	r.add(sequenceState, "pg_get_sequence_data(regclass)")
}

func relationSize(c *call, r *catalog.Relation) value {
	fork, known := source.MainFork, true
	if len(c.args) > 1 {
		fork, known = forks[c.text(1)]
	}
	if !known {
		return c.fail(sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid fork name").WithHint(`Valid fork names are "main", "fsm", "vm", and "init".`))
	}
	size, err := r.ForkSize(fork)
	c.Fail(err)
	return number(size)
}

func (c *call) forksSize(r *catalog.Relation) (total int64) {
	for _, fork := range forks {
		size, err := r.ForkSize(fork)
		c.Fail(err)
		total += size
	}
	return total
}

func (c *call) indexesSize(r *catalog.Relation) (total int64) {
	indexes, err := r.Indexes()
	c.Fail(err)
	for _, index := range indexes {
		total += c.forksSize(index.Relation)
	}
	return total
}

func (c *call) tableSize(r *catalog.Relation) int64 {
	toast, err := r.Toast()
	c.Fail(err)
	if toast == nil {
		return c.forksSize(r)
	}
	return c.forksSize(r) + c.forksSize(toast) + c.indexesSize(toast)
}

// file gives a relation's file as a number or as a path, whichever the function returns.
func file(c *call, r *catalog.Relation) value {
	if !r.HasStorage() {
		return null
	}
	fileNumber, path, err := r.File()
	c.Fail(err)
	if c.site.Result.Kind.InWord() {
		return number(fileNumber)
	}
	return text(path)
}

// databaseSize adds up the files in a database's folder in each tablespace.
func databaseSize(c *call) value {
	database := c.object(securables["database"], 0)
	if database == nil {
		return c.fail(sqlstate.Errorf(sqlstate.UndefinedObject, "database with OID %d does not exist", c.oid(0)))
	}
	files, total := c.DB.Cluster().Source, int64(0)
	for _, tablespace := range c.Tablespaces() {
		at := source.Locator{Tablespace: tablespace.Uint32("oid"), Database: database.Uint32("oid")}
		if at.Tablespace == source.GlobalTablespace {
			continue
		}
		folder := at.Folder(c.Release())
		names, err := files.ReadDir(folder)
		if !source.IsMissing(err) {
			c.Fail(err)
		}
		for _, name := range names {
			// Replay changes which relations there are, and their sizes.
			if files.Replayed() && name[0] >= '0' && name[0] <= '9' {
				continue
			}
			size, err := files.Size(folder + "/" + name)
			c.Fail(err)
			total += size
		}
	}
	if files.Replayed() {
		total += c.relationsSize(database.Name("datname"))
	}
	return number(total)
}

// relationsSize adds up the relations that belong to one database.
func (c *call) relationsSize(database string) (total int64) {
	db, err := c.DB.Cluster().Database(database)
	c.Fail(err)
	if err != nil {
		return 0
	}
	other := catalog.Reader{DB: db}
	for _, class := range other.ClassForms() {
		r, err := db.Relation(class.Oid)
		c.Fail(err)
		if r != nil && !class.Relisshared {
			total += c.forksSize(r)
		}
	}
	c.Fail(other.Err())
	return total
}

func tablespaceLocation(c *call) value {
	oid := uint32(c.oid(0))
	if oid == 0 {
		oid = c.DatabaseRow(c.DB.OID).Uint32("dattablespace")
	}
	if oid == source.DefaultTablespace || oid == source.GlobalTablespace {
		return text("")
	}
	location, err := c.DB.Cluster().Source.TablespaceLocation(oid)
	c.Fail(err)
	return text(cmp.Or(location, source.TablespaceEntry(oid)))
}

func sequenceValue(c *call) value {
	r := c.relation(c.oid(0))
	switch {
	case r == nil:
		return c.fail(sqlstate.Errorf(sqlstate.InternalError, "could not open relation with OID %d", c.oid(0)))
	case r.IsTemporary:
		return null
	}
	last, called, err := r.SequenceValue()
	c.Fail(err)
	if !called {
		return null
	}
	return number(last)
}

// sequenceState gives a record of the last value and whether it was used, with NULLs for what is no readable sequence.
func sequenceState(c *call) value {
	fields := []value{null, null}
	if r := c.relation(c.oid(0)); r != nil && r.Kind == catalog.Sequence && !r.IsTemporary {
		last, called, err := r.SequenceValue()
		c.Fail(err)
		fields = []value{number(last), boolean(called)}
	}
	stored, err := c.site.Result.AppendRecord(nil, fields)
	c.Fail(err)
	return value{Datum: types.Datum{Bytes: stored}}
}
