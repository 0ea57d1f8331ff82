package live

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/spill"
)

const (
	// copyBytes is the most that is read at once.
	copyBytes = 1 << 20
	// pageAttempts is how often a page is read in search of two readings that agree.
	pageAttempts = 8
)

// snapshot is a source.Files in which each file, and each folder's list, stays as it was when it was first asked for.
type snapshot struct {
	source.Files
	ctx   context.Context
	space *spill.Sparse

	mu      sync.Mutex
	files   map[string]*file
	folders map[string][]string
}

// file is the copy of one, which may have holes yet.
type file struct {
	snapshot *snapshot
	path     string
	size     int64
	// failure is why there is none.
	failure error

	mu     sync.Mutex
	region spill.Region
	// copied has a flag for each page. It is nil until the region is made.
	copied []bool
}

func (s *snapshot) file(name string) *file {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.files[name]
	if f == nil {
		f = &file{snapshot: s, path: s.Path(name)}
		f.size, f.failure = s.Files.Size(name)
		s.files[name] = f
	}
	return f
}

func (s *snapshot) ReadDir(name string) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	names, found := s.folders[name]
	if !found {
		var err error
		if names, err = s.Files.ReadDir(name); err != nil {
			return nil, err
		}
		s.folders[name] = names
	}
	return slices.Clone(names), nil
}

func (s *snapshot) Size(name string) (int64, error) {
	f := s.file(name)
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.size, f.failure
}

func (s *snapshot) ReadFile(name string) ([]byte, error) {
	f := s.file(name)
	if err := f.copyWhole(); err != nil {
		return nil, err
	}
	return bytes.Clone(f.region.Bytes), nil
}

func (s *snapshot) Open(name string) (source.File, error) {
	f := s.file(name)
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.reserve(); err != nil {
		return source.File{}, err
	}
	if !slices.Contains(f.copied, false) {
		return source.File{Bytes: f.region.Bytes}, nil
	}
	return source.File{Bytes: f.region.Bytes, Check: f.copyPage}, nil
}

// CheckUnchanged has nothing to find, since what has been read is a copy.
func (*snapshot) CheckUnchanged() error { return nil }

func (s *snapshot) Close() error { return errors.Join(s.space.Close(), s.Files.Close()) }

func (f *file) reserve() (err error) {
	if f.failure != nil || f.copied != nil {
		return f.failure
	}
	if f.size > 0 {
		if f.region, err = f.snapshot.space.Region(f.size); err != nil {
			return err
		}
	}
	f.copied = make([]bool, (f.size+page.Size-1)/page.Size)
	return nil
}

// with opens the server's file for the length of a call.
func (f *file) with(use func(*os.File) error) error {
	opened, err := os.Open(f.path)
	if err != nil {
		return source.FileError(f.path, err)
	}
	defer opened.Close() //nolint:errcheck // Nothing was written.
	return use(opened)
}

// read gives zeros for what the server has cut off since.
func (f *file) read(opened *os.File, buffer []byte, offset int64) error {
	n, err := opened.ReadAt(buffer, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return source.FileError(f.path, err)
	}
	clear(buffer[n:])
	return nil
}

// copyWhole is for a file of which no page has been used. One that has gone is missing from then on.
func (f *file) copyWhole() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.reserve(); err != nil || !slices.Contains(f.copied, false) {
		return err
	}
	f.failure = f.with(func(opened *os.File) error { return f.copyUpTo(opened, f.size) })
	return f.failure
}

// copyUpTo leaves the rest of the file as zeros.
func (f *file) copyUpTo(opened *os.File, end int64) error {
	buffer := make([]byte, min(end, copyBytes))
	for offset := int64(0); offset < end; offset += copyBytes {
		if err := f.snapshot.ctx.Err(); err != nil {
			return err
		}
		part := buffer[:min(end-offset, copyBytes)]
		if err := f.read(opened, part, offset); err != nil {
			return err
		}
		if err := f.region.Write(offset, part); err != nil {
			return err
		}
	}
	for i := range f.copied {
		f.copied[i] = true
	}
	return nil
}

// copyPage reads a page until it holds still, for the WAL at hand cannot mend one that is torn now.
func (f *file) copyPage(block uint32) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if int(block) >= len(f.copied) || f.copied[block] {
		return nil
	}
	offset := int64(block) * page.Size
	length := min(f.size-offset, page.Size)
	earlier, later := make([]byte, length), make([]byte, length)
	err := f.with(func(opened *os.File) error {
		for attempt := 0; attempt < pageAttempts && (attempt < 2 || !bytes.Equal(earlier, later)); attempt++ {
			earlier, later = later, earlier
			if err := f.read(opened, later, offset); err != nil {
				return err
			}
		}
		return f.region.Write(offset, later)
	})
	f.copied[block] = err == nil
	return err
}
