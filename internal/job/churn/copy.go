package churn

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// spareBytes is for the copy's new WAL and its temporary files.
	spareBytes = 256 << 20
	// copyStepBytes are copied between looks for an interruption.
	copyStepBytes = 32 << 20
)

// leftOut would make the copy look busy, follow a primary, or link itself to the original's tablespaces.
var leftOut = []string{"postmaster.pid", "postmaster.opts", "standby.signal", "recovery.signal", "tablespace_map", "lost+found"}

// entry is a file or folder of a cluster, named from the top of the data directory.
type entry struct {
	name string
	info fs.FileInfo
}

// listCluster follows every link, so that a copy made from the list has none that leads back.
func listCluster(root, name string, above []fs.FileInfo) ([]entry, error) {
	info, err := os.Stat(filepath.Join(root, name))
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(above) == 1 && name != "pg_wal":
		return nil, nil // A dangling link, as to a certificate or a log folder.
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return []entry{{name, info}}, nil
	case !info.IsDir():
		return nil, nil
	case slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		return nil, &fs.PathError{Op: "follow", Path: filepath.Join(root, name), Err: syscall.ELOOP}
	}
	children, err := os.ReadDir(filepath.Join(root, name))
	entries := []entry{{name, info}}
	for _, child := range children {
		if err == nil && !slices.Contains(leftOut, child.Name()) {
			var below []entry
			below, err = listCluster(root, filepath.Join(name, child.Name()), append(above, info))
			entries = append(entries, below...)
		}
	}
	return entries, err
}

func checkSpace(folder string, entries []entry) error {
	needed := int64(spareBytes)
	for _, e := range entries {
		needed += e.info.Size()
	}
	var disk syscall.Statfs_t
	if err := syscall.Statfs(folder, &disk); err != nil {
		return err
	}
	if free := disk.Bavail * uint64(disk.Bsize); free < uint64(needed) {
		return sqlstate.Errorf(sqlstate.DiskFull, "the copy needs %d MB, but %q has %d MB free", needed>>20, filepath.Dir(folder), free>>20).
			WithHint("Give a folder with more room to --temp-dir.")
	}
	return nil
}

// copyCluster fills the scratch folder, whose top holds the tablespaces.
func (s *scratch) copyCluster(ctx context.Context, source string) error {
	entries, err := listCluster(source, ".", nil)
	if err != nil {
		return copyError(err)
	}
	if err := checkSpace(s.home, entries); err != nil {
		return err
	}
	for _, e := range entries {
		target := filepath.Join(s.data(), e.name)
		switch {
		case !e.info.IsDir():
			err = copyFile(ctx, filepath.Join(source, e.name), target)
		case filepath.Dir(e.name) == "pg_tblspc":
			location := filepath.Join(s.home, "tablespace-"+filepath.Base(e.name))
			err = errors.Join(os.Mkdir(location, 0o700), os.Symlink(location, target), s.give(location))
		default:
			err = os.Mkdir(target, 0o700)
		}
		if err := errors.Join(err, s.give(target)); err != nil {
			return copyError(err)
		}
	}
	return nil
}

func copyError(err error) error {
	return sqlstate.Errorf(sqlstate.IOError, "could not copy the cluster: %v", err).
		WithHint("All of it must be readable, with what its pg_wal and tablespace links lead to, and --temp-dir must have room.")
}

func copyFile(ctx context.Context, from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return errors.Join(err, in.Close())
	}
	for err == nil {
		if err = ctx.Err(); err == nil {
			_, err = io.CopyN(out, in, copyStepBytes)
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, in.Close(), out.Close())
}
