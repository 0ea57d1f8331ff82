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
// in the order in which they apply: those of the configuration files inside the
// data directory, then those that ALTER DATABASE and ALTER ROLE give a role, which is 0 for the first superuser.
// There is a warning for each included file that lies outside, and so is not read.
func (d *Database) Settings(role types.OID) (settings []conffile.Setting, warnings []*sqlstate.Error, err error) {
	if settings, warnings, err = source.Settings(d.cluster.Source); err != nil {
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
				altered = append(altered, conffile.Setting{Name: strings.ToLower(name), Value: value, Spelling: name})
			}
			return err
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return append(lastOfEach(settings), lastOfEach(altered)...), warnings, nil
}

// lastOfEach drops overridden settings. Applying one would show, since a value
// of DateStyle may set only half of it. A server does apply those that are
// spelled in another letter case.
func lastOfEach(settings []conffile.Setting) []conffile.Setting {
	last := map[string]int{}
	for i, setting := range settings {
		last[setting.Spelling] = i
	}
	var kept []conffile.Setting
	for i, setting := range settings {
		if last[setting.Spelling] == i {
			kept = append(kept, setting)
		}
	}
	return kept
}
