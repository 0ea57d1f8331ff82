// Package image opens whatever holds a cluster: a data directory that was stopped,
// crashed or copied, a base backup in either format, or a backup tool's repository, at any moment that its WAL reaches.
package image

import (
	"context"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/fetched"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Options adjusts Open. Any field may be left out.
type Options struct {
	// Context stops every fetch when it ends, then and later.
	Context context.Context
	// Stanza and Backup choose within a repository. RepositoryConfig is a backup tool's own configuration file.
	Stanza, Backup, RepositoryConfig string
	// Timeline is the one to follow, or 0 for the newest.
	Timeline uint32
	// CacheSize caps the cache, in bytes. 0 fits the free space.
	CacheSize int64
	// TablespaceMapping gives, for a path that a link in pg_tblspc names, where its files are now.
	TablespaceMapping map[string]string
	// Archives are folders of WAL segments.
	Archives []string
	// Target is the moment that Open shows.
	Target moment.Moment
	// CacheDir keeps what is unpacked from compressed backups. TempDir takes what outgrows memory.
	CacheDir, TempDir string
	// Uncached neither reads nor fills the cache, so that every answer comes from what is stored now.
	Uncached bool
	// MemoryLimit is the process's cap in bytes, of which a replay takes a share. Open reads 0 as the default.
	MemoryLimit int64
	// Config stands in for the cluster's postgresql.conf. TimeZone and DateStyle override it, for reading and printing moments.
	Config              *source.ConfigFile
	TimeZone, DateStyle string
	// Live also takes a running server's own directory, whose WAL and catalogs are then copied aside. Its
	// tables are not, so only a reader of Place.WAL may ask for that.
	Live bool
	// Salvage goes on past damage, and reports each loss.
	Salvage bool

	// Warn receives doubts that do not stop the work, and Notice where a backup is unpacked and what moment a replay reached.
	Warn   func(*sqlstate.Error)
	Notice func(string)
	// Progress follows slow work, in bytes. total is 0 if it is not known, and the last
	// call for a task has done equal to total. Like Warn, it may be called after Open returns.
	Progress func(task string, done, total int64)

	// demand is shared by all that is opened with one set of options.
	demand *fetched.Demand
	cuts   *cuts
}

func (o Options) withDefaults() Options {
	if o.Context == nil {
		o.Context = context.Background()
	}
	if o.demand == nil {
		o.demand = fetched.NewDemand(o.Context)
	}
	if o.cuts == nil {
		o.cuts = new(cuts)
	}
	if o.Warn == nil {
		o.Warn = func(*sqlstate.Error) {}
	}
	if o.Notice == nil {
		o.Notice = func(string) {}
	}
	if o.Progress == nil {
		o.Progress = func(string, int64, int64) {}
	}
	return o
}

// Open returns the cluster in a folder, a tar file or a repository, with its WAL replayed if that is needed or asked for.
// The path may be a URL, or "" for the repository that the options' stanza or configuration file leads to.
func Open(path string, options Options) (source.Source, error) {
	place, err := OpenPlace(path, options)
	if err != nil {
		return nil, err
	}
	return place.Only(options.Target)
}
