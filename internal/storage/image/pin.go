package image

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// Pin is what opens an Image again, whatever has been added to its place since. What is not needed is zero.
type Pin struct {
	Backup   string
	Timeline uint32
	// LSN is the start of the last record that was replayed.
	LSN walrecord.LSN
}

// Pin fails only if the WAL can no longer be read.
func (i *Image) Pin() (Pin, error) {
	pin := Pin{Backup: i.cluster.label}
	if !i.Replayed() {
		return pin, nil
	}
	_, log, err := i.cluster.openLog()
	if err != nil {
		return pin, err
	}
	if log.HasArchives() {
		pin.Timeline = log.Timeline()
	}
	// The last record may have begun several segments earlier.
	for from := i.Reached - 1; pin.LSN == 0; from -= log.SegmentSize() {
		if _, err := log.WalkBetween(from, i.Reached, func(r *walrecord.Record) error {
			pin.LSN = r.Start
			return nil
		}, func(wal.Gap) {}); err != nil {
			return pin, err
		}
		if pin.LSN == 0 && from < log.SegmentSize() {
			return pin, sqlstate.Errorf(sqlstate.IOError, "the WAL before %s can no longer be read", i.Reached)
		}
	}
	return pin, nil
}
