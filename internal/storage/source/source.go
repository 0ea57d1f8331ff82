// Package source is the only way to a cluster's bytes. A Source is one
// consistent image that never changes, and that nothing here can write to.
package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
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
	// Remains is Relation for a fork that may have lost files or their ends. What is
	// lost before its last whole page reads as zeros. Each call makes a new Relation.
	Remains(Locator) (*Relation, error)
	// Replayed reports whether WAL was replayed. Unlogged relations then read as their init fork.
	Replayed() bool
	// Salvage is nil unless the Source was opened to go on past damage.
	Salvage() *Salvage
	// Outcomes visits each transaction whose fate some WAL at hand shows, as of the Source's moment.
	Outcomes(visit func(xid uint32, committed bool)) error
	// TopLevel returns the transaction that the WAL commits a subtransaction with, or 0 if no record at hand does.
	TopLevel(xid uint32) (uint32, error)
	// Strays returns the numbers of the files in a locator's folder that may have been made in WAL that is
	// lost. The catalogs must account for each. There are none unless the WAL ends where a segment is missing.
	Strays(folder Locator) ([]uint32, error)
	// ShareMemory fits what the Source itself keeps in memory into a part of the process's limit, and returns that part.
	ShareMemory(limit int64) int64
}

// Salvage is what a Source went on past when it was opened.
type Salvage struct {
	// Losses each say what is lost, and what was assumed in its place.
	Losses []error
	// LostWAL says that the files may hold changes of which neither the WAL nor pg_xact knows.
	LostWAL bool
}

// HasLostWAL is false for nil.
func (s *Salvage) HasLostWAL() bool { return s != nil && s.LostWAL }

// Distant is a Source that fetches its bytes from a store.
type Distant interface {
	// Fetched returns what the whole process has asked of the store so far.
	Fetched() (requests, bytes int64)
}

// Interruptible is a Source whose reads may wait for a fetch or an unpacking.
type Interruptible interface {
	// Attend is for the length of a statement. Reads fail once the context of each statement that attends has ended.
	Attend(ctx context.Context) (leave func())
}

// Files is a tree of files that a Source is made from. Its errors are ready to
// show, and IsMissing recognises those about a file that does not exist.
type Files interface {
	// Path returns a name as the user should see it.
	Path(name string) string
	ReadDir(name string) ([]string, error)
	ReadFile(name string) ([]byte, error)
	Size(name string) (int64, error)
	// TablespaceLocation returns where the link of a tablespace leads, or "" if it is a folder inside pg_tblspc.
	TablespaceLocation(oid uint32) (string, error)
	// Open returns a file without reading it.
	Open(name string) (File, error)
	// CheckUnchanged fails if the files have been written to or replaced since they were opened.
	CheckUnchanged() error
	Close() error
}

const copyAgain = "Copy the file again from the original or from another backup of the same moment."

// RestoreHint is the next step for a file that is lost or damaged.
const RestoreHint = copyAgain + OthersReadable

// OthersReadable ends RestoreHint.
const OthersReadable = " Data in other files can still be read."

// SalvageHint is the next step wherever salvage can go on.
const SalvageHint = "--salvage reads what is left, and ends with status 3."

// SuggestsSalvage reports whether WithSalvageHint made an error.
func SuggestsSalvage(err error) bool {
	return err != nil && strings.Contains(sqlstate.From(err).Hint, SalvageHint)
}

// WithSalvageHint adds SalvageHint to an error about damage that other data cannot be found past, and takes back RestoreHint's comfort.
func WithSalvageHint(err error) error {
	cause, ok := errors.AsType[*sqlstate.Error](err)
	if !ok || strings.Contains(cause.Hint, "--salvage") {
		return err
	}
	return cause.WithHint("%s", strings.TrimSpace(strings.TrimSuffix(cause.Hint, OthersReadable)+" "+SalvageHint))
}

// IsDamage reports whether an error is about stored bytes that are wrong, missing
// or unreadable, rather than about the statement, memory or permissions.
func IsDamage(err error) bool {
	return sqlstate.Is(err, sqlstate.DataCorrupted) || sqlstate.Is(err, sqlstate.UndefinedFile) || sqlstate.Is(err, sqlstate.IOError)
}

// Assuming returns the loss for some damage, with what is taken to be so instead.
func Assuming(damage error, format string, args ...any) error {
	return sqlstate.Errorf(sqlstate.From(damage).Code, "%v; %s", damage, fmt.Sprintf(format, args...))
}

// SnapshotHint is the next step for a directory that a server is using.
const SnapshotHint = "Stop the server, or take a snapshot and read that: run \"pg_basebackup -D COPY\" " +
	"(or take a file-system snapshot), and give pgsift the copy."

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
	if cause := sqlstate.From(err); cause.Detail == "" && !IsStale(err) {
		return cause.WithDetail("It belongs to %s.", owner)
	}
	return err
}

// staleError is a report for the user that IsStale recognises.
type staleError struct{ report *sqlstate.Error }

func (e staleError) Error() string { return e.report.Message }
func (e staleError) Unwrap() error { return e.report }

// Stale returns the error for a file whose changes in the WAL cannot be replayed.
func Stale(path string) error {
	return staleError{sqlstate.Unsupported("replaying the WAL of the index in %q", path).
		WithHint("Its table can still be read.")}
}

// IsStale reports whether err says that an index is unusable, because it is older than its table.
func IsStale(err error) bool {
	_, stale := errors.AsType[staleError](err)
	return stale
}
