package conn

import (
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/base/lasting"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// keptMoments is how many stay open though nothing uses them.
const keptMoments = 16

// moments has the cluster at other moments than the one that the Engine was opened at. Settings,
// plans and cursors point to their catalogs, so a moment's Source is closed when those are collected.
type moments struct {
	clusters recent[moment.Moment, *catalog.Cluster]
	pairs    recent[pair, *catalog.Database]

	mu   sync.Mutex
	open map[source.Source]struct{}
}

// pair is a database that is read beside one of another moment.
type pair struct{ db, peer *catalog.Database }

// recent has the values that were asked for last, the latest at its end.
type recent[K comparable, V any] struct {
	mu      sync.Mutex
	entries []*recentEntry[K, V]
}

type recentEntry[K comparable, V any] struct {
	key   K
	value lasting.Value[V]
}

func (r *recent[K, V]) get(key K, load func() (V, error)) (V, error) {
	r.mu.Lock()
	entry := &recentEntry[K, V]{key: key}
	if i := slices.IndexFunc(r.entries, func(e *recentEntry[K, V]) bool { return e.key == key }); i >= 0 {
		entry = r.entries[i]
		r.entries = slices.Delete(r.entries, i, i+1)
	} else if len(r.entries) == keptMoments {
		r.entries = slices.Delete(r.entries, 0, 1)
	}
	r.entries = append(r.entries, entry)
	r.mu.Unlock()
	return entry.value.Get(load)
}

// ClusterAt returns the cluster's catalogs at a moment, whose time must not be a relative one. Call it under source.Guard.
func (e *Engine) ClusterAt(at moment.Moment) (*catalog.Cluster, error) {
	if !at.IsSet() {
		return e.cluster, nil
	}
	return e.moments.clusters.get(at, func() (*catalog.Cluster, error) {
		opened, hasPast := image.Of(e.cluster.Source)
		if !hasPast {
			return nil, sqlstate.Unsupported("another moment of this source")
		}
		src, err := opened.Place.At(at)
		if err != nil {
			return nil, err
		}
		cluster, err := catalog.Open(src, e.pool)
		if err != nil {
			return nil, errors.Join(err, src.Close())
		}
		cluster.ReadAs(e.cluster)
		e.moments.closeWith(cluster)
		return cluster, nil
	})
}

func (m *moments) closeWith(cluster *catalog.Cluster) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.open == nil {
		m.open = map[source.Source]struct{}{}
	}
	m.open[cluster.Source] = struct{}{}
	runtime.AddCleanup(cluster, m.close, cluster.Source)
}

func (m *moments) close(src source.Source) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, isOpen := m.open[src]; isOpen {
		delete(m.open, src)
		_ = src.Close() // It was only read.
	}
}

func (m *moments) closeAll() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for src := range m.open {
		err = errors.Join(err, src.Close())
	}
	clear(m.open)
	return err
}
