package overlay

import (
	"sync"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// Past gives pages at any position in all the WAL that is at hand, whether the files are older or newer.
// It makes none of the checks that a moment to query needs, but what it cannot vouch for is out of reach.
// It is safe for many goroutines, each under source.Guard.
type Past struct {
	Index *walindex.Index
	// The files have all that came before Redo, and nothing from Consistent on. That is walindex.Forever if the WAL does not get so far.
	Redo, Consistent walrecord.LSN
	// IsCutShort says that there may be more WAL, which was not asked for.
	IsCutShort bool

	base *Base
	// stored has the *source.Relation of each main fork that has been opened, by file.
	stored sync.Map
}

// Past indexes the WAL at least as far as a target and as the files are consistent or, with no target, all of it.
func (b *Base) Past(until Target) (*Past, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.past != nil {
		return b.past, nil
	}
	if err := b.log.CheckArchives(); err != nil {
		return nil, err
	}
	var isMet, isCutShort bool
	hasEnded := b.start.backup == 0
	x, err := b.store.All(func(x *walindex.Index, from walrecord.LSN) (bool, error) {
		if !until.isSet() || b.start.crashed {
			return false, nil
		}
		stop, err := until.Find(x, from)
		end, _ := b.start.findBackupEnd(x, from) // That cannot fail, since the index has decoded its events.
		isMet, hasEnded = isMet || stop != 0, hasEnded || end != 0
		isCutShort = isMet && hasEnded && x.To > max(b.start.checkpoint, b.start.minimum)
		return isCutShort, err
	})
	switch {
	case err != nil:
		return nil, err
	case x.To == 0 && x.End.IsLoss():
		return nil, x.End.Refusal()
	case x.To == 0:
		return nil, refuse("there is no WAL to read for %q", b.files.Path("")).WithHint("Give " + optionname.WALArchive + " the server's archive, or a copy of its pg_wal.")
	}
	t := &Past{Index: x, Redo: b.start.redo, IsCutShort: isCutShort, base: b}
	if err := source.Guard(t.findConsistent); err != nil {
		return nil, err
	}
	if !isCutShort {
		b.past = t
	}
	return t, nil
}

func (t *Past) findConsistent() (err error) {
	start, log := t.base.start, t.base.log
	t.Consistent = max(start.checkpoint, start.minimum)
	switch {
	case start.crashed && !log.HasArchives():
		t.Consistent = max(t.Consistent, t.Index.To)
	case start.crashed:
		_, t.Consistent, err = start.Reach(log)
	case start.backup != 0:
		var end walrecord.LSN
		end, err = start.findBackupEnd(t.Index, t.Redo)
		if end == 0 {
			end = walindex.Forever
		}
		t.Consistent = max(t.Consistent, end)
	}
	return err
}

func (s *Start) findBackupEnd(x *walindex.Index, from walrecord.LSN) (walrecord.LSN, error) {
	return findEvent(x, from, func(r *walrecord.Record) (bool, error) { return s.isEndedBy(r), nil })
}

// Control returns pg_control as it is stored.
func (t *Past) Control() *control.File { return t.base.start.control }

// outOfReach has a code of its own, which survives the layers that add to an error.
func outOfReach(format string, args ...any) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.SnapshotTooOld, format, args...)
}

// IsOutOfReach reports whether err says that neither the files nor the WAL have something as it was then.
func IsOutOfReach(err error) bool { return sqlstate.Is(err, sqlstate.SnapshotTooOld) }

const earlierHint = "Give " + optionname.Source + " a backup from before then, or give more of the WAL to " + optionname.WALArchive + "."

func unreachable(file walrecord.File, block uint32, at walrecord.LSN, reason string) error {
	return outOfReach("block %d of file %s cannot be had as it was at %s: %s", block, file, at, reason).WithHint(earlierHint)
}

