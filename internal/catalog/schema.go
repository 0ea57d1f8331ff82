package catalog

import (
	"maps"
	"slices"

	"github.com/pgsift/pgsift/internal/base/spelling"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/types"
)

// SystemSchema is the OID of pg_catalog.
const SystemSchema types.OID = 11

type schemaSet struct {
	names map[types.OID]string
	oids  map[string]types.OID
}

func (d *Database) schemaSet() (*schemaSet, error) {
	return d.schemas.Get(func() (*schemaSet, error) {
		table, err := d.catalog(pgNamespace)
		if err != nil {
			return nil, err
		}
		set := &schemaSet{map[types.OID]string{}, map[string]types.OID{}}
		return set, table.scan(func(r *row) error {
			oid, name := r.oid("oid"), r.Name("nspname")
			set.names[oid], set.oids[name] = name, oid
			return nil
		})
	})
}

// SchemaName returns a schema's name, or "" if there is none with that OID.
func (d *Database) SchemaName(oid types.OID) (string, error) {
	set, err := d.schemaSet()
	if err != nil {
		return "", err
	}
	return set.names[oid], nil
}

// Path is the schemas in which a name is looked for, in order.
type Path []types.OID

// Rank returns a schema's position, or len(p) if it is not in the path.
func (p Path) Rank(schema types.OID) int {
	if i := slices.Index(p, schema); i >= 0 {
		return i
	}
	return len(p)
}

// SearchPath resolves the names of a search_path. Those that name no schema are
// left out, and pg_catalog comes first unless it is listed.
func (d *Database) SearchPath(names []string) (Path, error) {
	set, err := d.schemaSet()
	if err != nil {
		return nil, err
	}
	var path Path
	for _, name := range names {
		if name == "$user" {
			// Losing pg_authid must not lose the database: a schema named after a role is rare.
			name, _ = d.Superuser()
		}
		if oid, found := set.oids[name]; found && !slices.Contains(path, oid) {
			path = append(path, oid)
		}
	}
	if !slices.Contains(path, SystemSchema) {
		path = slices.Insert(path, 0, SystemSchema)
	}
	return path, nil
}

// Within returns where to look for a name: the schema that qualifies it, or path if that is "".
func (d *Database) Within(schema string, path Path) (Path, error) {
	if schema == "" {
		return path, nil
	}
	set, err := d.schemaSet()
	if err != nil {
		return nil, err
	}
	if oid, found := set.oids[schema]; found {
		return Path{oid}, nil
	}
	unknown := sqlstate.Errorf(sqlstate.InvalidSchemaName, "schema %q does not exist", schema)
	if near := spelling.Nearest(schema, maps.Keys(set.oids)); near != "" {
		return nil, unknown.WithHint("Did you mean %q?", near)
	}
	return nil, unknown
}
