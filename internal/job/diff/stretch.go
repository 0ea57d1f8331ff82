package diff

import (
	"errors"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/walindex"
)

// stretch is the WAL in which every row that differs between two moments was written or removed.
type stretch struct {
	index    *walindex.Index
	from, to walrecord.LSN
}

// At is a database at a moment.
type At struct {
	Database *catalog.Database
	Moment   moment.Moment
}

// New readies the comparison of two moments of one open place.
func New(from, to At, options Options) (*Comparison, error) {
	c := &Comparison{Options: options, from: from.Database, to: to.Database}
	earlier, hasWAL := image.Of(from.Database.Cluster().Source)
	later, alsoHasWAL := image.Of(to.Database.Cluster().Source)
	// A repository may span an upgrade.
	if !hasWAL || !alsoHasWAL || earlier.Control().SystemID != later.Control().SystemID {
		return c, nil
	}
	since := from.Moment
	if later.Reached < earlier.Reached {
		earlier, later, since = later, earlier, to.Moment
	}
	wal, err := earlier.Place.WALBetween(since, moment.Moment{LSN: later.Reached})
	if err != nil {
		return nil, err
	}
	c.stretch, err = newStretch(wal.Index, earlier.Reached, later.Reached)
	return c, err
}

// newStretch goes back to the first write of each transaction that commits between two positions. It returns nil if WAL is lacking.
func newStretch(index *walindex.Index, from, to walrecord.LSN) (*stretch, error) {
	firstWhole, err := firstWholeTransaction(index)
	if err != nil {
		return nil, err
	}
	newest, err := index.HighestXID(from)
	if err != nil {
		return nil, err
	}
	var open []uint32
	for end := range index.Ends(from, to) {
		if !end.Committed {
			continue
		}
		// A subtransaction's number is higher than its top level's.
		if firstWhole == 0 || transam.Precedes(end.XID, firstWhole) {
			return nil, nil
		}
		if newest != 0 && !transam.Precedes(newest, end.XID) {
			open = slices.Concat(open, []uint32{end.XID}, end.Subtransactions)
		}
	}
	if began, _ := index.Extent(open...); began != 0 {
		from = max(min(from, began), index.From)
	}
	if to > index.To || index.HasGap(from, to) {
		return nil, nil
	}
	return &stretch{index, from, to}, nil
}

// firstWholeTransaction returns the number from which transactions began within the indexed WAL, or 0 if no checkpoint says.
func firstWholeTransaction(index *walindex.Index) (xid uint32, _ error) {
	err := index.Events(index.From, index.To, func(r *walrecord.Record) error {
		if !r.Kind.IsCheckpoint() {
			return nil
		}
		checkpoint, err := r.Checkpoint()
		if err != nil || checkpoint.Redo < index.From {
			return err
		}
		xid = checkpoint.NextXID
		return walindex.ErrStop
	})
	if errors.Is(err, walindex.ErrStop) {
		return xid, nil
	}
	return 0, err
}

// member is a table or partition that has rows of its own, at the two moments. Either may be nil.
type member struct {
	at [sides]*catalog.Relation
	// isOneFile says that a tuple which is in the same place at both moments is the same row.
	isOneFile bool
	// touched is nil if any page may differ.
	touched *walindex.Fork
}

// changedMembers leaves out those of a table that the WAL shows to be the same.
func (c *Comparison) changedMembers(table Table) (changed []member, _ error) {
	all, err := table.members()
	if err != nil {
		return nil, err
	}
	for _, m := range all {
		if err := c.relate(&m); err != nil {
			return nil, err
		}
		if m.touched == nil || m.touched.Reach(c.stretch.from, c.stretch.to) > 0 {
			changed = append(changed, m)
		}
	}
	return changed, nil
}

func (c *Comparison) relate(m *member) error {
	var files [sides]walrecord.File
	for side, relation := range m.at {
		if relation == nil {
			return nil
		}
		at, err := relation.Locator()
		if err != nil {
			return err
		}
		files[side] = walrecord.File{Tablespace: at.Tablespace, Database: at.Database, Number: at.File}
	}
	m.isOneFile = files[before] == files[after]
	if !m.isOneFile || c.stretch == nil {
		return nil
	}
	fork := c.stretch.index.Fork(files[before], walrecord.MainFork)
	if between := fork.Between(c.stretch.from, c.stretch.to); between.IsOld && !between.Created && !between.Dropped {
		m.touched = fork
	}
	return nil
}
