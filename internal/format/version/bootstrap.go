package version

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/format/attr"
)

// Layout: catalog/pg_class.h, pg_attribute.h and pg_database.h.

// Column is a column of a catalog.
type Column struct {
	Name string
	attr.Layout
}

var (
	oneByte   = attr.Layout{Length: 1, Align: 1}
	twoBytes  = attr.Layout{Length: 2, Align: 2}
	fourBytes = attr.Layout{Length: 4, Align: 4}
	name      = attr.Layout{Length: 64, Align: 1}
	varlena   = attr.Layout{Length: attr.Varlena, Align: 4}
	// anyarray is aligned as a double, and from 16 on so is an array of aclitem.
	wideVarlena = attr.Layout{Length: attr.Varlena, Align: 8}
)

// run is consecutive columns of one layout.
type run struct {
	layout attr.Layout
	names  string
}

func columns(runs ...run) []Column {
	var all []Column
	for _, r := range runs {
		for name := range strings.FieldsSeq(r.names) {
			all = append(all, Column{name, r.layout})
		}
	}
	return all
}

// with returns the columns with a run after one of them.
func with(all []Column, after string, added run) []Column {
	at := slices.IndexFunc(all, func(c Column) bool { return c.Name == after }) + 1
	return slices.Concat(all[:at], columns(added), all[at:])
}

// without returns the columns less those of some names.
func without(all []Column, names ...string) []Column {
	return slices.DeleteFunc(slices.Clone(all), func(c Column) bool { return slices.Contains(names, c.Name) })
}

// classColumns returns pg_class, given the columns that count its pages and the layout of an array of aclitem.
func classColumns(counts string, acl attr.Layout) []Column {
	return columns(
		run{fourBytes, "oid"},
		run{name, "relname"},
		run{fourBytes, "relnamespace reltype reloftype relowner relam relfilenode reltablespace"},
		run{fourBytes, "relpages reltuples " + counts + " reltoastrelid"},
		run{oneByte, "relhasindex relisshared relpersistence relkind"},
		run{twoBytes, "relnatts relchecks"},
		run{oneByte, "relhasrules relhastriggers relhassubclass relrowsecurity relforcerowsecurity"},
		run{oneByte, "relispopulated relreplident relispartition"},
		run{fourBytes, "relrewrite relfrozenxid relminmxid"},
		run{acl, "relacl"},
		run{varlena, "reloptions relpartbound"},
	)
}

var (
	class10 = without(with(class11, "relhasoids", run{oneByte, "relhaspkey"}), "relrewrite")
	class11 = without(with(class12, "relchecks", run{oneByte, "relhasoids"}), "oid")
	class12 = classColumns("relallvisible", varlena)
	class16 = classColumns("relallvisible", wideVarlena)
	class18 = classColumns("relallvisible relallfrozen", wideVarlena)
)

// attributeColumns returns pg_attribute, given what comes before and after its flags.
func attributeColumns(before, after []run) []Column {
	return slices.Concat(
		columns(run{fourBytes, "attrelid"}, run{name, "attname"}, run{fourBytes, "atttypid"}),
		columns(before...),
		columns(
			run{oneByte, "attbyval attalign attstorage attcompression attnotnull atthasdef atthasmissing"},
			run{oneByte, "attidentity attgenerated attisdropped attislocal"},
		),
		columns(after...),
		columns(run{varlena, "attoptions attfdwoptions"}, run{wideVarlena, "attmissingval"}),
	)
}

var (
	shape16 = []run{{twoBytes, "attlen attnum"}, {fourBytes, "attcacheoff atttypmod"}, {twoBytes, "attndims"}}
	tail17  = []run{{twoBytes, "attinhcount"}, {fourBytes, "attcollation"}, {twoBytes, "attstattarget"}, {wideVarlena, "attacl"}}

	attribute10 = without(attribute11, "atthasmissing", "attmissingval")
	attribute11 = without(attribute12, "attgenerated")
	attribute12 = with(without(attribute14, "attalign", "attcompression"), "attstorage", run{oneByte, "attalign"})
	attribute14 = attributeColumns(
		[]run{{fourBytes, "attstattarget"}, {twoBytes, "attlen attnum"}, {fourBytes, "attndims attcacheoff atttypmod"}},
		[]run{{fourBytes, "attinhcount attcollation"}, {varlena, "attacl"}},
	)
	attribute16 = attributeColumns(shape16, []run{{twoBytes, "attinhcount attstattarget"}, {fourBytes, "attcollation"}, {wideVarlena, "attacl"}})
	attribute17 = attributeColumns(shape16, tail17)
	attribute18 = attributeColumns([]run{{twoBytes, "attlen attnum"}, {fourBytes, "atttypmod"}, {twoBytes, "attndims"}}, tail17)
)

// databaseColumns returns pg_database, given what follows its encoding, without the privileges at its end.
func databaseColumns(rest ...run) []Column {
	return slices.Concat(columns(run{fourBytes, "oid"}, run{name, "datname"}, run{fourBytes, "datdba encoding"}), columns(rest...))
}

var (
	databaseFlags  = run{oneByte, "datlocprovider datistemplate datallowconn"}
	databaseLimits = run{fourBytes, "datconnlimit datfrozenxid datminmxid dattablespace"}

	database10 = without(database12, "oid")
	database12 = databaseColumns(run{name, "datcollate datctype"}, run{oneByte, "datistemplate datallowconn"},
		run{fourBytes, "datconnlimit datlastsysoid datfrozenxid datminmxid dattablespace"})
	database15 = databaseColumns(databaseFlags, databaseLimits, run{varlena, "datcollate datctype daticulocale datcollversion"})
	database16 = databaseColumns(databaseFlags, databaseLimits, run{varlena, "datcollate datctype daticulocale daticurules datcollversion"})
	database17 = databaseColumns(databaseFlags, run{oneByte, "dathasloginevt"}, databaseLimits,
		run{varlena, "datcollate datctype datlocale daticurules datcollversion"})
)
