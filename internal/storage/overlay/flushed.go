package overlay

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

// A checkpoint promises that every earlier change is in the files. A plain copy of a running server looks
// like a crash, but breaks that promise if it took a file before the checkpoint and pg_control after it.
// No replay can mend that, and the WAL from before the checkpoint is all that shows it.

const (
	// lookBack is how much of that WAL is read. The changes that a copy lacks are the newest.
	lookBack = 256 << 20
	// stretchBlocks are copied in one go, near enough, so the page among them that changed last speaks for all.
	stretchBlocks = 8192
)

// writes has, for each block of a main fork, the last change that it must have.
type writes map[uint32]walrecord.LSN

// changedFiles has the writes to each.
type changedFiles map[walrecord.File]writes

// flushed is what the WAL before a checkpoint says that the files hold.
type flushed struct {
	files changedFiles
	// unrecorded is a transaction that commits there, and not in pg_xact, or 0.
	unrecorded uint32
}

// findFlushed reads that WAL for the first moment only.
func (p *pass) findFlushed() *flushed {
	p.base.mu.Lock()
	defer p.base.mu.Unlock()
	if p.base.flushed != nil {
		return p.base.flushed
	}
	redo := p.start.redo
	from := redo - min(redo, lookBack)
	f := &flushed{files: changedFiles{}}
	arrived, err := p.log.Recent(from, redo).WalkBetween(from, redo, func(r *walrecord.Record) error {
		if !r.Kind.EndsTransaction() {
			return f.files.note(r)
		}
		end, err := r.TransactionEnd()
		for _, file := range end.Dropped {
			delete(f.files, file)
		}
		if status, known := p.status.of(end.XID); end.Committed && known && status != slru.Committed {
			f.unrecorded = end.XID
		}
		return err
	}, func(wal.Gap) { clear(f.files) })
	if !arrived || err != nil {
		f = &flushed{} // WAL that cannot be read proves nothing: the files may have been dropped in it.
	}
	p.base.flushed = f
	return f
}

// checkFlushed fails if the files are older than their checkpoint. A page that is merely gone costs only its own file.
func (p *pass) checkFlushed() error {
	f := p.findFlushed()
	if f.unrecorded != 0 {
		return p.overlookLostWAL(p.olderThanCheckpoint(slru.StatusPlace(f.unrecorded).Segment.Path()).
			WithDetail("The WAL commits transaction %d before the checkpoint, and the file does not. %s", f.unrecorded, plainCopy))
	}
	for _, file := range slices.SortedFunc(maps.Keys(f.files), walrecord.File.Compare) {
		if stale := p.checkWrites(file, f.files[file]); stale != nil {
			return p.overlookLostWAL(stale)
		}
	}
	return nil
}

func (f changedFiles) note(r *walrecord.Record) error {
	switch {
	case r.Kind == walrecord.FileTruncate:
		truncation, err := r.FileTruncation()
		maps.DeleteFunc(f[truncation.File], func(block uint32, _ walrecord.LSN) bool { return block >= truncation.Blocks })
		return err
	case r.Kind == walrecord.DatabaseDrop:
		database, _, err := r.DatabaseRemoval()
		maps.DeleteFunc(f, func(file walrecord.File, _ writes) bool { return file.Database == database })
		return err
	case r.Kind.ChangesRows() || r.Kind == walrecord.HeapPrune || r.Kind == walrecord.BTreeInsertLeaf || r.Kind == walrecord.SequenceLog:
		// These always leave their position in the page, which not every record does.
		for i := range r.Blocks {
			if b := &r.Blocks[i]; b.Fork == walrecord.MainFork {
				f.add(b.File, b.Number, r.End)
			}
		}
	}
	return nil
}

func (f changedFiles) add(file walrecord.File, block uint32, at walrecord.LSN) {
	blocks := f[file]
	if blocks == nil {
		blocks = writes{}
		f[file] = blocks
	}
	blocks[block] = at
}

const plainCopy = "A plain copy of a running server looks so."

func (p *pass) olderThanCheckpoint(name string) *sqlstate.Error {
	return refuse("%q is older than the checkpoint in pg_control, so the files are not from one moment", p.Path(name)).
		WithHint("Copy the cluster again with pg_basebackup, as an atomic snapshot, or while its server is stopped.")
}

// checkWrites returns the error for a stored page that lacks one.
func (p *pass) checkWrites(file walrecord.File, written writes) *sqlstate.Error {
	l := locatorOf(file, source.MainFork)
	f, origin, stored := p.find(l)
	if !stored || origin != l {
		return nil
	}
	mapped, settled := map[string][]byte{}, map[uint32]bool{}
	newestFirst := func(a, b uint32) int { return cmp.Or(cmp.Compare(written[b], written[a]), cmp.Compare(a, b)) }
	for _, block := range slices.SortedFunc(maps.Keys(written), newestFirst) {
		if block >= f.Kept || settled[block/stretchBlocks] {
			continue
		}
		name := l.SegmentName(p.control.Release, int(block/page.SegmentBlocks))
		if _, found := mapped[name]; !found {
			file, _ := source.OpenWhole(p.Files, name) // Whoever opens the relation reports why.
			mapped[name] = file.Bytes
		}
		at, held := written[block], positionIn(mapped[name], block%page.SegmentBlocks)
		isReplayed := f.Touches(block)
		// An absent page that the replay supplies speaks for no other.
		settled[block/stretchBlocks] = held != 0 || !isReplayed
		switch {
		case held >= at:
		case held != 0:
			return p.olderThanCheckpoint(name).WithDetail("The WAL changes its block %d at %s, and the page is from %s. %s", block, at, held, plainCopy)
		case !isReplayed:
			f.lost = sqlstate.Corrupt("file %q is missing, cut short or wiped: it lacks block %d, which the WAL writes at %s",
				p.Path(name), block, at).
				WithDetail("The file is damaged, or was copied from a running server, or was dropped or truncated in WAL that is lost.").
				WithHint(source.RestoreHint)
		}
	}
	return nil
}

// positionIn returns that of a page of a mapped file, or 0 if the page is absent or damaged.
func positionIn(mapped []byte, block uint32) (at walrecord.LSN) {
	if len(mapped) < int(block+1)*page.Size {
		return 0
	}
	_ = source.Guard(func() error { // A bad sector leaves at as it is.
		if stored := (*page.Page)(mapped[block*page.Size:]); stored.Verify(block, false) == nil {
			at = walrecord.LSN(stored.LSN())
		}
		return nil
	})
	return at
}
