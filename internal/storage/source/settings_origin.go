package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/format/control"
)

const maxConfigSize = 16 << 20

// origin is what is known of the place where a cluster's server ran. It decides which of this
// host's files may be taken for the server's: a copy from another host names paths that may
// well exist here, since every Debian host has the same ones, and belong to another cluster.
type origin struct {
	files Files
	// here is where the data directory is now, or "" if it is in a tar file. home is where the server had it, or "".
	here, home string
	mainFile   string
	// isThisHost is set if the cluster, or its original, is still at home.
	isThisHost bool
	// distrust, if set, says why no path that the server named means the same here.
	distrust string
}

func findOrigin(files Files, commandLine conffile.CommandLine) origin {
	o := origin{files: files, mainFile: mainConfig}
	if isDataDirectory(files.Path("")) {
		o.here, _ = filepath.Abs(files.Path("")) // Without it, files beside the directory are not found.
	}
	configFile := conffile.Last(commandLine.Settings, "config_file")
	workingFolder := o.findWorkingFolder(cmp.Or(commandLine.Directory, configFile))
	folder := absoluteIn(workingFolder, commandLine.Directory)
	if configFile == "" && folder != "" && !isDataDirectory(folder) && exists(filepath.Join(folder, mainConfig)) {
		configFile, folder = filepath.Join(folder, mainConfig), ""
	}
	o.settle(cmp.Or(absoluteIn(workingFolder, conffile.Last(commandLine.Settings, "data_directory")), folder))
	switch absolute := absoluteIn(workingFolder, configFile); {
	case absolute != "":
		o.mainFile = o.resolve("", absolute)
	case configFile != "":
		// It is relative to a folder that is not known.
		o.mainFile = filepath.Join("..", configFile)
	}
	return o
}

// findWorkingFolder returns the nearest folder, from the data directory up, in which a relative path leads somewhere.
func (o *origin) findWorkingFolder(relative string) string {
	for folder := o.here; folder != filepath.Dir(folder) && folder != ""; folder = filepath.Dir(folder) {
		if exists(filepath.Join(folder, relative)) {
			return folder
		}
	}
	return ""
}

// absoluteIn returns "" if the path, or the folder that it needs, is "".
func absoluteIn(folder, path string) string {
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case folder == "" || path == "":
		return ""
	}
	return filepath.Join(folder, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDataDirectory(folder string) bool { return exists(filepath.Join(folder, control.Path)) }

// settle takes a folder, or "", for the server's data directory, and looks at what is there now.
func (o *origin) settle(home string) {
	if home == "" {
		return
	}
	o.home = home
	switch same, err := o.isSameCluster(home); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		o.distrust = fmt.Sprintf("may be another cluster's: the data directory %q %s", home, lackOf(err))
	case !same:
		o.distrust = fmt.Sprintf("is not taken from this host, where %q is another cluster", home)
	default:
		o.isThisHost = true
	}
}

// isSameCluster compares system identifiers, with which pg_control begins in every release.
func (o *origin) isSameCluster(folder string) (bool, error) {
	const systemIDSize = 8
	theirs, err := readRegular(filepath.Join(folder, control.Path))
	if err != nil {
		return false, err
	}
	ours, err := o.files.ReadFile(control.Path)
	return len(ours) > systemIDSize && len(theirs) > systemIDSize && [systemIDSize]byte(ours) == [systemIDSize]byte(theirs), err
}

// checkOwner says why a main file that lies outside, and has this data_directory or "", is not this cluster's.
func (o *origin) checkOwner(dataDirectory string) (lack string) {
	if !filepath.IsAbs(dataDirectory) || filepath.Clean(dataDirectory) == o.home {
		return ""
	}
	same, err := o.isSameCluster(dataDirectory)
	// With nothing to compare, a directory that is gone has been moved.
	if same || errors.Is(err, fs.ErrNotExist) && o.home == "" {
		return ""
	}
	return fmt.Sprintf("is for the data directory %q, which does not show itself to be this cluster", dataDirectory)
}

// resolve returns the name of a file that one in a folder includes. What lay in the data directory is read from this copy of it.
func (o *origin) resolve(folder, path string) string {
	if !filepath.IsAbs(path) {
		return filepath.Join(folder, path)
	}
	if inside, err := filepath.Rel(o.home, path); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return path
}

// locate returns where a name outside the data directory is on this host, or why it is not to be read.
func (o *origin) locate(name string) (path, lack string) {
	path = absoluteIn(o.here, name)
	switch {
	case path == "":
		return "", "is not in the backup"
	case path == filepath.Clean(name) && o.distrust != "":
		return "", o.distrust
	}
	for folder := path; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if same, err := o.isSameCluster(folder); err == nil && !same {
			return "", "lies in another cluster's data directory"
		}
	}
	return path, ""
}

// readFile takes an optional file that is missing for an empty one only where the server would have looked for it.
func (o *origin) readFile(name string, optional bool) (text []byte, lack string) {
	path, lack := o.locate(name)
	if lack != "" {
		return nil, lack
	}
	text, err := readRegular(path)
	if errors.Is(err, fs.ErrNotExist) && optional && o.isThisHost && !exists(absoluteIn(o.home, name)) {
		return nil, ""
	}
	return text, lackOf(err)
}

func (o *origin) readDir(name string) (names []string, lack string) {
	path, lack := o.locate(name)
	if lack != "" {
		return nil, lack
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, lackOf(err)
}

// lackOf words an error as what follows a file's name in a sentence.
func lackOf(err error) string {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	switch {
	case err == nil:
		return ""
	case errors.Is(err, fs.ErrNotExist):
		return "is missing"
	}
	return fmt.Sprintf("cannot be read (%v)", err)
}

// readRegular is for a path that the cluster's files name, where a pipe or a device could block for ever.
func readRegular(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	return readLimited(path)
}

func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(file, maxConfigSize+1))
	if len(text) > maxConfigSize {
		err = errors.New("too large for a configuration file")
	}
	return text, cmp.Or(err, file.Close())
}
