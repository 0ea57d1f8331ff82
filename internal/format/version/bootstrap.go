package version

import (
	"strings"

	"github.com/pgsift/pgsift/internal/format/attr"
)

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
	// Arrays of aclitem and anyarray are aligned as doubles.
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

var class18 = columns(
	run{fourBytes, "oid"},
	run{name, "relname"},
	run{fourBytes, "relnamespace reltype reloftype relowner relam relfilenode reltablespace"},
	run{fourBytes, "relpages reltuples relallvisible relallfrozen reltoastrelid"},
	run{oneByte, "relhasindex relisshared relpersistence relkind"},
	run{twoBytes, "relnatts relchecks"},
	run{oneByte, "relhasrules relhastriggers relhassubclass relrowsecurity relforcerowsecurity"},
	run{oneByte, "relispopulated relreplident relispartition"},
	run{fourBytes, "relrewrite relfrozenxid relminmxid"},
	run{wideVarlena, "relacl"},
	run{varlena, "reloptions relpartbound"},
)

var attribute18 = columns(
	run{fourBytes, "attrelid"},
	run{name, "attname"},
	run{fourBytes, "atttypid"},
	run{twoBytes, "attlen attnum"},
	run{fourBytes, "atttypmod"},
	run{twoBytes, "attndims"},
	run{oneByte, "attbyval attalign attstorage attcompression attnotnull atthasdef atthasmissing"},
	run{oneByte, "attidentity attgenerated attisdropped attislocal"},
	run{twoBytes, "attinhcount"},
	run{fourBytes, "attcollation"},
	run{twoBytes, "attstattarget"},
	run{wideVarlena, "attacl"},
	run{varlena, "attoptions attfdwoptions"},
	run{wideVarlena, "attmissingval"},
)

var database18 = columns(
	run{fourBytes, "oid"},
	run{name, "datname"},
	run{fourBytes, "datdba encoding"},
	run{oneByte, "datlocprovider datistemplate datallowconn dathasloginevt"},
	run{fourBytes, "datconnlimit datfrozenxid datminmxid dattablespace"},
	run{varlena, "datcollate datctype datlocale daticurules datcollversion"},
)
