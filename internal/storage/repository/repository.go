// Package repository is what the backup tools' formats have in common. Each package below it reads one
// tool's: it lists the backups and the WAL, and maps a file's bytes to parts of objects, which it decrypts and unpacks.
//
// Absence is never assumed. Only a name that a backup does not have gives an error that source.IsMissing
// accepts. An object that the backup needs and the store lacks is Lost.
package repository

import (
	"context"
	"io"
	"os"
	"slices"
	"time"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/cache"
)

// Place is a folder or object that may be a repository, a part of one, or one backup.
type Place struct {
	Store blob.Store
	Key   string
	// Entries is the start of the folder's listing, so that a Format can see without a request that it is not its own.
	Entries []blob.Object
	// Stanza chooses among a repository's stanzas or servers. It may be "" if there is only one.
	Stanza string
	// Variable returns a setting by the name of the tool's own variable, such as
	// WALG_LIBSODIUM_KEY, from the environment or else the tool's configuration file.
	Variable func(name string) string
	// TempFile returns a private file with no name, for unpacked bytes. The caller closes it.
	TempFile func() (*os.File, error)
	// Cache keeps what was unpacked for later commands. It, Notice and Progress may be nil.
	Cache *cache.Options
	// NoteCut, unless it is nil, is told of a tar file that is damaged, which then has the files before that place. It needs no Cache.
	NoteCut  func(error)
	Notice   func(string)
	Progress func(task string, done, total int64)
}

// Has reports whether the folder has an entry.
func (p Place) Has(name string) bool {
	return slices.ContainsFunc(p.Entries, func(o blob.Object) bool { return o.Name() == name })
}

// Format returns the repository that a place is, or lies in, or nil if it is not this tool's.
// If the place is one of its backups, that one's label comes too.
type Format func(ctx context.Context, place Place) (r Repository, label string, err error)

// Repository is the backups and WAL of one stanza or server. It is safe for many goroutines.
type Repository interface {
	// Describe names the tool and the stanza, as in `pgBackRest stanza "shop"`.
	Describe() string
	// Backups returns them in any order, unfinished ones included.
	Backups(ctx context.Context) ([]Backup, error)
	// Files returns a backup as the tool would restore it.
	Files(ctx context.Context, label string) (Tree, error)
	// Archive returns the WAL of a backup's cluster, or nil if the backups have only their own.
	Archive(ctx context.Context, label string) (Archive, error)
}

// Kind is "full", "diff" or "incr".
type Kind string

// The kinds of backup. A delta is Incremental.
const (
	Full         Kind = "full"
	Differential Kind = "diff"
	Incremental  Kind = "incr"
)

// Backup is an entry in a repository's catalog. What the tool does not record is zero.
type Backup struct {
	Label string
	// Name is one that the user gave it.
	Name string
	Kind Kind
	// Parent is the label of the backup that it builds on.
	Parent   string
	SystemID uint64
	Timeline uint32
	// Start is where its replay starts. Stop is where it is consistent, or somewhat later.
	Start, Stop  walrecord.LSN
	Began, Ended time.Time
	// Size is that of the cluster, and StoredSize what this backup adds to the repository.
	Size, StoredSize int64
	// Unusable says why it cannot be read, as in "it is unfinished".
	Unusable string
	// MayBeSound says that an Unusable backup is unfinished, or of a kind that pgsift does not read, rather than damaged.
	MayBeSound bool
}

// Tree is the files of a backup, by their paths in the data directory. A tablespace's
// are under pg_tblspc/OID. It is safe for many goroutines, and has a backup_label unless the server was stopped.
type Tree interface {
	// Path returns a name as a message should show it.
	Path(name string) string
	// List returns the names of the files directly in a folder. "." is the data directory.
	List(ctx context.Context, folder string) ([]string, error)
	Open(ctx context.Context, name string) (File, error)
	// TablespaceLocation returns where the server kept a tablespace, or "".
	TablespaceLocation(oid uint32) string
	Close() error
}

// Inventory is a Tree whose tool keeps its own list of the files.
type Inventory interface {
	// Names returns the files to Prove.
	Names(ctx context.Context, sizesOnly bool) ([]string, error)
	// Prove reads all that is stored of a file or, with sizeOnly, looks that it is there. It returns the file's size.
	Prove(ctx context.Context, name string, sizeOnly bool) (int64, error)
}

// Layered is a Tree that is put together from several base backups.
type Layered interface {
	// Layers returns those as they are stored, newest first. They close with the Tree.
	Layers() []Tree
}

// File is one file of a Tree.
type File interface {
	Size() int64
	// Fetch gives put at least the bytes of some ascending, disjoint spans, and best all else of the file that it had to
	// unpack. It merges requests that lie near, and makes the others side by side. Spans and pieces
	// start on a page, and end on one or at the file's end. put may be called
	// from several goroutines, and does not keep data. It is given no byte that is still to pass a checksum.
	Fetch(ctx context.Context, spans []Span, put func(offset int64, data []byte) error) error
}

// Span is a range of a file's bytes.
type Span struct{ Offset, Length int64 }

// End returns the offset after the span.
func (s Span) End() int64 { return s.Offset + s.Length }

// Segments is a range of an archive's. The zero value is all.
type Segments struct {
	// From is the name that none sorts before.
	From string
	// Horizon, unless it is "", is the highest that the eight digits after a name's timeline may be.
	Horizon string
}

// IsBeyond reports whether a segment, or a folder that is named for how its segments start, lies past the Horizon.
func (s Segments) IsBeyond(name string) bool {
	const digits = 8
	return s.Horizon != "" && len(name) >= 2*digits && name[digits:2*digits] > s.Horizon
}

// Archive is a cluster's WAL. It is safe for many goroutines.
type Archive interface {
	// List returns every history file, and at least the wanted segments. What it costs does not grow with the others.
	// Each key's last part is a name as PostgreSQL gives it, with any suffixes.
	List(ctx context.Context, wanted Segments) ([]blob.Object, error)
	// Read returns what List found, decrypted. It may still be compressed, in a way that package compressed reads.
	Read(ctx context.Context, object blob.Object) (io.ReadCloser, error)
}

// Plain is an Archive that may lie in the clear. Only then may anything that was worked out from it be kept on disk.
type Plain interface {
	// IsPlain is false from the moment that Read has decrypted anything, if not before.
	IsPlain() bool
}

// Configured is a repository that a tool's own configuration names.
type Configured struct {
	// Location is a path or a URL, as -D takes it.
	Location, Stanza string
	Settings         blob.Settings
	// Variables has the file's settings by the names of the tool's variables.
	Variables map[string]string
}

// Configuration reads a tool's own file, or with "" looks in the tool's usual places and variables.
// It returns nil if the file is not this tool's, or if nothing there has the stanza.
type Configuration func(file, stanza string, getenv func(name string) string) (*Configured, error)

// Lost turns the absence of an object that a backup needs into an error that passes for nothing else.
func Lost(err error) error {
	if !blob.IsMissing(err) {
		return err
	}
	return sqlstate.Errorf(sqlstate.IOError, "the backup is not whole: %v", err).WithHint(lostHint)
}

const lostHint = `It may have expired while it was being read. List the others with "pgsift backups", and choose one with ` + optionname.Backup + `.`

// IsLost reports whether Lost made an error.
func IsLost(err error) bool { return err != nil && sqlstate.From(err).Hint == lostHint }
