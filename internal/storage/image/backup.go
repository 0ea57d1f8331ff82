package image

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/fetched"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// open shows the options' target from the newest backup that reaches it. The Source owns r if it succeeds.
func (r *Repository) open() (source.Source, error) {
	backups, err := r.choose(r.options.Target)
	if err != nil {
		return nil, err
	}
	for i := 0; ; i++ {
		copied, err := r.openBackup(backups[i])
		if err != nil {
			return nil, err
		}
		src, err := copied.open(r.options)
		if err == nil {
			return r.owning(src), nil
		}
		if !overlay.IsTooEarly(err) || i == len(backups)-1 {
			return nil, err
		}
	}
}

// inRepository is a Source that closes its repository too.
type inRepository struct {
	source.Source
	repository *Repository
}

func (s inRepository) Close() error { return errors.Join(s.Source.Close(), s.repository.Close()) }

// inDistantRepository implements source.Distant.
type inDistantRepository struct{ inRepository }

func (s inDistantRepository) Fetched() (requests, bytes int64) {
	traffic := s.repository.store.traffic
	return traffic.Requests.Load(), traffic.Bytes.Load()
}

func (r *Repository) owning(src source.Source) source.Source {
	if r.store.traffic == nil {
		return inRepository{src, r}
	}
	return inDistantRepository{inRepository{src, r}}
}

// openLog returns the WAL from the last backup before the options' Since, or else from the first. The Log owns r if it succeeds.
func (r *Repository) openLog() (*wal.Log, error) {
	backups, err := r.choose(Target{Time: r.options.Since})
	if err != nil {
		return nil, err
	}
	if r.options.Since == "" {
		backups = backups[len(backups)-1:]
	}
	copied, err := r.openBackup(backups[0])
	if err != nil {
		return nil, err
	}
	files := &closingFiles{Files: copied.files}
	copied.files = files
	log, err := copied.openWholeLog(r.options)
	if err == nil {
		files.after = r.Close
	}
	return log, err
}

// closingFiles closes something more with the files.
type closingFiles struct {
	source.Files
	// after may be nil.
	after func() error
}

func (c *closingFiles) Close() error {
	err := c.Files.Close()
	if c.after != nil {
		err = errors.Join(err, c.after())
	}
	return err
}

func (r *Repository) choose(target Target) ([]repository.Backup, error) {
	backups, err := r.usable()
	if err != nil {
		return nil, err
	}
	var moment time.Time
	if target.Time != "" && len(backups) > 1 {
		if moment, err = r.parseTime(target.Time, backups[0]); err != nil {
			return nil, err
		}
	}
	return r.candidates(backups, target.LSN, moment)
}

// parseTime opens a backup only for a time that needs the cluster's zone or date order.
func (r *Repository) parseTime(text string, newest repository.Backup) (time.Time, error) {
	parse := func(files source.Files) (time.Time, error) {
		style, err := r.options.Style(files)
		if err != nil {
			return time.Time{}, err
		}
		return ParseTime(text, &style)
	}
	if moment, err := parse(source.InMemory("", nil)); err == nil {
		return moment, nil
	}
	tree, err := r.Files(r.options.Context, newest.Label)
	if err != nil {
		return time.Time{}, err
	}
	files := fetched.Backup(r.options.Context, tree, fetched.Options{Temp: TempFolder(r.path, r.options)})
	moment, err := parse(files)
	return moment, errors.Join(err, files.Close())
}

func (r *Repository) openBackup(b repository.Backup) (*cluster, error) {
	r.options.Notice(fmt.Sprintf("reading backup %s of %s", b.Label, r.Describe()))
	tree, err := r.Files(r.options.Context, b.Label)
	if err != nil {
		return nil, err
	}
	c, err := newCluster(r.path, fetched.Backup(r.options.Context, tree, r.store.fetching(r.path, r.options)))
	if err != nil {
		return nil, err
	}
	c.archive = func(from string) (source.Files, error) { return r.archiveFrom(b.Label, from) }
	return c, nil
}

// archiveFrom returns the WAL of a backup's cluster from a segment on, or nil if there is none.
func (r *Repository) archiveFrom(label, from string) (source.Files, error) {
	archive, err := r.Archive(r.options.Context, label)
	if archive == nil {
		return nil, err
	}
	objects, err := r.store.listWAL(archive, from, r.options)
	if len(objects) == 0 {
		return nil, err
	}
	return r.store.walFiles(archive, objects, r.path, r.options), nil
}

func (s *store) listWAL(archive repository.Archive, from string, options Options) ([]blob.Object, error) {
	objects, err := archive.List(options.Context, from)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(objects, func(o blob.Object) bool { return o.Name() < from && !strings.Contains(o.Name(), ".history") }), nil
}

func (s *store) walFiles(archive repository.Archive, objects []blob.Object, path string, options Options) source.Files {
	locate := func(key string) string {
		if key == "" {
			return s.URL(s.key)
		}
		return s.URL(key)
	}
	return fetched.Archive(options.Context, archive, objects, locate, s.fetching(path, options))
}
