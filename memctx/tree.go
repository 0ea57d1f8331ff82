package memctx

import (
	"slices"
	"sync"
	"sync/atomic"
)

// siblings lists the children of a context, or the roots of a pool.
type siblings struct {
	// mu guards changes to newest, and the members' links.
	mu     sync.Mutex
	newest atomic.Pointer[Context]
}

func (s *siblings) link(c *Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.older = s.newest.Swap(c)
	if c.older != nil {
		c.older.newer = c
	}
}

func (s *siblings) unlink(c *Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.older != nil {
		c.older.newer = c.newer
	}
	if c.newer != nil {
		c.newer.older = c.older
	} else {
		s.newest.Store(c.older)
	}
	c.older, c.newer = nil, nil
}

// newestFirst returns the members at this moment.
func (s *siblings) newestFirst() (members []*Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := s.newest.Load(); c != nil; c = c.older {
		members = append(members, c)
	}
	return members
}

func (s *siblings) appendUsage(list []Usage, depth int) []Usage {
	for _, c := range slices.Backward(s.newestFirst()) {
		list = append(list, Usage{name: c.name, kind: c.kind, depth: depth, bytes: c.Bytes()})
		list = c.children.appendUsage(list, depth+1)
	}
	return list
}

// Usage is a snapshot of one context.
type Usage struct {
	name  string
	kind  Kind
	depth int
	bytes int64
}

// Contexts lists the pool's live contexts, oldest first, each followed by its
// descendants. It is safe while other goroutines use them.
func (p *Pool) Contexts() []Usage { return p.roots.appendUsage(nil, 0) }

// Name returns the name that the context was given.
func (u Usage) Name() string { return u.name }

// Kind returns the context's kind.
func (u Usage) Kind() Kind { return u.kind }

// Depth returns how many ancestors the context has.
func (u Usage) Depth() int { return u.depth }

// Bytes returns the size of the blocks that the context and its descendants held.
func (u Usage) Bytes() int64 { return u.bytes }
