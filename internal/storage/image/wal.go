package image

import (
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// Log returns the WAL of the newest backup from before a moment or, with none, of the oldest. It lives as long as the Place.
func (p *Place) Log(since moment.Moment) (*wal.Log, error) {
	c, err := p.clusterBefore(since)
	if err != nil {
		return nil, err
	}
	_, log, err := c.openLog()
	if err != nil {
		return nil, err
	}
	return log, log.CheckArchives()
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
func (c *cluster) precedes(xid uint32) bool { return int32(xid-c.control.NextXID) >= 0 }
