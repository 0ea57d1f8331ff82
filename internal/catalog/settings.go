package catalog

import (
	"cmp"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Settings returns the settings that a connection to the database starts with,
// in the order in which they apply: those of source.Settings, with its warnings, and then
// those that ALTER DATABASE and ALTER ROLE give a role, which is 0 for the first superuser.
func (d *Database) Settings(role types.OID) (settings []conffile.Setting, warnings []*sqlstate.Error, err error) {
	if settings, warnings, err = source.Settings(d.cluster.Source, d.cluster.Config); err != nil {
		return nil, nil, err
	}
	role = cmp.Or(role, bootstrapSuperuser)
	var altered []conffile.Setting
	for _, scope := range []struct{ database, role types.OID }{{0, 0}, {d.OID, 0}, {0, role}, {d.OID, role}} {
		err := d.eachWith(pgDBRoleSetting, "setdatabase", scope.database, func(r *row) error {
			if r.oid("setrole") != scope.role {
				return nil
			}
			assignments, err := d.textArray(r, "setconfig")
			for _, assignment := range assignments {
				name, value, _ := strings.Cut(assignment, "=")
				altered = append(altered, conffile.Assign(name, value))
			}
			return err
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return append(settings, conffile.LastOfEach(altered)...), warnings, nil
}
