package memctx

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"unsafe"
)

const (
	alignShift = 3
	alignment  = 1 << alignShift

	// Chunks above these sizes get a block of their own.
	maxGeneralChunk = 1 << maxGeneralShift
	maxGeneralShift = 14
	maxBumpChunk    = maxSharedBlock / 8
	chunkClasses    = maxGeneralShift - alignShift + 1

	// maxSharedBlock is where a context's blocks stop doubling.
	maxSharedBlock = hugePageBytes
)

// Alloc returns n bytes, aligned to 8 and not zeroed. The slice has capacity n and is never nil.
func (c *Context) Alloc(n int) ([]byte, error) {
	// A block's length is a multiple of the alignment, so rounding cannot overrun it.
	if start := c.next; c.kind == Bump && n > 0 && n <= len(c.current)-start {
		c.next = start + roundUp(n, alignment)
		chunk := c.current[start : start+n : start+n]
		poison(chunk, freshPattern)
		return chunk, nil
	}
	return c.allocSlow(n)
}

// Clone returns a copy of b in c.
func (c *Context) Clone(b []byte) ([]byte, error) {
	chunk, err := c.Alloc(len(b))
	copy(chunk, b)
	return chunk, err
}

func (c *Context) allocSlow(n int) (chunk []byte, err error) {
	switch {
	case c.deleted:
		return nil, fmt.Errorf("memory context %q was used after its deletion", c.name)
	case n < 0:
		return nil, fmt.Errorf("invalid request of size %d in memory context %q", n, c.name)
	case n == 0:
		return []byte{}, nil
	case c.kind == Bump && n <= maxBumpChunk:
		chunk, err = c.cut(roundUp(n, alignment))
	case c.kind == General && n <= maxGeneralChunk:
		chunk, err = c.allocClass(classOfChunk(n))
	case c.kind == Generation && n <= maxBumpChunk:
		chunk, err = c.cutCounted(roundUp(n, alignment))
	case c.kind == Slab:
		if size := c.countedBlocks().fixChunkBytes(n); size != n {
			return nil, fmt.Errorf("request of size %d in memory context %q, a slab of size %d", n, c.name, size)
		}
		chunk, err = c.allocSlab(n)
	default:
		chunk, err = c.allocLarge(n)
	}
	if err != nil {
		return nil, c.pool.outOfMemory(n, fmt.Sprintf("in memory context %q", c.name), err)
	}
	poison(chunk[:n], freshPattern)
	return chunk[:n:n], nil
}

// cut takes an aligned size from the current block, or from a new one.
func (c *Context) cut(size int) ([]byte, error) {
	if size > len(c.current)-c.next {
		block, err := c.takeBlock(max(min(2*len(c.current), maxSharedBlock), 1<<bits.Len(uint(size-1))))
		if err != nil {
			// Near the cap, a block that merely fits may still be had.
			if block, err = c.takeBlock(size); err != nil {
				return nil, err
			}
		}
		if c.current != nil {
			c.filled = append(c.filled, c.current)
		}
		c.current, c.next = block, 0
	}
	c.next += size
	return c.current[c.next-size : c.next], nil
}

func classOfChunk(n int) int { return bits.Len(uint(n-1) >> alignShift) }

func (c *Context) allocClass(class int) ([]byte, error) {
	size := alignment << class
	if c.freeChunks != nil {
		if chunks := c.freeChunks[class]; len(chunks) > 0 {
			c.freeChunks[class] = chunks[:len(chunks)-1]
			return unsafe.Slice(chunks[len(chunks)-1], size), nil
		}
	}
	return c.cut(size)
}

func (c *Context) allocLarge(n int) ([]byte, error) {
	block, err := c.takeBlock(n)
	if err != nil {
		return nil, err
	}
	at, _ := c.findLarge(block)
	c.large = slices.Insert(c.large, at, block)
	return block, nil
}

func (c *Context) findLarge(chunk []byte) (int, bool) {
	return slices.BinarySearchFunc(c.large, chunk, func(a, b []byte) int {
		return cmp.Compare(addressOf(a), addressOf(b))
	})
}

func addressOf(b []byte) uintptr { return uintptr(unsafe.Pointer(&b[0])) }

// free takes a chunk at the length with which it was allocated.
func (c *Context) free(chunk []byte) {
	switch {
	case c.kind == Bump || c.deleted || len(chunk) == 0:
	case c.kind != General && len(chunk) <= maxBumpChunk:
		c.freeCounted(chunk)
	case len(chunk) > maxGeneralChunk:
		if at, ok := c.findLarge(chunk); ok {
			c.giveBlock(c.large[at])
			c.large = slices.Delete(c.large, at, at+1)
		}
	default:
		if c.freeChunks == nil {
			c.freeChunks = new([chunkClasses][]*byte)
		}
		poison(chunk, freedPattern)
		class := classOfChunk(len(chunk))
		c.freeChunks[class] = append(c.freeChunks[class], &chunk[0])
	}
}
