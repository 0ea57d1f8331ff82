package datadir

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/storage/source"
)

type mapping struct {
	name  string
	bytes []byte
	// inode tells the mapped file from one that has taken its name since.
	inode uint64
}

// Map implements source.Files.
func (d *Directory) Map(name string) (mapped []byte, err error) {
	err = d.withFile(name, func(file *os.File, status *unix.Stat_t) (err error) {
		if status.Size == 0 {
			return nil
		}
		if mapped, err = unix.Mmap(int(file.Fd()), 0, int(status.Size), unix.PROT_READ, unix.MAP_SHARED); err != nil {
			return err
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		d.mappings[addressOf(mapped)] = mapping{name, mapped, status.Ino}
		return nil
	})
	return mapped, err
}

// MapPages implements source.Files. A directory has nothing to hold its pages to.
func (d *Directory) MapPages(name string) (source.Pages, error) {
	mapped, err := d.Map(name)
	return source.Pages{Bytes: mapped}, err
}

func addressOf(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

// MappedAt implements source.Files.
func (d *Directory) MappedAt(address uintptr) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	for start, m := range d.mappings {
		if address-start < uintptr(len(m.bytes)) {
			return m.name
		}
	}
	return ""
}

// ReadAhead implements source.Files.
func (*Directory) ReadAhead(mapped []byte) {
	// A member of a tar file does not start on a page's boundary, but its mapping does.
	before := int(addressOf(mapped) % uintptr(os.Getpagesize()))
	aligned := unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(mapped)), -before)), before+len(mapped))
	_ = unix.Madvise(aligned, unix.MADV_WILLNEED) // Advice that fails costs only time.
}

// Release maps the file again over itself, which other readers do not notice.
// MADV_DONTNEED would empty the page tables, but most kernels would keep them.
func (d *Directory) Release(name string, mapped []byte) {
	// If the same file cannot be opened again, the old mapping simply stays.
	_ = d.withFile(name, func(file *os.File, status *unix.Stat_t) error {
		d.mu.Lock()
		defer d.mu.Unlock()
		if m := d.mappings[addressOf(mapped)]; m.inode == status.Ino {
			return mapOver(m.bytes, file)
		}
		return nil
	})
}

// Remap puts the file that now has a name in the place of what Map returned for it. The two must have the same size.
func (d *Directory) Remap(name string, mapped []byte) error {
	return d.withFile(name, func(file *os.File, status *unix.Stat_t) error {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.mappings[addressOf(mapped)] = mapping{name, mapped, status.Ino}
		return mapOver(mapped, file)
	})
}

func mapOver(mapped []byte, file *os.File) error {
	at := unsafe.Pointer(unsafe.SliceData(mapped))
	_, err := unix.MmapPtr(int(file.Fd()), 0, at, uintptr(len(mapped)), unix.PROT_READ, unix.MAP_SHARED|unix.MAP_FIXED)
	return err
}

// DiskWaits implements source.Files.
func (*Directory) DiskWaits() int64 {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // It cannot fail with these arguments.
	return usage.Majflt
}

// Close unmaps the files.
func (d *Directory) Close() (err error) {
	for _, m := range d.mappings {
		err = errors.Join(err, unix.Munmap(m.bytes))
	}
	clear(d.mappings)
	d.control, d.controlAtOpen = nil, nil
	return err
}