// Page writes to p a page of a main fork, as the records before a position leave it. One that did not exist is zeros.
func (t *Past) Page(p *page.Page, file walrecord.File, block uint32, before walrecord.LSN) error {
	f := t.Index.Fork(file, walrecord.MainFork)
	whole := f.At(before)
	if image := whole.LastImage(block); image != 0 && !t.Index.HasGap(image, before) {
		return whole.Replay(p, block, image, nil)
	}
	fail := func(reason string) error { return unreachable(file, block, before, reason) }
	if t.Index.HasGap(t.Redo, before) {
		return fail("the WAL since the files were copied has a gap, and no image of it follows")
	}
	since := f.Between(t.Redo, before)
	*p = page.Page{}
	if since.IsOld && block < since.Kept {
		stored, reason, err := t.storedPage(f, since.Origin, block, before, whole.Created)
		switch {
		case err != nil:
			return err
		case reason != "":
			return fail(reason)
		// A page that was being written while it was copied may be half of each version.
		case walrecord.LSN(stored.LSN()) > before || f.Touches(block, max(before, t.Redo), t.Consistent):
			return fail("the files have a later version, and the WAL has no earlier image")
		case stored.IsNew() && before < t.Redo && (whole.Touches(block) || t.Index.HasGap(before, t.Redo)):
			return fail("the files no longer have it, and the WAL has no image of it")
		}
		*p = *stored
	}
	return since.Replay(p, block, t.Redo, nil)
}

// blank stands for a page that was never written.
var blank page.Page

// storedPage returns a page of the files if it is a version of the one at a position, and otherwise the reason why it is not.
func (t *Past) storedPage(f *walindex.Fork, origin walrecord.File, block uint32, at walrecord.LSN, isNew bool) (p *page.Page, reason string, err error) {
	switch later := f.Between(at, t.Consistent); {
	case !later.IsOld:
		return nil, "the file was dropped before the copy was made, and the WAL has no image of it", nil
	case block >= later.Kept:
		return nil, "the file was truncated before the copy was made, and the WAL has no image of it", nil
	}
	pages, err := t.storedFork(origin)
	switch {
	case source.IsMissing(err) && !isNew:
		return nil, "the file is missing, and the WAL has no image of it", nil
	case source.IsMissing(err) || err == nil && block >= pages.Blocks():
		return &blank, "", nil
	case err == nil:
		p, err = pages.Stored(block)
	}
	if sqlstate.Is(err, sqlstate.DataCorrupted) {
		return nil, err.Error(), nil
	}
	return p, "", err
}

func (t *Past) storedFork(file walrecord.File) (*source.Relation, error) {
	if known, found := t.stored.Load(file); found {
		return known.(*source.Relation), nil
	}
	files, cluster := t.base.files, t.Control()
	segments, err := source.SurveySegments(files, cluster.Release, locatorOf(file, source.MainFork), source.SegmentsCheckedPastEnd)
	if err != nil {
		return nil, err
	}
	pages, err := segments.Open(files, source.Rules{Checksums: cluster.Checksums})
	if err != nil {
		return nil, err
	}
	known, _ := t.stored.LoadOrStore(file, pages)
	return known.(*source.Relation), nil
}

// PageFrom is Page or, if that is out of reach, the earliest later version that is not. It returns the position that the page is as of.
func (t *Past) PageFrom(p *page.Page, file walrecord.File, block uint32, at walrecord.LSN) (walrecord.LSN, error) {
	failure := t.Page(p, file, block, at)
	if !IsOutOfReach(failure) {
		return at, failure
	}
	f := t.Index.Fork(file, walrecord.MainFork)
	// Whatever comes first is the earliest: an image, or the files' own version.
	next := walindex.Forever
	if at < t.Redo {
		stored, reason, err := t.storedPage(f, file, block, at, false)
		if err != nil {
			return 0, err
		}
		if reason == "" && walrecord.LSN(stored.LSN()) > at && !f.Touches(block, t.Redo, t.Consistent) {
			next = walrecord.LSN(stored.LSN())
		}
	}
	for c := range f.Changes(block, at, next) {
		if !c.Replaces() {
			continue
		}
		if later := f.Between(at, c.At); !later.IsOld || block >= later.Kept {
			return 0, failure
		}
		_, end, err := t.Index.FirstFrom(c.At)
		if err != nil {
			return 0, err
		}
		next = end
		break
	}
	if next == walindex.Forever {
		return 0, failure
	}
	return next, t.Page(p, file, block, next)
}
