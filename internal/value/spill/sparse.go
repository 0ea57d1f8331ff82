package spill

import (
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// Sparse hands out mapped regions of a temporary file, which take no room until they are written.
// They are written through the file, so that a full disk is an error and not a signal. It is safe for many goroutines.
type Sparse struct {
	file *File

	mu     sync.Mutex
	mapped [][]byte
}

// Region reads as zeros but for what has been written. It stays at one address until its Sparse is closed.
type Region struct {
	Bytes  []byte
	file   *File
	offset int64
}

// NewSparse returns a Sparse whose file is created with its first region.
func (f *Folder) NewSparse() *Sparse { return &Sparse{file: f.NewFile()} }

// Region returns a new one.
func (s *Sparse) Region(size int64) (Region, error) {
	if size == 0 {
		return Region{}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Appending nothing creates the file.
	offset, err := s.file.append(nil)
	if err != nil {
		return Region{}, err
	}
	unit := int64(os.Getpagesize())
	if err := s.file.handle.Truncate(s.file.size.Add((size + unit - 1) / unit * unit)); err != nil {
		return Region{}, s.file.folder.failure("extend", err)
	}
	mapped, err := unix.Mmap(int(s.file.handle.Fd()), offset, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return Region{}, s.file.folder.failure("map", err)
	}
	// Reading around a fault would fill memory with the holes.
	_ = unix.Madvise(mapped, unix.MADV_RANDOM) // Advice that fails costs only time.
	s.mapped = append(s.mapped, mapped)
	return Region{mapped, s.file, offset}, nil
}

// Write puts data at an offset, within the region.
func (r Region) Write(offset int64, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	return r.file.writeAt(data, r.offset+offset)
}

// Release frees the page tables of the region, whose bytes stay as they are.
func (r Region) Release() {
	_ = unix.Madvise(r.Bytes, unix.MADV_DONTNEED) // Advice that fails costs only memory.
}

// Close frees every region.
func (s *Sparse) Close() (err error) {
	for _, mapped := range s.mapped {
		err = errors.Join(err, unix.Munmap(mapped))
	}
	s.mapped = nil
	s.file.Close()
	return err
}
