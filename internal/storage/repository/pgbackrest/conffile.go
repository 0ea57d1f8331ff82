package pgbackrest

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const (
	defaultConfigPath = "/etc/pgbackrest"
	oldConfigFile     = "/etc/pgbackrest.conf"
	globalSection     = "global"
)

// sections is the configuration files, as one. An option that is given again has each value, in order.
type sections map[string]map[string][]string

// configFile is a file that the tool would read.
type configFile struct {
	path string
	// required is for one that was asked for by name.
	required bool
}

// configFiles follows the tool: naming the main file leaves out conf.d, unless that is named too.
func configFiles(file string, getenv func(string) string) ([]configFile, error) {
	file = cmp.Or(file, getenv("PGBACKREST_CONFIG"))
	base, include := getenv("PGBACKREST_CONFIG_PATH"), getenv("PGBACKREST_CONFIG_INCLUDE_PATH")
	files := []configFile{{file, true}}
	if file == "" {
		files[0] = configFile{path: filepath.Join(cmp.Or(base, defaultConfigPath), "pgbackrest.conf")}
		if _, err := os.Stat(files[0].path); base == "" && errors.Is(err, fs.ErrNotExist) {
			files[0].path = oldConfigFile
		}
	}
	if file != "" && base == "" && include == "" {
		return files, nil
	}
	folder := cmp.Or(include, filepath.Join(cmp.Or(base, defaultConfigPath), "conf.d"))
	entries, err := os.ReadDir(folder)
	if err != nil && (include != "" || !errors.Is(err, fs.ErrNotExist)) {
		return nil, configError(folder, err)
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".conf") {
			files = append(files, configFile{filepath.Join(folder, entry.Name()), true})
		}
	}
	return files, nil
}

func configError(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return sqlstate.Errorf(sqlstate.UndefinedFile, "the configuration %q does not exist", path).
			WithHint("Check " + optionname.RepoConfig + ", and the variables PGBACKREST_CONFIG and PGBACKREST_CONFIG_INCLUDE_PATH.")
	}
	return source.FileError(path, err)
}

// readSections returns nil for files that have no option of pgBackRest's, however they are written.
func readSections(files []configFile) (sections, error) {
	all := sections{}
	var syntaxErr error
	for _, file := range files {
		text, err := os.ReadFile(file.path)
		if err != nil && (file.required || !errors.Is(err, fs.ErrNotExist)) {
			return nil, configError(file.path, err)
		}
		// The line itself may have a secret.
		if line := all.parse(string(text)); line != 0 && syntaxErr == nil {
			syntaxErr = sqlstate.Errorf(sqlstate.SyntaxError, "line %d of %q is neither [section] nor option=value in one", line, file.path).
				WithHint("Correct it, or start it with #.")
		}
	}
	if !all.isOurs() {
		return nil, nil
	}
	return all, syntaxErr
}

// parse adds a file's options, and returns the number of its first bad line, or 0.
func (s sections) parse(text string) (bad int) {
	var options map[string][]string
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = strings.TrimSpace(line)
		name, value, isOption := strings.Cut(line, "=")
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[' && line[len(line)-1] == ']':
			section := line[1 : len(line)-1]
			if s[section] == nil {
				s[section] = map[string][]string{}
			}
			options = s[section]
		case isOption && options != nil:
			name = strings.TrimSpace(name)
			options[name] = append(options[name], strings.TrimSpace(value))
		case bad == 0:
			bad = i + 1
		}
	}
	return bad
}

// isOurs looks for an option of a repository or a cluster. The other tools' names have no hyphen.
func (s sections) isOurs() bool {
	for _, options := range s {
		for name := range options {
			group, _, hyphenated := strings.Cut(name, "-")
			if hyphenated && slices.Contains([]string{"repo", "pg", "db"}, strings.TrimRight(group, "0123456789")) {
				return true
			}
		}
	}
	return false
}

// stanzas returns those that have a section, in order.
func (s sections) stanzas() (names []string) {
	for section := range s {
		if name, _, _ := strings.Cut(section, ":"); name != globalSection {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// forRestore returns the options that a restore of a stanza would have, by their present names.
func (s sections) forRestore(stanza string) map[string][]string {
	merged := map[string][]string{}
	for _, section := range []string{globalSection, globalSection + ":restore", stanza, stanza + ":restore"} {
		for _, name := range slices.Sorted(maps.Keys(s[section])) {
			merged[presentName(name)] = s[section][name]
		}
	}
	return merged
}

// presentName translates the names that the tool still takes from its older releases.
func presentName(name string) string {
	if name == "backup-host" {
		return "repo1-host"
	}
	group, option, _ := strings.Cut(name, "-")
	if group == "repo" {
		group = "repo1"
	}
	if !strings.HasPrefix(group, "repo") || option == "" {
		return name
	}
	switch option {
	case "s3-verify-ssl", "s3-verify-tls", "azure-verify-tls":
		option = "storage-verify-tls"
	case "s3-host", "s3-port", "s3-ca-file", "azure-host", "azure-port", "azure-ca-file":
		_, option, _ = strings.Cut(option, "-")
		option = "storage-" + option
	}
	return group + "-" + option
}
