// Package datadir opens a data directory on a local file system, read-only. It
// makes sure that the directory is one, and that no server is using it.
package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Options adjusts Open.
type Options struct {
	// TablespaceMapping gives, for a path that a link in pg_tblspc names, where its files are now.
	TablespaceMapping map[string]string
	// Warn, if set, receives doubts that do not stop the work. It may be called after Open returns.
	Warn func(*sqlstate.Error)
}

// Open returns the cleanly stopped cluster in a directory.
func Open(path string, options Options) (source.Source, error) {
	files, err := OpenFiles(path, options)
	if err != nil {
		return nil, err
	}
	src, err := source.New(files)
	if err != nil {
		return nil, errors.Join(err, files.Close())
	}
	return src, nil
}

// OpenFiles returns the files of a data directory, which may need recovery.
func OpenFiles(path string, options Options) (source.Files, error) {
	root := filepath.Clean(path)
	if options.Warn == nil {
		options.Warn = func(*sqlstate.Error) {}
	}
	if err := checkIsCluster(root); err != nil {
		return nil, err
	}
	doubt, err := checkNotRunning(root)
	if err != nil {
		return nil, err
	}
	d := &directory{root: root, warn: options.Warn}
	if d.tablespaces, err = readTablespaces(root, options.TablespaceMapping); err != nil {
		return nil, err
	}
	if err := d.watchControl(); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	if doubt != nil {
		options.Warn(doubt)
	}
	return d, nil
}

const lookForClusterHint = "Give the directory that holds PG_VERSION, base and global."

func checkIsCluster(root string) error {
	notCluster := sqlstate.Errorf(sqlstate.UndefinedFile, "%q is not a PostgreSQL data directory", root)
	info, err := os.Stat(root)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return notCluster.WithDetail("It does not exist.").WithHint(lookForClusterHint)
	case err != nil:
		return source.FileError(root, err)
	case !info.IsDir():
		return notCluster.WithDetail("It is a file.").WithHint("If it is an archive other than tar, unpack it. %s", lookForClusterHint)
	}
	// Either name will do, so that a cluster that lost the other is told which file is missing.
	for _, name := range []string{control.Path, "base"} {
		if _, err := os.Stat(filepath.Join(root, name)); errors.Is(err, fs.ErrPermission) {
			return source.FileError(root, err)
		} else if err == nil && (name == control.Path || exists(root, "PG_VERSION")) {
			return nil
		}
	}
	if likely := findClusterNear(root); likely != "" {
		return notCluster.WithHint("There is one at %q: give that instead.", likely)
	}
	return notCluster.WithHint(lookForClusterHint)
}

func exists(folder, name string) bool {
	_, err := os.Stat(filepath.Join(folder, name))
	return err == nil
}

// findClusterNear looks a little way below root, as in 18/main, and then above it.
func findClusterNear(root string) string {
	const maxDepth, maxFolders = 3, 2000
	level, seen := []string{root}, 0
	for range maxDepth {
		var below []string
		for _, folder := range level {
			entries, _ := os.ReadDir(folder) // A folder that cannot be listed is no suggestion.
			for _, entry := range entries {
				if entry.Type().IsRegular() || seen >= maxFolders {
					continue
				}
				seen++
				child := filepath.Join(folder, entry.Name())
				if exists(child, control.Path) {
					return child
				}
				below = append(below, child)
			}
		}
		level = below
	}
	for _, up := range []string{"..", "../.."} {
		if parent := filepath.Join(root, up); exists(parent, control.Path) {
			return parent
		}
	}
	return ""
}
