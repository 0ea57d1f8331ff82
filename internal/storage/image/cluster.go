package image

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/internal/storage/walindex"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/memctx"
)

// cluster is one copy's files, with what all the moments that start from it share. It is safe for many goroutines.
type cluster struct {
	path string
	// label is "" unless the copy is a repository's.
	label   string
	options Options
	files   source.Files
	control *control.File
	// salvage is nil unless the options ask for it. It has what was assumed in opening the files.
	salvage *source.Salvage
	// archive, unless it is nil, opens the WAL that a repository keeps beside the copy, from a segment on. It gives nil if there is none.
	archive    func(from string) (source.Files, error)
	isInMemory bool

	mu sync.Mutex
	// These are nil until they are needed. The log then owns the files.
	stopped source.Source
	start   *overlay.Start
	log     *wal.Log
	base    *overlay.Base
}

// newCluster closes the files if it fails.
func newCluster(path string, files source.Files, options Options) (*cluster, error) {
	c := &cluster{path: path, options: options, files: files}
	var err error
	if options.Salvage {
		err = c.inferWhatIsLost()
	} else if c.control, err = source.ReadControl(files); source.IsDamage(err) {
		err = source.WithSalvageHint(err)
	}
	if err != nil {
		return nil, errors.Join(err, files.Close())
	}
	return c, nil
}

func (c *cluster) close() (err error) {
	if c.base != nil {
		err = c.base.Close()
	}
	if c.log != nil {
		return errors.Join(err, c.log.Close())
	}
	return c.files.Close()
}

func (c *cluster) at(target moment.Moment) (*Image, error) {
	needsReplay, err := c.needsReplay()
	if err != nil {
		return nil, err
	}
	hasTarget := target.IsSet() && !target.End
	if !needsReplay && len(c.options.Archives) == 0 && !hasTarget && c.options.Timeline == 0 {
		return c.asStopped(c.salvage), nil
	}
	image, err := c.replay(target)
	switch {
	case hasTarget || !overlay.IsSalvageable(err):
		return image, err
	case c.salvage == nil:
		return nil, source.WithSalvageHint(err)
	}
	losses := append(slices.Clip(c.salvage.Losses), overlay.AssumingLostWAL(err))
	return c.asStopped(&source.Salvage{Losses: losses, LostWAL: true}), nil
}

// asStopped returns the files as they lie.
func (c *cluster) asStopped(salvage *source.Salvage) *Image {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped == nil {
		c.stopped = newStopped(c.files, c.control, salvage)
	}
	return &Image{Source: c.stopped, Reached: walrecord.LSN(c.control.Checkpoint), cluster: c}
}

// needsReplay is also true of a stopped server's backup whose repository has the WAL that followed.
func (c *cluster) needsReplay() (bool, error) {
	if c.control.WALSegmentSize == 0 {
		return false, nil // Salvage found no WAL to take that from.
	}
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

// openLog lists the WAL, the first time that it succeeds.
func (c *cluster) openLog() (*overlay.Start, *wal.Log, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.log != nil {
		return c.start, c.log, nil
	}
	if c.control.WALSegmentSize == 0 {
		return nil, nil, sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "%q has neither pg_control nor a checkpoint in its own WAL, so no WAL leads on from its files", c.path).
			WithHint("Leave out " + optionname.WALArchive + " and any target.")
	}
	start, err := overlay.ReadStart(c.files, c.control)
	if err != nil {
		return nil, nil, err
	}
	archives, err := c.openArchives(start.FirstSegment())
	var log *wal.Log
	if err == nil {
		log, err = wal.Open(c.files, c.control, archives)
	}
	if err == nil {
		log, err = start.Follow(log.Towards(c.options.Timeline), c.options.Warn)
	}
	if err != nil {
		for _, opened := range archives {
			err = errors.Join(err, opened.Close())
		}
		return nil, nil, err
	}
	c.start, c.log = start, log
	return start, log, nil
}

// openArchives returns those that it has opened even if it fails.
func (c *cluster) openArchives(from string) (archives []source.Files, err error) {
	if c.archive != nil {
		kept, err := c.archive(from)
		if err != nil {
			return nil, err
		}
		if kept != nil {
			archives = append(archives, kept)
		}
	}
	for _, location := range c.options.Archives {
		given, err := c.options.openArchive(location, from, c.path)
		if err != nil {
			return archives, err
		}
		archives = append(archives, given)
	}
	return archives, nil
}

// indexing is the task that Progress is told of.
const indexing = "reading the WAL"

// openBase returns what the copy's moments share.
func (c *cluster) openBase() (*overlay.Base, error) {
	start, log, err := c.openLog()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.base == nil {
		budget := overlay.MemoryShare(cmp.Or(c.options.MemoryLimit, memctx.NewPool().Stats().Limit()))
		options := walindex.Options{
			Arena:    TempFolder(c.path, c.options).NewArena(budget),
			Memory:   budget,
			Progress: func(bytes int64) { c.options.Progress(indexing, bytes, 0) },
		}
		if !c.isInMemory && !c.options.Uncached {
			options.Cache = new(c.options.cache(c.path))
		}
		c.base = overlay.NewBase(start, log, options)
	}
	return c.base, nil
}

// targetOf reads a moment's time in a cluster's style.
func targetOf(at moment.Moment, style *datetime.Style) (overlay.Target, error) {
	target := overlay.Target{LSN: at.LSN, BeforeXID: at.BeforeXID, AfterXID: at.AfterXID, Point: at.Point}
	if at.Time == "" {
		return target, nil
	}
	parsed, err := ParseTime(at.Time, style)
	// The first instant of the year 1 must not pass for no target.
	target.Time = parsed.Add(time.Nanosecond)
	return target, err
}

func (c *cluster) replay(at moment.Moment) (*Image, error) {
	options := c.options
	base, err := c.openBase()
	if err != nil {
		return nil, err
	}
	style, err := options.Style(c.files)
	if err != nil {
		return nil, err
	}
	target, err := targetOf(at, &style)
	if err != nil {
		return nil, err
	}
	var standby overlay.Standby
	if !at.End {
		standby = options.standby(c.files, c.control)
	}
	showTime := TimePrinter(style)
	replayed, err := base.At(overlay.Options{Target: target, Standby: standby, Salvage: c.salvage, ShowTime: showTime})
	options.Progress(indexing, 0, 0)
	if err != nil {
		return nil, err
	}
	reached := replayed.Describe(showTime)
	if at.Time != "" {
		reached = "for the target " + showTime(target.Time) + ", " + reached
	}
	options.Notice(reached)
	return &Image{Source: replayed, Reached: replayed.Reached(), cluster: c}, nil
}
