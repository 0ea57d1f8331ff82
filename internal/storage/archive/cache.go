package archive

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/datadir"
)

const (
	// cacheVersion goes into each key, so that a cache in another layout is left to expire.
	cacheVersion = 2
	listingName  = "listing"
	// draftName is the one file that is being written. It gets its real name when it is whole.
	draftName = "draft"
	// sampleBytes from each end of a tar file go into its key. They hold the backup's label and the stream's checksum.
	sampleBytes = 64 << 10
	// spareRoom is what unpacking leaves free on the disk.
	spareRoom = 16 << 20
	cacheHint = "Name a folder that you can write to with --cache-dir."
)

// cache is the folder of one compressed tar file. It has a file for each
// unpacked member, named by its offset. Several processes may share it.
type cache struct {
	dir   string
	files *datadir.Directory
	// salt goes into every checksum.
	salt uint32
	// lease is nil on a read-only file system.
	lease *os.File
}

func openCache(tar *os.File, options Options) (*cache, error) {
	home := options.CacheDir
	if home == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return nil, sqlstate.Errorf(sqlstate.IOError, "there is no folder to unpack %q into: %v", tar.Name(), err).WithHint(cacheHint)
		}
		home = filepath.Join(userCache, "pgsift")
	}
	if err := options.Veto(home); err != nil {
		return nil, err
	}
	key, err := keyOf(tar)
	if err != nil {
		return nil, err
	}
	c := &cache{dir: filepath.Join(home, key), salt: crc32.Checksum([]byte(key), castagnoli)}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, c.failure(err)
	}
	c.files = datadir.CacheFolder(c.dir)
	info, err := os.Lstat(c.dir)
	if err != nil {
		return nil, c.failure(err)
	}
	// It holds the backup's data, and what it holds is believed.
	if !isPrivateFolder(info) {
		return nil, sqlstate.Errorf(sqlstate.InsufficientPrivilege, "the cache folder %q is not private to this user", c.dir).
			WithHint("Remove it, or give another --cache-dir.")
	}
	if err := c.takeLease(); err != nil {
		return nil, err
	}
	deleteExpired(home)
	return c, nil
}

func isPrivateFolder(info fs.FileInfo) bool {
	owner, known := info.Sys().(*syscall.Stat_t)
	return known && int(owner.Uid) == os.Geteuid() && info.IsDir() && info.Mode().Perm()&0o077 == 0
}

// keyOf tells a tar file from any other, and from what it was before it changed.
func keyOf(tar *os.File) (string, error) {
	info, err := tar.Stat()
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	fmt.Fprintln(digest, cacheVersion, info.Size(), info.ModTime().UnixNano())
	for _, from := range []int64{0, max(info.Size()-sampleBytes, 0)} {
		if _, err := io.Copy(digest, io.NewSectionReader(tar, from, sampleBytes)); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%.16x", digest.Sum(nil)), nil
}

func (c *cache) failure(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return sqlstate.Errorf(sqlstate.DiskFull, "could not unpack into %q: %v", c.dir, err).WithHint(roomHint)
	}
	return sqlstate.Errorf(sqlstate.IOError, "could not use the cache folder %q: %v", c.dir, err).WithHint(cacheHint)
}

const roomHint = "Name a folder with more room with --cache-dir, or delete the folders of other backups beside this one."

func (c *cache) checkRoom(needed int64) error {
	var disk unix.Statfs_t
	if err := unix.Statfs(c.dir, &disk); err != nil {
		return c.failure(err)
	}
	// Some network file systems report no size at all.
	if free := float64(disk.Bavail) * float64(disk.Bsize); disk.Blocks > 0 && float64(needed)+spareRoom > free {
		return sqlstate.Errorf(sqlstate.DiskFull, "unpacking needs %d MB in %q, which has %.0f MB free", needed>>20+spareRoom>>20, c.dir, free/(1<<20)).
			WithHint(roomHint)
	}
	return nil
}

// locked runs work while no other process writes to the cache.
func (c *cache) locked(work func() error) error {
	dir, err := os.Open(c.dir)
	if err != nil {
		return c.failure(err)
	}
	if err := lock(dir, unix.LOCK_EX); err != nil {
		return c.failure(errors.Join(err, dir.Close()))
	}
	return errors.Join(work(), dir.Close())
}

// has goes by the size too, which shows a file that a power failure cut short.
func (c *cache) has(m member) bool {
	size, err := c.files.Size(m.cachedName())
	return err == nil && size == m.cachedSize()
}

// store copies a member's bytes into the cache. Call it under locked.
func (c *cache) store(m member, data io.Reader) error {
	return c.write(m.cachedName(), m.cachedSize(), func(to io.Writer) error { return c.writeEntry(to, m, data) })
}

// write returns an error of fill's own as it is.
func (c *cache) write(name string, size int64, fill func(io.Writer) error) error {
	if err := c.checkRoom(size); err != nil {
		return err
	}
	draft := filepath.Join(c.dir, draftName)
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return c.failure(err)
	}
	if err = errors.Join(fill(file), file.Close()); err == nil {
		if err = os.Rename(draft, filepath.Join(c.dir, name)); err != nil {
			return c.failure(err)
		}
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == draft {
		err = c.failure(err)
	}
	_ = os.Remove(draft) // The next write empties it anyway.
	return err
}

// readListing returns nil if there is none that can be used.
func (c *cache) readListing() (members []member) {
	data, err := c.files.ReadFile(listingName)
	if err != nil || len(data) < sumSize {
		return nil
	}
	encoded, sum := data[sumSize:], binary.LittleEndian.Uint32(data)
	if crc32.Update(c.salt, castagnoli, encoded) != sum || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&members) != nil {
		return nil
	}
	return members
}

func (c *cache) writeListing(members []member) error {
	data := bytes.NewBuffer(make([]byte, sumSize))
	if err := gob.NewEncoder(data).Encode(members); err != nil {
		return err
	}
	binary.LittleEndian.PutUint32(data.Bytes(), crc32.Update(c.salt, castagnoli, data.Bytes()[sumSize:]))
	return c.write(listingName, int64(data.Len()), func(to io.Writer) error {
		_, err := data.WriteTo(to)
		return err
	})
}
