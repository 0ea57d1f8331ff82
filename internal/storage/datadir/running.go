package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// server is a PostgreSQL process. Its working directory is its data directory.
type server struct {
	pid int
	// directory is a path through /proc, which also works across containers.
	directory string
	info      fs.FileInfo
}

// findServers lists this host's PostgreSQL processes, lowest PID first. It is
// not complete if some process may be one, but cannot be examined.
func findServers() (servers []server, complete bool) {
	entries, err := os.ReadDir("/proc")
	complete = err == nil && exists("/proc", "1/comm")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		process := filepath.Join("/proc", entry.Name())
		name, err := os.ReadFile(filepath.Join(process, "comm"))
		if err == nil && !strings.Contains(string(name), "postgres") && !strings.Contains(string(name), "postmaster") {
			continue
		}
		s := server{pid: pid, directory: filepath.Join(process, "cwd")}
		if s.info, err = os.Stat(s.directory); err == nil {
			servers = append(servers, s)
		} else if errors.Is(err, fs.ErrPermission) {
			complete = false
		}
	}
	slices.SortFunc(servers, func(a, b server) int { return a.pid - b.pid })
	return servers, complete
}

// MayBeRunning reports whether a server works in a directory, as far as this host can tell. One that
// cannot be examined may do so if it has left a postmaster.pid.
func MayBeRunning(path string) bool {
	doubt, err := checkNotRunning(filepath.Clean(path))
	return doubt != nil || sqlstate.Is(err, sqlstate.ObjectInUse)
}

// checkNotRunning fails if a server works in this very directory, and returns a
// doubt if that cannot be known. The PID in postmaster.pid proves nothing: a
// snapshot carries a stale one, and a container's is 1.
func checkNotRunning(root string) (doubt *sqlstate.Error, err error) {
	if !exists(root, "postmaster.pid") {
		return nil, nil
	}
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	servers, complete := findServers()
	for _, s := range servers {
		if os.SameFile(info, s.info) {
			return nil, sqlstate.Errorf(sqlstate.ObjectInUse, "a PostgreSQL server (PID %d) is running on %q", s.pid, root).
				WithDetail("Its files change as they are read, and its latest changes are not in them yet.").
				WithHint(source.SnapshotHint)
		}
	}
	if complete {
		return nil, nil
	}
	return sqlstate.Errorf(sqlstate.Warning, "cannot tell whether a server is running on %q", root).
		WithDetail("It has a postmaster.pid, and some processes on this host cannot be examined.").
		WithHint("Make sure that none is. Statements fail if pg_control changes."), nil
}
