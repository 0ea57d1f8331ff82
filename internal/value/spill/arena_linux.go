package spill

import "golang.org/x/sys/unix"

// preferHugePages saves most of the page faults of memory that will be filled.
func preferHugePages(block []byte) {
	_ = unix.Madvise(block, unix.MADV_HUGEPAGE) // Advice that fails costs only time.
}
