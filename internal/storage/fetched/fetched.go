// Package fetched shows a repository's backup and WAL as the mapped files that the engine reads.
//
// Each file is a sparse region of one nameless temporary file, and a page is fetched into it when it is first
// checked. So scans keep their inlined path, nothing that was decrypted outlives the process, and
// a page that has been handed out stays where it is. A scan's read-ahead turns into merged, parallel requests.
package fetched

import (
	"context"
	"sync"

	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/spill"
)

// scratch is what a backup's files and an archive's have in common.
type scratch struct {
	// ctx ends when the files are closed, or sooner if the caller's does.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	regions *spill.Sparse
}

func newScratch(ctx context.Context, temp *spill.Folder) *scratch {
	s := &scratch{regions: temp.NewSparse()}
	s.ctx, s.cancel = context.WithCancel(ctx)
	return s
}

// CheckUnchanged has nothing to do: an object that changes fails when it is fetched.
func (*scratch) CheckUnchanged() error { return nil }

func (s *scratch) Close() error {
	s.cancel()
	s.running.Wait()
	return s.regions.Close()
}

// memo opens each name once. A failure is tried again, unless it says that there is no such file.
type memo[V *file | []byte] struct {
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
