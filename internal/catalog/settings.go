package catalog

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// maxConfigFiles stops files that include each other.
const maxConfigFiles = 1000

// Settings returns the settings that a connection to the database starts with,
// in the order in which they apply: those of the configuration files inside the
// data directory, then those that ALTER DATABASE and ALTER ROLE give the superuser.
// There is a warning for each included file that lies outside, and so is not read.
func (d *Database) Settings() (settings []conffile.Setting, warnings []*sqlstate.Error, err error) {
	reader := configReader{src: d.cluster.Source}
	for _, name := range []string{"postgresql.conf", "postgresql.auto.conf"} {
		if err := reader.read(name); err != nil {
			return nil, nil, err
		}
	}
	var altered []conffile.Setting
	for _, scope := range []struct{ database, role types.OID }{{0, 0}, {d.OID, 0}, {0, bootstrapSuperuser}, {d.OID, bootstrapSuperuser}} {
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
	return append(lastOfEach(reader.settings), lastOfEach(altered)...), reader.warnings, nil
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

type configReader struct {
	src      source.Source
	files    int
	settings []conffile.Setting
	warnings []*sqlstate.Error
}

// read adds a file's settings. A missing file has none: Debian keeps them outside the data directory.
func (c *configReader) read(name string) error {
	if c.files++; c.files > maxConfigFiles {
		return nil
	}
	text, err := c.src.ReadFile(name)
	if err != nil && !source.IsMissing(err) {
		return err
	}
	for _, setting := range conffile.Parse(string(text)) {
		if setting.Name != "include" && setting.Name != "include_if_exists" && setting.Name != "include_dir" {
			c.settings = append(c.settings, setting)
			continue
		}
		target := path.Join(path.Dir(name), setting.Value)
		if path.IsAbs(setting.Value) || !filepath.IsLocal(target) {
			c.warnings = append(c.warnings,
				sqlstate.Errorf(sqlstate.Warning, "%s includes %q, which is not read: it is outside the data directory", name, setting.Value).
					WithHint("If it sets TimeZone, DateStyle or search_path, SET those yourself."))
			continue
		}
		if err := c.include(target, setting.Name == "include_dir"); err != nil {
			return err
		}
	}
	return nil
}

func (c *configReader) include(target string, isFolder bool) error {
	if !isFolder {
		return c.read(target)
	}
	names, err := c.src.ReadDir(target)
	if err != nil && !source.IsMissing(err) {
		return err
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if strings.HasSuffix(name, ".conf") && !strings.HasPrefix(name, ".") {
			if err := c.read(path.Join(target, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
