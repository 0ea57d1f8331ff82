package image

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/value/spill"
)

// IsInCluster reports whether a path, which need not exist, lies in any data directory or tablespace.
func IsInCluster(path string) bool {
	return anyAncestor(path, func(folder string) bool {
		for _, pattern := range []string{control.Path, "PG_[0-9]*_[0-9]*"} {
			if found, _ := fs.Glob(os.DirFS(folder), pattern); len(found) > 0 {
				return true
			}
		}
		return false
	})
}

// anyAncestor reports whether a path, or a folder that it really lies in, passes a test.
func anyAncestor(path string, test func(folder string) bool) bool {
	for path, _ = filepath.Abs(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if test(path) {
			return true
		}
	}
	return false
}

// checkOutside keeps what pgsift writes, even files that have no name, out of any cluster and of the folders that it reads.
func checkOutside(dir, purpose, flag, path string, archives []string) error {
	place := ""
	if IsInCluster(dir) {
		place = "a data directory or tablespace"
	}
	for _, read := range append([]string{path}, archives...) {
		info, err := os.Stat(read)
		if err == nil && place == "" && anyAncestor(dir, func(folder string) bool {
			other, err := os.Stat(folder)
			return err == nil && os.SameFile(info, other)
		}) {
			place = "the backup or its WAL archive"
		}
	}
	if place == "" {
		return nil
	}
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "the %s folder %q is inside %s", purpose, dir, place).
		WithHint("pgsift never writes there. Give another folder with %s.", flag)
}

// TempFolder returns the place for the temporary files of a cluster that is opened
// from path. Its Veto refuses one inside the source, when the first file is needed.
func TempFolder(path string, options Options) *spill.Folder {
	folder := spill.NewFolder(options.TempDir)
	folder.Veto = func(dir string) error {
		return checkOutside(dir, "temporary", optionname.TempDir, path, options.Archives)
	}
	return folder
}
