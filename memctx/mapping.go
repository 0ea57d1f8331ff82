package memctx

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	hugePageBytes = 2 << 20
	// sealedBytes is the size from which a block without memory is read-only. Otherwise every size that
	// was ever used would go on counting towards a limit on data (ulimit -d) or on committed memory.
	sealedBytes = 4 * hugePageBytes
)

// mapBlock maps size bytes, for the life of the process.
func mapBlock(size int) ([]byte, error) {
	slack := 0
	if size >= hugePageBytes {
		slack = hugePageBytes // room to align; never touched, so it costs no memory
	}
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(size+slack),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("mmap: %w", err)
	}
	if slack == 0 {
		return unsafe.Slice((*byte)(start), size), nil
	}
	block := unsafe.Slice((*byte)(unsafe.Add(start, -uintptr(start)%hugePageBytes)), size)
	adviseHugePages(block)
	return block, nil
}

// releaseMemory drops a block's pages. Its addresses stay valid.
func releaseMemory(block []byte) {
	// This fails only on locked memory, which then merely stays resident.
	_ = unix.Madvise(block, unix.MADV_DONTNEED)
	if len(block) >= sealedBytes {
		// If this fails the block merely goes on counting.
		_ = unix.Mprotect(block, unix.PROT_READ)
	}
}

// reviveMemory readies a released block for use.
func reviveMemory(block []byte) error {
	if len(block) < sealedBytes {
		return nil
	}
	if err := unix.Mprotect(block, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		return fmt.Errorf("mprotect: %w", err)
	}
	return nil
}
