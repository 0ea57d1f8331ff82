package memctx

import (
	"math/bits"
	"os"
	"sync"
	"time"
)

// Block sizes rise in four steps to each doubling, so at most a fifth of a
// block is slack and no size is a cliff.
const (
	minBlockShift = 13
	maxBlockShift = 40
	minBlockBytes = 1 << minBlockShift
	maxBlockBytes = 1 << maxBlockShift
	stepShift     = 2
	blockClasses  = (maxBlockShift-minBlockShift)<<stepShift + 1
)

// classOfBlock returns the class that holds n bytes, and its size, which is a
// whole number of the kernel's pages.
func classOfBlock(n int) (index, size int) {
	n = roundUp(max(n, minBlockBytes), os.Getpagesize())
	shift := bits.Len(uint(n)) - 1 - stepShift
	size = roundUp(n, 1<<shift)
	return (shift+stepShift-minBlockShift)<<stepShift + size>>shift - 1<<stepShift, size
}

// roundUp rounds n to a multiple of unit, a power of two.
func roundUp(n, unit int) int { return (n + unit - 1) &^ (unit - 1) }

// blockClass holds the free blocks of one size.
type blockClass struct {
	mu sync.Mutex
	// warm blocks still have their memory. The oldest is first.
	warm []warmBlock
	// cold blocks are address space only.
	cold [][]byte
	_    [72]byte // keeps two classes' locks off one cache line
}

type warmBlock struct {
	bytes []byte
	freed time.Duration // since the pool's creation
}

// pop returns the newest warm block, or else a cold one, or else nil.
func (c *blockClass) pop() (block []byte, warm bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := len(c.warm) - 1; last >= 0 {
		block, c.warm = c.warm[last].bytes, c.warm[:last]
		return block, true
	}
	if last := len(c.cold) - 1; last >= 0 {
		block, c.cold = c.cold[last], c.cold[:last]
	}
	return block, false
}

func (c *blockClass) pushWarm(block []byte, now time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.warm = append(c.warm, warmBlock{block, now})
}

func (c *blockClass) pushCold(block []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cold = append(c.cold, block)
}

// oldest returns when the oldest warm block was freed.
func (c *blockClass) oldest() (freed time.Duration, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.warm) == 0 {
		return 0, false
	}
	return c.warm[0].freed, true
}

// popFreedBy returns the oldest warm block if it was freed by the given time, or else nil.
func (c *blockClass) popFreedBy(latest time.Duration) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.warm) == 0 || c.warm[0].freed > latest {
		return nil
	}
	block := c.warm[0].bytes
	c.warm = c.warm[1:]
	return block
}
