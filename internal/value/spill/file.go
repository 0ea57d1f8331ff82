// Package spill keeps rows in temporary files, for operators whose input
// outgrows their memory. It also defines the encoding of those rows.
//
// Any number of runs share one File, so an operator needs few descriptors.
// A File has no name: the kernel frees it however the process ends.
package spill

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Folder is where temporary files go. It is safe for concurrent use.
type Folder struct {
	path string
	// Veto, if set, is asked before each file is created, and may forbid the place.
	Veto func(path string) error
}

// NewFolder touches nothing until a file is needed. An empty path means the
// system's temporary folder.
func NewFolder(path string) *Folder { return &Folder{path: cmp.Or(path, os.TempDir())} }

// File holds runs. Several goroutines may write and read different runs at once.
// Its space is freed only by Close.
type File struct {
	folder *Folder
	size   atomic.Int64

	opening sync.Once
	handle  *os.File
	openErr error
}

// NewFile returns a file that is created by the first write to it.
func (f *Folder) NewFile() *File { return &File{folder: f} }

// Size returns the bytes written so far. It stays valid after Close.
func (f *File) Size() int64 { return f.size.Load() }

// Close frees the file and every run in it. It may be called again.
func (f *File) Close() {
	f.opening.Do(func() { f.openErr = os.ErrClosed })
	if f.handle != nil {
		// The contents are being discarded, so a failure loses nothing.
		_ = f.handle.Close()
	}
}

// Create returns a new file in the folder, which has no name and is private.
func (f *Folder) Create() (*os.File, error) {
	if f.Veto != nil {
		if err := f.Veto(f.path); err != nil {
			return nil, err
		}
	}
	handle, err := createNameless(f.path)
	if err != nil {
		return nil, f.failure("create", err)
	}
	return handle, nil
}

// append writes b at the end of the file, and returns where that was.
func (f *File) append(b []byte) (int64, error) {
	f.opening.Do(func() { f.handle, f.openErr = f.folder.Create() })
	if f.openErr != nil {
		return 0, f.openErr
	}
	offset := f.size.Add(int64(len(b))) - int64(len(b))
	return offset, f.writeAt(b, offset)
}

func (f *File) writeAt(b []byte, offset int64) error {
	if _, err := f.handle.WriteAt(b, offset); err != nil {
		return f.folder.failure("write to", err)
	}
	return nil
}

func (f *File) readAt(b []byte, offset int64) error {
	if _, err := f.handle.ReadAt(b, offset); err != nil {
		return f.folder.failure("read from", err)
	}
	return nil
}

// createAndUnlink serves where a file cannot be nameless from the start.
func createAndUnlink(folder string) (*os.File, error) {
	handle, err := os.CreateTemp(folder, "pgsift-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(handle.Name()); err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return handle, nil
}

func (f *Folder) failure(action string, cause error) error {
	if withPath, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = withPath.Err
	}
	code, hint := sqlstate.IOError, "Name a folder that you can write to with "+optionname.TempDir+"."
	switch {
	case errors.Is(cause, syscall.ENOSPC), errors.Is(cause, syscall.EDQUOT), errors.Is(cause, syscall.EFBIG):
		code, hint = sqlstate.DiskFull, "Name a folder with more room with "+optionname.TempDir+", or raise work_mem."
	case errors.Is(cause, fs.ErrNotExist), errors.Is(cause, syscall.ENOTDIR):
		code = sqlstate.UndefinedFile
	case errors.Is(cause, fs.ErrPermission), errors.Is(cause, syscall.EROFS):
		code = sqlstate.InsufficientPrivilege
	}
	return sqlstate.Errorf(code, `could not %s a temporary file in "%s": %v`, action, f.path, cause).WithHint("%s", hint)
}
