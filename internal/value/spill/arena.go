package spill

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// arenaBlock is what an Arena maps at a time, and so sets how many mappings it needs.
	arenaBlock = 16 << 20
	// reserveStep is how much of a block's place in the file is written at a time.
	reserveStep = 1 << 20
)

// Arena hands out bytes that stay at one address until Close. Past a budget they
// lie in a mapped temporary file, which the kernel writes out when it needs the
// memory. It is safe for many goroutines. The bytes must hold no Go pointer.
type Arena struct {
	file *File

	mu                 sync.Mutex
	budget             int64
	blocks             [][]byte
	free, newestInFile []byte
}

// NewArena returns an Arena that takes at most budget bytes of plain memory.
func (f *Folder) NewArena(budget int64) *Arena { return &Arena{file: f.NewFile(), budget: budget} }

// Alloc returns n zero bytes.
func (a *Arena) Alloc(n int) ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if n > len(a.free) {
		block, err := a.newBlock((n + arenaBlock - 1) / arenaBlock * arenaBlock)
		if err != nil {
			return nil, err
		}
		a.blocks = append(a.blocks, block)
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
	const access = unix.PROT_READ | unix.PROT_WRITE
	if int64(size) <= a.budget {
		a.budget -= int64(size)
		block, err := unix.Mmap(-1, 0, size, access, unix.MAP_PRIVATE|unix.MAP_ANON)
		if err != nil {
			return nil, sqlstate.Errorf(sqlstate.OutOfMemory, "out of memory").WithDetail("Failed to map %d bytes: %v.", size, err)
		}
		if len(a.blocks) > 0 {
			preferHugePages(block)
		}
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
	if a.newestInFile != nil {
		// Its bytes stay in the file, but stop counting as the process's memory until they are used again.
		_ = unix.Madvise(a.newestInFile, unix.MADV_DONTNEED)
	}
	a.newestInFile = block
	return block, nil
}

// Close frees everything that Alloc returned.
func (a *Arena) Close() (err error) {
	for _, block := range a.blocks {
		err = errors.Join(err, unix.Munmap(block))
	}
	a.blocks, a.free = nil, nil
	a.file.Close()
	return err
}
