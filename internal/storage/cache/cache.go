// Package cache owns the folder where pgsift keeps bytes for later commands: what was
// fetched from a remote store, and what was unpacked from a compressed tar file.
//
// The folder has an entry for each store or tar file. Entries are private, their files have
// checksums, several processes may share them, and anything may be deleted at any time.
// Names are hashes and numbers, and nothing that is named otherwise is ever deleted.
package cache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// version goes into each key, so that what is in another layout is left to expire.
	version = 4
	// spareRoom is what the cache leaves free on the disk.
	spareRoom = 16 << 20
	// The default cap is one part in diskShare of the room that the cache could take, or blindLimit if that is not known.
	diskShare  = 4
	blindLimit = 10 << 30

	folderHint = "Name a folder that you can write to with " + optionname.CacheDir + "."
	roomHint   = `Name a folder with more room with ` + optionname.CacheDir + `, or empty this one with "pgsift cache clear".`
)

// Options says where the cache is. Any field may be left out.
type Options struct {
	// Dir defaults to pgsift in the user's cache folder.
	Dir string
	// Limit is the cap in bytes. 0 is a quarter of what the cache has and the disk has free.
	Limit int64
	// Veto is asked before the folder is used, and may forbid its place.
	Veto func(dir string) error
}

// unlessOptional drops the error of a cache that cannot be used. Only a folder that the user named, or one that is forbidden, is worth failing for.
func (o Options) unlessOptional(err error) error {
	if sqlstate.Is(err, sqlstate.DiskFull) || o.Dir == "" && sqlstate.Is(err, sqlstate.IOError) {
		return nil
	}
	return err
}

// Cache is the folder. It is safe for many goroutines, and holds nothing open.
type Cache struct {
	dir   string
	limit int64

	// mu has goroutines wait for the ledger here, and not each in a thread of its own.
	mu sync.Mutex
	// pinned is the size that the last sweep left, if files in use kept it over the cap.
	pinned int64
}

// Open finds the folder, which it does not yet make.
func Open(options Options) (*Cache, error) {
	c := &Cache{dir: options.Dir, limit: options.Limit}
	if c.dir == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return nil, sqlstate.Errorf(sqlstate.IOError, "there is no folder for the cache: %v", err).WithHint(folderHint)
		}
		c.dir = filepath.Join(userCache, "pgsift")
	}
	if options.Veto != nil {
		if err := options.Veto(c.dir); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// hashOf names a folder. Users who share a --cache-dir get different ones.
func hashOf(parts ...string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%d %d %q", version, os.Geteuid(), parts)))
}

func isPrivateFolder(info fs.FileInfo) bool {
	owner, known := info.Sys().(*syscall.Stat_t)
	return known && int(owner.Uid) == os.Geteuid() && info.IsDir() && info.Mode().Perm()&0o077 == 0
}

// makePrivate makes a folder unless it is there. It holds a backup's data, and what it holds is believed.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return failure(dir, err)
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return failure(dir, err)
	}
	if !isPrivateFolder(info) {
		return sqlstate.Errorf(sqlstate.InsufficientPrivilege, "the cache folder %q is not private to this user", dir).
			WithHint("Remove it, or give another " + optionname.CacheDir + ".")
	}
	return nil
}

func failure(dir string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return sqlstate.Errorf(sqlstate.DiskFull, "could not unpack into %q: %v", dir, err).WithHint(roomHint)
	}
	return sqlstate.Errorf(sqlstate.IOError, "could not use the cache folder %q: %v", dir, err).WithHint(folderHint)
}

// freeRoom returns what is free on the disk that a folder is, or would be, on. Some network file systems do not say.
func freeRoom(dir string) (free int64, known bool) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return freeRoom(parent)
	}
	return int64(min(float64(disk.Bavail)*float64(disk.Bsize), 1<<60)), err == nil && disk.Blocks > 0
}

// limitAt returns the cap for a cache of some size.
func (c *Cache) limitAt(size int64) int64 {
	if c.limit > 0 {
		return c.limit
	}
	free, known := freeRoom(c.dir)
	if !known {
		return blindLimit
	}
	return (free + size) / diskShare
}

func lock(file *os.File, how int) (err error) {
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(file.Fd()), how)
	}
	return err
}
