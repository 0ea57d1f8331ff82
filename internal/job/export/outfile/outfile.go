// Package outfile writes files that appear under their names only when they are whole and on the disk.
package outfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// What comes out of a data directory is as private as that is.
const (
	fileMode   = 0o600
	folderMode = 0o700
)

// Rules say where files may be written.
type Rules struct {
	// Force allows replacing a file.
	Force bool
	// IsInSource reports whether a path lies in what is being read, or in any cluster.
	IsInSource func(path string) bool
}

// Resolve returns the absolute path, free of links and "..", of a file or folder whose end need not exist.
// Checking and writing that path, they cannot mean different places.
func Resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		current, err := os.Getwd()
		if err != nil {
			return "", failure(path, err)
		}
		path = current + "/" + path
	}
	existing, rest := path, ""
	for {
		if resolved, err := filepath.EvalSymlinks(existing); err == nil {
			return filepath.Join(resolved, rest), nil
		}
		folder, name := filepath.Split(strings.TrimRight(existing, "/"))
		existing, rest = folder, name+"/"+rest
	}
}

// CheckOutside refuses a path, which has been through Resolve, that is inside the source.
func (r Rules) CheckOutside(path string) error {
	if r.IsInSource(path) {
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, "%q is inside a data directory, a tablespace or the backup", path).
			WithHint("pgsift never writes there. Give another place with -o.")
	}
	return nil
}

// Check says why a file may not be written. Its folder must have been through Resolve.
func (r Rules) Check(path string) error {
	if err := r.CheckOutside(path); err != nil {
		return err
	}
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return failure(path, err)
	case !info.Mode().IsRegular():
		return sqlstate.Errorf(sqlstate.WrongObjectType, "%q exists, and is not a plain file", path).
			WithHint("pgsift replaces no folder, link or device. Give another place with -o.")
	case !r.Force:
		return failure(path, fs.ErrExist)
	}
	return nil
}

func failure(path string, err error) error {
	if errors.Is(err, fs.ErrExist) {
		return sqlstate.Errorf(sqlstate.DuplicateFile, "%q already exists", path).WithHint("Give --force to replace it, or another place with -o.")
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // The wrapper names the temporary file.
	}
	return sqlstate.Errorf(sqlstate.IOError, "could not write %q: %v", path, err).
		WithHint("Check that the folder exists, may be written, and has room.")
}

// File is a file in the making. One goroutine at a time may use it.
type File struct {
	file *os.File
	path string
	// temporary is the name that the file has for now, or "" if it has none.
	temporary string
	force     bool
	// size counts the bytes written, and started those that are on their way to the disk.
	size, started int64
}

// writebackBytes is how much is written before the disk is told to begin, which leaves little for the last sync.
const writebackBytes = 4 << 20

// Create starts a file that Check allows. It must be discarded in the end, even after Commit.
func (r Rules) Create(path string) (_ *File, err error) {
	if err := r.Check(path); err != nil {
		return nil, err
	}
	f := &File{path: path, force: r.Force}
	f.file = createUnnamed(filepath.Dir(path))
	if f.file == nil {
		f.temporary = temporaryName(path)
		if f.file, err = os.OpenFile(f.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode); err != nil {
			return nil, failure(path, err)
		}
	}
	if old, err := os.Lstat(path); err == nil {
		f.keepAccess(old)
	}
	return f, nil
}

// keepAccess opens the file to the same people as the one that it replaces, if the user chose
// them. Another's file may have been put there to be read. After any failure the file stays private.
func (f *File) keepAccess(old fs.FileInfo) {
	owner, known := old.Sys().(*syscall.Stat_t)
	if !known || int(owner.Uid) != os.Geteuid() {
		return
	}
	if err := f.file.Chown(-1, int(owner.Gid)); err == nil {
		_ = f.file.Chmod(old.Mode().Perm())
	}
}

// MakeFolder makes a folder and any that are missing above it. One that exists keeps its mode.
func MakeFolder(path string) error {
	if err := os.MkdirAll(path, folderMode); err != nil {
		return sqlstate.Errorf(sqlstate.IOError, "could not make the folder %q: %v", path, errors.Unwrap(err)).
			WithHint("Give -o a folder that may be written.")
	}
	return nil
}

func temporaryName(path string) string {
	return filepath.Join(filepath.Dir(path), ".pgsift-"+rand.Text()+".partial")
}

// Write appends to the file.
func (f *File) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	if err != nil {
		return n, failure(f.path, err)
	}
	f.size += int64(n)
	if f.size-f.started >= writebackBytes {
		startWriteback(f.file, f.started, f.size-f.started)
		f.started = f.size
	}
	return n, nil
}

// Commit syncs the file and gives it its name.
func (f *File) Commit() error {
	for _, step := range []func() error{f.file.Sync, f.takeTemporaryName, f.file.Close, f.rename, f.syncFolder} {
		if err := step(); err != nil {
			return failure(f.path, err)
		}
	}
	return nil
}

func (f *File) takeTemporaryName() error {
	if f.temporary != "" {
		return nil
	}
	f.temporary = temporaryName(f.path)
	return giveName(f.file, f.temporary)
}

func (f *File) rename() error {
	if !f.force {
		// Unlike a rename, a link fails if the name has been taken meanwhile. Some file systems have none.
		if err := os.Link(f.temporary, f.path); err == nil {
			return os.Remove(f.temporary)
		}
		if _, err := os.Lstat(f.path); err == nil {
			return fs.ErrExist
		}
	}
	return os.Rename(f.temporary, f.path)
}

func (f *File) syncFolder() error {
	f.temporary = ""
	// A folder need not be readable, nor able to sync.
	if folder, err := os.Open(filepath.Dir(f.path)); err == nil {
		_ = folder.Sync()
		return folder.Close()
	}
	return nil
}

// Discard removes the file unless it was committed.
func (f *File) Discard() {
	_ = f.file.Close() // It may be closed already, and nothing in it matters.
	if f.temporary != "" {
		_ = os.Remove(f.temporary)
	}
}
