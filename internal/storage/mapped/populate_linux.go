package mapped

import "golang.org/x/sys/unix"

// Populate implements source.Populator.
func (p *Pager) Populate(first, end uint32) {
	_ = unix.Madvise(p.bytesOf(first, end), unix.MADV_POPULATE_READ) // Advice that fails costs only time.
}
