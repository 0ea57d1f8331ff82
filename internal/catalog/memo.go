package catalog

import (
	"sync"
)

// memo is values that are each loaded on first use. A load may ask for other
// keys. If two goroutines load one key at once, both get the first result.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (m *memo[K, V]) get(key K, load func() (V, error)) (V, error) {
	m.mu.Lock()
	value, found := m.values[key]
	m.mu.Unlock()
	if found {
		return value, nil
	}
	value, err := load()
	if err != nil {
		return value, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if first, found := m.values[key]; found {
		return first, nil
	}
	if m.values == nil {
		m.values = map[K]V{}
	}
	m.values[key] = value
	return value, nil
}
