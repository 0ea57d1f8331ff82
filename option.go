package pgsift

import (
	"log/slog"
	"time"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Option changes what [Open] does. Its zero value changes nothing.
type Option struct{ apply func(*image.Options) error }

func option(apply func(*image.Options)) Option {
	return Option{func(o *image.Options) error {
		apply(o)
		return nil
	}}
}

func applyOptions(options []Option) (image.Options, error) {
	chosen := image.Options{TablespaceMapping: map[string]string{}, Warn: logWarning}
	for _, o := range options {
		if o.apply != nil {
			if err := o.apply(&chosen); err != nil {
				return chosen, err
			}
		}
	}
	return chosen, nil
}

func logWarning(warning *sqlstate.Error) {
	attributes := []any{slog.String("sqlstate", string(warning.Code))}
	if warning.Detail != "" {
		attributes = append(attributes, slog.String("detail", optionname.InGo(warning.Detail)))
	}
	if warning.Hint != "" {
		attributes = append(attributes, slog.String("hint", optionname.InGo(warning.Hint)))
	}
	slog.Warn("pgsift: "+warning.Message, attributes...)
}

// WithWALArchive replays the WAL segments in a folder on top of the cluster, to their
// end unless [AtMoment], [AtTime], [AtLSN] or [BeforeXID] says otherwise. It may be given several times.
func WithWALArchive(dir string) Option {
	return option(func(o *image.Options) { o.Archives = append(o.Archives, dir) })
}

func target(at moment.Moment, err error) Option {
	return Option{func(o *image.Options) error {
		switch {
		case err != nil || !at.IsSet():
			return sqlstate.Errorf(sqlstate.InvalidParameterValue, "the moment to show is zero or not valid").
				WithHint(moment.Spellings)
		case o.Target.IsSet():
			return sqlstate.Errorf(sqlstate.InvalidParameterValue, "only one of AtMoment, AtTime, AtLSN and BeforeXID may be given")
		}
		o.Target = at
		return nil
	}}
}

// AtMoment shows the data at a moment that is spelled as for --until: a time, an LSN,
// "before:XID", "after:XID", "point:NAME" for a restore point, or "end".
func AtMoment(text string) Option { return target(moment.Parse(text)) }

// AtTime shows the data with the transactions that had ended by a time.
func AtTime(t time.Time) Option {
	if t.IsZero() {
		return target(moment.Moment{}, nil)
	}
	return target(moment.Moment{Time: t.UTC().Format("2006-01-02 15:04:05.999999Z07")}, nil)
}

// AtLSN shows the data as of a position in the WAL, such as "0/16B3748", as recovery_target_lsn does.
func AtLSN(lsn string) Option { return target(moment.ParseLSN(lsn)) }

// BeforeXID shows the data as it was just before a transaction ended.
func BeforeXID(xid uint32) Option { return target(moment.Moment{BeforeXID: xid}, nil) }

// WithTablespace reads the tablespace whose link names the path old from dir instead.
func WithTablespace(old, dir string) Option {
	return option(func(o *image.Options) { o.TablespaceMapping[old] = dir })
}

// WithConfigFile takes the server's settings, such as TimeZone, from a file in place of its postgresql.conf.
// A base backup lacks that where it is kept outside the data directory, as on Debian.
func WithConfigFile(path string) Option {
	return Option{func(o *image.Options) (err error) {
		o.Config, err = source.ReadConfigFile(path)
		return err
	}}
}

// WithMemoryLimit caps the memory of the replay and of all queries together, at 1 MB
// or more. The default is half of the machine's or the cgroup's.
func WithMemoryLimit(bytes int64) Option {
	return Option{func(o *image.Options) error {
		if bytes < guc.MinMemoryLimit {
			return sqlstate.Errorf(sqlstate.InvalidParameterValue, "a memory limit of %d bytes is below 1 MB", bytes).
				WithHint("Give it in bytes, such as 512 << 20.")
		}
		o.MemoryLimit = bytes
		return nil
	}}
}

// WithStanza chooses among the stanzas or servers of a repository. If the path is "", the
// repository is the one that has that stanza in a backup tool's configuration on this host.
func WithStanza(name string) Option { return option(func(o *image.Options) { o.Stanza = name }) }

// WithBackup reads one backup of a repository, in place of the newest that reaches the moment.
func WithBackup(label string) Option { return option(func(o *image.Options) { o.Backup = label }) }

// WithTimeline follows one timeline, in place of the newest.
func WithTimeline(timeline uint32) Option {
	return option(func(o *image.Options) { o.Timeline = timeline })
}

// WithRepoConfig takes a repository's keys, and its place if the path is "", from a backup tool's own configuration file.
func WithRepoConfig(file string) Option {
	return option(func(o *image.Options) { o.RepositoryConfig = file })
}

// WithCacheSize caps the cache, in bytes. The default fits the free space.
func WithCacheSize(bytes int64) Option { return option(func(o *image.Options) { o.CacheSize = bytes }) }

// WithTempDir sets the folder for what outgrows memory. The default is the system's.
func WithTempDir(dir string) Option { return option(func(o *image.Options) { o.TempDir = dir }) }

// WithCacheDir sets the folder that keeps what is unpacked from a compressed backup.
// Opening one deletes from it what was unpacked from others and has not been used for a week.
func WithCacheDir(dir string) Option { return option(func(o *image.Options) { o.CacheDir = dir }) }

// WithWarnings gives warn the doubts that stop neither Open nor a statement, which otherwise go to the
// default logger of [log/slog]. It may be called from several goroutines at once, and must not use the cluster.
func WithWarnings(warn func(*Error)) Option {
	if warn == nil {
		return Option{}
	}
	return option(func(o *image.Options) { o.Warn = func(w *sqlstate.Error) { warn(reportOf(w)) } })
}
