package overlay

import (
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

// write is a change that a page must have.
type write struct {
	block uint32
	at    walrecord.LSN
}

// flushed is what the WAL before a checkpoint says that the files hold.
type flushed struct {
	// writes has the last one in each stretch of each main fork.
	writes map[walrecord.File]map[uint32]write
}

// checkFlushed fails if the files are older than their checkpoint. A page that is merely gone costs only its own file.
func (p *pass) checkFlushed() error {
	redo := p.start.redo
	from := redo - min(redo, lookBack)
	f := flushed{writes: map[walrecord.File]map[uint32]write{}}
	var unrecorded uint32
	arrived, err := p.log.Recent(from, redo).WalkBetween(from, redo, func(r *walrecord.Record) error {
		if !r.Kind.EndsTransaction() {
			return f.note(r)
		}
		end, err := r.TransactionEnd()
		for _, file := range end.Dropped {
			delete(f.writes, file)
		}
		if status, known := p.status.of(end.XID); end.Committed && known && status != slru.Committed {
			unrecorded = end.XID
		}
		return err
	}, func(wal.Gap) { clear(f.writes) })
	if !arrived || err != nil {
		return nil // WAL that cannot be read proves nothing: the files may have been dropped in it.
	}
	if unrecorded != 0 {
		return p.overlook(p.olderThanCheckpoint(slru.StatusPlace(unrecorded).Segment.Path()).
			WithDetail("The WAL commits transaction %d before the checkpoint, and the file does not. %s", unrecorded, plainCopy))
	}
	for _, file := range slices.SortedFunc(maps.Keys(f.writes), walrecord.File.Compare) {
		if stale := p.checkWrites(file, f.writes[file]); stale != nil {
			return p.overlook(stale)
		}
	}
	return nil
}

func (f *flushed) note(r *walrecord.Record) error {
	switch {
	case r.Kind == walrecord.FileTruncate:
		truncation, err := r.FileTruncation()
		maps.DeleteFunc(f.writes[truncation.File], func(_ uint32, w write) bool { return w.block >= truncation.Blocks })
		return err
	case r.Kind == walrecord.DatabaseDrop:
		database, _, err := r.DatabaseRemoval()
		maps.DeleteFunc(f.writes, func(file walrecord.File, _ map[uint32]write) bool { return file.Database == database })
		return err
	case r.Kind.ChangesRows() || r.Kind == walrecord.HeapPrune || r.Kind == walrecord.BTreeInsertLeaf || r.Kind == walrecord.SequenceLog:
		// These always leave their position in the page, which not every record does.
		for i := range r.Blocks {
			if b := &r.Blocks[i]; b.Fork == walrecord.MainFork {
				f.add(b.File, write{b.Number, r.End})
			}
		}
	}
	return nil
}

func (f *flushed) add(file walrecord.File, w write) {
	stretches := f.writes[file]
	if stretches == nil {
		stretches = map[uint32]write{}
		f.writes[file] = stretches
	}
	stretches[w.block/stretchBlocks] = w
}

const plainCopy = "A plain copy of a running server looks so."

func (p *pass) olderThanCheckpoint(name string) *sqlstate.Error {
	return refuse("%q is older than the checkpoint in pg_control, so the files are not from one moment", p.Path(name)).
		WithHint("Copy the cluster again with pg_basebackup, as an atomic snapshot, or while its server is stopped.")
}

// checkWrites returns the error for a stored page that lacks one.
func (p *pass) checkWrites(file walrecord.File, writes map[uint32]write) *sqlstate.Error {
	l := source.Locator{Tablespace: file.Tablespace, Database: file.Database, File: file.Number}
	f, origin, stored := p.find(l)
	if !stored || origin != l {
		return nil
	}
	mapped := map[string][]byte{}
	for _, stretch := range slices.Sorted(maps.Keys(writes)) {
		w := writes[stretch]
		name := l.SegmentName(p.control.Release, int(w.block/page.SegmentBlocks))
		if _, found := mapped[name]; !found {
			mapped[name], _ = p.Files.Map(name) // Whoever opens the relation reports why.
		}
		held := positionIn(p.Files, mapped[name], w.block%page.SegmentBlocks)
		_, replayed := f.lastChange(w.block)
		switch {
		case held >= w.at || w.block >= f.kept:
		case held != 0:
			return p.olderThanCheckpoint(name).WithDetail("The WAL changes its block %d at %s, and the page is from %s. %s", w.block, w.at, held, plainCopy)
		case replayed == 0:
			p.index.fork(f.id).lost = sqlstate.Corrupt("file %q is missing, cut short or wiped: it lacks block %d, which the WAL writes at %s",
				p.Path(name), w.block, w.at).
				WithDetail("The file is damaged, or was copied from a running server, or was dropped or truncated in WAL that is lost.").
				WithHint(source.RestoreHint)
		}
	}
	return nil
}

// positionIn returns that of a page of a mapped file, or 0 if the page is absent or damaged.
func positionIn(files source.Files, mapped []byte, block uint32) (at walrecord.LSN) {
	if len(mapped) < int(block+1)*page.Size {
		return 0
	}
	_ = source.Guard(files, func() error { // A bad sector leaves at as it is.
		if stored := (*page.Page)(mapped[block*page.Size:]); stored.Verify(block, false) == nil {
			at = walrecord.LSN(stored.LSN())
		}
		return nil
	})
	return at
}
