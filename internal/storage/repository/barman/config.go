package barman

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const (
	globalSection = "barman"
	// Barman has no variables. These carry its file's settings to Format.
	directoryVariable = "backup_directory"
	// maxReferences bounds how many %(name)s one value may expand, since they may go round in a circle.
	maxReferences = 32
)

// folderVariables has the setting that can move each of a server's folders.
var folderVariables = map[string]string{
	baseFolder: "basebackups_directory", walsFolder: "wals_directory",
	incomingFolder: "incoming_wals_directory", streamingFolder: "streaming_wals_directory",
}

// sections has the settings of some files, as Python's configparser reads them.
type sections map[string]map[string]string

func (s sections) read(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return source.FileError(file, err)
	}
	section := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		line = strings.TrimSpace(line)
		delimiter := strings.IndexAny(line, "=:")
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			name, _, _ := strings.Cut(line[1:], "]")
			if s[name] == nil {
				s[name] = map[string]string{}
			}
			section = s[name]
		case delimiter > 0:
			section[strings.ToLower(strings.TrimSpace(line[:delimiter]))] = strings.Trim(line[delimiter+1:], " \t\"'")
		}
	}
	return nil
}

// servers leaves out the models, which only override a server's settings.
func (s sections) servers() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool {
		return name == globalSection || name == "DEFAULT" || s[name]["model"] != "" && s[name]["cluster"] != ""
	})
}

func expand(settings map[string]string, value string) string {
	for range maxReferences {
		before, rest, _ := strings.Cut(value, "%(")
		name, after, found := strings.Cut(rest, ")s")
		if !found {
			break
		}
		value = before + settings[strings.ToLower(name)] + after
	}
	return strings.ReplaceAll(value, "%%", "%")
}

// readAll returns nil if there is no file of Barman's.
func readAll(file, home string) (all sections, main string, err error) {
	if file == "" {
		usual := []string{filepath.Join(home, ".barman.conf"), "/etc/barman.conf", "/etc/barman/barman.conf"}
		first := slices.IndexFunc(usual, func(name string) bool {
			_, err := os.Stat(name)
			return filepath.IsAbs(name) && !errors.Is(err, fs.ErrNotExist)
		})
		if first < 0 {
			return nil, "", nil
		}
		file = usual[first]
	}
	all = sections{}
	if err := all.read(file); err != nil || all[globalSection] == nil {
		return nil, "", err
	}
	folder := expand(all[globalSection], all[globalSection]["configuration_files_directory"])
	if rest, found := strings.CutPrefix(folder, "~/"); found {
		folder = filepath.Join(home, rest)
	}
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", source.FileError(folder, err)
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".conf" || entry.IsDir() {
			continue
		}
		if err := all.read(filepath.Join(folder, entry.Name())); err != nil {
			return nil, "", err
		}
	}
	return all, file, nil
}

// Configuration is a repository.Configuration.
func Configuration(file, stanza string, getenv func(name string) string) (*repository.Configured, error) {
	all, main, err := readAll(file, getenv("HOME"))
	servers := all.servers()
	if stanza == "" && len(servers) == 1 {
		stanza = servers[0]
	}
	if !slices.Contains(servers, stanza) {
		if file == "" || len(servers) == 0 {
			return nil, err
		}
		return nil, chooseServer(file, stanza, servers)
	}
	settings := map[string]string{directoryVariable: "%(barman_home)s/%(name)s", "name": stanza}
	for _, section := range []string{"DEFAULT", globalSection, stanza} {
		maps.Copy(settings, all[section])
	}
	variables := map[string]string{}
	for _, name := range append(slices.Collect(maps.Values(folderVariables)), directoryVariable) {
		if settings[name] == "" {
			continue
		}
		variables[name] = expand(settings, settings[name])
		if !filepath.IsAbs(variables[name]) {
			return nil, sqlstate.Unsupported("the %s of server %q in %q, which is not a path on this host", name, stanza, main).
				WithHint("Give the server's folder or URL with " + optionname.Source + " instead.")
		}
		variables[name] = filepath.Clean(variables[name])
	}
	return &repository.Configured{Location: variables[directoryVariable], Stanza: stanza, Variables: variables}, nil
}
