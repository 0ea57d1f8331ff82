package image

import (
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/infer"
	"github.com/pgsift/pgsift/internal/storage/overlay"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// inferWhatIsLost finds the cluster's pg_control and where its replay starts, whichever of the files that say so are lost.
func (c *cluster) inferWhatIsLost() (err error) {
	if c.control, c.salvage, err = infer.Control(c.files); err != nil {
		return err
	}
	if c.control.WALSegmentSize != 0 {
		_, _ = c.files.ReadDir("pg_wal") // A tar file of the WAL shows here whether it is cut short.
		c.doWithoutLabel()
	}
	c.salvage.Losses = append(c.options.cuts.list(), c.salvage.Losses...)
	return nil
}

// doWithoutLabel replays a backup whose label is lost or does not fit as if it had crashed, from the first checkpoint in its WAL.
func (c *cluster) doWithoutLabel() {
	_, damage := overlay.ReadStart(c.files, c.control)
	if !overlay.IsSalvageable(damage) {
		return
	}
	earliest := *c.control
	if !infer.Checkpoint(c.files, &earliest, true) {
		return
	}
	earliest.MinRecovery, earliest.BackupStart, earliest.BackupEnd = 0, 0, 0
	c.control, c.files = &earliest, source.Without(c.files, backup.LabelFile, backup.ManifestFile)
	c.salvage.Losses = append(c.salvage.Losses, source.Assuming(damage, "assumed that the replay starts at %s, with the first checkpoint in its WAL", walrecord.LSN(earliest.Redo)))
}

// cuts has the tar files that salvage has found cut short. It is safe for many goroutines.
type cuts struct {
	mu     sync.Mutex
	losses []error
}

func (c *cuts) add(damage error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.losses = append(c.losses, source.Assuming(damage, "read the files before that place"))
}

func (c *cuts) list() []error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.losses)
}
