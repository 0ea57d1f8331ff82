package image

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/fetched"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// closingFiles closes something more with the files.
type closingFiles struct {
	source.Files
	after func() error
}

// Identity implements wal.Identified.
func (c *closingFiles) Identity(name string) string { return wal.IdentityOf(c.Files, name) }

func (c *closingFiles) Close() error { return errors.Join(c.Files.Close(), c.after()) }

func (r *Repository) choose(target moment.Moment) ([]repository.Backup, error) {
	backups, err := r.usable()
	if err != nil {
		return nil, err
	}
	var at time.Time
	if target.Time != "" && len(backups) > 1 {
		if at, err = r.parseTime(target.Time, backups[0]); err != nil {
			return nil, err
		}
	}
	return r.candidates(backups, target.LSN, at)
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
	if at, err := parse(source.InMemory("", nil)); err == nil {
		return at, nil
	}
	tree, err := r.Files(r.options.Context, newest.Label)
	if err != nil {
		return time.Time{}, err
	}
	files := fetched.Backup(r.options.demand, tree, fetched.Options{Temp: TempFolder(r.path, r.options)})
	at, err := parse(files)
	return at, errors.Join(err, files.Close())
}

func (r *Repository) openBackup(b repository.Backup) (*cluster, error) {
	r.options.Notice(fmt.Sprintf("reading backup %s of %s", b.Label, r.Describe()))
	tree, err := r.Files(r.options.Context, b.Label)
	if err != nil {
		return nil, err
	}
	c, err := newCluster(r.path, fetched.Backup(r.options.demand, tree, r.store.fetching(r.path, r.options)), r.options)
	if err != nil {
		return nil, err
	}
	c.label = b.Label
	c.archive = func(from string) (source.Files, error) { return r.archiveOf(b.Label, repository.Segments{From: from}) }
	return c, nil
}

// archiveOf returns some of the WAL of a backup's cluster, or nil if there is none.
func (r *Repository) archiveOf(label string, wanted repository.Segments) (source.Files, error) {
	archive, err := r.Archive(r.options.Context, label)
	if archive == nil {
		return nil, err
	}
	objects, err := r.store.listWAL(archive, wanted, r.options)
	if len(objects) == 0 {
		return nil, err
	}
	return r.store.walFiles(archive, objects, r.path, r.options), nil
}

func (s *store) listWAL(archive repository.Archive, wanted repository.Segments, options Options) ([]blob.Object, error) {
	objects, err := archive.List(options.Context, wanted)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(objects, func(o blob.Object) bool {
		return (o.Name() < wanted.From || wanted.IsBeyond(o.Name())) && !strings.Contains(o.Name(), ".history")
	}), nil
}

func (s *store) walFiles(archive repository.Archive, objects []blob.Object, path string, options Options) source.Files {
	locate := func(key string) string {
		if key == "" {
			return s.URL(s.key)
		}
		return s.URL(key)
	}
	return fetched.Archive(options.demand, archive, objects, locate, s.fetching(path, options))
}
