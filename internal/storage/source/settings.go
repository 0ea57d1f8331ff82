package source

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/conffile"
)

const (
	mainConfig = "postgresql.conf"
	autoConfig = "postgresql.auto.conf"
	// RecoveryConfig has a standby's settings in the releases that lack version.RecoverySignals.
	RecoveryConfig = "recovery.conf"
	// maxConfigFiles stops files that include each other.
	maxConfigFiles = 1000
)

// ConfigFile is a file that the user gives in place of the cluster's postgresql.conf.
type ConfigFile struct {
	path string
	text []byte
}

// ReadConfigFile reads a file, which may be a pipe, or the postgresql.conf in a folder.
func ReadConfigFile(path string) (*ConfigFile, error) {
	const hint = "Give the server's postgresql.conf, or a file with lines such as: timezone = 'Europe/Paris'"
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, mainConfig)
	}
	text, err := readLimited(path)
	if err != nil {
		return nil, sqlstate.From(FileError(path, err)).WithHint(hint)
	}
	settings := conffile.Parse(string(text))
	if len(settings) == 0 {
		// It is what a failed copy leaves, and would pass for GMT.
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "%q has no settings", path).WithHint(hint)
	}
	for _, setting := range settings {
		if setting.Unknown != "" {
			return nil, sqlstate.Errorf(sqlstate.SyntaxError, "in %q, %s", path, setting.Unknown).WithHint(hint)
		}
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, FileError(path, err)
	}
	return &ConfigFile{absolute, text}, nil
}

// ServerCommandLine returns what postmaster.opts says. A base backup has none, and gives the zero value.
func ServerCommandLine(files Files) (conffile.CommandLine, error) {
	text, err := files.ReadFile("postmaster.opts")
	if IsMissing(err) {
		return conffile.CommandLine{}, nil
	}
	return conffile.ParseCommandLine(string(text)), err
}

// Settings returns those that a server ran with, in the order in which they apply: its
// configuration files, with given as the main one unless that is nil, and then its command line.
// What is not at hand leaves a Setting that is Unknown. For an included file there is a warning too.
func Settings(files Files, given *ConfigFile) (settings []conffile.Setting, warnings []*sqlstate.Error, err error) {
	commandLine, err := ServerCommandLine(files)
	if err != nil {
		return nil, nil, err
	}
	reader := configReader{files: files, origin: findOrigin(files, commandLine)}
	if given != nil {
		// The user vouches for this host's files.
		reader.origin.distrust, reader.origin.isThisHost = "", true
		err = reader.add(given.path, given.text)
	} else {
		err = reader.readMain()
	}
	if err != nil {
		return nil, nil, err
	}
	if _, err := reader.read(autoConfig, true); err != nil {
		return nil, nil, err
	}
	// The files cannot set even the other half of a DateStyle that the command line has.
	settings = slices.DeleteFunc(conffile.LastOfEach(reader.settings), func(s conffile.Setting) bool {
		return slices.ContainsFunc(commandLine.Settings, func(stronger conffile.Setting) bool { return stronger.Name == s.Name })
	})
	return append(settings, commandLine.Settings...), reader.warnings, nil
}

// UnknownSetting returns the error for whatever depends on a setting that is not at hand.
func UnknownSetting(name, why string) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.FeatureNotSupported, "the answer depends on the server's %s, which is not known", name).WithDetail("%s", why)
}

// configReader gathers settings. A file's name is absolute if it is on this host, and otherwise relative to the data directory.
type configReader struct {
	files    Files
	origin   origin
	count    int
	settings []conffile.Setting
	warnings []*sqlstate.Error
}

func (c *configReader) readMain() error {
	name := c.origin.mainFile
	lack, err := c.read(name, false)
	if lack == "" && !filepath.IsLocal(name) {
		lack = c.origin.checkOwner(conffile.Last(c.settings, "data_directory"))
	}
	if lack != "" {
		c.settings, c.warnings = []conffile.Setting{{Unknown: fmt.Sprintf("The configuration file %q %s.", c.shown(name), lack)}}, nil
	}
	return err
}

func (c *configReader) shown(name string) string {
	if filepath.IsLocal(name) {
		return c.files.Path(name)
	}
	return name
}

// read adds a file's settings, or says what is the matter with it.
func (c *configReader) read(name string, optional bool) (lack string, err error) {
	c.count++
	if c.count > maxConfigFiles {
		return "", nil
	}
	var text []byte
	if filepath.IsLocal(name) {
		text, err = c.files.ReadFile(name)
		if IsMissing(err) && optional {
			return "", nil
		}
		lack, err = lackInside(err)
	} else {
		text, lack = c.origin.readFile(name, optional)
	}
	if lack != "" || err != nil {
		return lack, err
	}
	return "", c.add(name, text)
}

func lackInside(err error) (lack string, _ error) {
	if IsMissing(err) {
		return lackOf(fs.ErrNotExist), nil
	}
	return "", err
}

func (c *configReader) add(name string, text []byte) error {
	for _, setting := range conffile.Parse(string(text)) {
		if setting.Unknown != "" {
			setting.Unknown = fmt.Sprintf("In %q, %s.", c.shown(name), setting.Unknown)
		}
		switch {
		case setting.Name == "":
			// A slip of the keyboard hides only the setting that it names.
		case setting.Name != "include" && setting.Name != "include_if_exists" && setting.Name != "include_dir":
			c.settings = append(c.settings, setting)
		case setting.Unknown != "":
			c.leaveGap(setting.Unknown)
		default:
			if err := c.include(name, setting); err != nil {
				return err
			}
		}
	}
	if bytes.IndexByte(text, 0) >= 0 {
		c.leaveGap(fmt.Sprintf("The configuration file %q is damaged: it has zero bytes.", c.shown(name)))
	}
	return nil
}

func (c *configReader) leaveGap(why string) {
	c.settings = append(c.settings, conffile.Setting{Unknown: why})
	c.warnings = append(c.warnings, sqlstate.Errorf(sqlstate.Warning, "a part of the server's configuration is not read").
		WithDetail("%s", why).WithHint("If it sets search_path or IntervalStyle, SET those yourself, or give all of it with "+optionname.Config+"."))
}

func (c *configReader) include(from string, directive conffile.Setting) (err error) {
	target := c.origin.resolve(filepath.Dir(from), directive.Value)
	names, lack := []string{target}, ""
	if directive.Name == "include_dir" {
		names, lack, err = c.list(target)
	}
	note := func(name, lack string) {
		if lack != "" {
			c.leaveGap(fmt.Sprintf("%q includes %q, which %s.", c.shown(from), c.shown(name), lack))
		}
	}
	note(target, lack)
	for i := 0; i < len(names) && err == nil; i++ {
		lack, err = c.read(names[i], directive.Name == "include_if_exists")
		note(names[i], lack)
	}
	return err
}

// list returns the files that include_dir takes from a folder.
func (c *configReader) list(folder string) (names []string, lack string, err error) {
	var entries []string
	if filepath.IsLocal(folder) {
		entries, err = c.files.ReadDir(folder)
		lack, err = lackInside(err)
	} else {
		entries, lack = c.origin.readDir(folder)
	}
	for _, entry := range slices.Sorted(slices.Values(entries)) {
		if strings.HasSuffix(entry, ".conf") && !strings.HasPrefix(entry, ".") {
			names = append(names, filepath.Join(folder, entry))
		}
	}
	return names, lack, err
}
