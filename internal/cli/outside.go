package cli

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
)

// isInCluster reports whether a path, which need not exist, lies in any data directory or tablespace.
func isInCluster(path string) bool {
	for path, _ = filepath.Abs(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		for _, pattern := range []string{control.Path, "PG_[0-9]*_[0-9]*"} {
			if found, _ := fs.Glob(os.DirFS(path), pattern); len(found) > 0 {
				return true
			}
		}
	}
	return false
}

// checkTempDir keeps temporary files out of the source, even those that have no name.
func checkTempDir(path string) error {
	if !isInCluster(path) {
		return nil
	}
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "the temporary folder %q is inside a data directory or tablespace", path).
		WithHint("pgsift never writes there. Give another folder with --temp-dir.")
}
