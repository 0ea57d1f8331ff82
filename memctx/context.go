package memctx

import (
	"sync"
	"sync/atomic"
)

// Kind selects how a context treats freed chunks.
type Kind uint8

const (
	// Bump packs chunks tightly and ignores Free. It suits memory that dies all at once.
	Bump Kind = iota
	// General rounds chunks up to a power of two and reuses the freed ones.
	General
)

// Context owns chunks of memory with a common lifetime. It belongs to one
// goroutine at a time, except that any goroutine may create children, delete
// its own children, and call Bytes and PeakBytes.
type Context struct {
	// current is the block being cut, of which next bytes are gone.
	current []byte
	next    int
	kind    Kind
	deleted bool

	// filled are the blocks that were current before.
	filled [][]byte
	// large are the blocks that hold one chunk each, in order of address.
	large [][]byte
	// freeChunks has a stack for each chunk class. They lie outside the chunks
	// so that a write through a stale slice cannot derail the allocator.
	freeChunks *[chunkClasses][]*byte

	name        string
	pool        *Pool
	parent      *Context
	bytes, peak atomic.Int64

	// childrenMu guards changes to firstChild, and the children's sibling links.
	childrenMu   sync.Mutex
	firstChild   atomic.Pointer[Context]
	older, newer *Context
}

// NewContext returns the root of a new tree. The name appears in errors.
// Its memory returns to the pool only when it is deleted.
func (p *Pool) NewContext(name string, kind Kind) *Context {
	return &Context{name: name, kind: kind, pool: p}
}

// NewChild returns a context that lives until it is deleted or c is reset or
// deleted. It takes no block until its first allocation.
func (c *Context) NewChild(name string, kind Kind) *Context {
	child := &Context{name: name, kind: kind, pool: c.pool, parent: c}
	c.childrenMu.Lock()
	defer c.childrenMu.Unlock()
	if c.deleted {
		child.deleted = true
		return child
	}
	if child.older = c.firstChild.Swap(child); child.older != nil {
		child.older.newer = child
	}
	return child
}

// Reset frees every chunk and deletes every child. It keeps the newest block,
// so a context that is filled and reset in a loop soon stops visiting the pool.
func (c *Context) Reset() {
	for child := c.firstChild.Load(); child != nil; child = c.firstChild.Load() {
		child.Delete()
	}
	if len(c.filled)+len(c.large) > 0 {
		c.filled = c.giveBlocks(c.filled)
		c.large = c.giveBlocks(c.large)
	}
	if c.freeChunks != nil {
		for class, chunks := range c.freeChunks {
			c.freeChunks[class] = chunks[:0]
		}
	}
	poison(c.current[:c.next], freedPattern)
	c.next = 0
}

// Delete returns all the memory of c and its children to the pool. Afterwards
// allocations fail, and Free, Reset and Delete do nothing.
func (c *Context) Delete() {
	if c.deleted {
		return
	}
	c.Reset()
	if c.current != nil {
		c.giveBlock(c.current)
	}
	c.current, c.freeChunks, c.deleted = nil, nil, true
	if c.parent != nil {
		c.parent.unlink(c)
	}
}

func (c *Context) unlink(child *Context) {
	c.childrenMu.Lock()
	defer c.childrenMu.Unlock()
	if child.older != nil {
		child.older.newer = child.newer
	}
	if child.newer != nil {
		child.newer.older = child.older
	} else {
		c.firstChild.Store(child.older)
	}
	child.older, child.newer = nil, nil
}

// Bytes returns the size of the blocks that c and its descendants hold.
func (c *Context) Bytes() int64 { return c.bytes.Load() }

// PeakBytes returns the highest that Bytes has ever been.
func (c *Context) PeakBytes() int64 { return c.peak.Load() }

func (c *Context) takeBlock(n int) ([]byte, error) {
	block, err := c.pool.take(n)
	if err != nil {
		return nil, err
	}
	for owner := c; owner != nil; owner = owner.parent {
		bytes := owner.bytes.Add(int64(len(block)))
		for peak := owner.peak.Load(); bytes > peak && !owner.peak.CompareAndSwap(peak, bytes); {
			peak = owner.peak.Load()
		}
	}
	return block, nil
}

func (c *Context) giveBlock(block []byte) {
	for owner := c; owner != nil; owner = owner.parent {
		owner.bytes.Add(-int64(len(block)))
	}
	c.pool.give(block)
}

// giveBlocks returns the list emptied.
func (c *Context) giveBlocks(blocks [][]byte) [][]byte {
	for _, block := range blocks {
		c.giveBlock(block)
	}
	return blocks[:0]
}
