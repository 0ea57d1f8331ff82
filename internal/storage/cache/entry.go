package cache

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// leaseName is an empty file in an entry whose files are mapped. Whoever uses the
	// entry holds a shared lock on it, and its time says when that last began or ended.
	leaseName = "lease"
	// sourceName has the path or URL that an entry is for, to show to the user.
	sourceName = "source"
	// ListingName is the one file of an entry whose name is not a number. It is evicted last.
	ListingName = "listing"
)

// Entry is the folder of one tar file or store.
type Entry struct {
	cache       *Cache
	key, source string
	// lease is nil for a store, and on a read-only file system.
	lease *os.File
}

// Dir returns the entry's path.
func (e *Entry) Dir() string { return filepath.Join(e.cache.dir, e.key) }

// Failure explains an error in the use of the entry.
func (e *Entry) Failure(err error) error { return failure(e.Dir(), err) }

// make is for before each use, since the entry may have been deleted, and another's put in its place.
func (e *Entry) make() error {
	if err := makePrivate(e.Dir()); err != nil {
		return err
	}
	source := filepath.Join(e.Dir(), sourceName)
	if _, err := os.Lstat(source); err != nil {
		_ = os.WriteFile(source, []byte(e.source), 0o600) // It is only shown.
	}
	return nil
}

// Lease returns the entry for some contents, of which nothing is evicted until it is closed.
// It returns nil if there is nowhere to keep anything.
func Lease(options Options, identity, source string) (*Entry, error) {
	c, err := Open(options)
	if err != nil {
		return nil, options.unlessOptional(err)
	}
	e := &Entry{cache: c, key: hashOf("unpacked", identity), source: source}
	if err := e.hold(); err != nil {
		return nil, options.unlessOptional(err)
	}
	c.tidy()
	return e, nil
}

// Cap returns about the most that the whole cache may hold.
func (e *Entry) Cap() int64 { return e.cache.limitAt(0) }

// hold makes the entry and takes its lease, unless both are still there.
func (e *Entry) hold() error {
	for {
		if err := e.make(); err != nil || e.isHeld() {
			return err
		}
		switch err := e.takeLease(); {
		case errors.Is(err, unix.EROFS):
			return nil // Nothing can delete it, and it may hold all that is needed.
		case err != nil && exists(e.Dir()):
			return e.Failure(err)
		}
	}
}

func (e *Entry) isHeld() bool {
	if e.lease == nil {
		return false
	}
	held, heldErr := e.lease.Stat()
	named, namedErr := os.Stat(e.lease.Name())
	return heldErr == nil && namedErr == nil && os.SameFile(held, named)
}

func (e *Entry) takeLease() error {
	lease, err := os.OpenFile(filepath.Join(e.Dir(), leaseName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err := lock(lease, unix.LOCK_SH); err != nil {
		return errors.Join(err, lease.Close())
	}
	_ = touch(lease.Name()) // If it was deleted meanwhile, it is taken again.
	if e.lease != nil {
		_ = e.lease.Close() // It has been deleted.
	}
	e.lease = lease
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func touch(path string) error { return os.Chtimes(path, time.Time{}, time.Now()) }

// Close ends the lease, and brings the cache back under its cap.
func (e *Entry) Close() error {
	if e.lease == nil {
		return nil
	}
	_ = touch(e.lease.Name()) // The user may have deleted the cache.
	err := e.lease.Close()
	e.cache.tidy()
	return err
}

// Locked runs work while no other process does for this entry, which it makes again if
// that has been deleted. It is for one goroutine at a time.
func (e *Entry) Locked(work func() error) error {
	if err := e.hold(); err != nil {
		return err
	}
	dir, err := os.Open(e.Dir())
	if err != nil {
		return e.Failure(err)
	}
	if err := lock(dir, unix.LOCK_EX); err != nil {
		return e.Failure(errors.Join(err, dir.Close()))
	}
	return errors.Join(work(), dir.Close())
}

// CheckRoom fails if the disk cannot take some more bytes.
func (e *Entry) CheckRoom(needed int64) error {
	if free, known := freeRoom(e.Dir()); known && needed > free-spareRoom {
		return sqlstate.Errorf(sqlstate.DiskFull, "unpacking needs %d MB in %q, which has %d MB free", needed>>20+spareRoom>>20, e.Dir(), free>>20).
			WithHint(roomHint)
	}
	return nil
}
