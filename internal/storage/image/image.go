// Package image opens whatever holds a cluster: a data directory that was stopped,
// crashed or copied, a base backup in either format, or a backup tool's repository, at any moment that its WAL reaches.
package image

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/memctx"
)

// Target is the moment to show. At most one field may be set; with none, it is the end of the WAL.
type Target struct {
	// Time is read by ParseTime. Transactions that ended up to then count.
	Time string
	// LSN includes the first record that starts at or after it, as recovery_target_lsn does.
	LSN walrecord.LSN
	// BeforeXID stops just before that transaction ends.
	BeforeXID uint32
}

// Options adjusts Open. Any field may be left out.
type Options struct {
	// Context stops every fetch when it ends, then and later.
	Context context.Context
	// Stanza and Backup choose within a repository. RepositoryConfig is a backup tool's own configuration file.
	Stanza, Backup, RepositoryConfig string
	// Timeline is the one to follow, or 0 for the newest.
	Timeline uint32
	// Since is a time from which OpenLog must have a repository's WAL.
	Since string
	// CacheSize caps the cache, in bytes. 0 fits the free space.
	CacheSize int64
	// TablespaceMapping gives, for a path that a link in pg_tblspc names, where its files are now.
	TablespaceMapping map[string]string
	// Archives are folders of WAL segments.
	Archives []string
	Target   Target
	// CacheDir keeps what is unpacked from compressed backups. TempDir takes what outgrows memory.
	CacheDir, TempDir string
	// MemoryLimit is the process's cap in bytes, of which a replay takes a share. Open reads 0 as the default.
	MemoryLimit int64
	// Config stands in for the cluster's postgresql.conf. TimeZone and DateStyle override it, for reading and printing moments.
	Config              *source.ConfigFile
	TimeZone, DateStyle string
	// Salvage goes on past damage, and reports each loss.
	Salvage bool

	// Warn receives doubts that do not stop the work, and Notice where a backup is unpacked and what moment a replay reached.
	Warn   func(*sqlstate.Error)
	Notice func(string)
	// Progress follows slow work, in bytes. total is 0 if it is not known, and the last
	// call for a task has done equal to total. Like Warn, it may be called after Open returns.
	Progress func(task string, done, total int64)
}

func (o Options) withDefaults() Options {
	if o.Context == nil {
		o.Context = context.Background()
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
	options = options.withDefaults()
	c, r, err := locate(path, options)
	if err != nil {
		return nil, err
	}
	if c != nil {
		return c.open(options)
	}
	src, err := r.open()
	if err != nil {
		return nil, errors.Join(err, r.store.Close())
	}
	return src, nil
}

// OpenLog returns the WAL that Open would replay from, and all that is at hand before it.
func OpenLog(path string, options Options) (*wal.Log, error) {
	options = options.withDefaults()
	c, r, err := locate(path, options)
	if err != nil {
		return nil, err
	}
	if c != nil {
		return c.openWholeLog(options)
	}
	log, err := r.openLog()
	if err != nil {
		return nil, errors.Join(err, r.store.Close())
	}
	return log, nil
}

func (c *cluster) open(options Options) (source.Source, error) {
	needsReplay, err := c.needsReplay()
	if err != nil {
		return nil, errors.Join(err, c.files.Close())
	}
	if needsReplay || len(options.Archives) > 0 || options.Target != (Target{}) || options.Timeline != 0 {
		return c.replay(options)
	}
	src, err := openStopped(c.files)
	if err != nil {
		return nil, errors.Join(err, c.files.Close())
	}
	return src, nil
}

// needsReplay is also true of a stopped server's backup whose repository has the WAL that followed.
func (c *cluster) needsReplay() (bool, error) {
	reason, err := source.WhyNotWhole(c.files, c.control)
	if reason != "" || err != nil || c.archive == nil {
		return reason != "", err
	}
	later, err := c.archive(wal.SegmentName(c.control.Timeline, walrecord.LSN(c.control.Redo), c.control.WALSegmentSize))
	if later == nil {
		return false, err
	}
	return true, later.Close()
}

func (c *cluster) replay(options Options) (source.Source, error) {
	const task = "reading the WAL"
	start, log, err := c.openLog(options)
	if err != nil {
		return nil, err
	}
	style, err := options.Style(c.files)
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	target := overlay.Target{LSN: options.Target.LSN, BeforeXID: options.Target.BeforeXID}
	if options.Target.Time != "" {
		if target.Time, err = ParseTime(options.Target.Time, &style); err != nil {
			return nil, errors.Join(err, log.Close())
		}
		// The first instant of the year 1 must not pass for no target.
		target.Time = target.Time.Add(time.Nanosecond)
	}
	budget := overlay.MemoryShare(cmp.Or(options.MemoryLimit, memctx.NewPool().Stats().Limit()))
	arena, showTime := TempFolder(c.path, options).NewArena(budget), TimePrinter(style)
	replayed, err := overlay.Open(start, log, overlay.Options{
		Target:   target,
		Standby:  options.standby(c.files, c.control),
		Salvage:  options.Salvage,
		Arena:    arena,
		ShowTime: showTime,
		Progress: func(bytes int64) { options.Progress(task, bytes, 0) },
	})
	options.Progress(task, 0, 0)
	if err != nil {
		return nil, errors.Join(err, arena.Close(), log.Close())
	}
	reached := replayed.Describe(showTime)
	if options.Target.Time != "" {
		reached = "for the target " + showTime(target.Time) + ", " + reached
	}
	options.Notice(reached)
	return replayed, nil
}
