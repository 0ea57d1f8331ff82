package spill

import (
	"errors"
	"math"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/memctx"
)

const (
	// arenaBlock is what an Arena maps at a time, and so sets how many mappings it needs.
	arenaBlock = 16 << 20
	// reserveStep is how much of a block's place in the file is written at a time.
	reserveStep = 1 << 20
	access      = unix.PROT_READ | unix.PROT_WRITE
)

// Arena hands out bytes that stay at one address until Close. Past a budget they
// lie in a mapped temporary file, which the kernel writes out when it needs the
// memory. It is safe for many goroutines. The bytes must hold no Go pointer.
type Arena struct {
	file *File
	*allowance
	plain, inFile [][]byte
	free          []byte
	// copying is shared by Copy, and held by Fit.
	copying sync.RWMutex
}

// allowance is what some arenas share. Its lock also guards their blocks.
type allowance struct {
	mu sync.Mutex
	// Their plain blocks take plainBytes, and the budget for those is at most maxBudget.
	plainBytes, budget, maxBudget int64
}

// NewArena returns an Arena that takes at most budget bytes of plain memory.
func (f *Folder) NewArena(budget int64) *Arena {
	return &Arena{file: f.NewFile(), allowance: &allowance{budget: budget, maxBudget: budget}}
}

// NewContext returns a General context whose memory is a temporary file, for what must be read at random and may
// be larger than memory. It lives until owner is reset. size says how large the file has grown.
func (f *Folder) NewContext(owner *memctx.Context) (_ *memctx.Context, size func() int64) {
	arena := f.NewArena(0)
	pool := memctx.NewPool(memctx.WithBlocks(arena.Alloc), memctx.WithLimit(math.MaxInt64/2), memctx.WithRetain(0))
	mem := pool.NewContext("temporary file", memctx.General)
	owner.OnReset(func() {
		mem.Delete()
		_ = arena.Close() // The contents are being discarded, so a failure loses nothing.
	})
	return mem, arena.file.Size
}

// Sibling returns an Arena that shares the budget, and is closed by itself.
func (a *Arena) Sibling() *Arena {
	return &Arena{file: a.file.folder.NewFile(), allowance: a.allowance}
}

// Copy returns a copy of some bytes. It may be called during Fit.
func (a *Arena) Copy(data []byte) ([]byte, error) {
	a.copying.RLock()
	defer a.copying.RUnlock()
	copied, err := a.Alloc(len(data))
	copy(copied, data)
	return copied, err
}

// Fit sets the budget, which never rises above the first, and moves to the file what lies past it.
// The bytes may be read meanwhile, but not written. It returns the most plain memory
// that the Arena and its siblings will take, which is more than was asked for if they hold more or the file has no room.
func (a *Arena) Fit(budget int64) int64 {
	a.copying.Lock()
	defer a.copying.Unlock()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.budget = min(budget, a.maxBudget) / arenaBlock * arenaBlock
	for a.plainBytes > a.budget && len(a.plain) > 0 {
		block := a.plain[len(a.plain)-1]
		offset, err := a.file.append(block)
		if err == nil {
			_, err = unix.MmapPtr(int(a.file.handle.Fd()), offset, unsafe.Pointer(&block[0]), uintptr(len(block)), access, unix.MAP_SHARED|unix.MAP_FIXED)
		}
		if err != nil {
			return a.plainBytes
		}
		a.plain, a.inFile, a.plainBytes = a.plain[:len(a.plain)-1], append(a.inFile, block), a.plainBytes-int64(len(block))
	}
	return max(a.budget, a.plainBytes)
}

// Alloc returns n zero bytes.
func (a *Arena) Alloc(n int) ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if n > len(a.free) {
		block, err := a.newBlock((n + arenaBlock - 1) / arenaBlock * arenaBlock)
		if err != nil {
			return nil, err
		}
		if len(block)-n < len(a.free) {
			return block[:n:n], nil
		}
		a.free = block
	}
	taken := a.free[:n:n]
	a.free = a.free[n:]
	return taken, nil
}

func (a *Arena) newBlock(size int) ([]byte, error) {
	if a.plainBytes+int64(size) <= a.budget {
		block, err := unix.Mmap(-1, 0, size, access, unix.MAP_PRIVATE|unix.MAP_ANON)
		if err != nil {
			return nil, sqlstate.Errorf(sqlstate.OutOfMemory, "out of memory").WithDetail("Failed to map %d bytes: %v.", size, err)
		}
		if len(a.plain) > 0 {
			preferHugePages(block)
		}
		a.plain, a.plainBytes = append(a.plain, block), a.plainBytes+int64(size)
		return block, nil
	}
	// Writing first makes a full disk an error here, and not a fault later.
	zeros := make([]byte, reserveStep)
	for range size / reserveStep {
		if _, err := a.file.append(zeros); err != nil {
			return nil, err
		}
	}
	block, err := unix.Mmap(int(a.file.handle.Fd()), a.file.Size()-int64(size), size, access, unix.MAP_SHARED)
	if err != nil {
		return nil, a.file.folder.failure("map", err)
	}
	if len(a.inFile) > 0 {
		// Its bytes stay in the file, but stop counting as the process's memory until they are used again.
		_ = unix.Madvise(a.inFile[len(a.inFile)-1], unix.MADV_DONTNEED)
	}
	a.inFile = append(a.inFile, block)
	return block, nil
}

// Close frees everything that Alloc returned.
func (a *Arena) Close() (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, block := range a.plain {
		a.plainBytes -= int64(len(block))
	}
	for _, block := range slices.Concat(a.plain, a.inFile) {
		err = errors.Join(err, unix.Munmap(block))
	}
	a.plain, a.inFile, a.free = nil, nil, nil
	a.file.Close()
	return err
}
