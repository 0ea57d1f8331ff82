package mapped

import (
	"os"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/format/page"
)

// Pager is the source.Pager of a file, or of a member of one.
type Pager struct {
	file       *File
	start, end int64
}

// Pager returns that of some of the file's bytes.
func (f *File) Pager(offset, size int64) *Pager { return &Pager{f, offset, offset + size} }

// Bytes returns those that it is for.
func (p *Pager) Bytes() []byte { return p.file.Bytes[p.start:p.end:p.end] }

func (p *Pager) offsetOf(block uint32) int64 { return min(p.start+int64(block)*page.Size, p.end) }

// touched keeps the compiler from leaving out a read.
var touched atomic.Uint32

// IsCold touches the block, and looks at the process's count of faults that waited for a disk.
func (p *Pager) IsCold(block uint32) bool {
	at := p.offsetOf(block)
	if at == p.end {
		return false
	}
	before := majorFaults()
	touched.Store(uint32(p.file.Bytes[at]))
	return majorFaults() > before
}

func majorFaults() int64 {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // It cannot fail with these arguments.
	return usage.Majflt
}

// ReadAhead asks the kernel for the blocks.
func (p *Pager) ReadAhead(first, end uint32) {
	_ = unix.Madvise(p.bytesOf(first, end), unix.MADV_WILLNEED) // Advice that fails costs only time.
}

func (p *Pager) bytesOf(first, end uint32) []byte {
	// A member of a tar file does not start on a boundary of the host's pages.
	return p.file.Bytes[p.offsetOf(first)&^int64(os.Getpagesize()-1) : p.offsetOf(end)]
}

// Release leaves a member alone, since it shares its mapping with the rest.
func (p *Pager) Release() {
	if p.start == 0 && p.end > 0 {
		p.file.release()
	}
}
