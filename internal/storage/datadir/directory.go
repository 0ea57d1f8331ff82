package datadir

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// controlSize covers all of pg_control that a server writes.
const controlSize = 512

// directory implements source.Files. It opens and maps files for reading only.
type directory struct {
	root        string
	tablespaces map[string]*tablespace
	warn        func(*sqlstate.Error)

	// control is pg_control, mapped. A server rewrites that before it changes anything else.
	control, controlAtOpen []byte

	mu       sync.Mutex
	mappings []mapping
}

// Folder returns the files under any folder, with none of the checks that a data directory gets.
func Folder(path string) source.Files { return &directory{root: filepath.Clean(path)} }

type mapping struct {
	name  string
	bytes []byte
}

// split returns the tablespace link that a name lies behind, if any, with the link's name and the rest.
func (d *directory) split(name string) (t *tablespace, link, rest string) {
	if inside, found := strings.CutPrefix(name, source.TablespacesFolder+"/"); found {
		link, rest, _ = strings.Cut(inside, "/")
	}
	return d.tablespaces[link], link, rest
}

func (d *directory) Path(name string) string {
	if t, _, rest := d.split(name); t != nil {
		return filepath.Join(t.location, rest)
	}
	return filepath.Join(d.root, name)
}

// access applies read to a name's path, once its tablespace has passed its check.
func access[T []byte | []os.DirEntry | int64](d *directory, name string, read func(path string) (T, error)) (result T, err error) {
	if t, link, _ := d.split(name); t != nil {
		if err := t.check(link, d.warn); err != nil {
			return result, err
		}
	}
	if result, err = read(d.Path(name)); err != nil {
		return result, source.FileError(d.Path(name), err)
	}
	return result, nil
}

func (d *directory) ReadFile(name string) ([]byte, error) { return access(d, name, readFile) }

// readFile reads only regular files: a pipe or a device might never end.
func readFile(path string) ([]byte, error) {
	if _, err := fileSize(path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func (d *directory) ReadDir(name string) ([]string, error) {
	entries, err := access(d, name, os.ReadDir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

func (d *directory) Size(name string) (int64, error) { return access(d, name, fileSize) }

func fileSize(path string) (int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, errors.New("it is not a regular file")
	}
	return info.Size(), nil
}

func (d *directory) Map(name string) ([]byte, error) {
	mapped, err := access(d, name, mapFile)
	if len(mapped) > 0 {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.mappings = append(d.mappings, mapping{name, mapped})
	}
	return mapped, err
}

func mapFile(path string) (mapped []byte, err error) {
	size, err := fileSize(path)
	if size == 0 {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	return unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
}

func addressOf(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }

func (d *directory) MappedAt(address uintptr) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, m := range d.mappings {
		if address-addressOf(m.bytes) < uintptr(len(m.bytes)) {
			return m.name
		}
	}
	return ""
}

func (*directory) ReadAhead(mapped []byte) {
	// A member of a tar file does not start on a page's boundary, but its mapping does.
	before := int(addressOf(mapped) % uintptr(os.Getpagesize()))
	aligned := unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(mapped)), -before)), before+len(mapped))
	_ = unix.Madvise(aligned, unix.MADV_WILLNEED) // Advice that fails costs only time.
}

// Release maps the file again over itself, which other readers do not notice.
// MADV_DONTNEED would empty the page tables, but most kernels would keep them.
func (d *directory) Release(name string, mapped []byte) {
	// If the file cannot be opened again, the old mapping simply stays.
	if file, err := os.Open(d.Path(name)); err == nil {
		at := unsafe.Pointer(unsafe.SliceData(mapped))
		_, _ = unix.MmapPtr(int(file.Fd()), 0, at, uintptr(len(mapped)), unix.PROT_READ, unix.MAP_SHARED|unix.MAP_FIXED)
		_ = file.Close()
	}
}

func (*directory) DiskWaits() int64 {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // It cannot fail with these arguments.
	return usage.Majflt
}

func (d *directory) watchControl() error {
	mapped, err := d.Map(control.Path)
	if err != nil {
		return err
	}
	d.control = mapped[:min(len(mapped), controlSize)]
	return source.Guard(d, func() error {
		d.controlAtOpen = bytes.Clone(d.control)
		return nil
	})
}

func (d *directory) CheckUnchanged() error { return source.Guard(d, d.compareControl) }

func (d *directory) compareControl() error {
	if bytes.Equal(d.control, d.controlAtOpen) {
		return nil
	}
	return sqlstate.Errorf(sqlstate.ObjectInUse, "pg_control in %q has changed: a server has been running on this directory", d.root).
		WithDetail("Any rows that this statement has printed may be wrong.").
		WithHint(source.SnapshotHint)
}

func (d *directory) Close() (err error) {
	for _, m := range d.mappings {
		err = errors.Join(err, unix.Munmap(m.bytes))
	}
	d.mappings, d.control, d.controlAtOpen = nil, nil, nil
	return err
}
