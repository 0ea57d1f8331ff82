package tarparts

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// largeMember is the size from which a member has a file of its own, which can be freed.
	largeMember = 64 << 20
	copyBuffer  = 256 << 10
)

// kept is a member's bytes in a temporary file.
type kept struct {
	file         *os.File
	offset, size int64

	mu          sync.Mutex
	users       int
	isDiscarded bool
}

func (k *kept) isLarge() bool { return k.size >= largeMember }

// acquire reports whether the bytes are there. If so they stay until release.
func (k *kept) acquire() bool {
	if k == nil {
		return false
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.isDiscarded {
		return false
	}
	k.users++
	return true
}

func (k *kept) release() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.users--
	k.closeIfUnused()
}

func (k *kept) read(_ context.Context, start, end int64, buffer *[]byte) ([]byte, error) {
	*buffer = slices.Grow((*buffer)[:0], int(end-start))
	piece := (*buffer)[:end-start]
	if _, err := k.file.ReadAt(piece, k.offset+start); err != nil {
		return nil, shelfError{err}.report()
	}
	return piece, nil
}

// discard is for a large member.
func (k *kept) discard() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.isDiscarded = true
	k.closeIfUnused()
}

func (k *kept) closeIfUnused() {
	if k.isDiscarded && k.users == 0 {
		_ = k.file.Close() // Its bytes are no longer needed.
	}
}

// shelf holds the unpacked members of one part that do not go into the cache.
type shelf struct {
	create func() (*os.File, error)
	// shared has the members that are not large, up to end.
	shared *os.File
	end    int64
	large  []*kept
}

// put copies a member's bytes. A failure that is not the reader's is a shelfError.
func (s *shelf) put(from io.Reader, size int64) (*kept, error) {
	k, err := s.makeRoom(size)
	if err != nil {
		return nil, shelfError{err}
	}
	if err := k.fill(from); err != nil {
		if k.isLarge() {
			k.discard()
		}
		return nil, err
	}
	if k.isLarge() {
		s.large = append(s.large, k)
	} else {
		s.end += size
	}
	return k, nil
}

func (s *shelf) makeRoom(size int64) (k *kept, err error) {
	k = &kept{size: size}
	if k.isLarge() {
		k.file, err = s.create()
		return k, err
	}
	if s.shared == nil {
		s.shared, err = s.create()
	}
	k.file, k.offset = s.shared, s.end
	return k, err
}

func (k *kept) fill(from io.Reader) error {
	buffer := make([]byte, min(k.size, copyBuffer))
	for at := int64(0); at < k.size; at += copyBuffer {
		piece := buffer[:min(k.size-at, copyBuffer)]
		if _, err := io.ReadFull(from, piece); err != nil {
			return err
		}
		if _, err := k.file.WriteAt(piece, k.offset+at); err != nil {
			return shelfError{err}
		}
	}
	return nil
}

func (s *shelf) close() error {
	for _, k := range s.large {
		k.discard()
	}
	shared := s.shared
	s.shared, s.large = nil, nil
	if shared == nil {
		return nil
	}
	return shared.Close()
}

// shelfError is a fault of this host's disk, not of the backup.
type shelfError struct{ error }

func (e shelfError) report() error {
	if _, explained := errors.AsType[*sqlstate.Error](e.error); explained {
		return e.error
	}
	code := sqlstate.IOError
	if errors.Is(e.error, syscall.ENOSPC) {
		code = sqlstate.DiskFull
	}
	return sqlstate.Errorf(code, "could not keep an unpacked file: %v", e.error).
		WithHint("Check the disk that holds pgsift's temporary files, or name another with " + optionname.TempDir + ".")
}
