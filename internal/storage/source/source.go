// Package source is the only way to a cluster's bytes. A Source is one
// consistent image that never changes, and that nothing here can write to.
package source

import (
	"errors"
	"io/fs"
	"strconv"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/version"
)

// Source is an image of a cluster. It is safe for many goroutines. Names are
// relative to the data directory, and all bytes live until Close.
type Source interface {
	Files
	Control() *control.File
	// Relation returns the pages of one fork. Repeated calls return the same Relation.
	Relation(Locator) (*Relation, error)
	// RelationSize returns the bytes in one fork, without mapping it.
	RelationSize(Locator) (int64, error)
}

// Files is a tree of files that a Source is made from. Its errors are ready to
// show, and IsMissing recognises those about a file that does not exist.
type Files interface {
	// Path returns a name as the user should see it.
	Path(name string) string
	ReadDir(name string) ([]string, error)
	ReadFile(name string) ([]byte, error)
	Size(name string) (int64, error)
	// Map returns a file's bytes without reading them. Touch them only under Guard.
	Map(name string) ([]byte, error)
	// MappedAt returns the name of the file that Map placed at an address, or "".
	MappedAt(address uintptr) string
	// ReadAhead starts to bring part of a mapped file in from the disk.
	ReadAhead(mapped []byte)
	// Release frees the page tables of what Map returned for a name, which stays valid.
	Release(name string, mapped []byte)
	// DiskWaits returns a count that rises when mapped bytes had to come from the disk.
	DiskWaits() int64
	// CheckUnchanged fails if a server has used the files since they were opened.
	CheckUnchanged() error
	Close() error
}

// RestoreHint is the next step for a file that is lost or damaged.
const RestoreHint = "Copy the file again from the original or from another backup of the same moment. Data in other files can still be read."

// FileError turns a failure to read a file into an error with the next step.
func FileError(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return sqlstate.Errorf(sqlstate.UndefinedFile, "file %q is missing", path).WithHint(RestoreHint)
	case errors.Is(err, fs.ErrPermission):
		return sqlstate.Errorf(sqlstate.InsufficientPrivilege, "permission denied for %q", path).
			WithHint("Run pgsift as the owner of the files (often: sudo -u postgres pgsift ...), or get read access to them.")
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return sqlstate.Errorf(sqlstate.IOError, "could not read %q: %v", path, err).
		WithHint("Check the disk or mount that holds it.")
}

// IsMissing reports whether err says that a file does not exist.
func IsMissing(err error) bool { return sqlstate.Is(err, sqlstate.UndefinedFile) }

// InFile says in which file a decoder found damage. Other errors pass through.
func InFile(files Files, name string, err error) error {
	if !sqlstate.Is(err, sqlstate.DataCorrupted) {
		return err
	}
	return sqlstate.Corrupt("damaged file %q: %v", files.Path(name), err).WithHint(RestoreHint)
}

// Owned adds to an error about a file what that belongs to, unless the error has a detail already.
func Owned(err error, owner string) error {
	if cause := sqlstate.From(err); cause.Detail == "" {
		return cause.WithDetail("It belongs to %s.", owner)
	}
	return err
}

// stopped is a cleanly stopped cluster, whose files are whole as they are.
type stopped struct {
	Files
	control *control.File

	mu        sync.Mutex
	relations map[Locator]*Relation
}

// New returns the Source of a cleanly stopped cluster, and refuses any other.
// The Source owns files if New succeeds.
func New(files Files) (Source, error) {
	major, err := files.ReadFile("PG_VERSION")
	if err != nil {
		return nil, err
	}
	release, err := version.ByMajor(strings.TrimSpace(string(major)))
	if err != nil {
		return nil, InFile(files, "PG_VERSION", err)
	}
	data, err := files.ReadFile(control.Path)
	if err != nil {
		return nil, err
	}
	file, err := control.Decode(data, release)
	if err != nil {
		return nil, InFile(files, control.Path, err)
	}
	if err := checkWhole(files, file); err != nil {
		return nil, err
	}
	return &stopped{Files: files, control: file, relations: map[Locator]*Relation{}}, nil
}

func checkWhole(files Files, file *control.File) error {
	var reason string
	switch _, err := files.Size("backup_label"); {
	case err == nil:
		reason = "It has a backup_label, so it was copied from a running server."
	case !IsMissing(err):
		return err
	case file.State != control.ShutDown:
		reason = "Its state is " + strconv.Quote(file.State.String()) +
			": it crashed, is a standby, was copied while running, or is running on another host or in a container."
	default:
		return nil
	}
	return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState,
		"the cluster in %q needs recovery: its files are not whole until its WAL is replayed", files.Path("")).
		WithDetail("%s", reason).
		WithHint("Copy the directory, start PostgreSQL %d on the copy (promote it if it is a standby), "+
			"stop it with \"pg_ctl stop\", and run pgsift on the copy.", file.Release.Major)
}

func (s *stopped) Control() *control.File { return s.control }
