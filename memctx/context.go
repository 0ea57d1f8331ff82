package memctx

import "sync/atomic"

// Kind selects how a context treats freed chunks.
type Kind uint8

const (
	// Bump packs chunks tightly and ignores Free. It suits memory that dies all at once.
	Bump Kind = iota
	// General rounds chunks up to a power of two and reuses the freed ones.
	General
	// Generation packs chunks tightly, and gives a block back once all its chunks
	// are freed. It suits chunks that die in roughly the order of their birth.
	Generation
	// Slab holds chunks of one size, which its first allocation after a reset
	// fixes. It reuses freed chunks, and gives back the blocks that empty.
	Slab
)

// String returns the kind's name in lower case.
func (k Kind) String() string {
	if names := [...]string{"bump", "general", "generation", "slab"}; int(k) < len(names) {
		return names[k]
	}
	return "unknown"
}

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
	// counted replaces current and filled in a Generation or Slab context.
	counted *countedBlocks

	callbacks []func()

	name        string
	pool        *Pool
	parent      *Context
	bytes, peak atomic.Int64

	children     siblings
	older, newer *Context
}

// NewContext returns the root of a new tree. The name appears in errors.
// Its memory returns to the pool only when it is deleted.
func (p *Pool) NewContext(name string, kind Kind) *Context {
	root := &Context{name: name, kind: kind, pool: p}
	p.roots.link(root)
	return root
}

// NewChild returns a context that lives until it is deleted or c is reset or
// deleted. It takes no block until its first allocation.
func (c *Context) NewChild(name string, kind Kind) *Context {
	child := &Context{name: name, kind: kind, pool: c.pool, parent: c, deleted: c.deleted}
	if !c.deleted {
		c.children.link(child)
	}
	return child
}

// OnReset has the next Reset or Delete of c call release, once: after the
// children are deleted and while c's own chunks are still valid. The latest
// registered runs first. On a deleted context it runs at once.
func (c *Context) OnReset(release func()) {
	if c.deleted {
		release()
		return
	}
	c.callbacks = append(c.callbacks, release)
}

// Reset frees every chunk and deletes every child. A Bump or General context
// keeps its newest block, so filling and resetting in a loop soon stops visiting the pool.
func (c *Context) Reset() {
	for child := c.children.newest.Load(); child != nil; child = c.children.newest.Load() {
		child.Delete()
	}
	for len(c.callbacks) > 0 {
		last := len(c.callbacks) - 1
		release := c.callbacks[last]
		c.callbacks[last], c.callbacks = nil, c.callbacks[:last]
		release()
	}
	if c.counted != nil {
		c.resetCounted()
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
	if c.deleted {
		return // by one of its own callbacks
	}
	if c.current != nil {
		c.giveBlock(c.current)
	}
	c.current, c.freeChunks, c.deleted = nil, nil, true
	if c.parent != nil {
		c.parent.children.unlink(c)
	} else {
		c.pool.roots.unlink(c)
	}
}

// Pool returns the pool that c takes its blocks from.
func (c *Context) Pool() *Pool { return c.pool }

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
