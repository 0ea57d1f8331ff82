package image

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/repository/basebackup"
	"github.com/pgsift/pgsift/internal/storage/repository/reach"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// Survey lists the backups at a place that Open takes, and the moments that they reach.
// If only the WAL cannot be read, there is a report of the backups as well as an error.
func Survey(path string, options Options) (*reach.Report, error) {
	options = options.withDefaults()
	c, r, err := locate(path, options)
	if err != nil {
		return nil, err
	}
	if c != nil {
		report, err := c.survey(options)
		return report, errors.Join(err, c.close())
	}
	report, err := r.survey()
	return report, errors.Join(err, r.Close())
}

// survey is for a local copy, whose WAL says when it is consistent.
func (c *cluster) survey(options Options) (report *reach.Report, err error) {
	start, log, err := c.openLog()
	if err != nil {
		return nil, err
	}
	redo, first, err := start.Reach(log)
	if err := cmp.Or(log.CheckArchives(), err); err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(c.path)
	if err != nil {
		return nil, source.FileError(c.path, err)
	}
	b := repository.Backup{Label: filepath.Base(absolute), Kind: repository.Full, SystemID: c.control.SystemID, Timeline: log.TimelineAt(redo + 1), Start: redo}
	if first == math.MaxUint64 {
		b.Unusable = "it lacks the WAL that makes it consistent; give that with " + optionname.WALArchive
		return reach.New(absolute, []repository.Backup{b}), nil
	}
	b.Stop = first
	if b.Began, b.Ended, err = timesBetween(log, redo, first); err != nil {
		return nil, err
	}
	backups := []repository.Backup{b}
	report = reach.New(absolute, backups)
	always := func(repository.Backup, uint32) bool { return true }
	return report, report.Add(reach.Cluster{Backups: backups, Log: log, HaveOwnWAL: true, Followed: log.Timeline(), Leads: always, Warn: options.Warn})
}

// timesBetween returns the first and last times that the checkpoints and commits between two positions have.
func timesBetween(log *wal.Log, from, to walrecord.LSN) (first, last time.Time, err error) {
	_, err = log.WalkBetween(from, to+1, func(r *walrecord.Record) error {
		moment, err := timeOf(r)
		if r.Start >= from && moment.After(last) {
			first, last = cmp.Or(first, moment), moment
		}
		return err
	}, func(wal.Gap) {})
	return first, last, err
}

func timeOf(r *walrecord.Record) (time.Time, error) {
	switch {
	case r.Kind == walrecord.OnlineCheckpoint || r.Kind == walrecord.ShutdownCheckpoint:
		checkpoint, err := r.Checkpoint()
		return checkpoint.Time, err
	case r.Kind.EndsTransaction():
		end, err := r.TransactionEnd()
		return end.Time, err
	}
	return time.Time{}, nil
}

func (r *Repository) survey() (*reach.Report, error) {
	backups, err := r.Backups(r.options.Context)
	// A format names a broken backup, so that no older one answers in its place. Here it is only listed.
	isBroken := func(b repository.Backup) bool { return b.Label == r.Label && b.Unusable != "" }
	if err == nil && r.Label != "" && !slices.ContainsFunc(backups, isBroken) {
		backups, err = r.usable()
	}
	if err != nil {
		return nil, err
	}
	report := reach.New(r.Describe(), backups)
	clusters := map[uint64][]repository.Backup{}
	for _, b := range backups {
		if b.Unusable == "" {
			clusters[b.SystemID] = append(clusters[b.SystemID], b)
		}
	}
	for _, b := range slices.Backward(report.Backups) {
		if cluster := clusters[b.SystemID]; cluster != nil {
			err = cmp.Or(err, r.surveyCluster(report, cluster))
			delete(clusters, b.SystemID)
		}
	}
	return report, err
}

func (r *Repository) surveyCluster(report *reach.Report, backups []repository.Backup) (err error) {
	var archives []source.Files
	defer func() {
		for _, opened := range archives {
			err = errors.Join(err, opened.Close())
		}
	}()
	archive, err := r.Archive(r.options.Context, backups[0].Label)
	if err != nil {
		return err
	}
	if archive != nil {
		objects, err := archive.List(r.options.Context, repository.Segments{})
		if err != nil {
			return err
		}
		if len(objects) > 0 {
			archives = append(archives, r.store.walFiles(archive, objects, r.path, r.options))
		}
	}
	for _, location := range r.options.Archives {
		given, err := r.options.openArchive(location, "", r.path)
		if err != nil {
			return err
		}
		archives = append(archives, given)
	}
	log, err := wal.OpenArchives(r.path, backups[0].SystemID, archives)
	if err != nil {
		return err
	}
	if err := log.CheckArchives(); err != nil {
		return err
	}
	lines := Lines{}
	for _, files := range archives {
		histories, err := wal.Histories(files)
		if err != nil {
			return err
		}
		maps.Copy(lines, histories)
	}
	return r.addTimelines(report, reach.Cluster{Backups: backups, Log: log, HaveOwnWAL: archive == nil, Leads: lines.Leads, Warn: r.options.Warn}, lines)
}

func (r *Repository) addTimelines(report *reach.Report, c reach.Cluster, lines Lines) error {
	c.Followed = cmp.Or(r.options.Timeline, lines.Newest(c.Backups))
	if !slices.ContainsFunc(c.Backups, func(b repository.Backup) bool { return c.Leads(b, c.Followed) }) {
		return noSuchLine(r.Describe(), c.Followed, lines, c.Backups)
	}
	c.Others = slices.Collect(maps.Keys(lines))
	for _, b := range c.Backups {
		c.Others = append(c.Others, b.Timeline)
	}
	slices.Sort(c.Others)
	slices.Reverse(c.Others)
	c.Others = slices.DeleteFunc(slices.Compact(c.Others), func(timeline uint32) bool { return timeline == 0 || timeline == c.Followed })
	if err := report.Add(c); err != nil {
		return err
	}
	// A newer timeline's history file may be missing.
	log, err := c.Log.Along(c.Followed)
	if err != nil || len(log.Stretches()) == 0 {
		return err
	}
	if unread := log.Towards(r.options.Timeline).Unread(0); unread != nil {
		c.Warn(unread)
	}
	return nil
}

// openArchive opens a --wal-archive, from a segment on or with "" all of it, for the cluster at a path.
func (o Options) openArchive(location, from, path string) (source.Files, error) {
	if !blob.IsURL(location) {
		absolute, err := filepath.Abs(location)
		if err != nil {
			return nil, source.FileError(location, err)
		}
		return datadir.Folder(absolute), nil
	}
	s, err := o.openStore(location, blob.Settings{})
	if err != nil {
		return nil, err
	}
	folder := basebackup.WALFolder(s.Store, s.key)
	objects, err := s.listWAL(folder, repository.Segments{From: from}, o)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return &closingFiles{s.walFiles(folder, objects, path, o), func() error { return s.close(o.Notice) }}, nil
}
