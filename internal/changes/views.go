package changes

import (
	"errors"
	"runtime"
	"sync"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/walindex"
	"github.com/pgsift/pgsift/memctx"
)

// views opens the cluster at positions in the WAL, and closes what it has opened.
//
// Each DDL statement may need a view, and a Table keeps its own alive from inside Runs that other goroutines
// hold. So the view of a catalog is closed when the collector finds that nothing leads to it, or else with the Log.
type views struct {
	wal  *image.WAL
	pool *memctx.Pool

	mu     sync.Mutex
	serial int
	open   map[int]source.Source
	kept   map[walrecord.LSN]source.Source
}

func newViews(wal *image.WAL, pool *memctx.Pool) *views {
	return &views{wal: wal, pool: pool, open: map[int]source.Source{}, kept: map[walrecord.LSN]source.Source{}}
}

func (v *views) add(src source.Source) (serial int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.serial++
	v.open[v.serial] = src
	return v.serial
}

func (v *views) release(serial int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if src := v.open[serial]; src != nil {
		delete(v.open, serial)
		_ = src.Close() // It only frees memory.
	}
}

func (v *views) close() (err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, src := range v.open {
		err = errors.Join(err, src.Close())
	}
	clear(v.open)
	return err
}

// lasting returns a view that stays open as long as the Log.
func (v *views) lasting(before walrecord.LSN) (source.Source, error) {
	v.mu.Lock()
	src := v.kept[before]
	v.mu.Unlock()
	if src != nil {
		return src, nil
	}
	src, err := v.wal.At(before)
	if err != nil {
		return nil, err
	}
	v.add(src)
	v.mu.Lock()
	defer v.mu.Unlock()
	v.kept[before] = borrowed{src}
	return borrowed{src}, nil
}

// borrowed is a view that its user may close, as an Engine does, to no effect.
type borrowed struct{ source.Source }

func (borrowed) Close() error { return nil }

// catalogs returns what had been committed before a position and, unless own is nil, what that transaction had done by then.
func (v *views) catalogs(before walrecord.LSN, own *walindex.End) (*catalog.Cluster, error) {
	var src source.Source
	var err error
	if own == nil {
		src, err = v.wal.At(before)
	} else {
		src, err = v.wal.Within(before, *own)
	}
	if err != nil {
		return nil, err
	}
	serial := v.add(src)
	cluster, err := catalog.Open(src, v.pool)
	if err != nil {
		v.release(serial)
		return nil, err
	}
	runtime.AddCleanup(cluster, v.release, serial)
	return cluster, nil
}
