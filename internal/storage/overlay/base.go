package overlay

import (
	"errors"
	"sync"

	"github.com/pgsift/pgsift/internal/storage/manifest"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/internal/storage/walindex"
	"github.com/pgsift/pgsift/internal/value/spill"
)

// Base is one copy of a cluster with its WAL, and what all the moments that start from it share. It is safe for many goroutines.
type Base struct {
	start *Start
	log   *wal.Log
	// files are held to the backup's manifest, if it has one.
	files         source.Files
	checkManifest func() error
	// arena is the index's. Each moment has a sibling of it.
	arena *spill.Arena
	store *walindex.Store
	// chain starts where the replay does.
	chain *walindex.Chain

	mu sync.Mutex
	// These are nil until they are needed. past has all the WAL.
	flushed *flushed
	past    *Past
}

// NewBase reads no WAL yet. It owns the options' arena, but not the log.
func NewBase(start *Start, log *wal.Log, options walindex.Options) *Base {
	b := &Base{start: start, log: log, files: log.Files(), checkManifest: func() error { return nil }, arena: options.Arena}
	if start.isBackup {
		held := manifest.Hold(b.files, start.control, uint64(start.redo))
		b.files, b.checkManifest = held, held.Check
	}
	b.store = walindex.NewStore(log, options)
	b.chain = b.store.From(start.redo)
	return b
}

// Close frees the index. Close every moment first.
func (b *Base) Close() error { return errors.Join(b.store.Close(), b.arena.Close()) }
