// Package verify proves that a directory, a backup or a whole repository can be restored, without restoring it.
//
// Each backup is held to its tool's checksums, and its WAL is read to the end. Then the cluster that it restores to is
// read in full: the newest backup's at the end of the WAL, and the others' as soon as they are consistent.
//
// A table is read once. That pass checks its pages and values, puts the rows that indexes must have into a TID store, and adds
// up, for each index and each run of 64 blocks, a hash of every (key, row). One pass over each index takes its entries'
// hashes off again. Only a run whose sum is not zero is read a second time, to name the rows. So nothing is sorted or
// probed, and a table that is too large for the store's share of memory is taken in rounds.
//
// If a run has the rows r1 and r2, and its index has only r1, the run's sum is left at the hash of r2.
package verify

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/manifest"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Options adjusts Run. Every field must be given, but Quick and Database.
type Options struct {
	// Quick reads only catalogs, manifests and the WAL's headers.
	Quick bool
	// Database, unless it is "", is the only one whose tables are read.
	Database string
	Workers  int
	// NewEngine makes one that owns a source, if it succeeds.
	NewEngine func(source.Source) (*conn.Engine, error)
	// Progress is as for image.Options, and is called from several goroutines.
	Progress func(task string, done, total int64)
}

// run is one verification.
type run struct {
	Options
	*tally
	ctx    context.Context
	place  *image.Place
	walked map[image.Line]bool
}

// Run checks every backup of a place, which should be Uncached. It fails only if it cannot list them, or is cancelled.
func Run(ctx context.Context, place *image.Place, options Options) (*Report, error) {
	backups, err := place.Backups()
	if err != nil {
		return nil, err
	}
	r := &run{Options: options, tally: newTally(), ctx: ctx, place: place, walked: map[image.Line]bool{}}
	newest := -1
	for i, b := range backups {
		if b.Unusable == "" {
			newest = i
		}
	}
	for i, b := range backups {
		r.checkBackup(b, i == newest)
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
	}
	return r.report(options.Quick), nil
}

// Unopened returns the Report for a place that could not be opened, or nil if the error does not show damage.
func Unopened(err error, isQuick bool) *Report {
	if !sqlstate.Is(err, sqlstate.DataCorrupted) && !source.SuggestsSalvage(err) {
		return nil
	}
	t := newTally()
	t.find(&Finding{Subject: Subject{Object: wholeCluster}, Cause: messageOf(err), Readable: readableBySalvage})
	return t.report(isQuick)
}

const (
	wholeCluster = "the cluster"
	storedFiles  = "the backup's files"
	theWAL       = "the WAL"
)

// note records an error, unless it is nil: as a finding if it shows damage, and else as a failure to check. It reports whether there was one.
func (r *run) note(s Subject, readable string, err error) bool {
	switch {
	case err == nil:
		return false
	case r.place.IsDamage(err):
		r.find(&Finding{Subject: s, Cause: messageOf(err), Readable: readable})
	default:
		r.skip(Unchecked{Subject: s, What: "all of it", Reason: messageOf(err), Failed: true})
	}
	return true
}

func (r *run) checkBackup(b repository.Backup, isNewest bool) {
	subject := func(object string) Subject { return Subject{Backup: b.Label, Object: object} }
	if b.MayBeSound {
		r.skip(Unchecked{Subject: subject("the backup"), What: "all of it", Reason: b.Unusable, Failed: !b.Ended.IsZero()})
		return
	} else if b.Unusable != "" {
		r.find(&Finding{Subject: subject("the backup"), Cause: b.Unusable, Readable: readableOthers})
		return
	}
	c, err := r.place.OpenCopy(b)
	if r.note(subject(wholeCluster), readableOthers, err) {
		return
	}
	defer func() { r.note(subject(storedFiles), readableOthers, c.Close()) }()
	r.count(func(c *Counts) { c.Backups++ })
	r.auditFiles(c, subject(storedFiles))
	broken := func(err error) { r.note(subject(theWAL), readableBeforeGap, err) }
	isUnbroken, err := c.AuditWAL(image.WALAudit{HeadersOnly: r.Quick, Walked: r.walked, Broken: broken})
	r.note(subject(theWAL), readableBySalvage, err)
	open := c.Earliest
	if isNewest && isUnbroken && !r.Quick {
		open = c.Latest
	}
	src, err := open()
	if r.note(subject(wholeCluster), readableBySalvage, err) {
		return
	}
	engine, err := r.NewEngine(src)
	if err != nil {
		r.note(subject(wholeCluster), readableBySalvage, errors.Join(err, src.Close()))
		return
	}
	r.checkCluster(b.Label, engine)
	// What was read of files that have changed since proves nothing, either way.
	if err := src.CheckUnchanged(); err != nil {
		r.forget(b.Label)
		r.skip(Unchecked{Subject: subject(wholeCluster), What: "all of it", Reason: messageOf(err), Failed: true})
	}
	r.note(subject(wholeCluster), readableBySalvage, engine.Close())
}

func (t *tally) forget(backup string) {
	for subject := range t.findings {
		if subject.Backup == backup {
			delete(t.findings, subject)
		}
	}
}

// task names a step for Progress.
func task(step, backup string) string {
	if backup == "" {
		return step
	}
	return fmt.Sprintf("%s of %s", step, backup)
}

func (r *run) auditFiles(c *image.Copy, subject Subject) {
	name := task("checking the files", subject.Backup)
	defer r.Progress(name, 0, 0)
	var done atomic.Int64
	unproven, err := c.AuditFiles(manifest.Audit{SizesOnly: r.Quick, Checked: func(_ string, bytes int64, failure error) error {
		r.count(func(c *Counts) { c.Files++ })
		r.Progress(name, done.Add(bytes)+1, 0)
		if failure != nil && !r.place.IsDamage(failure) {
			return failure
		}
		r.note(subject, readableOtherwise, failure)
		return context.Cause(r.ctx)
	}})
	r.note(subject, readableOtherwise, err)
	if unproven != "" {
		r.skip(Unchecked{Subject: subject, What: "the tool's checksums", Reason: unproven})
	}
}
