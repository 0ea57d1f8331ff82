package memctx

import (
	"cmp"
	"math/bits"
	"slices"
)

// countedBlock is a block that knows when its last chunk is freed. The counts
// lie outside the block, out of a stale slice's reach.
type countedBlock struct {
	bytes []byte
	// next bytes have been cut, into chunks of which live are not yet freed.
	next, live int
	// holes are the offsets of a slab's freed chunks.
	holes []int32
}

// countedBlocks is the state of a Generation or Slab context.
type countedBlocks struct {
	byAddress []*countedBlock
	heldBytes int
	// current is the block being cut. It is kept when it empties.
	current *countedBlock
	// holed are the blocks that have holes.
	holed []*countedBlock
	// chunkBytes is a slab's one size, or 0 before its first allocation.
	chunkBytes int
}

func (c *Context) countedBlocks() *countedBlocks {
	if c.counted == nil {
		c.counted = new(countedBlocks)
	}
	return c.counted
}

// fixChunkBytes returns the slab's size, which becomes n if there was none.
func (s *countedBlocks) fixChunkBytes(n int) int {
	s.chunkBytes = cmp.Or(s.chunkBytes, n)
	return s.chunkBytes
}

// after returns the position of the first block that starts beyond an address.
func (s *countedBlocks) after(address uintptr) int {
	at, _ := slices.BinarySearchFunc(s.byAddress, address+1, func(b *countedBlock, address uintptr) int {
		return cmp.Compare(addressOf(b.bytes), address)
	})
	return at
}

func (c *Context) allocSlab(n int) ([]byte, error) {
	s := c.counted
	switch {
	case n > maxBumpChunk:
		return c.allocLarge(n)
	case len(s.holed) == 0:
		return c.cutCounted(roundUp(n, alignment))
	}
	block := s.holed[len(s.holed)-1]
	last := len(block.holes) - 1
	chunk := block.bytes[block.holes[last]:]
	block.holes = block.holes[:last]
	if last == 0 {
		s.holed = s.holed[:len(s.holed)-1]
	}
	block.live++
	return chunk, nil
}

// cutCounted takes an aligned size from the current block, or from a new one.
func (c *Context) cutCounted(size int) ([]byte, error) {
	s := c.countedBlocks()
	if s.current == nil || size > len(s.current.bytes)-s.current.next {
		if err := c.replaceCurrent(size); err != nil {
			return nil, err
		}
	}
	block := s.current
	block.next += size
	block.live++
	return block.bytes[block.next-size : block.next], nil
}

func (c *Context) replaceCurrent(size int) error {
	s := c.counted
	// Blocks follow what is held and not what was ever allocated, so a small
	// working set stays in small blocks however long it churns.
	bytes, err := c.takeBlock(min(1<<bits.Len(uint(max(s.heldBytes/4, 4*size))), maxSharedBlock))
	if err != nil {
		if bytes, err = c.takeBlock(size); err != nil {
			return err
		}
	}
	if s.current != nil && s.current.live == 0 {
		c.dropCounted(s.after(addressOf(s.current.bytes)) - 1)
	}
	s.current = &countedBlock{bytes: bytes}
	s.byAddress = slices.Insert(s.byAddress, s.after(addressOf(bytes)), s.current)
	s.heldBytes += len(bytes)
	return nil
}

func (c *Context) freeCounted(chunk []byte) {
	s := c.countedBlocks()
	at := s.after(addressOf(chunk)) - 1
	if at < 0 {
		return
	}
	block := s.byAddress[at]
	offset := int(addressOf(chunk) - addressOf(block.bytes))
	if offset+len(chunk) > block.next || c.kind == Slab && len(chunk) != s.chunkBytes {
		return // not a live chunk of this context
	}
	poison(chunk, freedPattern)
	block.live--
	if block.live > 0 {
		if c.kind == Slab {
			block.holes = append(block.holes, int32(offset))
			if len(block.holes) == 1 {
				s.holed = append(s.holed, block)
			}
		}
		return
	}
	if len(block.holes) > 0 {
		s.holed = slices.DeleteFunc(s.holed, func(b *countedBlock) bool { return b == block })
	}
	block.next, block.holes = 0, block.holes[:0]
	if block != s.current {
		c.dropCounted(at)
	}
}

func (c *Context) dropCounted(at int) {
	s := c.counted
	s.heldBytes -= len(s.byAddress[at].bytes)
	c.giveBlock(s.byAddress[at].bytes)
	s.byAddress = slices.Delete(s.byAddress, at, at+1)
}

func (c *Context) resetCounted() {
	for _, block := range c.counted.byAddress {
		c.giveBlock(block.bytes)
	}
	c.counted = nil
}
