// Package datadir opens a data directory on a local file system, read-only. It
// makes sure that the directory is one, and that no server is using it.
package datadir

import (
	"errors"
	"path/filepath"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Options adjusts Open.
type Options struct {
	// TablespaceMapping gives, for a path that a link in pg_tblspc names, where its files are now.
	TablespaceMapping map[string]string
	// IsBackup, if set, recognises other folders that may be suggested in place of a wrong path.
	IsBackup func(folder string) bool
	// Salvage also takes a directory that has lost pg_control and PG_VERSION, and one database's folder.
	Salvage bool
	// Warn, if set, receives doubts that do not stop the work.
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
	if options.Salvage && isDatabase(root) {
		return openDatabase(root)
	}
	if err := checkIsCluster(root, options.IsBackup); err != nil && !HoldsRemains(root) {
		return nil, err
	} else if err != nil && !options.Salvage {
		return nil, source.WithSalvageHint(err)
	}
	doubt, err := checkNotRunning(root)
	if err != nil {
		return nil, err
	}
	d := WatchedFolder(root, source.HoldsData)
	d.lastWrite = sync.OnceValue(d.findLastWrite)
	if err := d.readTablespaces(options.TablespaceMapping); err != nil {
		return nil, err
	}
	if err := d.watchControl(); source.IsDamage(err) && !options.Salvage {
		return nil, errors.Join(source.WithSalvageHint(err), d.Close())
	} else if err != nil && !source.IsDamage(err) {
		return nil, errors.Join(err, d.Close())
	}
	if doubt != nil {
		options.Warn(doubt)
	}
	return d, nil
}
