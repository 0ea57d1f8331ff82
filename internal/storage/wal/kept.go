package wal

import (
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/value/spill"
)

// Kept finds again, by position, the records that a Reader has read. Once that
// has finished, it is safe for many goroutines.
type Kept struct {
	log   *Log
	arena *spill.Arena
	// pieces has, by where a segment starts, each copy that the reader turned to.
	pieces  map[walrecord.LSN][]piece
	finders sync.Pool
}

// piece is the copy of a segment that served the records from a position on.
type piece struct {
	from walrecord.LSN
	file *file
	data []byte
}

// NewKept returns a Kept that holds decompressed segments in an arena. Plain ones stay where they are.
func (l *Log) NewKept(arena *spill.Arena) *Kept {
	k := &Kept{log: l, arena: arena, pieces: map[walrecord.LSN][]piece{}}
	k.finders.New = func() any {
		f := &Finder{kept: k}
		f.cursor = l.newCursor(f.loadKept)
		return f
	}
	return k
}

func (k *Kept) add(from walrecord.LSN, f *file, loaded *load) (err error) {
	pieces := k.pieces[f.start]
	if len(pieces) > 0 && pieces[len(pieces)-1].file == f {
		return nil
	}
	if loaded.isMapped {
		loaded.kept = loaded.data
	} else if loaded.kept == nil {
		// A segment that was switched early is mostly pages of zeros.
		used := len(loaded.data)
		for used > pageSize && used%pageSize == 0 && walPage(loaded.data[used-pageSize:]).magic() == 0 {
			used -= pageSize
		}
		if loaded.kept, err = k.arena.Alloc(used); err != nil {
			return err
		}
		copy(loaded.kept, loaded.data)
	}
	k.pieces[f.start] = append(pieces, piece{from, f, loaded.kept})
	return nil
}

// Finder reads kept records for one goroutine, under source.Guard.
type Finder struct {
	cursor
	kept   *Kept
	wanted walrecord.LSN
}

// Finder returns a Finder, which Close gives back.
func (k *Kept) Finder() *Finder { return k.finders.Get().(*Finder) }

// Close ends the use of the Finder and of its last record.
func (f *Finder) Close() { f.kept.finders.Put(f) }

func (f *Finder) loadKept(start walrecord.LSN) []byte {
	for _, p := range slices.Backward(f.kept.pieces[start]) {
		if p.from <= f.wanted {
			return p.data
		}
	}
	return nil
}

// At returns the record that starts at a position. It is valid until the next call.
func (f *Finder) At(start walrecord.LSN) (*walrecord.Record, error) {
	f.wanted = start
	f.forget()
	whole, problem := f.read(start)
	if problem != noFlaw || f.record.Start != start {
		return nil, sqlstate.Errorf(sqlstate.ObjectInUse, "WAL segment %s has changed since pgsift opened it", f.log.segmentName(start)).
			WithHint("A running server reuses the files in its pg_wal. Copy that folder, and give --wal-archive the copy.")
	}
	return &f.record, f.record.Decode(whole, f.log.Release())
}
