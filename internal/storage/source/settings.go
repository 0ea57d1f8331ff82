package source

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
)

// maxConfigFiles stops files that include each other.
const maxConfigFiles = 1000

// Settings returns, in order, those of the configuration files inside the data
// directory. There is a warning for each included file that lies outside.
func Settings(files Files) (settings []conffile.Setting, warnings []*sqlstate.Error, err error) {
	reader := configReader{src: files}
	for _, name := range []string{"postgresql.conf", "postgresql.auto.conf"} {
		if err := reader.read(name); err != nil {
			return nil, nil, err
		}
	}
	return reader.settings, reader.warnings, nil
}

type configReader struct {
	src      Files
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
	if err != nil && !IsMissing(err) {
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
	if err != nil && !IsMissing(err) {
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
