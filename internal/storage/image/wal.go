package image

import (
	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/datetime"
)

// WAL is all of it that is at hand for one copy of a cluster, also from before that copy and beyond any gap.
type WAL struct {
	*overlay.Past
	// Style is the cluster's, for reading and printing times.
	Style datetime.Style
}

// WAL returns that of the newest backup from before a moment or, with none, of the oldest. It lives as long as the Place.
func (p *Place) WAL(since moment.Moment) (*WAL, error) { return p.WALBetween(since, moment.Moment{}) }

// WALBetween is WAL for a reader that needs nothing after a moment. Its index may end soon after that.
func (p *Place) WALBetween(since, until moment.Moment) (*WAL, error) {
	c, err := p.clusterBefore(since)
	if err != nil {
		return nil, err
	}
	base, err := c.openBase()
	if err != nil {
		return nil, err
	}
	style, err := c.options.Style(c.files)
	if err != nil {
		return nil, err
	}
	target, err := targetOf(until, &style)
	if err != nil {
		return nil, err
	}
	past, err := base.Past(target)
	c.options.Progress(indexing, 0, 0)
	if err != nil {
		return nil, err
	}
	return &WAL{past, style}, nil
}

// Position returns where a moment lies: the records that start before that count. A time or an LSN may lie beyond either end of the WAL.
func (w *WAL) Position(at moment.Moment) (position walrecord.LSN, err error) {
	target, err := targetOf(at, &w.Style)
	if err != nil {
		return 0, err
	}
	if at.LSN != 0 && at.LSN < w.Index.Log().EndBefore(w.Index.From) {
		return at.LSN, nil
	}
	err = source.Guard(func() (err error) {
		position, err = target.Find(w.Index, 0)
		return err
	})
	switch {
	case position != 0 || err != nil:
		return position, err
	case at.XID() != 0:
		return 0, w.lacks("transaction %d neither commits nor aborts in the WAL", at.XID())
	case at.Point != "":
		return 0, w.lacks("the WAL has no restore point %q", at.Point)
	}
	return w.Index.To, nil
}

func (w *WAL) lacks(format string, args ...any) error {
	return sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, format, args...).
		WithDetail("The WAL at hand covers %s to %s.", w.Index.From, w.Index.To).
		WithHint(`"pgsift history" lists what it has. Give the folders that hold more of it to ` + optionname.WALArchive + `.`)
}

func (p *Place) clusterBefore(since moment.Moment) (*cluster, error) {
	if p.local != nil {
		return p.local, nil
	}
	backups, err := p.repository.choose(since)
	if err != nil {
		return nil, err
	}
	if !since.IsSet() || since.Point != "" {
		backups = backups[len(backups)-1:]
	}
	for i := 0; ; i++ {
		c, err := p.openBackup(backups[i])
		if err != nil || i == len(backups)-1 || since.XID() == 0 || c.precedes(since.XID()) {
			return c, err
		}
	}
}

// precedes reports whether a transaction wrote nothing before the copy's replay starts.
func (c *cluster) precedes(xid uint32) bool { return !transam.Precedes(xid, c.control.NextXID) }
