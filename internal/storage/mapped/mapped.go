// Package mapped maps this host's files into memory, for reading only.
//
// A mapping stays at one address until it is closed, whatever is mapped over it, so its readers need no lock.
// The address space is the process's, and so is the record of which file lies where.
package mapped

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// File is a mapping. It is safe for many goroutines.
type File struct {
	Bytes []byte

	mu sync.Mutex
	// path and status are those of the file that was mapped last. status is nil before the first.
	path   string
	status os.FileInfo
}

// all has each open *File as a key.
var all sync.Map

// Reserve returns room for a file of some size. It reads as zeros until MapOver has succeeded, since a prefetch peeks at pages that are not checked yet.
func Reserve(size int64) (*File, error) {
	return newFile(-1, size, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANON)
}

// Open maps all of a file, which may then be closed.
func Open(file *os.File) (*File, error) {
	status, err := file.Stat()
	if err != nil {
		return nil, err
	}
	f, err := newFile(int(file.Fd()), status.Size(), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.path, f.status = file.Name(), status
	return f, nil
}

func newFile(descriptor int, size int64, protection, flags int) (*File, error) {
	if size == 0 {
		return &File{}, nil
	}
	data, err := unix.Mmap(descriptor, 0, int(size), protection, flags)
	if err != nil {
		return nil, err
	}
	f := &File{Bytes: data}
	all.Store(f, struct{}{})
	return f, nil
}

// MapOver puts a file, from an offset that is a multiple of the host's page size, in the place of what was there.
func (f *File) MapOver(file *os.File, offset int64) error {
	status, err := file.Stat()
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.path, f.status = file.Name(), status
	return f.mapOver(file, offset)
}

func (f *File) mapOver(file *os.File, offset int64) error {
	at := unsafe.Pointer(unsafe.SliceData(f.Bytes))
	_, err := unix.MmapPtr(int(file.Fd()), offset, at, uintptr(len(f.Bytes)), unix.PROT_READ, unix.MAP_SHARED|unix.MAP_FIXED)
	return err
}

// release maps the file again over itself, which readers do not notice. MADV_DONTNEED empties
// the page tables, but most kernels keep them, so that serves only for a file that has lost its name.
func (f *File) release() {
	f.mu.Lock()
	defer f.mu.Unlock()
	// Opening a pipe would wait.
	file, err := os.OpenFile(f.path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		_ = unix.Madvise(f.Bytes, unix.MADV_DONTNEED) // Advice that fails costs only memory.
		return
	}
	defer file.Close() //nolint:errcheck // Nothing was written.
	status, err := file.Stat()
	if err == nil && os.SameFile(status, f.status) && status.Size() == int64(len(f.Bytes)) {
		_ = f.mapOver(file, 0) // If it fails, the old mapping stays.
	}
}

// WasWritten reports whether the file has been written to since it was mapped.
// One that has been deleted or replaced stays as it was for the mapping.
func (f *File) WasWritten() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.status == nil {
		return false
	}
	now, err := os.Stat(f.path)
	return err == nil && os.SameFile(now, f.status) && (!now.ModTime().Equal(f.status.ModTime()) || now.Size() != f.status.Size())
}

// Close ends the life of the bytes.
func (f *File) Close() error {
	if _, isOpen := all.LoadAndDelete(f); !isOpen {
		return nil
	}
	f.emptyPageTables()
	return unix.Munmap(f.Bytes)
}

// emptyPageTables does on all cores what munmap would on one. That is a fifth of a command that reads a large table once.
func (f *File) emptyPageTables() {
	const pieceBytes = 8 << 20
	if len(f.Bytes) < 2*pieceBytes {
		return
	}
	var next atomic.Int64
	var emptying sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(f.Bytes)/pieceBytes) {
		emptying.Go(func() {
			for {
				start := int(next.Add(1)-1) * pieceBytes
				if start >= len(f.Bytes) {
					return
				}
				_ = unix.Madvise(f.Bytes[start:min(start+pieceBytes, len(f.Bytes))], unix.MADV_DONTNEED) // munmap does what is left.
			}
		})
	}
	emptying.Wait()
}

func addressOf(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

// PathAt returns the path of the file that is mapped at an address, or "".
func PathAt(address uintptr) string {
	for key := range all.Range {
		f := key.(*File)
		if address-addressOf(f.Bytes) < uintptr(len(f.Bytes)) {
			f.mu.Lock()
			defer f.mu.Unlock()
			return f.path
		}
	}
	return ""
}
