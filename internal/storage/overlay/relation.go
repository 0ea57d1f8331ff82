package overlay

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// maxUnwritten is the most pages in a row that may be neither stored nor in the WAL.
// A server adds at most 512 empty ones at a time; many more mean that a file was lost.
const maxUnwritten = 4096

// forkSuffixes is in the order of the WAL's numbers for forks.
var forkSuffixes = []source.Fork{source.MainFork, source.FreeSpaceFork, source.VisibilityFork, source.InitFork}

// fork is what the replay makes of one.
type fork struct {
	*walindex.Version
	// blocks is how far the WAL extends it.
	blocks uint32
	// lost is set if the WAL shows that the stored files lack a page.
	lost  error
	pages pageCache
}

func locatorOf(file walrecord.File, fork source.Fork) source.Locator {
	return source.Locator{Tablespace: file.Tablespace, Database: file.Database, File: file.Number, Fork: fork}
}

// find returns what the WAL does to a fork, which may be nothing, and where its files are stored, if anywhere.
func (o *Overlay) find(l source.Locator) (f *fork, origin source.Locator, stored bool) {
	known, found := o.forks.Load(l)
	if !found {
		version := o.index.Fork(l.WALFile(), walrecord.Fork(slices.Index(forkSuffixes, l.Fork))).Between(o.base.start.redo, o.reached)
		known, _ = o.forks.LoadOrStore(l, &fork{Version: version, blocks: version.Blocks()})
	}
	f = known.(*fork)
	if !f.IsOld || o.folders.newTablespaces[f.Origin.Tablespace] {
		return f, l, false
	}
	return f, locatorOf(f.Origin, l.Fork), true
}

// resolve returns the fork that stands for one after recovery, which resets an unlogged relation.
func (o *Overlay) resolve(l source.Locator) (source.Locator, error) {
	initial := l
	initial.Fork = source.InitFork
	if f, origin, stored := o.find(initial); !f.Created && f.blocks == 0 {
		if !stored {
			return l, nil
		}
		if _, err := o.unchecked.Size(origin.SegmentName(o.control.Release, 0)); source.IsMissing(err) {
			return l, nil
		} else if err != nil {
			return l, err
		}
	}
	if l.Fork != source.MainFork && l.Fork != source.InitFork {
		return l, o.missing(l.SegmentName(o.control.Release, 0))
	}
	return initial, nil
}

// layOut returns the files of a fork as the replay leaves them. With salvage, it overlooks lost ones.
func (o *Overlay) layOut(l source.Locator, salvage bool) (*fork, source.Segments, error) {
	l, err := o.resolve(l)
	if err != nil {
		return nil, nil, err
	}
	f, origin, stored := o.find(l)
	var segments source.Segments
	switch {
	case !stored:
		err = o.missing(l.SegmentName(o.control.Release, 0))
	case salvage:
		segments, err = source.SurveySegments(o.unchecked, o.control.Release, origin, source.SegmentsSalvagedPastEnd)
	case f.lost != nil:
		err = f.lost
	case f.blocks == 0 && f.Kept == walindex.Uncut && !f.Created:
		segments, err = source.ListSegments(o.Files, o.control.Release, origin)
	default:
		// A file that was copied while it grew may end anywhere.
		segments, err = source.SurveySegments(o.Files, o.control.Release, origin, source.SegmentsCheckedPastEnd)
	}
	// Only the making of a main or an init fork has a record.
	if err != nil && (!source.IsMissing(err) || !f.Created && (f.blocks == 0 || l.Fork == source.MainFork && !salvage)) {
		return nil, nil, err
	}
	segments = o.resize(segments, f, origin)
	if salvage || f.IsStale() || l.Fork == source.FreeSpaceFork {
		return f, segments, nil
	}
	return f, segments, o.checkCovered(segments, f)
}

// resize cuts stored files as the WAL does, and extends them as far as it writes.
func (o *Overlay) resize(stored source.Segments, f *fork, origin source.Locator) (segments source.Segments) {
	total := max(min(stored.Size()/page.Size, int64(f.Kept)), int64(f.blocks))
	for first := int64(0); first < total || first == 0; first += page.SegmentBlocks {
		i := len(segments)
		segment := source.Segment{Name: origin.SegmentName(o.control.Release, i), Blocks: uint32(min(total-first, page.SegmentBlocks))}
		if i < len(stored) {
			segment.Stored = uint32(min(int64(stored[i].Stored), max(int64(f.Kept)-first, 0)))
		}
		if i < len(stored) && segment.Blocks == stored[i].Blocks {
			segment.Slack = stored[i].Slack
		}
		segments = append(segments, segment)
	}
	return segments
}

// checkCovered fails if the WAL does not account for what the stored files lack.
func (o *Overlay) checkCovered(segments source.Segments, f *fork) error {
	isFirst := true
	for i, segment := range segments {
		unwritten := 0
		for n := segment.Stored; n < segment.Blocks; n++ {
			block := uint32(i)*page.SegmentBlocks + n
			if f.Touches(block) {
				unwritten = 0
				continue
			}
			// If the first such block did not exist, no later one did.
			unwritten++
			if unwritten > maxUnwritten || isFirst && f.Existed(block) {
				return sqlstate.Corrupt("file %q is missing or cut short: it has %d blocks, and the WAL does not supply those that follow",
					o.Path(segment.Name), segment.Stored).WithHint(source.RestoreHint)
			}
			isFirst = false
		}
	}
	return nil
}

// RelationSize returns the bytes in a fork after the replay.
func (o *Overlay) RelationSize(l source.Locator) (int64, error) {
	if l.Fork == source.FreeSpaceFork {
		return o.freeSpaceSize(l)
	}
	_, segments, err := o.layOut(l, false)
	return segments.Size(), err
}

// Relation returns the pages of a fork after the replay. For an index that is
// not replayed and has changed, source.IsStale recognises the error.
func (o *Overlay) Relation(l source.Locator) (r *source.Relation, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	r = o.relations[l]
	if r == nil {
		r, err = o.open(l, false)
		o.relations[l] = r
	}
	return r, err
}

// Remains is Relation for a fork that may have lost files.
func (o *Overlay) Remains(l source.Locator) (*source.Relation, error) { return o.open(l, true) }

func (o *Overlay) open(l source.Locator, salvage bool) (*source.Relation, error) {
	f, segments, err := o.layOut(l, salvage)
	switch {
	case err != nil:
		return nil, err
	case f.IsStale():
		return nil, source.Stale(o.Path(segments[0].Name))
	}
	files := o.Files
	if salvage {
		files = o.unchecked
	}
	rules := source.Rules{Checksums: o.control.Checksums, Latest: o.reached, Replay: o.newRebuilder(f, l.Fork, segments)}
	if o.salvage.HasLostWAL() {
		rules.Latest = 0
	}
	return segments.Open(files, rules)
}
