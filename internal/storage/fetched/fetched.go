// Package fetched shows a repository's backup and WAL as the mapped files that the engine reads.
//
// Each file is a sparse region of one nameless temporary file, and a page is fetched into it when it is first
// checked. So scans keep their inlined path, nothing that was decrypted outlives the process, and
// a page that has been handed out stays where it is. A scan's read-ahead turns into merged, parallel requests.
//
// A file that lies as it is on this host, in the backup or unpacked in the cache, is mapped from there instead.
package fetched

import (
	"context"
	"errors"
	"sync"

	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/spill"
)

// Options adjusts Backup and Archive.
type Options struct {
	Temp *spill.Folder
	// Distant says that a request takes long, so that what nearly any command needs is best fetched together.
	Distant bool
	// Progress follows the fetching of each relation. It may be nil.
	Progress func(task string, done, total int64)
}

// scratch is what a backup's files and an archive's have in common.
type scratch struct {
	demand  *Demand
	running sync.WaitGroup
	regions *spill.Sparse
	views   views

	mu       sync.Mutex
	isClosed bool
	// ctx ends with wanted, which is the demand's, or when the files are closed.
	wanted, ctx context.Context
	cancel      context.CancelFunc
}

func newScratch(demand *Demand, temp *spill.Folder) *scratch {
	s := &scratch{demand: demand, regions: temp.NewSparse(), wanted: demand.current()}
	s.ctx, s.cancel = context.WithCancel(s.wanted)
	return s
}

// context returns the one for a fetch that starts now.
func (s *scratch) context() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	if wanted := s.demand.current(); wanted != s.wanted && !s.isClosed {
		s.cancel()
		s.wanted = wanted
		s.ctx, s.cancel = context.WithCancel(wanted)
	}
	return s.ctx
}

// CheckUnchanged looks at what is mapped. Any other object that changes fails when it is fetched.
func (s *scratch) CheckUnchanged() error { return s.views.checkUnchanged() }

func (s *scratch) Close() error {
	s.mu.Lock()
	s.isClosed = true
	s.cancel()
	s.mu.Unlock()
	s.running.Wait()
	return errors.Join(s.regions.Close(), s.views.close())
}

// memo opens each name once. A failure is tried again, unless it says that there is no such file.
type memo[V any] struct {
	mu     sync.Mutex
	values map[string]func() (V, error)
}

func (m *memo[V]) get(name string, open func(name string) (V, error)) (V, error) {
	m.mu.Lock()
	once := m.values[name]
	if once == nil {
		once = sync.OnceValues(func() (V, error) {
			value, err := open(name)
			if err != nil && !source.IsMissing(err) {
				m.forget(name)
			}
			return value, err
		})
		if m.values == nil {
			m.values = map[string]func() (V, error){}
		}
		m.values[name] = once
	}
	m.mu.Unlock()
	return once()
}

func (m *memo[V]) forget(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.values, name)
}

func (m *memo[V]) has(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[name] != nil
}
